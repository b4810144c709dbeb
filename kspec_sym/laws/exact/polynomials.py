"""The polynomial method of Rao and Edelman: each operation on laws is an elimination.

A law's polynomial L(m, z) is rewritten in the transform that makes the operation a sum or a
product, a resultant combines the operands, and the law's moments pick out the true factor.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import sympy as sp
from flint import acb_poly

from ...algebra.decisions import sample_values
from ...algebra.elimination import (
    degree,
    factors_in,
    factors_over_radicals,
    primitive,
    substitute,
)
from ...algebra.rings import Polynomial, Quotient, Ring, Terms
from ...errors import UndecidedError
from ...limits import Limit
from ...precision import ball_precision, enclose, excludes_zero

if TYPE_CHECKING:
    from .measure import Measure

DEGREE = Limit("the estimated degree of this law's polynomial", 64)
# The edges of these need a discriminant, whose cost grows like the sixth power of the degree.
CONVOLUTION_DEGREE = Limit("the estimated degree of this convolution's polynomial", 40)
# These give m by a formula in the operands' transforms. The others are convolutions.
EXPLICIT_OPERATIONS = ("mobius", "square", "direct_sum", "companion")

# The variables of a ring: m and z, or a transform and its argument, and one to eliminate.
_FIRST, _SECOND, _SPARE = range(3)


def ring_for(polynomials: Sequence[Terms], parameters: Sequence[sp.Expr] = ()) -> Ring:
    return Ring(3, [*parameters, *(c for terms in polynomials for c in terms.values())])


def in_transform(ring: Ring, polynomial: Polynomial, transform: str) -> Polynomial:
    """L(m, z) as a polynomial in a transform's argument and value, in that order.

    G(z) = -m. R(g) = z - 1/g at g = G(z). S(w) = (1 + w)/(wz) at w = zG(z) - 1.
    """
    (first, second, _), one = ring.variables, ring.one
    m, z = {
        "cauchy": ((-second, one), (first, one)),
        "r": ((-first, one), (first * second + 1, first)),
        "s": ((-first * second, one), (1 + first, first * second)),
    }[transform]
    changed = primitive(substitute(polynomial, {_FIRST: m, _SECOND: z}), _SECOND)
    # Clearing denominators cancels the whole of R = 0, the equation of the zero matrix.
    return second if transform == "r" and changed.is_constant() else changed


def polynomial_of(measure: "Measure") -> Terms:
    ring, operands = _operand_polynomials(measure)
    values = [ring.quotient(value) for value in measure.parameters]
    multiple = _ELIMINATIONS[measure.operation](ring, *operands, *values)
    factors = factors_in(multiple, _FIRST, _SECOND)
    if ring.relations:
        # Reducing first would hide factors, which are then costly to find over the radicals.
        reduced = (f for part in factors for f in factors_in(ring.reduce(part), _FIRST, _SECOND))
        factors = list({str(factor): factor for factor in reduced}.values())
    if len(factors) != 1:
        factors = [factors[_true_factor(measure, [ring.to_terms(f, 2) for f in factors])]]
    finer = factors_over_radicals(ring, factors[0])
    return finer[_true_factor(measure, finer)]


def check_degree(measure: "Measure") -> None:
    """Refuse, before any elimination, a law whose polynomial may be too large to work with."""
    if measure.operands and not measure.is_affine:
        limit = DEGREE if measure.operation in EXPLICIT_OPERATIONS else CONVOLUTION_DEGREE
        limit.check(len(measure.poles.poles) + 1 if measure.poles else _estimated_degree(measure))


def _operand_polynomials(measure: "Measure") -> tuple[Ring, list[Polynomial]]:
    polynomials = [operand.polynomial for operand in measure.operands]
    ring = ring_for(polynomials, measure.parameters)
    return ring, [ring.reduce(ring.from_terms(terms)) for terms in polynomials]


def _estimated_degree(measure: "Measure") -> int:
    """How many values m can have over one z, counted as the sheets of a fibre product."""
    ring, operands = _operand_polynomials(measure)
    in_m = [degree(operand, _FIRST) for operand in operands]
    in_z = [degree(operand, _SECOND) for operand in operands]
    match measure.operation:
        case "free_sum":
            return _convolved(in_m, in_z)
        case "free_product":
            in_s = [degree(in_transform(ring, operand, "s"), _SECOND) for operand in operands]
            return _convolved(in_m, in_s)
        case "direct_sum":
            return in_m[0] * in_m[1]
        case "square":
            return in_m[0] ** 2
        case "compress":
            return degree(in_transform(ring, operands[0], "r"), _FIRST) + in_z[0]
        case "information_plus_noise":
            return in_m[0] + 2 * in_z[0]
    return in_m[0]


def _convolved(in_m: list[int], sheets: list[int]) -> int:
    """The degree of a convolution whose operands' transforms have these numbers of sheets."""
    (a, b), (first, second) = in_m, sheets
    return 1 + (a - 1) * second + (b - 1) * first + (first - 1) * (second - 1)


def _discrete(ring: Ring, *values: Quotient) -> Polynomial:
    m, z, _ = ring.variables
    top, bottom = 0 * m, ring.one
    for (a, a_scale), (mass, mass_scale) in zip(values[::2], values[1::2], strict=True):
        pole = mass_scale * (a - a_scale * z)
        top, bottom = top * pole + bottom * mass * a_scale, bottom * pole
    return m * bottom - top


def _combine(ring: Ring, first: Polynomial, second: Polynomial, rest: Quotient) -> Polynomial:
    """Eliminate the first operand's value, given that the second one's is `rest`."""
    spare = ring.variables[_SPARE], ring.one
    renamed = substitute(first, {_SECOND: spare})
    return renamed.resultant(substitute(second, {_SECOND: rest}), _SPARE)


def _from_r(ring: Ring, polynomial: Polynomial, scale: Quotient) -> Polynomial:
    """Back from the R-transform, whose argument is multiplied by `scale` on the way."""
    m, z, _ = ring.variables
    return substitute(polynomial, {_FIRST: (-scale[0] * m, scale[1]), _SECOND: (z * m + 1, m)})


def _free_sum(ring: Ring, *operands: Polynomial) -> Polynomial:
    _, total, spare = ring.variables
    first, second = (in_transform(ring, operand, "r") for operand in operands)
    if total in (first, second):
        return operands[first == total]  # R = 0 is the zero matrix
    summed = _combine(ring, first, second, (total - spare, ring.one))
    return _from_r(ring, summed, (ring.one, ring.one))


def _free_product(ring: Ring, *operands: Polynomial) -> Polynomial:
    m, z, spare = ring.variables
    first, second = (in_transform(ring, operand, "s") for operand in operands)
    if 0 in (degree(first, _SECOND), degree(second, _SECOND)):
        return m * z + 1  # the zero matrix has no S-transform
    multiplied = _combine(ring, first, second, (z, spare))
    return substitute(multiplied, {_FIRST: (-z * m - 1, ring.one), _SECOND: (m, z * m + 1)})


def _compress(ring: Ring, operand: Polynomial, fraction: Quotient) -> Polynomial:
    return _from_r(ring, in_transform(ring, operand, "r"), fraction)


def _direct_sum(ring: Ring, first: Polynomial, second: Polynomial, weight: Quotient) -> Polynomial:
    (m, _, spare), (top, bottom) = ring.variables, weight
    renamed = substitute(first, {_FIRST: (spare, ring.one)})
    rest = substitute(second, {_FIRST: (bottom * m - top * spare, bottom - top)})
    return renamed.resultant(rest, _SPARE)


def _mobius(ring: Ring, operand: Polynomial, *values: Quotient) -> Polynomial:
    m, z, _ = ring.variables
    scale = values[0][1] * values[1][1] * values[2][1] * values[3][1]
    p, q, r, s = (top * (scale / bottom) for top, bottom in values)
    slope = p - r * z
    old_m = (m * slope - r) * slope, p * s - q * r
    return substitute(operand, {_FIRST: old_m, _SECOND: (s * z - q, slope)})


def _square(ring: Ring, operand: Polynomial) -> Polynomial:
    """The square's transform at s^2 is (m(s) - m(-s))/(2s)."""
    (m, s, spare), one = ring.variables, ring.one
    at_plus = substitute(operand, {_FIRST: (spare, one)})
    at_minus = substitute(operand, {_FIRST: (spare - 2 * s * m, one), _SECOND: (-s, one)})
    even = at_plus.resultant(at_minus, _SPARE)
    even /= even.term_content()
    return even.deflate(
        [2 if variable == _SECOND else 1 for variable in range(len(even.degrees()))]
    )


def _companion(ring: Ring, operand: Polynomial, ratio: Quotient) -> Polynomial:
    (m, z, _), (top, bottom) = ring.variables, ratio
    return substitute(operand, {_FIRST: (bottom * m * z + bottom - top, top * z)})


def _information_plus_noise(
    ring: Ring, operand: Polynomial, ratio: Quotient, variance: Quotient
) -> Polynomial:
    """Dozier and Silverstein: m = b m0(b^2 z - b v (1 - c)), with b = 1 + c v m."""
    m, z, _ = ring.variables
    scale = ratio[1] * variance[1]
    b = scale + ratio[0] * variance[0] * m
    old_z = b * (b * z - variance[0] * (ratio[1] - ratio[0])), scale**2
    return substitute(operand, {_FIRST: (m * scale, b), _SECOND: old_z})


_ELIMINATIONS: dict[str, Callable[..., Polynomial]] = {
    "discrete": _discrete,
    "free_sum": _free_sum,
    "free_product": _free_product,
    "compress": _compress,
    "direct_sum": _direct_sum,
    "mobius": _mobius,
    "square": _square,
    "companion": _companion,
    "information_plus_noise": _information_plus_noise,
}


def _true_factor(measure: "Measure", factors: Sequence[Terms]) -> int:
    """One of the factors vanishes on m. Rule the others out with m's series at infinity."""
    left = list(range(len(factors)))
    values = next(sample_values(measure.free_symbols))
    for order in (0, 2, 4, 8, 16, 32, 64):
        if len(left) > 1:
            bits = 128 + 64 * order
            with ball_precision(bits):
                moments = [enclose(c.xreplace(values), bits) for c in measure.moments.up_to(order)]
                left = [k for k in left if _may_vanish(factors[k], values, moments, bits)]
    if len(left) != 1:
        raise UndecidedError("can't tell which factor of the polynomial belongs to this law")
    return left[0]


def _may_vanish(factor: Terms, values: dict, moments: list, bits: int) -> bool:
    """With u = 1/z, m is -u times the moments' series, so m^i z^j starts at u^(i - j)."""
    lowest = min(i - j for i, j in factor)
    series, powers = -acb_poly(moments), [acb_poly([1])]
    for _ in range(max(i for i, _ in factor)):
        powers.append((powers[-1] * series).truncate(len(moments)))
    residual = acb_poly([])
    for (i, j), c in factor.items():
        if i - j - lowest < len(moments):
            residual += (enclose(c.xreplace(values), bits) * powers[i]).left_shift(i - j - lowest)
    return not any(map(excludes_zero, residual.coeffs()[: len(moments)]))
