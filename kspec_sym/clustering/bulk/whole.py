"""The whole bulk, put together from groups of classes that share no coordinates."""

from functools import cmp_to_key
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from ...algebra import sign
from ...algebra.rings import in_lowest_terms
from ...caching import cached_property
from ...errors import LimitError
from ...limits import Limit
from ...precision import midpoint
from ..arithmetic import (
    FLOATS,
    FORMULAS,
    Array,
    Balls,
    Numbers,
    determinant,
    with_rising_precision,
)
from ..response import Curve, Depths
from .equations import Equations, Point, Z
from .gaps import Edge
from .sweep import Band, Spectrum

EXACT_CLASSES = Limit("the number of classes in an exact result", 4)
EXACT_BLOCKS = Limit("the number of blocks in an exact result", 8)
EXACT_UNLIKE = Limit("the number of classes or blocks in an exact result for unlike covariances", 3)
_UNKNOWNS = sp.symbols("h:3", cls=sp.Dummy)


class MixtureBulk:
    """The `Bulk` of a system of equations."""

    def __init__(self, equations: Equations, depths: Depths) -> None:
        self.equations, self.depths = equations, depths
        self.groups = _connected_groups(equations.covariances.overlaps())
        alone = len(self.groups) == 1
        self.spectra = [
            Spectrum(equations if alone else equations.of(group), depths) for group in self.groups
        ]

    @cached_property
    def atom(self) -> sp.Expr:
        rank = sum(spectrum.rank.fraction for spectrum in self.spectra)
        mass = 1 - rank / sum(self.equations.counts.values)
        return mass if sign(mass, "the mass at zero") else sp.S.Zero

    def edges(self, bits: int) -> list[arb]:
        return [self._ball(edge, bits) for edge in self._outline]

    def _ball(self, edge: Edge | None, bits: int) -> arb:
        if edge is None or self.depths.float_only:
            return arb(edge.z if edge else 0)
        return with_rising_precision(
            lambda spare: edge.enclose(bits, spare), 32, self.depths.most, "an edge of the spectrum"
        )

    @cached_property
    def _outline(self) -> list[Edge | None]:
        """The ends of the union of all bands."""
        bands = [band for spectrum in self.spectra for band in reversed(spectrum.bands)]
        if len(self.spectra) == 1:
            return [edge for band in bands for edge in (band.low, band.high)]
        outline: list[Edge | None] = []
        by_position = cmp_to_key(self._compare)
        for band in sorted(bands, key=lambda band: by_position(band.low)):
            if not outline or self._compare(band.low, outline[-1]) > 0:
                outline += [band.low, band.high]
            elif self._compare(band.high, outline[-1]) > 0:
                outline[-1] = band.high
        return outline

    def _compare(self, first: Edge | None, second: Edge | None) -> int:
        for bits in (32, self.depths.tie):
            one, other = self._ball(first, bits), self._ball(second, bits)
            if abs(one - other) > abs(one) * arb(2) ** -bits:
                return 1 if one > other else -1
        return 0

    def respond(self, x: Any, numbers: Numbers) -> "MixtureResponse":
        points = [self._solve(spectrum, x, numbers) for spectrum in self.spectra]
        if len(points) == 1:
            return MixtureResponse(points[0])
        order = np.argsort(np.concatenate(self.groups))
        h = np.concatenate([point.h for point in points])[order]
        return MixtureResponse(Point(self.equations, np.append(h, points[0].state[Z:]), Z, numbers))

    @staticmethod
    def _solve(spectrum: Spectrum, x: Any, numbers: Numbers) -> Point:
        if isinstance(numbers, Balls):
            return spectrum.gap_at(midpoint(x)).enclose(x, numbers)
        return spectrum.gap_at(x).solve(x, numbers)

    def algebraic(self) -> Curve:
        point = _point_in_formulas(self.equations)
        z = point.resolvent.traces[0] - point.h[0]
        coordinates = sorted(set(point.h), key=str)
        other = list(point.h).index(coordinates[-1])
        if len(coordinates) == 1:
            coordinates, equation, z = [*coordinates, point.z], point.residual[0], point.z
        else:
            equation = point.residual[0] - point.residual[other]
        turning = determinant(point.jacobian)
        return Curve((coordinates[0], coordinates[1]), equation, z, turning, MixtureResponse(point))

    def density(self, points: int) -> tuple[Array, Array]:
        bands = [(spectrum, band) for spectrum in self.spectra for band in spectrum.bands]
        angles = np.linspace(0, np.pi, max(points // max(len(bands), 1), 40))
        xs = np.unique([_position(band, angles) for _, band in bands])
        xs = xs[xs > 0]
        total = float(self.equations.counts(FLOATS).sum())
        parts = (_weighted_density(spectrum.equations, band, xs) for spectrum, band in bands)
        return xs, sum(parts, np.zeros_like(xs)) / total


class MixtureResponse:
    """The `Response` at a solution of the equations."""

    def __init__(self, point: Point) -> None:
        self.point, self.weights = point, point.u

    @cached_property
    def signal(self) -> Array:
        return np.diag(1 / self.point.u) + self.point.resolvent.mean_form()

    @cached_property
    def decline(self) -> Array:
        point = self.point
        growth = -point.tangent[:Z] / point.h
        return np.diag(growth / point.u) + point.resolvent.mean_slope(growth * point.u)

    def variances(self, residue: Array, alignments: Array) -> Array:
        """σ² = (I − Ωᵀ)⁻¹q − α², arranged as a sum of terms that aren't negative."""
        point = self.point
        sources = point.resolvent.mean_noise(residue) * point.u / point.h + alignments @ point.omega
        return point.numbers.solve(point.jacobian.T, sources)


def _point_in_formulas(equations: Equations) -> Point:
    """The equations with one unknown h for each set of classes that they can't tell apart."""
    kinds = [0] * EXACT_CLASSES.check(len(equations.counts.values))
    EXACT_BLOCKS.check(equations.covariances.size)
    while True:
        state = np.array([*(_UNKNOWNS[kind] for kind in kinds), _UNKNOWNS[2]])
        point = Point(equations, state, Z, FORMULAS)
        rows = [in_lowest_terms(residual) for residual in point.residual]
        distinct = list(dict.fromkeys(rows))
        if len(distinct) > 2:
            raise LimitError("exact results need at most two kinds of covariance; ask for digits")
        if len(distinct) == len(set(kinds)):
            return point
        EXACT_UNLIKE.check(max(len(kinds), equations.covariances.size))
        kinds = [distinct.index(row) for row in rows]


def _connected_groups(overlaps: Array) -> list[list[int]]:
    linked = overlaps | np.eye(len(overlaps), dtype=bool)
    for _ in range(len(overlaps).bit_length()):
        linked = linked @ linked
    return [np.flatnonzero(row).tolist() for row in np.unique(linked, axis=0)]


def _ends(band: Band) -> tuple[float, float]:
    return float(band.low.z) if band.low else 0.0, float(band.high.z)


def _position(band: Band, angles: Array) -> Array:
    low, high = _ends(band)
    return low + (high - low) * np.sin(angles / 2) ** 2


def _weighted_density(equations: Equations, band: Band, xs: Array) -> Array:
    """Σ (n_a/p) Im(1/h_a)/π, interpolated in an angle that straightens the square roots."""
    from scipy.interpolate import Akima1DInterpolator

    low, high = _ends(band)
    states = np.array(band.states, dtype=complex)
    met = np.append(states[:, Z].real, [low, high])
    values = np.append((equations.counts(FLOATS) / states[:, :Z]).imag.sum(axis=1), [0, 0]) * met

    def angle(x: Array) -> Array:
        return np.arctan2(np.sqrt(np.maximum(x - low, 0)), np.sqrt(np.maximum(high - x, 0)))

    knots, kept = np.unique(angle(met), return_index=True)
    if len(knots) < 3:
        return np.zeros_like(xs)
    smooth = Akima1DInterpolator(knots, values[kept], method="makima")
    return np.maximum(smooth(angle(xs)), 0) / (np.pi * xs)
