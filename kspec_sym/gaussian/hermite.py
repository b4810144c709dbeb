"""The orthonormal Hermite polynomials of real and of complex data."""

import math
from typing import Any

import sympy as sp

from ..errors import InputError
from ..limits import Limit
from ..notation import Data, exact, x

ORDER = Limit("the Hermite order", 1000)


def read_data(data: Any) -> Data:
    if data == "real":
        return "real"
    if data == "complex":
        return "complex"
    raise InputError(f'data must be "real" or "complex"; got {data!r}')


def hermite_polynomial(order: int, variable: Any = x, data: Data = "complex") -> sp.Expr:
    """The polynomial of that degree that is orthonormal for the Gaussian weight of `data`.

    For complex data the weight is that of Re z, N(0, 1/2); for real data it is N(0, 1).

    >>> hermite_polynomial(2), hermite_polynomial(3, data="real")
    (sqrt(2)*(x**2 - 1/2), sqrt(6)*(x**3 - 3*x)/6)
    """
    scale, monic = hermite_factors(order, exact(variable, "the variable"), read_data(data))
    return scale * monic


def hermite_factors(order: int, variable: sp.Expr, data: Data) -> tuple[sp.Expr, sp.Expr]:
    """The normalising constant, and the monic polynomial, whose coefficients are rational."""
    order = ORDER.read(order)
    variance = sp.S.One if data == "real" else sp.S.Half
    terms = (
        (-variance / 2) ** k * (math.perm(order, 2 * k) // math.factorial(k))
        * variable ** (order - 2 * k)
        for k in range(order // 2 + 1)
    )  # fmt: skip
    return 1 / sp.sqrt(math.factorial(order) * variance**order), sp.Add(*terms)
