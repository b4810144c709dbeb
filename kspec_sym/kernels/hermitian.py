"""The condition k(conj z) = conj k(z), which makes a kernel matrix Hermitian."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

import sympy as sp
from flint import acb

from ..algebra import is_zero
from ..algebra.parts import mirrored, multiplied_out, real_and_imaginary, require_expandable
from ..algebra.piecewise import SWITCHES, Case, pieces
from ..algebra.tidy import size, tidy
from ..errors import InputError, PrecisionError
from ..gaussian import cartesian, derive, mean_in, moved, parameter_samples
from ..notation import Data, Expectation, assume_positive, to_text, x, y
from ..precision import enclose, excludes_zero

_POINTS = 48
_BITS = 256
_PARAMETER_SAMPLES = 3
_SLICES = (sp.Rational(5, 8), sp.Rational(1, 2**30))


def require_hermitian(formula: sp.Expr, data: Data) -> None:
    """Refuse a kernel that isn't Hermitian almost everywhere, and offer its Hermitian part."""
    kernel = cartesian(assume_positive(formula))
    require_expandable(kernel)
    reflection, conjugate = moved(kernel, {y: -y}), moved(mirrored(kernel), {})
    if _vanishes(reflection - conjugate, data):
        return
    if data == "real":
        real = real_and_imaginary(kernel)[0]
        raise InputError(
            f"{to_text(formula)} isn't real, so with real data its matrix isn't Hermitian; its "
            f"Hermitian part is {to_text(real)}. For complex data, write the kernel in z"
        )
    raise InputError(
        f"{to_text(formula)} isn't Hermitian: k(conj(z)) must equal conj(k(z)). "
        f"Its Hermitian part is {to_text(_hermitian_part(formula, kernel))}"
    )


def _hermitian_part(formula: sp.Expr, kernel: sp.Expr) -> sp.Expr:
    """The Hermitian part, in z as typed if changing the sign of I and of y alone gives it."""
    part = multiplied_out((kernel + mirrored(moved(kernel, {y: -y}))) / 2)
    as_typed = multiplied_out((formula + mirrored(formula.xreplace({y: -y}))) / 2)
    agrees = multiplied_out(cartesian(assume_positive(as_typed)) - part) == 0
    return min(as_typed, part, key=size) if agrees else part


def is_real_valued(formula: sp.Expr) -> bool:
    return _vanishes(real_and_imaginary(cartesian(assume_positive(formula)))[1], "complex")


def _vanishes(gap: sp.Expr, data: Data) -> bool:
    """Whether `gap` is zero almost everywhere.

    A nonzero value refutes that. So does a nonzero mean square, which also sees small regions.
    """
    if gap == 0 or multiplied_out(gap) == 0:
        return True
    samples = [gap.xreplace(v) for v in islice(parameter_samples(gap, Case()), _PARAMETER_SAMPLES)]
    if all(_differs_somewhere(sample, _points()) for sample in samples):
        return False
    if not gap.has(*SWITCHES):
        return True
    with suppress(InputError):
        square = gap * mirrored(gap)
        (mean,) = derive(lambda case: [tidy(mean_in(case, square, data))]).values
        if mean.has(Expectation):
            return not all(_differs_somewhere(s, _points_in_pieces(s)) for s in samples)
        return is_zero(mean) is not False
    return True


def _differs_somewhere(gap: sp.Expr, points: Iterable[dict[sp.Basic, acb]]) -> bool:
    for point in points:
        with suppress(PrecisionError):
            value = enclose(gap, _BITS, point)
            if excludes_zero(value):
                return True
    return False


def _points() -> Iterator[dict[sp.Basic, acb]]:
    draws = random.Random(0)
    for index in range(_POINTS):
        scale = (1, 1, 4, 1 / 8, 64, 1 / 512)[index % 6]
        yield {variable: acb(draws.gauss(0, scale)) for variable in (x, y)}


def _points_in_pieces(gap: sp.Expr) -> Iterator[dict[sp.Basic, acb]]:
    """A point between each two breakpoints, along a few lines."""
    for (along, across), height in product(((x, y), (y, x)), _SLICES):
        for low, high, _ in pieces(gap.xreplace({across: height}), along, Case()):
            inside = high - 1 if low.is_infinite else low + sp.Min(1, (high - low) * 3 / 7)
            if not inside.is_infinite:
                yield {along: enclose(inside, _BITS), across: enclose(height, _BITS)}
