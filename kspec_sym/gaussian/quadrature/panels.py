"""Cutting an interval into panels, on each of which a formula is analytic."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import flint
import sympy as sp
from flint import acb, arb

from ...algebra.piecewise import Cut, resolve
from ...errors import InputError
from ...precision import enclose
from .landmarks import arguments, derivative, guards
from .programs import Function, magnitude, power_of_two
from .zeros import Point, Search, side

# What resolving the switches on one panel costs, in operations.
_COST_OF_RESOLVING = 250


@dataclass(frozen=True)
class Panel:
    """`function` between two points. Features within 2^-gap of an end count as at that end."""

    function: Function
    low: Point
    high: Point
    gap: int
    is_analytic: bool = False
    has_no_landmark: bool = False

    @property
    def width(self) -> arb:
        return self.high.value - self.low.value

    @property
    def search(self) -> Search:
        return Search(self.low.value, self.high.value, self.gap)

    def bound(self) -> acb:
        """A ball that holds every value of the function."""
        return self.function(self.low.value.union(self.high.value))

    def size(self) -> float:
        """A bound on the binary logarithm of the integral."""
        return magnitude(self.bound() * self.width)

    def split(self, point: Point | None = None) -> list["Panel"]:
        point = point or Point(((self.low.value + self.high.value) / 2).mid())
        return [replace(self, high=point), replace(self, low=point)]

    def settle(self) -> list["Panel"]:
        """Two halves on either side of a jump or a singular point, or else one analytic panel."""
        self.function.budget.spend(_COST_OF_RESOLVING)
        stretch = _Stretch(self.function, self.search)
        try:
            formula = resolve(self.function.formula, stretch)
            stretch.cut_at_singular_points(formula)
        except Cut as cut:
            return self.split(cut.args[0])
        return [replace(self, function=stretch.function(formula), is_analytic=True)]

    def singular_ends(self) -> list[Point]:
        parts = guards(self.function.formula, self.function.variable)
        margin = self.search.margin if parts else 0
        return [
            end
            for end in (self.low, self.high)
            if any(
                _may_vanish(self.function.with_formula(g), arb(end.value, margin)) for g in parts
            )
        ]

    def landmark(self) -> Point | None:
        """A point inside an analytic panel at which a narrow peak or a steep step might hide."""
        if self.has_no_landmark:
            return None
        variable, search = self.function.variable, self.search
        for argument in arguments(self.function.formula, variable):
            for part in (argument, derivative(argument, variable)):
                if found := search.zero(self.function.with_formula(part)):
                    return found
        return None

    def require_real(self) -> None:
        middle = self.search.middle
        value = self.function.sharp(middle)
        is_complex = not self.function.formula.has(sp.I) and not value.imag.contains(0)
        if is_complex or self.function.formula is sp.nan:
            raise NotReal(float(middle))


class NotReal(InputError):
    """The formula has no real value on an interval around `args[0]`."""


def _may_vanish(function: Function, ball: arb) -> bool:
    value = function(ball)
    return bool(value.contains(0) or not value.is_finite())


def analytic_panels(panel: Panel, with_landmarks: bool = False) -> Iterator[Panel]:
    """The analytic panels that make up `panel`, from left to right."""
    waiting = [panel]
    while waiting:
        panel = waiting.pop()
        if not panel.is_analytic:
            waiting += reversed(panel.settle())
        elif with_landmarks and (point := panel.landmark()):
            waiting += reversed(panel.split(point))
        else:
            yield panel


class _Stretch:
    """Tells the state of each switch on a panel from numerical values."""

    def __init__(self, function: Function, search: Search) -> None:
        self.variable, self._search, self._start = function.variable, search, function
        self._values = dict(function.values)

    def function(self, formula: sp.Expr) -> Function:
        return Function(formula, self.variable, self._values, self._start.budget)

    def cut_at_singular_points(self, formula: sp.Expr) -> None:
        for guard in guards(formula, self.variable):
            self._cut_at_zero(self.function(guard))

    def _cut_at_zero(self, function: Function) -> None:
        if point := self._search.zero(function):
            raise Cut(point)

    def sign(self, formula: sp.Expr) -> int:
        self.cut_at_singular_points(formula)
        function = self.function(formula)
        self._cut_at_zero(function)
        return side(function, self._search.middle)

    order = sign

    def floor(self, formula: sp.Expr) -> sp.Expr:
        """A symbol for the level, so that one compiled formula serves every step."""
        self.cut_at_singular_points(formula)
        level = _level_symbol(formula)
        value = self.function(formula).sharp(self._search.middle).real
        if not value.is_finite():
            return sp.nan
        self._values[level] = acb(value.upper().floor())
        for step in (level, level + 1):
            frozen = Function(formula - step, self.variable, dict(self._values), self._start.budget)
            self._cut_at_zero(frozen)
        return level


@lru_cache(maxsize=256)
def _level_symbol(formula: sp.Expr) -> sp.Symbol:
    return sp.Dummy("n", integer=True)


@lru_cache(maxsize=256)
def literal_bits(formula: sp.Expr) -> int:
    """How many bits the constants of a formula span, which bounds the scale of its features."""
    if formula.is_Rational:
        return max(formula.p.bit_length(), formula.q.bit_length())
    own = 0.0
    if isinstance(formula, sp.Expr) and formula.is_number:
        own = abs(magnitude(enclose(formula, 64)))
    return max([int(own) if own < 20_000 else 0, *map(literal_bits, formula.args)])


def end_at(number: sp.Expr) -> Point | None:
    if number.is_infinite:
        return None
    return Point.found_by(lambda: enclose(number, flint.ctx.prec).real.mid())


def shells(
    function: Function, low: Point | None, high: Point | None, gap: int, reach: int
) -> list[Panel]:
    """The interval cut at 0 and at powers of 2; a missing end stands at 2^reach."""
    sizes = [power_of_two(k) for k in range(reach + 1)]
    marks = [*(-size for size in reversed(sizes)), arb(0), *sizes]
    inside = [m for m in marks if (not low or m > low.value) and (not high or m < high.value)]
    points = [end for end in (low, *map(Point, inside), high) if end]
    return [Panel(function, a, b, gap) for a, b in pairwise(points)]
