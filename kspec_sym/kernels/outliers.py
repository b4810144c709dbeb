"""Eigenvalues that stand apart from the limiting law. These formulas are beyond the papers."""

import sympy as sp

from ..algebra import evaluate, sign, vanishes
from ..algebra.tidy import size, tidy
from .coefficients import Coefficients


def outlier_locations(
    coefficients: Coefficients, curvature: sp.Expr, n: int, p: int
) -> list[sp.Expr]:
    """The images of the eigenvalues of a perturbation of rank two, in ascending order.

    The mean adds a multiple of the all-ones matrix. The data's lengths vary, and `curvature`, a
    second Hermite term, couples those variations to the all-ones vector.
    """
    gamma = sp.Rational(n, p)
    trace, coupling = n * coefficients.mean / sp.sqrt(p), gamma * curvature
    if vanishes(coupling, "the second Hermite coefficient"):
        strengths = [] if vanishes(trace, "the mean") else [trace]
    elif vanishes(trace, "the mean"):
        strengths = [coupling, -coupling]
    else:
        root = sp.sqrt(tidy(trace**2 + 4 * coupling**2))
        strengths = [(trace + root) / 2, (trace - root) / 2]
    poles = [(gamma * coefficients.omega, sp.S.Zero)]
    poles += [(gamma * a**2, gamma * a) for a in (coefficients.alpha, coefficients.alpha_tilde)]
    poles = [(weight, pole) for weight, pole in poles if weight != 0]
    found = [
        _short(t + sp.Add(*(weight / (t - pole) for weight, pole in poles)))
        for t in strengths
        if _stands_apart(t, poles)
    ]
    return sorted(found, key=lambda location: evaluate(location, digits=17))


def _stands_apart(t: sp.Expr, poles: list[tuple[sp.Expr, sp.Expr]]) -> bool:
    if any(vanishes(t - pole) for _, pole in poles):
        return False
    slope = 1 - sp.Add(*(weight / (t - pole) ** 2 for weight, pole in poles))
    return sign(slope, "the distance from an outlier to the edge") > 0


def _short(location: sp.Expr) -> sp.Expr:
    return min(tidy(location), location, key=size) if size(location) < 200 else location
