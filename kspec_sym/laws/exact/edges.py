"""Polynomials in z whose roots are the edges of the support, or may be."""

from collections.abc import Iterable
from functools import reduce
from operator import mul
from typing import TYPE_CHECKING

import sympy as sp

from ...algebra.elimination import (
    discriminant,
    factors_in,
    formulas,
    univariate,
)
from ...algebra.rings import Polynomial, Ring, Terms
from .polynomials import EXPLICIT_OPERATIONS

if TYPE_CHECKING:
    from .measure import Measure

Coefficients = list[sp.Expr]


def singular_factors(measure: "Measure", polynomial: Terms | None = None) -> list[Coefficients]:
    """Coprime polynomials whose roots hold every branch point and pole of the law's polynomial.

    Given the `polynomial` of the continuous part, they hold that one's poles instead.
    """
    if measure.poles is None and measure.operation in EXPLICIT_OPERATIONS:
        parts = _moved_points(measure)
    else:
        parts = [_poles(polynomial or measure.polynomial), *_branch_points(measure.polynomial)]
    ring = Ring(1, [c for part in parts for c in part])
    factors = _distinct_factors((univariate(ring, part) for part in parts), 0)
    return [formulas(ring, factor) for factor in _distinct_factors(map(ring.norm, factors), 0)]


def _distinct_factors(polynomials: Iterable[Polynomial], variable: int) -> list[Polynomial]:
    found: list[Polynomial] = []
    for polynomial in polynomials:
        found += [factor for factor in factors_in(polynomial, variable) if factor not in found]
    return found


def _poles(polynomial: Terms) -> Coefficients:
    top = max(i for i, _ in polynomial)
    lead = {j: c for (i, j), c in polynomial.items() if i == top}
    return [lead.get(j, sp.S.Zero) for j in range(max(lead) + 1)]


def _branch_points(polynomial: Terms) -> list[Coefficients]:
    ring = Ring(2, polynomial.values())
    meetings = ring.reduce(discriminant(ring.reduce(ring.from_terms(polynomial))))
    return [formulas(ring, factor, 1) for factor in factors_in(meetings, 1)]


def _moved_points(measure: "Measure") -> list[Coefficients]:
    """An explicit operation moves its operands' singular points, and adds at most one."""
    inner = [factor for part in measure.operands for factor in singular_factors(part)]
    if measure.operation == "direct_sum":
        return inner
    if measure.operation == "companion":
        return [*inner, [sp.S.Zero, sp.S.One]]
    ring = Ring(2, [*measure.parameters, *(c for factor in inner for c in factor)])
    old, z = ring.variables
    if measure.operation == "square":
        relation = old**2 - z
        extra = z
    else:
        p, q, r, s = ring.clear_denominators(measure.parameters)
        relation = old * (p - r * z) - (s * z - q)
        extra = p - r * z
    moved = (relation.resultant(univariate(ring, factor), 0) for factor in inner)
    return [formulas(ring, ring.reduce(part), 1) for part in (extra, *moved) if not part.is_zero()]


def edge_polynomial(measure: "Measure") -> Coefficients:
    """A polynomial, from the constant term up, that vanishes at every edge."""
    if measure.poles is None:
        factors = singular_factors(measure)
        ring = Ring(1, [c for factor in factors for c in factor])
        return formulas(ring, reduce(mul, (univariate(ring, f) for f in factors), ring.one))
    if not measure.poles.poles:
        return [sp.S.One]
    # Eliminating with one symbol for each value is quick, whatever the values look like.
    general, values = measure.poles.in_symbols()
    top, bottom = general.fraction
    ring = Ring(2, [*top, *bottom])
    terms = {(i, 0): c for i, c in enumerate(top)} | {(i, 1): -c for i, c in enumerate(bottom)}
    return [c.xreplace(values) for c in formulas(ring, discriminant(ring.from_terms(terms)), 1)]
