"""Whether an integral converges, judged by its growth at its singular points and far away."""

import cmath
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import flint
import sympy as sp
from flint import acb, arb

from ...errors import InputError, PrecisionError
from ...notation import x, y
from ...precision import ball_precision
from .critical_points import critical_points
from .landmarks import guards
from .panels import Panel, literal_bits, shells
from .programs import Budget, Function, power_of_two
from .zeros import Point

# Several distances of one order, in case the integrand oscillates.
_MULTIPLES = (1, 1.171875, 1.4375, 1.78125)
_DIRECTIONS = [cmath.rect(1, math.tau * k / 16 + 0.003) for k in range(16)]
_PROBE_BITS = 30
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
            _check_far(partial(_mass_on_line, function, arb(0), side), function.formula)
    if not guards(function.formula, function.variable):
        return
    waiting = _nearest_last(shells(function, low, high, gap, 4 + literal_bits(function.formula)))
    with suppress(PrecisionError):
        while waiting:
            panel = waiting.pop()
            bound = panel.bound()
            if bound.is_finite() and (bound.imag.is_zero() or function.formula.has(sp.I)):
                continue
            if panel.is_analytic:
                _check_panel(panel, name)
            else:
                waiting += _nearest_last(panel.settle())


def _nearest_last(panels: list[Panel]) -> list[Panel]:
    return sorted(panels, key=lambda panel: -abs(panel.search.middle).mid())


def _check_panel(panel: Panel, name: str) -> None:
    panel.require_real()
    for end in panel.singular_ends():
        with ball_precision(flint.ctx.prec + 2 * panel.gap):
            mass = partial(
                _mass_on_line, panel.function, end.located(), 1 if end is panel.low else -1
            )
            if _grows(mass, -panel.gap, -2 * panel.gap):
                raise Divergence(f"blows up at {name} = {_shown(end.value)}")


def _mass_on_line(function: Function, start: arb, side: int, step: arb) -> acb:
    return function.sharp((start + side * step).mid(), _PROBE_BITS) * step


def _mass_in_plane(
    integrand: sp.Expr, budget: Budget, start: acb, direction: complex, step: arb
) -> acb:
    point = (start + acb(direction) * step).mid()
    along = Function(integrand, x, {y: acb(point.imag)}, budget)
    return along.sharp(point.real, _PROBE_BITS) * step**2


def _shown(value: arb) -> str:
    return f"{float(value) if abs(value) > 1e-30 else 0:.6g}"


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
    mass = partial(_mass_in_plane, integrand, budget)
    with suppress(PrecisionError):
        for direction in _DIRECTIONS:
            _check_far(partial(mass, acb(0), direction), integrand)
        with ball_precision(flint.ctx.prec + 2 * gap):
            for centre, direction in product(
                _singular_points(integrand, budget), _DIRECTIONS[1::3]
            ):
                if _grows(partial(mass, centre, direction), -gap, -2 * gap):
                    place = f"x = {_shown(centre.real)}, y = {_shown(centre.imag)}"
                    raise Divergence(f"blows up at {place}")
    for (along, across), height in product(((x, y), (y, x)), _SLICES):
        function = Function(integrand, along, {across: acb(height)}, Budget(budget.left / 4))
        with suppress(PrecisionError):
            check_line(function, None, None, gap, f"{across} = {height:.3g}, {along}")


def _singular_points(integrand: sp.Expr, budget: Budget) -> Iterator[acb]:
    if parts := guards(integrand, x, y):
        yield acb(0)
        yield from critical_points(parts, budget)
