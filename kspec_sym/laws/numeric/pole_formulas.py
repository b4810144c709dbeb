"""The formulas of a law with a rational inverse, lambdified for arrays and for balls.

Each takes one list entry for each pole of H(t) = t + shift + sum of w/(t - p).
"""

from collections.abc import Callable
from functools import cache
from operator import truediv
from typing import Any

import sympy as sp

# NumPy's power is slow on complex arrays, so the formulas name the reciprocal.
_reciprocal = sp.Function("reciprocal")
# FLINT's power is undefined on a real ball around zero, so they name the square too.
_square = sp.Function("square")


def _lambdified(arguments: list[Any], results: Any, names: dict[str, Any]) -> Callable[..., Any]:
    def steps(formulas: Any) -> Any:
        return sp.cse(formulas, list=False)

    return sp.lambdify(arguments, results, [names], cse=steps, docstring_limit=0)


@cache
def edge_form(count: int) -> Callable[..., Any]:
    """H beside an edge t0, where H' = 0: H(t0 + u) - H(t0) = u^2 S(u), with no cancellation.

    Takes u, and for each pole d = t0 - p and c = w/d^2. Gives the terms of S, and -S'.
    """
    import numpy as np

    u, d, c = sp.Symbol("u"), sp.symbols(f"d:{count}"), sp.symbols(f"c:{count}")
    inverses = [_reciprocal(offset + u) for offset in d]
    terms = [weight * inverse for weight, inverse in zip(c, inverses, strict=True)]
    fall = sp.Add(*(sp.Mul(*pair, evaluate=False) for pair in zip(terms, inverses, strict=True)))
    return _lambdified([u, d, c], (*terms, fall), {"reciprocal": np.reciprocal})


@cache
def cdf_terms(at_zero: tuple[bool, ...], atan2: Callable[..., Any]) -> Callable[..., Any]:
    """Terms that add up to pi times the cdf, from the integral of m dz = -H'(t) dt/t.

    Takes t = a + iv, and for each pole a - p, p and w; `at_zero` marks a pole with p = 0.
    Every term is a multiple of v at the lowest edge, so none of order 1 cancels there.
    """
    a, v = sp.symbols("a v")
    offsets, locations, weights = (sp.symbols(f"{name}:{len(at_zero)}") for name in "dpw")
    # Each product is of two pure ratios, since a higher power of the scale may underflow.
    angle, ratio = sp.Function("angle"), sp.Function("ratio")
    terms = [angle(v, -a)]
    for is_central, d, p, w in zip(at_zero, offsets, locations, weights, strict=True):
        if is_central:
            size = _square(a) + _square(v)
            terms.append(ratio(w, size) * ratio(a * v, size))
        else:
            terms += [-ratio(w, p**2) * angle(p * v, a * d + _square(v))]
            terms += [ratio(w, p**2) * ratio(p * v, _square(d) + _square(v))]
    names = {"angle": atan2, "ratio": truediv, "square": lambda value: value * value}
    return _lambdified([a, v, offsets, locations, weights], tuple(terms), names)
