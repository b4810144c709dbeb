"""The inner integrals over the plane, and the places where they aren't smooth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp
from flint import acb, arb

from ...algebra.piecewise import SWITCHES
from .adaptive import integrate
from .landmarks import guards
from .panels import Panel, analytic_panels, end_at
from .programs import Budget, Function, magnitude
from .zeros import Point, Search

_ROUGH_BITS = 8
_SURVEYED_SLICES = 24


@dataclass(frozen=True)
class Slices:
    """`formula` integrated over `inner` from `start` to infinity, as a function of `outer`."""

    formula: sp.Expr
    inner: sp.Symbol
    start: sp.Expr
    outer: sp.Symbol
    bits: int
    gap: int
    budget: Budget

    def _along(self, point: arb) -> Function:
        return Function(self.formula, self.inner, {self.outer: acb(point)}, self.budget)

    def value(self, point: arb, error: float, bits: int | None = None) -> acb:
        bits = bits or self.bits + 4
        return integrate(self._along(point), end_at(self.start), None, bits, self.gap, error + bits)

    def size(self, point: arb) -> float:
        return magnitude(self.value(point, -math.inf, _ROUGH_BITS))

    def landmarks(self, low: Point, high: Point) -> Iterator[Point]:
        """Jumps, zeros and turns of the parts that hold the outer variable alone."""
        for part in _parts_without(self.formula, self.inner):
            if part.has(self.outer):
                whole = Panel(Function(part, self.outer, {}, self.budget), low, high, self.gap)
                yield from (panel.high for panel in analytic_panels(whole, with_landmarks=True))

    def changes(self, low: Point, high: Point) -> Iterator[Point]:
        """Where the slices change their pattern of jumps and singular points, found by halving."""
        if not (self.formula.has(*SWITCHES) or guards(self.formula, self.inner)):
            return
        grid = Search(low.value, high.value, self.gap // 3).grid(_SURVEYED_SLICES)
        shortest = magnitude(high.value - low.value) - self.bits - 8
        waiting = list(pairwise((point, self._pattern(point)) for point in grid))
        while waiting:
            left, right = waiting.pop()
            if left[1] == right[1]:
                continue
            middle = (left[0] + (right[0] - left[0]) * 0.4987).mid()
            if magnitude(right[0] - left[0]) < shortest:
                yield Point(middle)
            else:
                between = middle, self._pattern(middle)
                waiting += [(left, between), (between, right)]

    def _pattern(self, point: arb) -> list[tuple[sp.Expr, list[float]]]:
        """The formula on each analytic panel of a slice, with the level of each staircase."""
        reach = Point(arb(2 * math.sqrt(self.gap)))
        whole = Panel(
            self._along(point), end_at(self.start) or Point(-reach.value), reach, self.gap
        )
        return [
            (f.formula, [float(v.real) for s, v in f.values.items() if s.is_integer])
            for f in (panel.function for panel in analytic_panels(whole))
        ]


def _parts_without(
    formula: sp.Basic, variable: sp.Symbol, inside: bool = False
) -> Iterator[sp.Expr]:
    """The largest parts free of `variable`; one inside a function stays inside one."""
    if formula.is_Relational:
        formula = formula.lhs - formula.rhs
    if isinstance(formula, sp.Expr) and not formula.has(variable, sp.I):
        yield sp.atan(formula, evaluate=False) if inside else formula
    else:
        for argument in formula.args:
            yield from _parts_without(
                argument, variable, inside or not (formula.is_Add or formula.is_Mul)
            )
