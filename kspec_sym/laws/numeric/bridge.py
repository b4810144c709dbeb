"""The values of a law in float64, on arrays.

A subclass computes in floats and marks with NaN what rounding may have spoilt. Those few points,
and any that sit on a break or an atom, go through the proven path.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...algebra import ball_of, evaluate
from ...caching import cached_property
from ...errors import PrecisionError
from ...precision import FLOAT_DIGITS, ball_precision, refine_each, split_float
from .points import Point

if TYPE_CHECKING:
    from .spectrum import Spectrum

TOLERANCE = 1e-13
# Small enough that the temporaries stay in the processor's cache.
_CHUNK = 16384


def groups(labels: np.ndarray, count: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each label below `count` that occurs, with where it does."""
    for label in range(count):
        (where,) = (labels == label).nonzero()
        if where.size:
            yield label, where


def count_below(marks: Sequence[float] | np.ndarray, x: np.ndarray) -> np.ndarray:
    """`searchsorted`, which is slower than comparing for a few marks and shuffled points."""
    if len(marks) > 100:
        return np.searchsorted(marks, x)
    counts = np.zeros(x.shape, np.int8)
    for mark in marks:
        counts += x > mark
    return counts


class Bridge(ABC):
    def __init__(self, spectrum: "Spectrum") -> None:
        self.spectrum, self.filled = spectrum, spectrum.layout.filled
        self.breaks = [nearest for nearest, _ in spectrum.layout.floats]
        self.atoms = [(*self._split(at), evaluate(mass)) for at, mass in spectrum.atoms]

    @staticmethod
    def _split(location: Any) -> tuple[float, float]:
        with ball_precision(128):
            return split_float(ball_of(location, 36).real)

    @abstractmethod
    def transform(self, z: np.ndarray) -> np.ndarray:
        """m at finite points of the closed upper half-plane."""

    @abstractmethod
    def density(self, region: int, x: np.ndarray) -> np.ndarray:
        """The density at points of one filled region."""

    @abstractmethod
    def mass(self, region: int, x: np.ndarray) -> np.ndarray:
        """The continuous mass left of points of one filled region."""

    def stieltjes(self, z: np.ndarray) -> np.ndarray:
        return self._in_chunks(z, complex, self._stieltjes, self.spectrum.stieltjes)

    def pdf(self, x: np.ndarray) -> np.ndarray:
        return self._in_chunks(x, float, self._pdf, self.spectrum.pdf)

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return self._in_chunks(x, float, self._cdf, self.spectrum.cdf)

    def _in_chunks(
        self, points: np.ndarray, kind: type, quick: Callable[..., Any], proven: Callable[..., Any]
    ) -> np.ndarray:
        result: np.ndarray = np.empty(points.shape, kind)
        marks = [*self.breaks, *(location for location, _, _ in self.atoms)]
        if not np.isfinite(marks).all():
            raise PrecisionError("this law reaches beyond the largest float; ask for digits")
        for start in range(0, points.size, _CHUNK):
            source = points.reshape(-1) if points.flags.c_contiguous else points.flat
            chunk: np.ndarray = np.asarray(source[start : start + _CHUNK], kind)
            with np.errstate(all="ignore"):
                values = quick(chunk)
            unsure, finite = ~np.isfinite(values), np.isfinite(chunk)
            for mark in marks:
                unsure |= chunk == mark
            if (unsure := unsure & finite).any():
                distinct, places = np.unique(chunk[unsure], return_inverse=True)
                balls = proven([Point.of_float(p) for p in distinct.tolist()], FLOAT_DIGITS)
                values[unsure] = np.array([kind(ball) for ball in balls])[places]
            if not finite.all():
                values[np.isnan(chunk)] = np.nan
            result.reshape(-1)[start : start + _CHUNK] = values
        return result

    def _stieltjes(self, z: np.ndarray) -> np.ndarray:
        values, finite, below = np.zeros_like(z), np.isfinite(z), z.imag < 0
        values[finite] = self.transform(np.where(below, z.conj(), z)[finite])
        return np.where(below, values.conj(), values)

    def _pdf(self, x: np.ndarray) -> np.ndarray:
        values = np.zeros_like(x)
        for region, where in groups(count_below(self.breaks, x), len(self.breaks)):
            if self.filled[region]:
                values[where] = self.density(region, x[where])
        return values

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        values = np.empty_like(x)
        for region, where in groups(count_below(self.breaks, x), len(self.filled)):
            inside = self.filled[region]
            values[where] = self.mass(region, x[where]) if inside else self.gap_levels[region]
        for location, _, mass in self.atoms:
            values += mass * (x > location)
        values[x > self.right_end] = 1
        return np.minimum(values, 1, out=values)

    @cached_property
    def right_end(self) -> float:
        edges = [self.breaks[index] for index in self.spectrum.layout.edges]
        return max([*edges, *(location for location, _, _ in self.atoms)])

    @cached_property
    def gap_levels(self) -> dict[int, float]:
        """The continuous mass left of each region that the support doesn't fill."""
        gaps = (region for region, inside in enumerate(self.filled) if not inside)
        masses = {gap: self.spectrum.gap_mass(gap)[1] for gap in gaps}
        balls = refine_each(masses.values(), FLOAT_DIGITS, "the cdf")
        return dict(zip(masses, map(float, balls), strict=True))
