"""Adaptive integration along a line, largest contributions first."""

import heapq
import math
from dataclasses import replace
from functools import partial
from itertools import count, islice

from flint import acb

from ...errors import PrecisionError
from .formulas import TanhSinh, gauss, gauss_degree, has_gauss_formula, with_error
from .panels import Panel, literal_bits, shells
from .programs import Function, magnitude
from .zeros import Point

# Failures of the ellipse bound on both halves of a panel, after which estimates take over.
_MOST_STRIKES = 9
# A panel that has no finite bound counts as this many bits larger than its samples.
_SAMPLING_MARGIN = 40
_COST_OF_PANEL = 60


def integrate(
    function: Function, low: Point | None, high: Point | None, bits: int, gap: int, least: float
) -> acb:
    """The integral, to about 2^-bits times the larger of 2^least and the integral of |f|.

    A missing end is infinite. There the range is doubled for as long as that adds anything.
    """
    # With no size to go by, the whole integral may lie as far out as the constants allow.
    reach = 4 + (literal_bits(function.formula) if least == -math.inf else 0)
    panels = shells(function, low, high, gap, reach)
    open_ends = [panels[0].low] * (low is None) + [panels[-1].high] * (high is None)
    return _Integration(bits, least, open_ends).run(panels)


def _can_be_sampled(panel: Panel, is_unbounded: bool) -> bool:
    """Whether samples may stand in for a bound that ball arithmetic has made useless.

    A peak hides from them only at a landmark. Far out, the Gaussian crushes it even there, and
    the constants of the formula leave no room for one in a very short panel.
    """
    is_far = min(abs(panel.low.value), abs(panel.high.value)) > 2 * math.sqrt(panel.gap)
    is_short = magnitude(panel.width) < -panel.gap // 2
    return is_far or (is_unbounded and (panel.has_no_landmark or is_short))


def _sampled(panel: Panel) -> float:
    values = map(panel.function.sharp, panel.search.grid(6))
    return max(magnitude(value * panel.width) for value in values) + _SAMPLING_MARGIN


class _Integration:
    def __init__(self, bits: int, least: float, open_ends: list[Point]) -> None:
        self.bits, self.scale = bits, least
        self.open_ends = list(open_ends)
        self.total = acb(0)
        self._queue: list[tuple[float, int, Panel, int]] = []
        self._ticket = count()

    def run(self, panels: list[Panel]) -> acb:
        for panel in panels:
            self._push(panel)
        while self._queue:
            negated_size, _, panel, strikes = heapq.heappop(self._queue)
            if -negated_size <= self.scale - self.bits:
                self.total = with_error(self.total, -negated_size)
            elif panel.is_analytic and -negated_size == math.inf and not panel.has_no_landmark:
                self._look_for_landmark(panel)
            elif panel.is_analytic:
                self._integrate(panel, strikes)
            else:
                self._extend(panel)
                for part in panel.settle():
                    self._push(part, size=-negated_size if part.is_analytic else None)
        return self.total

    def _push(self, panel: Panel, strikes: int = 0, size: float | None = None) -> None:
        if panel.function.formula == 0:
            return
        panel.function.budget.spend(_COST_OF_PANEL)
        if size is None:
            size = panel.size()
        if (size == math.inf or strikes) and _can_be_sampled(panel, size == math.inf):
            size = min(size, _sampled(panel))
        heapq.heappush(self._queue, (-size, next(self._ticket), panel, strikes))

    def _look_for_landmark(self, panel: Panel) -> None:
        point = panel.landmark()
        for part in panel.split(point) if point else [replace(panel, has_no_landmark=True)]:
            self._push(part)

    def _extend(self, panel: Panel) -> None:
        for end in (panel.low, panel.high):
            if end in self.open_ends:
                further = Point(2 * end.value)
                self.open_ends[self.open_ends.index(end)] = further
                low, high = (end, further) if end is panel.high else (further, end)
                beyond = replace(panel, low=low, high=high)
                self._push(beyond, size=min(beyond.size(), _sampled(beyond)))

    def _tolerance(self, panel: Panel) -> float:
        typical = panel.function.sharp(panel.search.middle) * panel.width
        return max(self.scale, magnitude(typical) - 2) - self.bits

    def _integrate(self, panel: Panel, strikes: int) -> None:
        tolerance = self._tolerance(panel)
        if tolerance == math.inf:
            panel.require_real()
            raise PrecisionError("the integrand can't be evaluated")
        degree = gauss_degree(panel, tolerance)
        if has_gauss_formula(degree):
            self._add(gauss(panel, int(degree), tolerance, self.bits))
        elif strikes >= _MOST_STRIKES or self._suits_tanh_sinh(panel, degree):
            self._estimate(panel, is_regular=degree < math.inf)
        else:
            halves = panel.split()
            degrees = [gauss_degree(h, tolerance) if h.size() > tolerance else 0 for h in halves]
            if not has_gauss_formula(min(degrees)):
                strikes += 3 if min(degrees) == math.inf else 1
            for half in halves:
                self._push(half, strikes)

    def _suits_tanh_sinh(self, panel: Panel, degree: float) -> bool:
        if degree == math.inf:
            return bool(panel.singular_ends())
        # Many digits need more nodes than any Gauss formula at hand has, however short the panel.
        return self.bits > 400 and 2**degree < 2 * self.bits

    def _estimate(self, panel: Panel, is_regular: bool) -> None:
        point = panel.landmark()
        if point is None:
            panel = replace(panel, has_no_landmark=True)
            sample = partial(panel.function.within, bits=self.bits + 8)
            formula = TanhSinh(sample, panel.low, panel.high, self.bits, self.scale)
            for value, has_settled in islice(
                formula.estimates(extrapolate=is_regular), self.bits.bit_length()
            ):
                if has_settled:
                    self._add(value)
                    self.scale = max(self.scale, formula.scale)
                    return
        for part in panel.split(point):
            self._push(part, _MOST_STRIKES if point else 0)

    def _add(self, value: acb) -> None:
        self.total += value
        self.scale = max(self.scale, magnitude(value) - 1)
