"""Proven values of any algebraic law. The atoms are exact; an atlas follows the rest."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from math import lcm, prod
from typing import TYPE_CHECKING, Any

import sympy as sp
from flint import acb, arb, fmpq

from ...algebra import vanishes
from ...algebra.elimination import substitute, without_content
from ...algebra.real_roots import Roots
from ...algebra.rings import Ring, Terms
from ...caching import cached_property
from ...errors import PrecisionError
from ...limits import Limit
from ...precision import (
    LOCK,
    ball_precision,
    enclose_real,
    is_injective,
    precisions,
    to_rational,
)
from ..exact.edges import Coefficients, singular_factors
from .atlas import Atlas
from .curve import Curve
from .folds import Fold
from .imaginary import fibre
from .points import Break, Layout, Place, Point
from .singular import limit_at
from .spectrum import Evaluator, Spectrum

if TYPE_CHECKING:
    from ..exact.measure import Measure
    from .curve_bridge import CurveBridge


class CurveSpectrum(Spectrum):
    # The cdf sums a series as long as the digits asked for, at each step of a path.
    cdf_digits = Limit("the number of digits of a composed law's cdf", 500)

    def __init__(self, measure: "Measure") -> None:
        super().__init__(measure)
        self._levels: dict[int, sp.Expr | None] = {}
        self._limits: dict[int, Any] = {}
        self._folds: dict[int, Fold] = {}
        if vanishes(self.continuous_mass, "the mass outside the atoms"):
            self.layout = Layout([], [False])
            return
        self._factors = [Roots(factor) for factor in self._singular_factors()]
        breaks = _in_order(self._factors)
        filled = [False] * (len(breaks) + 1)
        self.layout = Layout(breaks, filled)
        filled[1:-1] = [self._is_filled(region) for region in range(1, len(breaks))]

    def _singular_factors(self) -> list[Coefficients]:
        return singular_factors(self.measure, self._without_atoms)

    @cached_property
    def atlas(self) -> Atlas:
        factors, curve = self._factors, Curve(self._without_atoms)
        singular = [partial(roots.root, k) for roots in factors for k in range(len(roots.real))]
        singular += [partial(_fixed, ball) for roots in factors for ball in roots.nonreal]
        with ball_precision(64):
            radius = to_rational(max(abs(mark.ball(64)).upper() for mark in self.layout.breaks))
            return Atlas(curve, singular, fmpq(radius.p, radius.q), self._moments)

    @cached_property
    def _without_atoms(self) -> Terms:
        """The polynomial for the transform of the continuous part."""
        polynomial = self.measure.polynomial
        if not self.atoms:
            return polynomial
        ring = Ring(2, [*polynomial.values(), *(part for atom in self.atoms for part in atom)])
        (m, z), curve = ring.variables, ring.from_terms(polynomial)
        for location, mass in self.atoms:
            (a, a_scale), (w, w_scale) = ring.quotient(location), ring.quotient(mass)
            pole = w_scale * (a - a_scale * z)
            curve = without_content(ring, substitute(curve, {0: (m * pole + w * a_scale, pole)}))
        return ring.to_terms(curve, 2)

    def _moments(self, order: int, bits: int) -> list[arb]:
        moments = self.measure.moments.up_to(order)
        return [
            enclose_real(moment - sp.Add(*(mass * at**k for at, mass in self.atoms)), bits)
            for k, moment in enumerate(moments)
        ]

    def _is_filled(self, region: int) -> bool:
        """Roots stay real or stay complex between two breaks, so one point decides."""
        point = self.layout.point_in(region)
        roots = Roots(fibre(self.atlas.curve.polynomial, point.real))
        if not (roots.real and roots.nonreal):
            return not roots.real
        for bits in precisions(64 + self.atlas.lost_bits):
            with ball_precision(bits):
                x = point.ball(bits)
                if (m := self.atlas.value(x, bits)) is None:
                    continue
                if m.imag > 0:
                    return True
                if is_injective(self.atlas.curve.at(x, bits), m.union(m.conjugate())):
                    return False
        raise PrecisionError("can't tell whether an interval belongs to the support")

    @cached_property
    def bridge(self) -> "CurveBridge":
        from .curve_bridge import CurveBridge

        return CurveBridge(self)

    def _continuous(self, point: Point, place: Place | None) -> Evaluator | None:
        """The transform of the continuous part, or None if it is infinite."""
        if not self.layout.breaks:
            return lambda bits: acb(0)
        if place and place.on_break:
            if place.region not in self._limits:
                self._limits[place.region] = limit_at(self.atlas, point)
            return self._limits[place.region]

        def transform(bits: int) -> acb | None:
            with ball_precision(work := bits + self.atlas.lost_bits):
                m = self.atlas.value(point.ball(work), work)
            in_gap = place and not self.layout.filled[place.region]
            return acb(m.real) if in_gap and m is not None else m

        return transform

    def transform_at(self, point: Point, place: Place | None, hint: Any) -> Evaluator | None:
        if (continuous := self._continuous(point, place)) is None:
            return None

        def transform(bits: int) -> acb | None:
            m, z = continuous(bits), point.ball(bits)
            jumps = (enclose_real(w, bits) / (enclose_real(a, bits) - z) for a, w in self.atoms)
            return None if m is None else sum(jumps, m)

        return transform

    def density_at(self, point: Point, place: Place, hint: Any) -> Evaluator | None:
        if (continuous := self._continuous(point, place)) is None:
            return None
        return lambda bits: None if (m := continuous(bits)) is None else m.imag / arb.pi()

    def mass_up_to(self, point: Point, place: Place, hint: Any) -> Evaluator:
        if not place.on_break:
            return partial(self._mass_left_of, point, place.region)
        if (gap := self._gap_beside(place.region)) is not None:
            return self.mass_up_to(self.layout.point_in(gap), Place(gap), hint)
        return partial(self._mass_at_break, point)

    def _mass_at_break(self, point: Point, bits: int) -> arb | None:
        """No series reaches a break, but the cdf there lies between its values nearby."""
        for depth in range(bits - 16, 8 * bits, 16):
            with ball_precision(work := bits + depth):
                x, step = point.ball(work), self.atlas.span * arb(2) ** -depth
                low, high = (self.atlas.mass_left_of(x + side * step, bits) for side in (-1, 1))
                if low is None or high is None:
                    return None
                if not high - low > self.atlas.mass * arb(2) ** (18 - bits):
                    return low.union(high)
        return None

    def _mass_left_of(self, point: Point, region: int, bits: int) -> arb | None:
        x = point.ball(bits)
        # A path to a point beside an edge is long, so start from the edge if that is possible.
        for index in (region - 1, region) if self.layout.filled[region] else ():
            rest = (fold := self.fold(index)) and fold.mass_to(x.real, bits)
            if rest is not None and (level := self.level(index)) is not None:
                return enclose_real(level, bits) + rest
        return self.atlas.mass_left_of(x, bits)

    def fold(self, index: int) -> Fold | None:
        """The series beside a break, if that is an edge."""
        if index not in self._folds and self.layout.is_edge(index):
            side = 1 if self.layout.filled[index + 1] else -1
            self._folds[index] = Fold(self.atlas, partial(self.layout.ball, index), side)
        return self._folds.get(index)

    def _gap_beside(self, index: int) -> int | None:
        return next((gap for gap in (index, index + 1) if not self.layout.filled[gap]), None)

    def level(self, index: int) -> sp.Expr | None:
        if not any(self.layout.filled[: index + 1]):
            return sp.S.Zero
        if not any(self.layout.filled[index + 1 :]):
            return self.continuous_mass
        if (gap := self._gap_beside(index)) is None:
            return None
        with LOCK:
            if gap not in self._levels:
                self._levels[gap] = self._exact_gap_level(gap)
        return self._levels[gap]

    def _exact_gap_level(self, gap: int) -> sp.Expr | None:
        if (denominator := _level_denominator(self.measure)) is None:
            return None
        mass = self.mass_up_to(self.layout.point_in(gap), Place(gap), None)
        for bits in precisions(denominator.bit_length() + 32):
            with ball_precision(bits):
                ball = mass(bits)
                if ball is not None and (scaled := ball * denominator).rad() < 2.0**-32:
                    whole = scaled.unique_fmpz()
                    return None if whole is None else sp.Rational(int(whole), denominator)
        return None


def _fixed(ball: acb, bits: int) -> acb:
    return ball


def _in_order(factors: Sequence[Roots]) -> list[Break]:
    """The real roots of coprime polynomials, from left to right."""
    breaks = [
        Break(partial(roots.real_root, k), partial(list, roots.coefficients))
        for roots in factors
        for k in range(len(roots.real))
    ]
    for bits in precisions(32):
        ranked = sorted(
            ((mark.ball(bits), mark) for mark in breaks), key=lambda pair: pair[0].mid()
        )
        if all(low < high for (low, _), (high, _) in pairwise(ranked)):
            return [mark for _, mark in ranked]
    raise PrecisionError("two possible edges of this law can neither be parted nor proved equal")


def _level_denominator(measure: "Measure") -> int | None:
    """A common denominator for the mass left of any gap, if the law's proportions are rational.

    That mass counts eigenvalues, and a gap separates them exactly: it is a whole combination of
    the operands' own such masses and of the ratios of the matrices' sizes.
    """
    values = measure.parameters
    proportions = {
        "discrete": values[1::2],
        "kernel_law": values[3:],
        "semicircle": (),
        "mobius": (),
    }.get(measure.operation, values[:1])
    inner = [_level_denominator(operand) for operand in measure.operands]
    if None in inner or not all(value.is_Rational for value in proportions):
        return None
    if measure.operation == "discrete":
        return lcm(*(mass.q for mass in proportions))
    return prod(value.p * value.q for value in proportions) * prod(filter(None, inner))
