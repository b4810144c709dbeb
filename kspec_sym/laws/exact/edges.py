"""Polynomials whose roots are the edges of the support."""

from functools import reduce
from operator import mul
from typing import TYPE_CHECKING

import sympy as sp

from ...algebra.elimination import coefficients, factors_in, formulas, univariate
from ...algebra.rings import Polynomial, Ring, Terms

if TYPE_CHECKING:
    from .measure import Measure


def singular_factors(polynomial: Terms) -> list[list[sp.Expr]]:
    """Coprime polynomials in z whose roots are where two values of m meet or one is infinite."""
    ring = Ring(2, polynomial.values())
    curve = ring.reduce(ring.from_terms(polynomial))
    found: list[Polynomial] = []
    for part in (coefficients(curve, 0)[-1], curve.discriminant(0)):
        for factor in factors_in(ring.reduce(part), 1):
            found += [f for f in factors_in(ring.norm(factor), 1) if f not in found]
    return [formulas(ring, factor, 1) for factor in found]


def edge_polynomial(measure: "Measure") -> list[sp.Expr]:
    """A polynomial in z, from the constant term up, that vanishes at every edge."""
    if measure.poles is None:
        factors = singular_factors(measure.polynomial)
        ring = Ring(1, [c for factor in factors for c in factor])
        return formulas(ring, reduce(mul, (univariate(ring, f) for f in factors), ring.one))
    if not measure.poles.poles:
        return [sp.S.One]
    # Eliminating with one symbol for each value is quick, whatever the values look like.
    general, values = measure.poles.in_symbols()
    top, bottom = general.fraction
    ring = Ring(2, [*top, *bottom])
    terms = {
        (i, j): (-1) ** j * c for j, row in enumerate((top, bottom)) for i, c in enumerate(row)
    }
    curve = ring.from_terms(terms)
    return [c.xreplace(values) for c in formulas(ring, curve.discriminant(0), 1)]
