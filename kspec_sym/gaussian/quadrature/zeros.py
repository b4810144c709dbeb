"""Zeros of a real function, located to any precision."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import flint
from flint import arb

from ...precision import ball_precision
from .landmarks import derivative, vanishing_factors
from .programs import Function, magnitude, power_of_two

# Past this derivative, a search for zeros trusts a grid of samples.
_HIGHEST_DERIVATIVE = 3
_GRID = 32


class Point:
    """An end of a panel. If it isn't exact, `locate` finds it to the current precision."""

    def __init__(self, value: arb, locate: Callable[[], arb] | None = None) -> None:
        self.value, self._locate, self._precision = value, locate, flint.ctx.prec

    @classmethod
    def found_by(cls, locate: Callable[[], arb]) -> "Point":
        return cls(locate(), locate)

    def located(self) -> arb:
        if self._locate and self._precision < flint.ctx.prec:
            self.value, self._precision = self._locate(), flint.ctx.prec
        return self.value


class Search:
    """Looks for zeros between two points, but not within a fraction 2^-gap of either."""

    def __init__(self, low: arb, high: arb, gap: int) -> None:
        self.margin = (abs(low) + abs(high)).mid() * power_of_two(-gap)
        self.low, self.high, self.gap = (low + self.margin).mid(), (high - self.margin).mid(), gap

    @property
    def middle(self) -> arb:
        # Off centre, so that it is unlikely to be a special point of the formula.
        return (self.low + (self.high - self.low) * 0.4713).mid()

    def zero(self, function: Function, order: int = 0) -> Point | None:
        """One of the zeros, or None if there is none."""
        if not self.low < self.high:
            return None
        for factor in vanishing_factors(function.formula, function.variable):
            part = function if factor == function.formula else function.with_formula(factor)
            if found := self._zero_of_factor(part, order):
                return found
        return None

    def _zero_of_factor(self, function: Function, order: int) -> Point | None:
        if _keeps_sign(function, self.low, self.high):
            return None
        if found := _crossing(function, [self.low, self.middle, self.high]):
            return found
        if order == _HIGHEST_DERIVATIVE:
            return _crossing(function, self.grid(_GRID))
        grid = self.grid(4)
        if order and all(_keeps_sign(function, a, b) for a, b in pairwise(grid)):
            return None
        # By Rolle's theorem, any further zero lies at a turning point or beside one.
        slope = function.with_formula(derivative(function.formula, function.variable))
        waiting = [self]
        while waiting:
            part = waiting.pop()
            if part is not self and _keeps_sign(function, part.low, part.high):
                continue
            if turn := part.zero(slope, order + 1):
                if function(arb(turn.value, self.margin)).real.contains(0):
                    return turn
                if found := _crossing(function, [part.low, turn.value, part.high]):
                    return found
                waiting += [
                    Search(part.low, turn.value, self.gap),
                    Search(turn.value, part.high, self.gap),
                ]
        return None

    def grid(self, steps: int) -> list[arb]:
        return [(self.low + (self.high - self.low) * k / steps).mid() for k in range(steps + 1)]


def side(function: Function, point: arb) -> int:
    value = function.sharp(point, 1).real
    return 1 if value > 0 else -1 if value < 0 else 0


def _keeps_sign(function: Function, low: arb, high: arb) -> bool:
    values = function(low.union(high)).real
    return bool(values > 0 or values < 0 or values.is_zero())


def _crossing(function: Function, points: list[arb]) -> Point | None:
    signed = [(point, found) for point in points if (found := side(function, point))]
    for (low, before), (high, after) in pairwise(signed):
        if before != after:
            return Point.found_by(partial(_solve, function, low, high))
    return None


def _solve(function: Function, low: arb, high: arb) -> arb:
    """The secant method, with a halving of the bracket whenever a step doesn't gain.

    The zero comes to the current relative precision, unless it is tiny beside the bracket.
    """
    precision = flint.ctx.prec
    with ball_precision(precision + 32):
        before, last = ((end, function.sharp(end).real.mid()) for end in (low, high))
        rises, least = last[1] > 0, magnitude(abs(low) + abs(high)) - precision
        steps = [math.inf] * 2
        while magnitude(high - low) > (target := max(magnitude(last[0]), least) - precision):
            slope = (last[1] - before[1]) / (last[0] - before[0])
            point = (last[0] - last[1] / slope).mid()
            step = magnitude(point - last[0])
            if step < target and steps[-1] < target + precision * 2 // 3:
                return point
            if not (low < point < high and step < steps[-2] - 1):
                point = ((low + high) / 2).mid()
            value = function(point).real
            if value.contains(0) and magnitude(value / slope) > target:
                value = function.sharp(point).real
            if value.contains(0) or not value.is_finite():
                return point
            steps.append(magnitude(point - last[0]))
            low, high = (low, point) if (value > 0) == rises else (point, high)
            before, last = last, (point, value.mid())
    return last[0]
