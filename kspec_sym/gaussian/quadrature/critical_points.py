"""Points of the plane at which a formula may have a narrow peak, a corner, a cone or a pole."""

from collections.abc import Iterable
from itertools import combinations, islice, product

import flint
import sympy as sp
from flint import acb, arb

from ...algebra.piecewise import SWITCHES
from ...notation import x, y
from .landmarks import derivative
from .programs import Budget, Function, magnitude

_STARTS = tuple(product((-2.1, -0.7, 0.6, 1.9), repeat=2))
_WANDERING_STEPS = 12
_MOST_PAIRS = 200


def critical_points(parts: tuple[sp.Expr, ...], budget: Budget) -> list[acb]:
    """Each x + iy at which Newton's method finds the gradient of one of `parts` to vanish."""
    mixed = (part for part in _smooth_in_y(parts) if part.has(x))
    return _common_zeros(((derivative(part, x), derivative(part, y)) for part in mixed), budget)


def crossings(parts: tuple[sp.Expr, ...], budget: Budget) -> list[acb]:
    """Each x + iy at which Newton's method finds two of `parts` to vanish together."""
    return _common_zeros(islice(combinations(_smooth_in_y(parts), 2), _MOST_PAIRS), budget)


def _smooth_in_y(parts: tuple[sp.Expr, ...]) -> list[sp.Expr]:
    return [part for part in dict.fromkeys(parts) if part.has(y) and not part.has(*SWITCHES)]


def _common_zeros(pairs: Iterable[tuple[sp.Expr, sp.Expr]], budget: Budget) -> list[acb]:
    found: list[acb] = []
    for pair in pairs:
        jacobian = [derivative(part, variable) for part in pair for variable in (x, y)]
        is_linear = not any(entry.has(x, y) for entry in jacobian)
        for start in _STARTS[: 1 if is_linear else None]:
            point = _newton([*pair, *jacobian], acb(*start), budget)
            if point is not None and all(_are_apart(point, other) for other in found):
                found.append(point)
    return found


def _are_apart(first: acb, second: acb) -> bool:
    return magnitude(first - second) > -flint.ctx.prec // 2


def _newton(system: list[sp.Expr], point: acb, budget: Budget) -> acb | None:
    for step in range(2 * _WANDERING_STEPS):
        f, g, fx, fy, gx, gy = (_value(part, point, budget) for part in system)
        move = acb(f * gy - g * fy, g * fx - f * gx) / (fx * gy - fy * gx)
        length = magnitude(move)
        if not move.is_finite() or (step >= _WANDERING_STEPS and length > -30):
            return None
        point = (point - move).mid()
        if length < -flint.ctx.prec * 2 // 3:
            return point
    return None


def _value(formula: sp.Expr, point: acb, budget: Budget) -> arb:
    return Function(formula, x, {y: acb(point.imag)}, budget)(point.real).real
