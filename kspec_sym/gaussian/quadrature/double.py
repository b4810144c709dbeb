"""Integrals over the plane: an adaptive integral along one variable, inside one along the other."""

import math
from collections.abc import Iterable
from itertools import islice, pairwise

import sympy as sp
from flint import acb, arb

from ...algebra.piecewise import SWITCHES
from ...notation import x, y
from ..charts import angle, centre_of, polar, radius, shifted
from ..symmetry import halved
from .critical_points import critical_points, crossings
from .formulas import TanhSinh
from .landmarks import arguments, guards
from .panels import end_at, literal_bits
from .programs import Budget, magnitude, power_of_two
from .slices import Slices
from .zeros import Point, Search

_FURTHEST = 2**12
_DEEPEST_GRADE = 30
_STRIDE = 1.21


def integrate_plane(formula: sp.Expr, bits: int, gap: int, budget: Budget) -> acb:
    """The mean of a formula in x and y, each N(0, 1/2)."""
    centre = centre_of(formula)
    formula = shifted(formula, *centre) if centre and any(centre) else formula
    parts = arguments(formula, x, y) + guards(formula, x, y)
    points = critical_points(parts, budget) + crossings(parts, budget)
    if centre:
        integrand = polar(formula) * radius * sp.exp(-(radius**2)) / sp.pi
        marks = [point.arg().mid() for point in points if magnitude(point) > -gap // 2]
        inner, start, outer, high = radius, sp.S.Zero, angle, sp.pi
    else:
        integrand, start = halved(formula * sp.exp(-(x**2)) * sp.exp(-(y**2)) / sp.pi, y, -sp.oo)
        marks = [point.real for point in points]
        inner, outer, high = y, x, sp.oo
    integrand, low = halved(integrand, outer, -high)
    slices = Slices(integrand, inner, start, outer, bits, gap, budget)
    first, last = (
        end_at(low) or _far_end(slices, marks, -1),
        end_at(high) or _far_end(slices, marks, 1),
    )
    marked = [*map(Point, [arb(0), *_graded(marks, formula)]), *slices.landmarks(first, last)]
    cuts = _between(first, last, marked, gap)
    changes = [point for a, b in pairwise(cuts) for point in slices.changes(a, b)]
    return _sum_over(pairwise(_between(first, last, cuts + changes, gap)), slices)


def _graded(marks: list[arb], formula: sp.Expr) -> list[arb]:
    """With large constants a peak may be narrow, so the segments shrink towards each mark."""
    depth = 0 if formula.has(*SWITCHES) else min(literal_bits(formula) * 2 // 3, _DEEPEST_GRADE)
    offsets = [side * power_of_two(-k) for k in range(4, depth, 3) for side in (1, -1)]
    return [(mark + offset).mid() for mark in marks for offset in (0, *offsets)]


def _sum_over(segments: Iterable[tuple[Point, Point]], slices: Slices) -> acb:
    """The largest segments go first, so that the others need fewer digits."""
    bits, gap = slices.bits, slices.gap
    waiting = sorted(
        segments, key=lambda s: slices.size(Search(s[0].value, s[1].value, gap).middle)
    )
    total, scale = acb(0), -math.inf
    while waiting:
        low, high = waiting.pop()
        formula = TanhSinh(slices.value, low, high, bits, scale)
        estimates = islice(formula.estimates(extrapolate=True), bits.bit_length() + 1)
        value = next((value for value, has_settled in estimates if has_settled), None)
        scale = formula.scale
        if value is None:
            middle = Point(((low.value + high.value) / 2).mid())
            waiting += [(low, middle), (middle, high)]
        else:
            total += value
    return total


def _far_end(slices: Slices, marks: list[arb], side: int) -> Point:
    """An infinite end, brought in to where the slices have become negligible for good."""
    beside = [(mark + power_of_two(-slices.gap // 2)).mid() for mark in marks]
    known = [(point, slices.size(point)) for point in (arb(0.37), arb(1.13), *beside)]
    reach = math.sqrt(slices.bits * math.log(2)) + 1.03
    while reach < _FURTHEST:
        known += [
            (point, slices.size(point)) for point in (side * arb(reach * k) for k in (1, _STRIDE))
        ]
        outside = max(size for point, size in known if side * point >= reach)
        is_falling = known[-1][1] <= known[-2][1]
        if is_falling and outside < max(size for _, size in known) - slices.bits - 4:
            break
        reach *= _STRIDE
    return Point(side * arb(reach))


def _between(first: Point, last: Point, points: list[Point], gap: int) -> list[Point]:
    """The two ends, and the distinct points between them, in order."""
    kept = [first]
    for point in sorted(points, key=lambda p: p.value):
        margin = power_of_two(-gap // 2) * (1 + abs(point.value))
        if kept[-1].value + margin < point.value < last.value - margin:
            kept.append(point)
    return [*kept, last]
