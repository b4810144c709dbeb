"""Numerical Gaussian expectations, to any precision.

A formula is cut at its jumps and singular points into analytic panels. Most panels get a Gauss
formula whose error is bounded on an ellipse; those with a singular end, and the outer integral of
two, get the tanh-sinh formula, whose error is estimated.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import sympy as sp
from flint import acb

from ...errors import InputError
from ...notation import x, y
from ...precision import ball_precision
from ..axes import Axis
from ..symmetry import halved
from ..terms import u
from .adaptive import integrate
from .divergence import Divergence, check_line, check_plane
from .double import integrate_plane
from .landmarks import guards
from .panels import NotReal, end_at, literal_bits
from .programs import Budget, Function

__all__ = ["Divergence", "check_integrable", "guards", "mean_of"]

# Operations on short numbers, of which a few million take a second.
_MOST_OPERATIONS = 2.5e7
_MOST_OPERATIONS_IN_PLANE = 7e7
_MOST_OPERATIONS_TO_CHECK = 1.5e5
_GUARD_BITS = 12
_BITS_TO_CHECK = 64


def mean_of(formula: sp.Expr, axis: Axis | None, bits: int) -> acb:
    """The mean along `axis` of a formula in u, or over the plane of one in x and y.

    The ball's radius is about 2^-bits times the mean of the formula's absolute value.
    """
    if axis is None:
        with _working(formula, axis, bits) as gap:
            return integrate_plane(formula, bits, gap, Budget(_MOST_OPERATIONS_IN_PLANE))
    low, bits = axis.low, bits + _GUARD_BITS
    if axis.is_symmetric:
        formula, low = halved(formula, u, low)
    budget = Budget(_MOST_OPERATIONS * max(1, bits / 2500) ** 3)
    with _working(formula, axis, bits) as gap:
        function = Function(formula * axis.density, u, {}, budget)
        return integrate(function, end_at(low), end_at(axis.high), bits, gap, -math.inf)


def check_integrable(formula: sp.Expr, axis: Axis | None) -> None:
    """Raise `Divergence` if the mean plainly doesn't exist, or `InputError` if it isn't real."""
    budget = Budget(_MOST_OPERATIONS_TO_CHECK)
    with _working(formula, axis, _BITS_TO_CHECK) as gap:
        if axis is None:
            check_plane(formula * sp.exp(-(x**2)) * sp.exp(-(y**2)), gap, Budget(4 * budget.left))
        else:
            function = Function(formula * axis.density, u, {}, budget)
            check_line(function, end_at(axis.low), end_at(axis.high), gap, _name(axis))


def _name(axis: Axis | None) -> str:
    return axis.name if axis else "x or y"


@contextmanager
def _working(formula: sp.Expr, axis: Axis | None, bits: int) -> Iterator[int]:
    """Set a precision at which the finest features that the constants allow are told apart."""
    gap = bits + 2 * literal_bits(formula) + 8
    try:
        with ball_precision(gap + 32):
            yield gap
    except NotReal as error:
        raise InputError(
            f"the formula has no real value near {_name(axis)} = {error.args[0]:.3g}; "
            "a root or a logarithm needs a positive argument, such as |x|"
        ) from None
