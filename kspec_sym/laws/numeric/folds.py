"""Square-root edges. Beside one, m is a single series in s = sqrt((x - edge)/reach)."""

import math
from collections.abc import Callable

from flint import acb, acb_poly, arb

from ...precision import ball_precision, precisions
from .atlas import Atlas, log2

# The series serves s^2 up to 1. It converges out to 4, and Cauchy's bound is taken at 3.
_CLEAR, _BOUNDED = 4, 3


class Fold:
    """One side of an edge: +1 if the support lies to its right, -1 if to its left."""

    def __init__(self, atlas: Atlas, edge: Callable[[int], arb], side: int) -> None:
        self._atlas, self._edge = atlas, edge
        self._known: tuple[int, int, acb_poly | None] = (0, 0, None)
        for bits in precisions(128):
            with ball_precision(bits):
                x = edge(bits)
                distances = sorted((point(bits) - x).abs_lower() for point in atlas.singular)
                # The nearest singular point is the edge itself.
                if (clear := min(distances[1:2], default=arb(atlas.span))) > 0:
                    break
        # In a float's bits, so that the float path scales its points by the very same number.
        with ball_precision(53):
            self.reach = (clear * (side * 0.999 / _CLEAR)).mid()

    def series(self, terms: int, bits: int) -> acb_poly | None:
        """The first terms, with rounding below 2^-bits; None if this is another kind of edge."""
        have_terms, have_bits, series = self._known
        if terms <= have_terms and bits <= have_bits:
            return series
        terms, bits = max(terms, have_terms), max(bits, have_bits)
        for extra in (1, 4):
            with ball_precision(work := bits + extra * (64 + self._atlas.lost_bits + terms // 2)):
                series = self._atlas.curve.fold_series(self._edge(work), self.reach, terms, work)
                if series is None or series(acb(1)).rad() < series[1].imag * arb(2) ** -bits:
                    break
                series = None
        self._known = terms, bits, series
        return series

    def mass_to(self, x: arb, bits: int) -> arb | None:
        """The integral of the density from the edge to x, or None if x is out of reach."""
        square = (x - self._edge(bits)) / self.reach
        if not (square > 0 and square <= 1) or (first := self.series(4, 16)) is None:
            return None
        s, size = square.sqrt(), abs(self.reach)
        centre = acb(self._edge(bits))
        bound = self._atlas.curve.bound(centre, _BOUNDED * size, _CLEAR * size, bits)
        if not bound.is_finite():
            return None
        ratio = s / arb(_BOUNDED).sqrt()
        terms = 4 + math.ceil((bits + max(0, log2(bound / first[1].imag))) / -log2(ratio))
        if (series := self.series(terms, bits)) is None:
            return None
        integral = (series.truncate(terms) * acb_poly([0, 2])).integral()(acb(s)).imag
        tail = (bound * ratio**terms / (1 - ratio) * square).upper()
        return (integral + arb(0, tail)) * self.reach / arb.pi()
