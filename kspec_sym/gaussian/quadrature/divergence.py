"""Whether an integral converges, judged by its growth at its singular points and far away."""

import cmath
import math
from collections.abc import Callable, Iterator
from contextlib import suppress

import flint
import sympy as sp
from flint import acb, arb

from ...errors import InputError, PrecisionError
from ...notation import x, y
from ...precision import ball_precision
from .critical_points import critical_points
from .landmarks import guards
from .panels import literal_bits, shells
from .programs import Budget, Function, power_of_two
from .zeros import Point

# Several distances of one order, in case the integrand oscillates.
_MULTIPLES = (1, 1.171875, 1.4375, 1.78125)
_DIRECTIONS = [cmath.rect(1, math.tau * k / 16 + 0.003) for k in range(16)]
_SLICES = (0.6171875, -1.3203125)


class Divergence(InputError):
    """An expectation doesn't exist. `args[0]` says where its integrand is too large."""

    def __str__(self) -> str:
        return f"the expectation doesn't exist: the integrand {self.args[0]}"


def check_line(
    function: Function, low: Point | None, high: Point | None, gap: int, name: str
) -> None:
    """Raise `Divergence` or `NotReal` if there is cause. The search ends with the budget."""
    for side, end in ((-1, low), (1, high)):
        if end is None:
            _check_far(lambda size, side=side: function.sharp(side * size) * size, function.formula)  # type: ignore[misc]
    if not guards(function.formula, function.variable):
        return
    waiting = sorted(
        shells(function, low, high, gap, 4 + literal_bits(function.formula)),
        key=lambda p: -abs(p.search.middle).mid(),
    )
    with suppress(PrecisionError):
        while waiting:
            panel = waiting.pop()
            bound = panel.bound()
            if bound.is_finite() and (bound.imag.is_zero() or function.formula.has(sp.I)):
                continue
            if not panel.is_analytic:
                waiting += sorted(panel.settle(), key=lambda p: -abs(p.search.middle).mid())
                continue
            panel.require_real()
            for end in panel.singular_ends():
                if _grows_towards(panel.function, end, 1 if end is panel.low else -1, gap):
                    raise Divergence(f"blows up at {name} = {_shown(end.value)}")


def _shown(value: arb) -> str:
    return f"{float(value) if abs(value) > 1e-30 else 0:.6g}"


def _grows_towards(function: Function, end: Point, side: int, gap: int) -> bool:
    with ball_precision(flint.ctx.prec + 2 * gap):
        point = end.located()
        return bool(
            _grows(
                lambda step: function.sharp((point + side * step).mid(), 30) * step, -gap, -2 * gap
            )
        )


def _grows(mass: Callable[[arb], acb], first: int, second: int) -> bool | None:
    """Whether an octave holds no less at 2^second than at 2^first; None if that can't be told."""
    before, after = ([mass(power_of_two(k) * m) for m in _MULTIPLES] for k in (first, second))
    if not all(value.is_finite() for value in before + after):
        return None
    return bool(max(v.abs_lower() for v in after) > 0.99999 * max(v.abs_upper() for v in before))


def _check_far(mass: Callable[[arb], acb], formula: sp.Expr) -> None:
    far = 24 + literal_bits(formula)
    with ball_precision(flint.ctx.prec + 4 * far):
        verdicts = (_grows(mass, *pair) for pair in ((far, 2 * far), (9, 10), (5, 6), (3, 4)))
        if next((verdict for verdict in verdicts if verdict is not None), False):
            raise Divergence("grows too fast for the Gaussian weight")


def check_plane(integrand: sp.Expr, gap: int, budget: Budget) -> None:
    """`check_line` along rays and slices, and a look at each isolated singular point."""

    def mass(centre: acb, step: arb, direction: complex) -> acb:
        point = (centre + acb(direction) * step).mid()
        return Function(integrand, x, {y: acb(point.imag)}, budget).sharp(point.real, 30) * step**2

    with suppress(PrecisionError):
        for direction in _DIRECTIONS:
            _check_far(lambda step, d=direction: mass(acb(0), step, d), integrand)  # type: ignore[misc]
        with ball_precision(flint.ctx.prec + 2 * gap):
            for centre in _singular_points(integrand, budget):
                for direction in _DIRECTIONS[1::3]:
                    if _grows(lambda step, c=centre, d=direction: mass(c, step, d), -gap, -2 * gap):  # type: ignore[misc]
                        place = f"x = {_shown(centre.real)}, y = {_shown(centre.imag)}"
                        raise Divergence(f"blows up at {place}")
    for along, across in ((x, y), (y, x)):
        for place in _SLICES:
            function = Function(integrand, along, {across: acb(place)}, Budget(budget.left / 4))
            with suppress(PrecisionError):
                check_line(function, None, None, gap, f"{across} = {place:.3g}, {along}")


def _singular_points(integrand: sp.Expr, budget: Budget) -> Iterator[acb]:
    if parts := guards(integrand, x, y):
        yield acb(0)
        yield from (acb(a, b) for a, b in critical_points(parts, budget))
