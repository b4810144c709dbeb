"""Floats for any algebraic law: each point goes to a patch, whose series is evaluated on arrays."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...precision import ball_precision, split_float
from .atlas import FAR, Cell
from .bridge import Bridge, count_below, groups
from .patches import FoldPatch, Patch, horner

if TYPE_CHECKING:
    from .curve_spectrum import CurveSpectrum


class CurveBridge(Bridge):
    spectrum: "CurveSpectrum"

    def __init__(self, spectrum: "CurveSpectrum") -> None:
        super().__init__(spectrum)
        self._patches: dict[Cell, Patch] = {}
        self._folds: dict[int, FoldPatch | None] = {}

    def _leaves(self, z: np.ndarray) -> list[tuple[Patch, np.ndarray, np.ndarray]]:
        """Each patch that serves some points, their indices, and its argument at them.

        Points on a break get none.
        """
        (regular,) = (~np.isin(z, self.breaks)).nonzero()
        if not (self.breaks and regular.size):
            return []
        atlas, leaves = self.spectrum.atlas, []
        extent = np.maximum(abs(z.real), z.imag / 2)[regular] / float(atlas.span)
        levels = np.maximum(np.frexp(extent)[1], 0)
        with ball_precision(128):
            waiting = [(atlas.root(k), regular[at]) for k, at in groups(levels, levels.max() + 1)]
            while waiting:
                cell, where = waiting.pop()
                nearest, rest = split_float(cell.centre.real)
                offset, size = z[where] - nearest - rest, float(cell.scale)
                patch = self._patches.setdefault(cell, Patch(cell))
                if cell.is_leaf or (self._is_clear(nearest, size) and patch.converges):
                    leaves.append((patch, where, offset / size))
                    continue
                quadrants = (offset.real > 0) + 2 * (offset.imag > size / 2)
                for quadrant, part in groups(quadrants, 4):
                    waiting.append((cell.child(quadrant % 2 == 1, quadrant > 1), where[part]))
        return leaves

    def _is_clear(self, x: float, size: float) -> bool:
        """Whether a cell is far from every edge, and large enough for floats to tell."""
        edges = (self.breaks[index] for index in self.spectrum.layout.edges)
        return size > 1e-12 * abs(x) and all(abs(x - edge) > 1.4 * size for edge in edges)

    def transform(self, z: np.ndarray) -> np.ndarray:
        values = np.zeros_like(z)
        near = np.arange(z.size if self.breaks else 0)
        if self.breaks and (far := abs(z) > FAR * float(self.spectrum.atlas.span)).any():
            values[far], near = self._far_field(z[far]), near[~far]
        for patch, chosen, argument in self._leaves(z[near]):
            where, low = near[chosen], argument.imag < 0.25
            if low.any():
                values[where[low]] = horner(patch.real_part, argument[low])
                if self.filled[count_below(self.breaks, z.real[where[:1]])[0]]:
                    values[where[low]] += 1j * horner(patch.imaginary_part, argument[low])
            if not low.all():
                height = float(patch.cell.y / patch.cell.size)
                values[where[~low]] = horner(patch.about_centre, argument[~low] - 1j * height)
        sizes = abs(values)
        for nearest, rest, mass in self.atoms:
            values += (term := mass / (nearest - z + rest))
            sizes += abs(term)
        return np.where(sizes < 100 * abs(values), values, np.nan)

    def _far_field(self, z: np.ndarray) -> np.ndarray:
        atlas = self.spectrum.atlas
        with ball_precision(bits := 256):
            moments = [float(c / atlas.span**k) for k, c in enumerate(atlas.moments(6, bits))]
        return -horner(np.array(moments), float(atlas.span) / z) / z

    def _fold(self, index: int) -> FoldPatch | None:
        if index not in self._folds and (fold := self.spectrum.fold(index)):
            self._folds[index] = FoldPatch.of(fold)
        return self._folds.get(index)

    def _on_line(
        self,
        region: int,
        x: np.ndarray,
        in_fold: Callable[[FoldPatch, int, np.ndarray], np.ndarray],
        in_patch: Callable[[Patch], np.ndarray],
    ) -> np.ndarray:
        values, left = np.full_like(x, np.nan), np.ones(x.shape, bool)
        for index, side in ((region - 1, 1), (region, -1)):
            if fold := self._fold(index):
                nearest, rest = self.spectrum.layout.floats[index]
                squares = (x - nearest - rest) / fold.reach
                near = squares <= 1
                values[near], left[near] = in_fold(fold, region - side, squares[near]), False
        (others,) = left.nonzero()
        for patch, where, argument in self._leaves(x[others]):
            values[others[where]] = horner(in_patch(patch), argument)
        return values

    def density(self, region: int, x: np.ndarray) -> np.ndarray:
        def in_fold(fold: FoldPatch, gap: int, squares: np.ndarray) -> np.ndarray:
            return fold.density(squares)

        return self._on_line(region, x, in_fold, lambda patch: patch.imaginary_part / np.pi)

    def mass(self, region: int, x: np.ndarray) -> np.ndarray:
        def in_fold(fold: FoldPatch, gap: int, squares: np.ndarray) -> np.ndarray:
            return self.gap_levels[gap] + fold.mass(squares)

        return self._on_line(region, x, in_fold, lambda patch: patch.cumulative)
