"""Proofs that m has no real part, which no enclosure can show."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy as sp
from flint import acb, acb_poly

from ...algebra import is_zero
from ...algebra.elimination import common_factor, formulas, univariate, without_repeated_roots
from ...algebra.rings import Ring, Terms
from ...precision import ball_precision, enclose, is_injective, polish, to_rational
from .points import Point

if TYPE_CHECKING:
    from .spectrum import Spectrum

_SUSPICIOUS_BITS = 150


def fibre(polynomial: Terms, z: sp.Expr) -> list[sp.Expr]:
    """L(m, z) at one z, as a polynomial in m from the constant term up, at its true degree."""
    ring = Ring(1, [z, *polynomial.values()])
    values = [sp.S.Zero] * (1 + max(i for i, _ in polynomial))
    for (i, j), c in polynomial.items():
        values[i] += c * z**j
    return formulas(ring, univariate(ring, values))


def is_imaginary(polynomial: Terms, point: Point, ball: acb, bits: int) -> bool:
    """Whether the root of L(m, point) in `ball` provably lies on the imaginary axis."""
    values = fibre(polynomial, point.value)
    region = ball.union(-ball.conjugate())
    if not _holds_one_root(values, region, bits):
        if bits < _SUSPICIOUS_BITS:
            return False
        ring = Ring(1, values)
        values = formulas(ring, without_repeated_roots(ring, univariate(ring, values)))
    # m = iv is a root for real v exactly where the real and imaginary parts both vanish.
    parts = [_parts(c * sp.I**power) for power, c in enumerate(values)]
    ring = Ring(1, [part for pair in parts for part in pair])
    real, imag = (univariate(ring, side) for side in zip(*parts, strict=True))
    common = formulas(ring, ring.reduce(common_factor(ring, real, imag)))
    # From a real guess, a real polynomial's root is proved alone in a symmetric box, so it is real.
    v = polish(acb_poly([enclose(c, bits).real for c in common]), acb(ball.imag.mid()), bits)
    return v is not None and _holds_one_root(values, ball.union(acb(0, v.real)), bits)


def _parts(number: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The real and imaginary parts of a sum of real terms and real terms times i."""
    real, imag = sp.expand_mul(number, deep=False).as_independent(sp.I, as_Add=True)
    return real, imag.xreplace({sp.I: sp.S.One})


def _holds_one_root(values: Sequence[sp.Expr], region: acb, bits: int) -> bool:
    return is_injective(acb_poly([enclose(c, bits) for c in values]), region)


def is_symmetric(spectrum: "Spectrum") -> bool:
    """If L(-m, -z) = ±L(m, z), then -m(-z) is a branch too. One shared simple root makes it m."""
    edges = spectrum.edges(1)
    if not edges or not (edges[0] + edges[-1]).contains(0):
        return False
    polynomial = spectrum.measure.polynomial
    if len({(i + j) % 2 for (i, j), c in polynomial.items() if is_zero(c) is not True}) > 1:
        return False
    # At the law's own scale, the other roots keep well apart.
    point = Point(sp.S.Zero, sp.Rational(1009, 997) * to_rational(edges[-1]))
    (ball,) = spectrum.stieltjes([point], 60)
    with ball_precision(1000):
        return ball.real.is_zero() and _holds_one_root(fibre(polynomial, point.value), ball, 1000)
