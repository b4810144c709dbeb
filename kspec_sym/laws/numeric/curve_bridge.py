"""Floats for any algebraic law: each cell's Taylor series, rounded once and evaluated on arrays."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from flint import acb, acb_poly, arb

from ...errors import PrecisionError
from ...precision import LOCK, ball_precision, split_float
from .atlas import Cell
from .bridge import Bridge, count_below, groups

if TYPE_CHECKING:
    from .curve_spectrum import CurveSpectrum

_FLOAT_BITS = 56
_PRECISIONS = (72, 144, 288, 576, 1152, 2304)


def _rounded(coefficients: list[arb] | list[acb], radius: float) -> np.ndarray:
    """The coefficients as floats, without the last ones if they don't matter within `radius`."""
    values = np.array([complex(c) for c in coefficients] or [0j])
    values = values if values.imag.any() else values.real
    sizes = abs(values) * radius ** np.arange(len(values))
    matters = sizes > 2.0**-_FLOAT_BITS * np.max(sizes[1:], initial=0)
    return values[: 1 + np.max(matters.nonzero()[0], initial=0)]


def _horner(coefficients: np.ndarray, argument: np.ndarray) -> np.ndarray:
    total = np.full(argument.shape, coefficients[-1], np.result_type(coefficients, argument))
    for coefficient in coefficients[-2::-1]:
        total *= argument
        total += coefficient
    return total


def _series(cell: Cell, bits: int) -> acb_poly:
    return cell.series(math.ceil(bits / -math.log2(cell.ratio)), bits)


def _from_foot(series: acb_poly) -> acb_poly:
    """The series about the real point under the centre, where Re and Im don't mix."""
    return series(acb_poly([acb(0, -0.5), 1]))


def _at_centre(cell: Cell, bits: int) -> np.ndarray | None:
    return _rounded(_series(cell, bits).coeffs(), 0.71)


def _in_gap(cell: Cell, bits: int) -> np.ndarray | None:
    return _rounded([c.real for c in _from_foot(_series(cell, bits)).coeffs()], 0.56)


def _in_support(cell: Cell, bits: int) -> np.ndarray | None:
    series = _from_foot(_series(cell, bits))
    if not series[0].imag > cell.value.imag * arb(2) ** (_FLOAT_BITS - bits):
        return None
    real, imag = (_rounded([getattr(c, part) for c in series.coeffs()], 0.56) for part in _PARTS)
    return np.polynomial.polynomial.polyadd(real, 1j * imag)


def _cumulative(cell: Cell, bits: int) -> np.ndarray | None:
    at_foot = cell.atlas.mass_left_of(acb(cell.centre.real), bits)
    if at_foot is None or at_foot.rel_accuracy_bits() < _FLOAT_BITS:
        return None
    integral = _from_foot(_series(cell, bits)).integral() * (cell.scale / arb.pi())
    return _rounded([at_foot, *(c.imag for c in integral.coeffs()[1:])], 0.5)


_PARTS = ("real", "imag")
_Rounding = Callable[[Cell, int], np.ndarray | None]


class CurveBridge(Bridge):
    spectrum: "CurveSpectrum"

    def __init__(self, spectrum: "CurveSpectrum") -> None:
        super().__init__(spectrum)
        self._patches: dict[tuple[Cell, _Rounding], np.ndarray] = {}

    def _patch(self, cell: Cell, rounding: _Rounding) -> np.ndarray:
        """A cell's float coefficients, from the lowest precision at which they are all right."""
        for bits in _PRECISIONS:
            if (cell, rounding) in self._patches:
                return self._patches[cell, rounding]
            with ball_precision(cell.working(2 * bits)):
                if (coefficients := rounding(cell, bits)) is not None:
                    self._patches[cell, rounding] = coefficients
        raise PrecisionError("this law's values here are too small for a float")

    def _leaves(self, z: np.ndarray) -> Iterator[tuple[Cell, np.ndarray, np.ndarray]]:
        """Each cell that serves some points, their indices, and (z - its centre's x)/its size."""
        atlas, x = self.spectrum.atlas, z.real
        levels = np.maximum(np.frexp(np.maximum(abs(x), z.imag / 2) / float(atlas.span))[1], 0)
        with LOCK:
            waiting = [(atlas.root(k), where) for k, where in groups(levels, levels.max() + 1)]
            while waiting:
                cell, where = waiting.pop()
                nearest, rest = split_float(cell.centre.real)
                offset = z[where] - nearest - rest
                if cell.is_leaf:
                    yield cell, where, offset / float(cell.scale)
                    continue
                quadrants = (offset.real > 0) + 2 * (offset.imag > float(cell.centre.imag))
                for quadrant, part in groups(quadrants, 4):
                    waiting.append((cell.child(quadrant % 2 == 1, quadrant > 1), where[part]))

    def transform(self, z: np.ndarray) -> np.ndarray:
        values = np.zeros_like(z)
        (regular,) = (~np.isin(z, self.breaks)).nonzero()
        if self.breaks and regular.size:
            for cell, where, argument in self._leaves(z[regular]):
                values[regular[where]] = self._transform_in(cell, argument, z[regular[where[:1]]])
        sizes = abs(values)
        for nearest, rest, mass in self.atoms:
            values += (term := mass / (nearest - z + rest))
            sizes += abs(term)
        return np.where(sizes < 100 * abs(values), values, np.nan)

    def _transform_in(self, cell: Cell, argument: np.ndarray, sample: np.ndarray) -> np.ndarray:
        values, low = np.empty_like(argument), argument.imag < 0.25
        if low.any():
            inside = self.filled[count_below(self.breaks, sample.real)[0]]
            patch = self._patch(cell, _in_support if inside else _in_gap)
            values[low] = _horner(patch, argument[low])
        if not low.all():
            height = float(cell.y / cell.size)
            values[~low] = _horner(self._patch(cell, _at_centre), argument[~low] - 1j * height)
        return values

    def _on_line(self, x: np.ndarray, coefficients: Callable[[Cell], np.ndarray]) -> np.ndarray:
        values = np.full_like(x, np.nan)
        (regular,) = (~np.isin(x, self.breaks)).nonzero()
        for cell, where, argument in self._leaves(x[regular]) if regular.size else ():
            values[regular[where]] = _horner(coefficients(cell), argument)
        return values

    def density(self, region: int, x: np.ndarray) -> np.ndarray:
        return self._on_line(x, lambda cell: self._patch(cell, _in_support).imag / np.pi)

    def mass(self, region: int, x: np.ndarray) -> np.ndarray:
        return self._on_line(x, lambda cell: self._patch(cell, _cumulative))
