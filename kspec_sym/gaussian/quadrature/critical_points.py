"""Points of the plane at which a formula may have a narrow peak, a cone or a pole."""

from itertools import product

import flint
import sympy as sp
from flint import acb, arb

from ...algebra.piecewise import SWITCHES
from ...notation import x, y
from .landmarks import derivative
from .programs import Budget, Function, magnitude

_STARTS = tuple(product((-2.1, -0.7, 0.6, 1.9), repeat=2))
_WANDERING_STEPS = 12


def critical_points(parts: tuple[sp.Expr, ...], budget: Budget) -> list[tuple[arb, arb]]:
    """Where Newton's method finds the gradient of one of `parts` to vanish."""
    found: list[tuple[arb, arb]] = []
    for part in parts:
        if not (part.has(x) and part.has(y)) or part.has(*SWITCHES):
            continue
        slopes = [derivative(part, x), derivative(part, y)]
        curvatures = [derivative(slopes[0], x), derivative(slopes[0], y), derivative(slopes[1], y)]
        is_quadratic = not any(curvature.has(x, y) for curvature in curvatures)
        for start in _STARTS[: 1 if is_quadratic else None]:
            point = _newton([*slopes, *curvatures], arb(start[0]), arb(start[1]), budget)
            if point and all(_distance(point, other) > -flint.ctx.prec // 2 for other in found):
                found.append(point)
    return found


def _distance(first: tuple[arb, arb], second: tuple[arb, arb]) -> float:
    return magnitude(acb(*first) - acb(*second))


def _newton(derivatives: list[sp.Expr], a: arb, b: arb, budget: Budget) -> tuple[arb, arb] | None:
    for step in range(2 * _WANDERING_STEPS):
        gx, gy, xx, xy, yy = (Function(d, x, {y: acb(b)}, budget)(a).real for d in derivatives)
        move = acb(gx * yy - gy * xy, gy * xx - gx * xy) / (xx * yy - xy * xy)
        length = magnitude(move)
        if not move.is_finite() or (step >= _WANDERING_STEPS and length > -30):
            return None
        a, b = (a - move.real).mid(), (b - move.imag).mid()
        if length < -flint.ctx.prec * 2 // 3:
            return a, b
    return None
