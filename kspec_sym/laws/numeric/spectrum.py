"""The proven values of a law at exact points. Subclasses say how to find the right root."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import sympy as sp
from flint import acb, arb

from ...algebra import sign
from ...caching import cached_property
from ...errors import InputError
from ...limits import DIGITS
from ...notation import to_text
from ...precision import enclose_real, refine, refine_each, to_rational
from ..exact.atoms import mass_at
from .imaginary import is_imaginary, is_symmetric
from .points import Layout, Place, Point

if TYPE_CHECKING:
    from ..exact.measure import Measure

# Gives a ball at a working precision, or None if that precision is too low.
Evaluator = Callable[[int], Any]

_ZERO, _INFINITY = arb(0), arb.pos_inf()


class Spectrum(ABC):
    """A measure with no symbols. Real points stand for their limit from above."""

    layout: Layout
    cdf_digits = DIGITS

    def __init__(self, measure: "Measure") -> None:
        self.measure, self.atoms = measure, measure.atoms
        self.continuous_mass = 1 - sp.Add(*(mass for _, mass in self.atoms))

    @abstractmethod
    def transform_at(self, point: Point, place: Place | None, hint: Any) -> Evaluator | None:
        """m at a point that is no atom, or None if it is infinite there."""

    @abstractmethod
    def density_at(self, point: Point, place: Place, hint: Any) -> Evaluator | None:
        """The density in a filled region or on a break, or None if it is infinite."""

    @abstractmethod
    def mass_up_to(self, point: Point, place: Place, hint: Any) -> Evaluator:
        """The continuous mass left of a point, where `level` doesn't give it."""

    @abstractmethod
    def level(self, index: int) -> sp.Expr | None:
        """The continuous mass left of a break, if it is known exactly."""

    @property
    @abstractmethod
    def bridge(self) -> Any:
        """The `Bridge` that gives the same values in floats."""

    def hints(self, floats: list[complex]) -> Sequence[Any]:
        """Whatever is cheaper to prepare for many points at once."""
        return floats

    def stieltjes(self, points: Sequence[Point], digits: int) -> list[acb]:
        evaluators = (self._transform(*entry) for entry in self.placed(points))
        balls = refine_each(evaluators, digits, "the Stieltjes transform")
        pairs = zip(points, balls, strict=True)
        return [ball.conjugate(exact=True) if point.mirrored else ball for point, ball in pairs]

    def pdf(self, points: Sequence[Point], digits: int) -> list[arb]:
        evaluators = (self.density(*entry) for entry in self.placed(points))
        return refine_each(evaluators, digits, "the density")

    def cdf(self, points: Sequence[Point], digits: int) -> list[arb]:
        evaluators = (self._cumulative(*entry) for entry in self.placed(points))
        return refine_each(evaluators, digits, "the cdf")

    def edges(self, digits: int) -> Sequence[arb]:
        layout = self.layout
        return refine(lambda bits: [layout.ball(k, bits) for k in layout.edges], digits, "an edge")

    def placed(self, points: Sequence[Point]) -> Iterator[tuple[Point, Any, Any]]:
        """Each point with its place, if it is real, and its hint."""
        floats = [point.nearby_float() for point in points]
        marks = [nearest for nearest, _ in self.layout.floats]
        for point, nearby, hint in zip(points, floats, self.hints(floats), strict=True):
            if not point.is_real:
                yield point, None, hint
                continue
            # Floats settle the place of a point that is well clear of every break.
            x = nearby.real
            margin = 1e-14 * abs(x) + 1e-300
            region = bisect_left(marks, x - margin)
            is_clear = math.isfinite(x) and region == bisect_left(marks, x + margin)
            yield point, Place(region) if is_clear else self.layout.locate(point.real), hint

    def _transform(self, point: Point, place: Place | None, hint: Any) -> Evaluator:
        if point.is_real and mass_at(self.atoms, point.real) != 0:
            raise InputError(f"m is infinite at {to_text(point.real)}, where the law has an atom")
        evaluate = self.transform_at(point, place, hint)
        if evaluate is None:
            raise InputError(f"m is infinite at {to_text(point.real)}, and so is the density")

        def with_exact_zero(bits: int) -> acb | None:
            ball = evaluate(bits)
            if ball is None or ball.real.is_zero() or not ball.real.contains(0):
                return ball
            on_axis = is_imaginary(self.measure.polynomial, point, ball, bits)
            return acb(0, ball.imag) if on_axis else ball

        return with_exact_zero

    def density(self, point: Point, place: Place, hint: Any) -> Evaluator | arb:
        """The density at a real point, as a ball if that is zero or infinite."""
        if not self.layout.touches_support(place):
            return _ZERO
        return self.density_at(point, place, hint) or _INFINITY

    def _cumulative(self, point: Point, place: Place, hint: Any) -> Evaluator:
        known = self.exact_mass(point.real, place)
        jumps = sp.Add(*(mass for at, mass in self.atoms if sign(point.real - at) >= 0))
        if known is not None:
            return lambda bits: enclose_real(known + jumps, bits)
        evaluate = self.mass_up_to(point, place, hint)
        if jumps == 0:
            return evaluate
        return lambda bits: None if (c := evaluate(bits)) is None else c + enclose_real(jumps, bits)

    def exact_mass(self, x: sp.Expr, place: Place) -> sp.Expr | None:
        """The continuous mass left of a point, if it is known exactly."""
        if x == 0 and self.is_symmetric:
            return self.continuous_mass / 2
        if place.on_break:
            return self.level(place.region)
        if self.layout.filled[place.region]:
            return None
        return self.level(place.region - 1) if place.region else sp.S.Zero

    def mass_left_of(self, x: sp.Expr) -> tuple[sp.Expr | None, Evaluator]:
        """The continuous mass left of a point: exactly if that is known, and as balls."""
        point, place, hint = next(self.placed([Point(x)]))
        if (known := self.exact_mass(x, place)) is None:
            return None, self.mass_up_to(point, place, hint)
        return known, partial(enclose_real, known)

    def gap_mass(self, region: int) -> tuple[sp.Expr | None, Evaluator]:
        """`mass_left_of` any point of a region that the support doesn't fill."""
        if (known := self.level(region - 1) if region else sp.S.Zero) is None:
            return self.mass_left_of(self.layout.point_in(region).real)
        return known, partial(enclose_real, known)

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the law has a density, and is provably unchanged by x -> -x."""
        return is_symmetric(self)

    def distance_to(self, x: sp.Expr) -> sp.Rational:
        """A positive lower bound on the distance from the law to a point outside its support."""

        def gaps(bits: int) -> list[arb]:
            edges = [self.layout.ball(k, bits) for k in self.layout.edges]
            ends = [*edges, *(enclose_real(location, bits) for location, _ in self.atoms)]
            return [abs(end - enclose_real(x, bits)) for end in ends]

        return min(map(to_rational, refine(gaps, 2, "a distance"))) / 2
