"""Integrals over the plane: an adaptive integral along one variable, inside one along the other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import sympy as sp
from flint import acb, arb

from ...algebra.piecewise import SWITCHES
from ...notation import x, y
from ..charts import angle, centre_of, polar, radius, shifted
from ..symmetry import is_even
from .adaptive import integrate
from .critical_points import critical_points
from .formulas import TanhSinh
from .landmarks import arguments, guards
from .panels import Panel, analytic_panels, end_at
from .programs import Budget, Function, magnitude, power_of_two
from .zeros import Point, Search

_ROUGH_BITS = 8
_SURVEYED_SLICES = 24
_FURTHEST = 2**12


def integrate_plane(formula: sp.Expr, bits: int, gap: int, budget: Budget) -> acb:
    """The mean of a formula in x and y, each N(0, 1/2)."""
    centre = centre_of(formula)
    formula = shifted(formula, *centre) if centre and any(centre) else formula
    points = critical_points(arguments(formula, x, y) + guards(formula, x, y), budget)
    if centre:
        integrand = polar(formula) * radius * sp.exp(-(radius**2)) / sp.pi
        marks = [arb.atan2(b, a).mid() for a, b in points if magnitude(acb(a, b)) > -gap // 2]
        inner, outer = _Range(radius, sp.S.Zero, sp.oo), _Range(angle, -sp.pi, sp.pi)
    else:
        integrand = formula * sp.exp(-(x**2)) * sp.exp(-(y**2)) / sp.pi
        marks = [a for a, _ in points]
        inner, outer = _Range(y, -sp.oo, sp.oo), _Range(x, -sp.oo, sp.oo)
    integrand, inner = inner.folded(integrand)
    integrand, outer = outer.folded(integrand)
    return _Double(integrand, inner, outer, bits, gap, budget).run(marks)


@dataclass(frozen=True)
class _Range:
    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr

    def folded(self, formula: sp.Expr) -> tuple[sp.Expr, "_Range"]:
        """Half of the range, if the formula is even on it."""
        if self.low == -self.high and is_even(formula, self.variable):
            return 2 * formula, _Range(self.variable, sp.S.Zero, self.high)
        return formula, self


@dataclass
class _Double:
    formula: sp.Expr
    inner: _Range
    outer: _Range
    bits: int
    gap: int
    budget: Budget
    scale: float = -math.inf

    def run(self, marks: list[arb]) -> acb:
        low, high = self._outer_ends(marks)
        cuts = self._distinct(
            [low, high, *map(Point, [arb(0), *marks]), *self._landmarks(low, high)]
        )
        cuts = self._distinct([*cuts, *(p for a, b in pairwise(cuts) for p in self._changes(a, b))])
        waiting = sorted(
            pairwise(cuts),
            key=lambda ends: self._size(Search(ends[0].value, ends[1].value, self.gap).middle),
        )
        total = acb(0)
        while waiting:
            a, b = waiting.pop()
            formula = TanhSinh(self._slice, a, b, self.bits, self.scale)
            estimates = islice(formula.estimates(extrapolate=True), self.bits.bit_length() + 1)
            value = next((value for value, has_settled in estimates if has_settled), None)
            self.scale = formula.scale
            if value is None:
                middle = Point(((a.value + b.value) / 2).mid())
                waiting += [(a, middle), (middle, b)]
            else:
                total += value
        return total

    def _along(self, point: arb) -> Function:
        values = {self.outer.variable: acb(point)}
        return Function(self.formula, self.inner.variable, values, self.budget)

    def _slice(self, point: arb, error: float, bits: int | None = None) -> acb:
        bits = bits or self.bits + 4
        ends = end_at(self.inner.low), end_at(self.inner.high)
        return integrate(self._along(point), *ends, bits, self.gap, error + bits)

    def _size(self, point: arb) -> float:
        value = self._slice(point, self.scale - self.bits - _ROUGH_BITS, _ROUGH_BITS)
        return magnitude(value)

    def _outer_ends(self, marks: list[arb]) -> tuple[Point, Point]:
        """Infinite ends are brought in to where the slices have become negligible for good."""
        beside_marks = [(mark + power_of_two(-self.gap // 2)).mid() for mark in marks]
        largest = max(map(self._size, [arb(0.37), arb(1.13), *beside_marks]))
        ends = []
        for side, bound in ((-1, self.outer.low), (1, self.outer.high)):
            end, reach = end_at(bound), math.sqrt(self.bits * math.log(2)) + 1.03
            while end is None:
                near, far = (self._size(arb(side * reach * k)) for k in (1, 1.21))
                outside = [self._size(m) for m in beside_marks if side * m >= reach]
                largest = max(largest, near, far, *outside)
                is_past = max(near, far, *outside) < largest - self.bits - 4 and far <= near
                end = Point(arb(side * reach)) if is_past or reach > _FURTHEST else None
                reach *= 1.21
            ends.append(end)
        self._low, self._high = ends
        return ends[0], ends[1]

    def _distinct(self, points: list[Point]) -> list[Point]:
        kept = [self._low]
        for point in sorted(points, key=lambda p: p.value):
            margin = power_of_two(-self.gap // 2) * (1 + abs(point.value))
            if kept[-1].value + margin < point.value < self._high.value - margin:
                kept.append(point)
        return [*kept, self._high]

    def _landmarks(self, low: Point, high: Point) -> Iterator[Point]:
        """Jumps, zeros and turns of the parts that hold the outer variable alone."""
        for part in _parts_without(self.formula, self.inner.variable):
            if part.has(self.outer.variable):
                # As the argument of a function, the part has its own zeros and turns marked too.
                function = Function(
                    sp.atan(part, evaluate=False), self.outer.variable, {}, self.budget
                )
                whole = Panel(function, low, high, self.gap)
                yield from (panel.high for panel in analytic_panels(whole, with_landmarks=True))

    def _changes(self, low: Point, high: Point) -> Iterator[Point]:
        """Where the slices change their pattern of jumps and singular points, found by halving."""
        if not (self.formula.has(*SWITCHES) or guards(self.formula, self.inner.variable)):
            return
        grid = Search(low.value, high.value, self.gap // 3).grid(_SURVEYED_SLICES)
        waiting = list(pairwise((point, self._pattern(point)) for point in grid))
        while waiting:
            left, right = waiting.pop()
            if left[1] != right[1]:
                middle = (left[0] + (right[0] - left[0]) * 0.4987).mid()
                if (
                    magnitude(right[0] - left[0])
                    < magnitude(high.value - low.value) - self.bits - 8
                ):
                    yield Point(middle)
                else:
                    between = middle, self._pattern(middle)
                    waiting += [(left, between), (between, right)]

    def _pattern(self, point: arb) -> list[tuple[sp.Expr, list[float]]]:
        reach = Point(arb(2 * math.sqrt(self.gap)))
        low = end_at(self.inner.low) or Point(-reach.value)
        panels = analytic_panels(Panel(self._along(point), low, reach, self.gap))
        return [
            (f.formula, [float(v.real) for s, v in f.values.items() if s.is_integer])
            for f in (panel.function for panel in panels)
        ]


def _parts_without(formula: sp.Basic, variable: sp.Symbol) -> Iterator[sp.Expr]:
    if formula.is_Relational:
        formula = formula.lhs - formula.rhs
    if isinstance(formula, sp.Expr) and not formula.has(variable):
        if not formula.has(sp.I):
            yield formula
            return
    for argument in formula.args:
        yield from _parts_without(argument, variable)
