"""Series for m on small pieces of the plane, rounded once to float coefficients."""

import math
from collections.abc import Callable

import numpy as np
from flint import acb, acb_poly, arb

from ...caching import cached_property
from ...errors import PrecisionError
from ...precision import ball_precision
from .atlas import Cell
from .folds import Fold

_FLOAT_BITS = 52
_PRECISIONS = (64, 128, 256, 512, 1024, 2048)
_SLOWEST_RATIO = 0.47
_FOLD_TERMS = 58


def horner(coefficients: np.ndarray, argument: np.ndarray) -> np.ndarray:
    total = np.full(argument.shape, coefficients[-1], np.result_type(coefficients, argument))
    for coefficient in coefficients[-2::-1]:
        total *= argument
        total += coefficient
    return total


def _rounded(coefficients: list[arb] | list[acb], radius: float, kind: type = float) -> np.ndarray:
    """The coefficients as floats, without the last ones if they don't matter within `radius`."""
    values = np.array([*map(kind, coefficients), 0])
    sizes = abs(values) * radius ** np.arange(len(values))
    matters = sizes > 2.0**-_FLOAT_BITS * np.max(sizes[1:], initial=0)
    return values[: 1 + np.max(matters.nonzero()[0], initial=0)]


def _from_foot(series: acb_poly) -> acb_poly:
    """The series about the real point under the centre, where Re and Im don't mix."""
    return series(acb_poly([acb(0, -0.5), 1]))


class Patch:
    """One cell's series. The argument is (z - x)/size, where x is the centre's real part."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell

    def _series(self, bits: int) -> acb_poly:
        return self.cell.series(self._terms(bits), bits)

    def _terms(self, bits: int) -> int:
        return math.ceil(bits / -math.log2(min(self.cell.ratio, _SLOWEST_RATIO)))

    def _at_enough_precision(self, rounding: Callable[[int], np.ndarray | None]) -> np.ndarray:
        for bits in _PRECISIONS:
            with ball_precision(self.cell.working(bits)):
                if (coefficients := rounding(bits)) is not None:
                    return coefficients
        raise PrecisionError("this law's values here are too small for a float")

    @cached_property
    def converges(self) -> bool:
        """Whether the singular points nearby belong to other branches, as the last terms show."""
        with ball_precision(self.cell.working(bits := _PRECISIONS[0])):
            series, terms = self._series(bits), self._terms(bits)
            tail = sum(abs(series[k]) * 0.71**k for k in range(terms - 8, terms))
            small = self.cell.value.imag * 2.0**-bits
            # Where there is a density, it must stand clear of the series' own errors.
            density = abs(series(acb(0, -0.5)).imag)
            return bool(tail < 2**8 * small and not 2**16 * small < density < 2**56 * small)

    @cached_property
    def about_centre(self) -> np.ndarray:
        """For the argument measured from the centre itself."""
        return self._at_enough_precision(
            lambda b: _rounded(self._series(b).coeffs(), 0.71, complex)
        )

    @cached_property
    def real_part(self) -> np.ndarray:
        def rounding(bits: int) -> np.ndarray:
            return _rounded([c.real for c in _from_foot(self._series(bits)).coeffs()], 0.56)

        return self._at_enough_precision(rounding)

    @cached_property
    def imaginary_part(self) -> np.ndarray:
        """For a cell that stands on the support."""

        def rounding(bits: int) -> np.ndarray | None:
            series = _from_foot(self._series(bits))
            if not series[0].imag > self.cell.value.imag * arb(2) ** (_FLOAT_BITS - bits):
                return None
            return _rounded([c.imag for c in series.coeffs()], 0.56)

        return self._at_enough_precision(rounding)

    @cached_property
    def cumulative(self) -> np.ndarray:
        cell = self.cell

        def rounding(bits: int) -> np.ndarray | None:
            series = self._series(bits)
            rise = (_from_foot(series.integral()) * (cell.scale / arb.pi())).coeffs()
            at_foot = cell.atlas.mass_below(cell, bits) + rise[0].imag
            if at_foot.rel_accuracy_bits() < 48:
                return None
            return _rounded([at_foot, *(c.imag for c in rise[1:])], 0.5)

        return self._at_enough_precision(rounding)


class FoldPatch:
    """A fold's series for the density, as a function of s^2."""

    def __init__(self, fold: Fold, series: acb_poly) -> None:
        self.reach = float(fold.reach)
        self._odd = _rounded([c.imag for c in series.coeffs()[1::2]], 1) / np.pi
        self._integral = self._odd * self.reach / (np.arange(len(self._odd)) + 1.5)

    @classmethod
    def of(cls, fold: Fold) -> "FoldPatch | None":
        series = fold.series(_FOLD_TERMS, _FLOAT_BITS)
        return None if series is None else cls(fold, series)

    def density(self, squares: np.ndarray) -> np.ndarray:
        return np.sqrt(squares) * horner(self._odd, squares)

    def mass(self, squares: np.ndarray) -> np.ndarray:
        """The integral of the density from the edge."""
        return np.sqrt(squares) * squares * horner(self._integral, squares)
