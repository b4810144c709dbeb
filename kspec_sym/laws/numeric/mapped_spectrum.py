"""Proven values of a change of variable, or a mixture, of other laws.

Its density and cdf are weighted sums of the operands', so they are exact or in closed form wherever
those are, and need no polynomial of their own.
"""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy as sp
from flint import arb

from ...algebra import sign, vanishes
from ...caching import cached_property
from ...notation import x as variable
from ...precision import enclose_real
from ..exact.edges import Coefficients, singular_factors
from ..exact.preimages import preimages
from .curve_spectrum import CurveSpectrum
from .points import Place, Point
from .spectrum import Evaluator, Spectrum

if TYPE_CHECKING:
    from .mapped_bridge import MappedBridge


class _Term(NamedTuple):
    """`weight` times an operand's continuous mass left of `point`, or all of it for None."""

    weight: sp.Expr
    operand: Spectrum
    point: sp.Expr | None

    def exact_mass(self) -> sp.Expr | None:
        if self.point is None:
            return self.operand.continuous_mass
        return self.operand.exact_mass(self.point, self.operand.layout.locate(self.point))

    def mass(self) -> Evaluator:
        if self.point is None:
            return partial(enclose_real, self.operand.continuous_mass)
        return self.operand.mass_left_of(self.point)[1]


class MappedSpectrum(CurveSpectrum):
    @cached_property
    def bridge(self) -> "MappedBridge":
        from .mapped_bridge import MappedBridge

        return MappedBridge(self)

    def _singular_factors(self) -> list[Coefficients]:
        return singular_factors(self.measure)

    def _is_filled(self, region: int) -> bool:
        x = self.layout.point_in(region).real
        for part in preimages(self.measure):
            layout, source = part.operand.spectrum.layout, part.point.xreplace({variable: x})
            if source.is_real is not False and layout.filled[layout.locate(source).region]:
                return True
        return False

    def _terms(self, x: sp.Expr) -> list[_Term]:
        """What adds up to the continuous mass left of a point between the outermost edges."""
        if self.measure.operation == "mobius":
            return self._mobius_terms(x)
        terms = []
        for operand, point, slope, weight in preimages(self.measure):
            signed = weight * sign(slope.xreplace({variable: sp.S.One}))
            terms.append(_Term(signed, operand.spectrum, point.xreplace({variable: x})))
        return terms

    def _mobius_terms(self, x: sp.Expr) -> list[_Term]:
        """As x rises, its preimage starts at the pole and goes round through infinity."""
        (p, q, r, s), operand = self.measure.parameters, self.measure.operands[0].spectrum
        direction = sp.Integer(sign(p * s - q * r))
        source = None if vanishes(p - r * x) else (s * x - q) / (p - r * x)
        terms = [_Term(direction, operand, source)]
        if self.measure.is_affine:
            wrapped = direction < 0
        else:
            terms.append(_Term(-direction, operand, -s / r))
            wrapped = direction * (1 if source is None else sign(source + s / r)) < 0
        return [*terms, _Term(sp.S.One, operand, None)] if wrapped else terms

    def _exact_sum(self, x: sp.Expr) -> sp.Expr | None:
        masses = [(term.weight, term.exact_mass()) for term in self._terms(x)]
        if any(mass is None for _, mass in masses):
            return None
        return sp.Add(*(weight * mass for weight, mass in masses))

    def _exact_gap_level(self, gap: int) -> sp.Expr | None:
        return self._exact_sum(self.layout.point_in(gap).real)

    def exact_mass(self, x: sp.Expr, place: Place) -> sp.Expr | None:
        known = super().exact_mass(x, place)
        return self._exact_sum(x) if known is None else known

    def mass_up_to(self, point: Point, place: Place, hint: Any) -> Evaluator:
        terms = self._terms(point.real)
        return partial(_weighted, [(term.weight, term.mass()) for term in terms])

    def density_at(self, point: Point, place: Place, hint: Any) -> Evaluator | None:
        if self.measure.operation == "square" and vanishes(point.real):
            return super().density_at(point, place, hint)
        parts, at_point = [], {variable: point.real}
        for operand, source, slope, weight in preimages(self.measure):
            entry = next(operand.spectrum.placed([Point(source.xreplace(at_point))]))
            if callable(density := operand.spectrum.density(*entry)):
                parts.append((weight * sp.Abs(slope.xreplace(at_point), evaluate=False), density))
            elif not density.is_finite():
                return None
        return partial(_weighted, parts)


def _weighted(parts: list[tuple[sp.Expr, Evaluator]], bits: int) -> arb | None:
    balls = [(enclose_real(weight, bits), evaluate(bits)) for weight, evaluate in parts]
    if any(ball is None for _, ball in balls):
        return None
    return sum((weight * ball for weight, ball in balls), arb(0))
