"""Following the Stieltjes branch from infinity, by steps that are proved safe.

The upper half-plane is cut into squares, each into four more as the need arises. A square knows m
at its centre c, and a Taylor series there. Since m is the transform of a positive measure, the
k-th coefficient is at most Im m(c)/(Im c)^k, which bounds the series' tail. So the series encloses
m at the centre of a smaller square; where that ball holds just one root of the polynomial, the
root is the branch, and mpmath polishes it. The last step, onto the real line, uses Cauchy's bound
on a disc that is free of singular points.
"""

import math
from collections.abc import Callable, Sequence
from itertools import count

from flint import acb, acb_poly, arb, fmpq

from ...caching import cached_property
from ...errors import PrecisionError
from ...precision import ball_precision, precisions, tighten
from .curve import Curve

Singularity = Callable[[int], acb]

# An irregular scale keeps the centres off singular points such as z = i.
_IRREGULAR = fmpq(0x12E3779B9, 2**31)
# This many spans away, a few moments give m, and no cell is needed.
FAR = 2**10
_HALF_DIAGONAL = 0.7072
_ROUGH_BITS = 5
# Singular points more than this many sides away limit neither a square nor those inside it.
_HORIZON = 4


def log2(ball: arb) -> float:
    mantissa, exponent = ball.mid().man_exp()
    return math.log2(int(mantissa)) + int(exponent)


def _disc(radius: arb) -> acb:
    return acb(arb(0, radius.upper()), arb(0, radius.upper()))


class Cell:
    """A square with centre x + iy and side `size`. `value` isolates m at the centre."""

    value: acb
    # How many bits it took to tell the branch from the others here.
    rough_bits = _ROUGH_BITS

    def __init__(self, atlas: "Atlas", x: fmpq, y: fmpq, size: fmpq, parent: "Cell | None") -> None:
        self.atlas, self.x, self.y, self.size, self.parent = atlas, x, y, size, parent
        self.on_axis = 2 * y == size
        # Enough to hold the centre exactly, in steps that let cells share their polynomials.
        self.bits = 64 * (((x / size).height_bits() + 40) // 64 + 1)
        with ball_precision(self.bits):
            self.centre, self.scale = acb(x, y), arb(size)
        self._children: dict[tuple[bool, bool], Cell] = {}
        self._series: tuple[int, int, acb_poly] = (0, 0, acb_poly([]))
        self._rise: tuple[int, arb] = (0, arb(0))

    def settle(self, rough: acb, bits: int) -> bool:
        """Take m at the centre from a ball that holds it, unless that may hold another root."""
        work = self.working(4 * bits)
        with ball_precision(work):
            tight = tighten(self.atlas.curve.at(self.centre, work), rough, work)
        if tight is None or not tight.imag > 0:
            return False
        self.value = tight
        return True

    def working(self, bits: int) -> int:
        return self.bits + 64 * ((bits + self.atlas.lost_bits + 32) // 64)

    def follow(self, other: "Cell") -> "Cell":
        """Step from a nearby cell to this one."""
        for bits in (max(_ROUGH_BITS, other.rough_bits * 3 // 4) * 2**k for k in range(10)):
            if self.settle(other.value_at(self.centre, bits), bits):
                self.rough_bits = bits
                return self
        raise PrecisionError("two branches of this law's polynomial are too close to tell apart")

    def child(self, right: bool, upper: bool) -> "Cell":
        if (right, upper) not in self._children:
            step = self.size / 4
            x, y = self.x + (step if right else -step), self.y + (step if upper else -step)
            self._children[right, upper] = Cell(self.atlas, x, y, 2 * step, self).follow(self)
        return self._children[right, upper]

    @cached_property
    def _near(self) -> list[tuple[Singularity, arb]]:
        """The singular points within the horizon, and a lower bound on the distance to each."""
        points = [point for point, _ in self.parent._near] if self.parent else self.atlas.singular
        with ball_precision(self.bits):
            found = [(point, (point(self.bits) - self.centre).abs_lower()) for point in points]
            return [pair for pair in found if not pair[1] > _HORIZON * self.scale]

    @cached_property
    def reach(self) -> arb:
        """The radius of a disc about the centre on which m is analytic."""
        if not self.on_axis:
            return self.centre.imag
        horizon = (_HORIZON * self.scale).lower()
        return max(self.centre.imag, min([horizon, *(distance for _, distance in self._near)]))

    @cached_property
    def ratio(self) -> float:
        """How fast the series converges at the square's corners."""
        with ball_precision(64):
            return _HALF_DIAGONAL * float(self.scale / self.reach)

    @property
    def is_leaf(self) -> bool:
        return self.ratio < (0.4 if self.on_axis else 0.5)

    @cached_property
    def _crossing_disc(self) -> tuple[arb, arb]:
        """A radius that reaches across the real line, and a bound on m within it."""
        for bits in precisions(self.working(64)):
            with ball_precision(bits):
                radius = (self.reach * 0.8).mid()
                bound = self.atlas.curve.bound(self.centre, radius, self.reach, bits)
            if bound.is_finite():
                return radius, bound
        raise PrecisionError("this law's polynomial loses too many digits beside a singular point")

    def series(self, terms: int, bits: int) -> acb_poly:
        """m in powers of (z - centre)/size, with rounding errors below 2^-bits Im m(centre)."""
        have_terms, have_bits, series = self._series
        if terms > have_terms or bits > have_bits:
            terms, bits = max(terms, have_terms), max(bits, have_bits)
            series = self._compute_series(terms, bits)
            self._series = terms, bits, series
        return series.truncate(terms)

    def _compute_series(self, terms: int, bits: int) -> acb_poly:
        """Balls widen with each term, and about as fast as in the cell before this one."""
        atlas = self.atlas
        while atlas.lost_per_term < 1000:
            with ball_precision(
                work := self.working(bits + math.ceil(terms * atlas.lost_per_term))
            ):
                if self.value.rel_accuracy_bits() < work - atlas.lost_bits - 32:
                    fibre = atlas.curve.at(self.centre, work)
                    self.value = tighten(fibre, self.value, work) or self.value
                series = atlas.curve.series(self.value, self.centre, self.scale, terms, work)
                if series(acb(0.75)).rad() < self.value.imag * arb(2) ** -bits:
                    atlas.lost_per_term *= 0.95
                    return series
            atlas.lost_per_term = 2 * atlas.lost_per_term + 32 / terms
        atlas.lost_per_term = 0
        raise PrecisionError("the Taylor series of this law's transform loses too many digits")

    def _expansion(self, z: acb, bits: int) -> tuple[acb_poly, acb, arb]:
        """The series, its argument at z, and a bound on its tail between the centre and z."""
        step = z - self.centre
        radius, bound = self.centre.imag, self.value.imag
        if not abs(step) < 0.75 * radius:
            radius, bound = self._crossing_disc
        ratio = (abs(step) / radius).upper()
        if not ratio < 1:
            raise PrecisionError("a step would leave the disc where this law's series converges")
        spare = bits + 2 + max(0.0, log2(bound / self.value.imag))
        terms = 2 + math.ceil(spare / -log2(ratio)) if ratio > 0 else 2
        return self.series(terms, bits), step / self.scale, bound * ratio**terms / (1 - ratio)

    def value_at(self, z: acb, bits: int) -> acb:
        """m(z), to about 2^-bits Im m(centre)."""
        with ball_precision(self.working(2 * bits)):
            series, argument, tail = self._expansion(z, bits)
            return series(argument) + _disc(tail)

    def rise_to(self, z: acb, bits: int) -> arb:
        """Im of the integral of m from the centre to z, to about 2^-bits of the whole mass."""
        with ball_precision(self.working(2 * bits)):
            share = log2(self.scale * self.value.imag / self.atlas.mass)
            series, argument, tail = self._expansion(z, max(_ROUGH_BITS, bits + math.ceil(share)))
            return (series.integral()(argument) + _disc(tail)).imag * self.scale

    def rise(self, bits: int) -> arb:
        """`rise_to` this centre, from the centre of the outermost cell around it."""
        path, cell = [], self
        while cell.parent and cell._rise[0] < bits:
            path.append((cell.parent, cell))
            cell = cell.parent
        with ball_precision(bits + 32):
            for parent, cell in reversed(path):
                # Each series covers the part of the way on which it converges equally fast.
                with ball_precision(cell.bits):
                    share = arb(parent.y / (parent.y + cell.y))
                    meeting = (parent.centre + (cell.centre - parent.centre) * share).mid()
                step = parent.rise_to(meeting, bits) - cell.rise_to(meeting, bits)
                cell._rise = bits, parent._rise[1] + step
        return self._rise[1]


class Atlas:
    """The cells for one measure, which lies within `radius` of zero.

    `moments(order, bits)` encloses its moments up to an order, starting with its mass.
    """

    def __init__(
        self,
        curve: Curve,
        singular: Sequence[Singularity],
        radius: fmpq,
        moments: Callable[[int, int], list[arb]],
    ) -> None:
        self.curve, self.singular, self._radius, self.moments = curve, singular, radius, moments
        self.span = _IRREGULAR * fmpq(2) ** round(log2(arb(radius)))
        # Cancellation in the polynomial grows with its degrees.
        self.lost_bits = 4 * sum(curve.degrees)
        self.lost_per_term = 0.1
        self.mass = moments(0, 1024)[0]
        self._roots: dict[int, Cell] = {}
        self._left_rise: dict[int, arb] = {}

    def root(self, level: int) -> Cell:
        """The square over the real interval of half-width span * 2^level."""
        if level not in self._roots:
            pending = []
            for height in count(level):
                half = self.span * fmpq(2) ** height
                cell = self._roots.get(height) or Cell(self, fmpq(0), half, 2 * half, None)
                if height in self._roots or self._start(cell, 4 + (height - level) // 8):
                    break
                pending.append((height, cell))
            self._roots[height] = cell
            for height, lower in reversed(pending):
                cell = self._roots[height] = lower.follow(cell)
        return self._roots[level]

    def _start(self, cell: Cell, order: int) -> bool:
        """Far from the support, the first moments pin m down."""
        if order > 64:
            raise PrecisionError("can't tell this law's branch from another at infinity")
        bits = _ROUGH_BITS + math.ceil(log2(arb(cell.y / self._radius)) * order)
        with ball_precision(work := cell.working(4 * bits)):
            return cell.settle(self._from_moments(cell.centre, order, work), bits)

    def _from_moments(self, z: acb, order: int, bits: int) -> acb:
        ratio = self._radius / abs(z)
        tail = self.mass * ratio ** (order + 1) / (1 - ratio) / abs(z)
        return -acb_poly(self.moments(order, bits))(1 / z) / z + _disc(tail)

    def cell_at(self, z: acb) -> Cell | None:
        """A cell whose series converges well at z, or None if z isn't known finely enough."""
        extent = z.abs_upper() / self.span
        cell = self.root(math.ceil(log2(extent)) if extent > 1 else 0)
        while not (cell.is_leaf or abs(z - cell.centre) < 0.7 * cell.centre.imag):
            if not z.rad() * 64 < cell.scale:
                return None
            cell = cell.child(z.real.mid() > cell.centre.real, z.imag.mid() > cell.centre.imag)
        return cell

    def value(self, z: acb, bits: int) -> acb | None:
        """m(z) at the working precision `bits`."""
        if not z.is_finite():
            return None
        polynomial, rough_bits = self.curve.at(z, bits), _ROUGH_BITS
        if abs(z) > FAR * self.span:
            roughs = (self._from_moments(z, order, bits) for order in (2, 4, 8, 16))
            found = (tighten(polynomial, rough, bits) for rough in roughs)
            return next((ball for ball in found if ball is not None), None)
        if (cell := self.cell_at(z)) is None:
            return None
        while True:
            rough = cell.value_at(z, min(rough_bits, bits))
            if rough_bits >= bits:
                return rough  # another branch crosses this one at z, so only the series serves
            if (tight := tighten(polynomial, rough, bits)) is not None:
                return tight
            rough_bits *= 4

    def mass_below(self, cell: Cell, bits: int) -> arb:
        """Im of the integral of m over pi, from left of the support to a cell's centre."""
        left = acb(-self.span * 7 / 8)
        start = self.cell_at(left)
        assert start is not None
        if bits not in self._left_rise:
            self._left_rise[bits] = start.rise(bits) + start.rise_to(left, bits)
        return (cell.rise(bits) - self._left_rise[bits]) / arb.pi()

    def mass_left_of(self, x: acb, bits: int) -> arb | None:
        """The mass left of a real point inside `radius`."""
        cell = self.cell_at(x)
        return cell and self.mass_below(cell, bits) + cell.rise_to(x, bits) / arb.pi()
