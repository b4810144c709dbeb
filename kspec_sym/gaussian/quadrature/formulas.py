"""The two quadrature formulas. mpmath supplies their nodes, and the sums are kept as balls."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import flint
from flint import acb, arb
from mpmath.calculus.quadrature import GaussLegendre

from ...errors import PrecisionError
from ...precision import ball_precision, context, to_ball
from .landmarks import branch_guards
from .panels import Panel
from .programs import magnitude, power_of_two
from .zeros import Point

# mpmath's Gauss-Legendre formula of degree d has 3 * 2^(d - 1) nodes.
_HIGHEST_DEGREE = 6
# Sums of the half-axes of the ellipses round a panel on which the integrand is bounded.
_ELLIPSES = (3, 8, 64, 4096)
_MOST_DOUBLINGS = 6
# At this node, the distance to the end is 2^-50000.
_LAST_NODE = 10


def gauss_degree(panel: Panel, tolerance: float) -> float:
    """The degree that is proved to err by under 2^tolerance, or infinity if none is.

    A function that is at most M on an ellipse of size rho round [-1, 1] is integrated by n nodes
    to within 5 M rho^(2 - 2n). No peak can hide from that bound.
    """
    function, half = panel.function, panel.width / 2
    roots = [function.with_formula(g) for g in branch_guards(function.formula, function.variable)]
    fewest = math.inf
    for rho in _ELLIPSES:
        wide, tall = (half * (rho + side / rho) / 2 for side in (1, -1))
        box = acb(arb((panel.low.value + half).mid(), wide.upper()), arb(0, tall.upper()))
        largest = magnitude(5 * half * function(box))
        if largest == math.inf or any(root(box).contains(0) for root in roots):
            break
        nodes = 1 + (min(largest - tolerance, 1e9) if largest > tolerance else 0) / (
            2 * math.log2(rho)
        )
        if nodes >= fewest:
            break
        fewest = nodes
    return fewest if fewest == math.inf else max(math.ceil(math.log2(fewest / 3)) + 1, 1)


def has_gauss_formula(degree: float) -> bool:
    return degree <= _HIGHEST_DEGREE - (flint.ctx.prec < 250)


def gauss(panel: Panel, degree: int, tolerance: float, bits: int) -> acb:
    nodes, weights = _gauss_nodes(degree, _rounded(bits))
    for doubling in range(_MOST_DOUBLINGS):
        with ball_precision(flint.ctx.prec << doubling):
            low, high = panel.low.value, panel.high.value
            middle, half = (low + high) / 2, (high - low) / 2
            values = panel.function.at([middle + half * node for node in nodes])
            total = half * sum(map(acb.__mul__, values, weights), acb(0))
        if magnitude(total.rad()) <= tolerance:
            break
    return with_error(total, tolerance)


def with_error(value: acb, error: float) -> acb:
    """The ball widened by 2^error; one that is exactly real stays so."""
    noise = arb(0, power_of_two(error))
    return value + acb(noise, 0 if value.imag.is_zero() else noise)


def _rounded(bits: int) -> int:
    return (bits + 40) // 64 * 64 + 64


@lru_cache(maxsize=64)
def _gauss_nodes(degree: int, bits: int) -> tuple[list[arb], list[acb]]:
    found = GaussLegendre(context(bits)).calc_nodes(degree, bits)
    return [to_ball(node) for node, _ in found], [acb(to_ball(weight)) for _, weight in found]


@lru_cache(maxsize=200_000)
def _tanh_sinh_node(time: float, bits: int) -> tuple[arb, arb, int]:
    """The distance from the nearer end of [0, 1], the weight, and the bits of that distance."""
    ctx = context(bits)
    growth = ctx.exp(time)
    distance = 1 / (1 + ctx.exp(ctx.pi * (growth - 1 / growth) / 2))
    weight = ctx.pi * (growth + 1 / growth) / 2 * distance * (1 - distance)
    return to_ball(distance), to_ball(weight), -ctx.mag(distance)


# The value at a point, to within 2^error.
Sampler = Callable[[arb, float], acb]


class TanhSinh:
    """The double-exponential formula, which bears singular ends. Its error is estimated."""

    def __init__(self, sample: Sampler, low: Point, high: Point, bits: int, least: float) -> None:
        self._sample, self._ends, self._bits = sample, (low, high), bits
        # The size of the whole integral, as a binary logarithm; it grows as values come in.
        self.scale = least
        self._reach = [math.inf, math.inf]

    def estimates(self, extrapolate: bool = False) -> Iterator[tuple[acb, bool]]:
        """The sum at each halving of the step, and whether it has stopped moving.

        With `extrapolate`, a sum whose digits are seen to double is trusted to go on that way.
        """
        known = 0.0
        total = self._term(0, 0, 0.5) + self._outwards(0, 0.5) + self._outwards(1, 0.5)
        for level in range(2, 30):
            step = 0.5**level
            fresh = (
                self._term(end, k * step, step)
                for end in (0, 1)
                for k in range(1, int(self._reach[end] / step), 2)
            )
            before, total = total, total / 2 + sum(fresh, acb(0))
            change = magnitude(total.mid() - before.mid())
            known, known_before = self.scale - change, known
            if extrapolate and known >= 1.7 * known_before > 20:
                change -= known / 2
            tolerance = max(self.scale - self._bits, magnitude(total.rad()) + 1)
            yield with_error(total, max(change, tolerance)), level > 2 and change <= tolerance

    def _outwards(self, end: int, step: float) -> acb:
        """The terms towards one end, until two in a row are negligible."""
        total, negligible = acb(0), 0
        for k in range(1, int(_LAST_NODE / step)):
            term = self._term(end, k * step, step)
            total += term
            is_close = _tanh_sinh_node(k * step, _rounded(self._bits))[2] > self._bits // 2
            small = magnitude(term) <= self.scale - self._bits - 4 or term.contains(0)
            negligible = negligible + 1 if small and is_close else 0
            if negligible == 2:
                self._reach[end] = (k - 1) * step
                return total - term
        raise PrecisionError("the integrand has too strong a singularity")

    def _term(self, end: int, time: float, step: float) -> acb:
        distance, weight, closeness = _tanh_sinh_node(time, _rounded(self._bits))
        width = self._ends[1].value - self._ends[0].value
        weight = weight * width * step
        extra = 0 if self._ends[end].value.is_zero() else 1 << closeness.bit_length()
        with ball_precision(flint.ctx.prec + (extra if closeness > 32 else 0)):
            point = (self._ends[end].located() + (-1) ** end * width * distance).mid()
            term = weight * self._sample(point, self.scale - self._bits - 10 - magnitude(weight))
        if not term.is_finite():
            raise PrecisionError("the integrand can't be evaluated near a singular point")
        if not term.contains(0):
            self.scale = max(self.scale, magnitude(term) - 1)
        return term
