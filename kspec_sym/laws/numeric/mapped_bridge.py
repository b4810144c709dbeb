"""Floats for a law that is a change of variable, or a mixture, of other laws.

Its polynomial may have a high degree, but its density and cdf follow at once from the operands'.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...algebra import evaluate
from ...caching import cached_property
from ...notation import vectorize
from ...notation import x as variable
from ..exact.preimages import preimages
from .bridge import TOLERANCE, Bridge
from .curve_bridge import CurveBridge

# An operand, the points taken back to it, the slope of that map, and the operand's weight.
_Part = tuple[Bridge, np.ndarray, np.ndarray, float]


def _keeps_digits(x: np.ndarray, parts: list[_Part]) -> np.ndarray:
    """False where a preimage rounds far more coarsely than x, and a break is too close for that."""
    keeps = np.ones(x.shape, bool)
    for operand, y, slope, _ in parts:
        keeps &= np.isfinite(y)
        (coarse,) = (abs(y) > 8 * abs(x * slope)).nonzero()
        margin = abs(y[coarse]) * (np.finfo(float).eps / TOLERANCE)
        before, after = (np.searchsorted(operand.breaks, y[coarse] + m) for m in (-margin, margin))
        keeps[coarse[before != after]] = False
    return keeps


class MappedBridge(CurveBridge):
    @cached_property
    def _maps(self) -> list[tuple[Bridge, Callable[..., Any], Callable[..., Any], float]]:
        return [
            (
                part.spectrum.bridge,
                vectorize(point, [variable]),
                vectorize(slope, [variable]),
                evaluate(weight),
            )
            for part, point, slope, weight in preimages(self.spectrum.measure)
        ]

    def _preimages(self, points: np.ndarray) -> list[_Part]:
        return [(part, back(points), slope(points), w) for part, back, slope, w in self._maps]

    def density(self, region: int, x: np.ndarray) -> np.ndarray:
        parts = self._preimages(x)
        values = np.sum(
            [w * np.abs(slope) * operand.pdf(y) for operand, y, slope, w in parts], axis=0
        )
        is_sure = (values > 0) & _keeps_digits(x, parts)
        return self._with_fallback(values, is_sure, super().density, region, x)

    def mass(self, region: int, x: np.ndarray) -> np.ndarray:
        parts = self._preimages(x)
        terms = self._mass_terms(parts)
        values = np.sum(terms, axis=0)
        is_sure = np.abs(terms).sum(axis=0) * np.finfo(float).eps < 2 * TOLERANCE * values
        is_sure &= _keeps_digits(x, parts)
        return self._with_fallback(values, is_sure, super().mass, region, x)

    def _mass_terms(self, parts: list[_Part]) -> list[np.ndarray]:
        terms = []
        for operand, y, slope, weight in parts:
            signed = weight * np.sign(slope)
            terms += [signed * operand.cdf(y)]
            terms += [-signed * mass * (y - at >= rest) for at, rest, mass in operand.atoms]
        if self.spectrum.measure.operation == "mobius":
            # The map cuts the operand at its pole, and goes round through infinity.
            operand, y, slope, _ = parts[0]
            pole, below, total = self._cut
            terms += [total * (np.sign(slope) * (y - pole) < 0) - np.sign(slope) * below]
        return terms

    @cached_property
    def _cut(self) -> tuple[float, float, float]:
        """A Möbius map's pole, the operand's continuous mass left of it, and that whole mass."""
        measure = self.spectrum.measure
        operand, (_, _, r, s) = measure.operands[0].spectrum, measure.parameters
        total = evaluate(operand.continuous_mass)
        if measure.is_affine:
            return -np.inf, 0.0, total
        region, on_break = operand.layout.locate(-s / r)
        return evaluate(-s / r), operand.bridge.gap_levels[region + on_break], total

    @staticmethod
    def _with_fallback(
        values: np.ndarray,
        is_sure: np.ndarray,
        patches: Callable[[int, np.ndarray], np.ndarray],
        region: int,
        x: np.ndarray,
    ) -> np.ndarray:
        if (unsure := ~(is_sure & np.isfinite(values))).any():
            values[unsure] = patches(region, x[unsure])
        return values
