"""The two sides of a claim, ready to compare, and their enclosures at a point."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from flint import acb

from ..algebra.piecewise import SWITCHES
from ..caching import cached_property
from ..errors import KspecError
from ..notation import put_in, within_effort
from ..precision import ball_precision, enclose, is_estimated, midpoint
from .points import Point
from .verdicts import Witness

_UNDEFINED = acb(math.nan, math.nan)
_SUBSTITUTION_STEPS = 100_000
# A quadrature's error is an estimate, so a difference must exceed it by far.
_MARGIN = 2**20
_MOST_SHOWN = 120


class Balls(NamedTuple):
    """`gap` is enclosed by itself, since what the sides share cancels in it exactly."""

    claimed: acb
    derived: acb
    gap: acb

    def are_finite(self) -> bool:
        return all(ball.is_finite() for ball in self)


@dataclass(frozen=True)
class Sides:
    """Two formulas in positive and real symbols, and perhaps m, to be compared on `domain`.

    `shown` gives the coordinates of a witness as the claim names them. `upper` must have a
    positive imaginary part. `labels` say what a witness calls the two sides.
    """

    claimed: sp.Expr
    derived: sp.Expr
    domain: sp.Basic = sp.true
    shown: Mapping[str, sp.Expr] = field(default_factory=dict)
    upper: sp.Expr | None = None
    labels: tuple[str, str] = ("claimed", "derived")

    @cached_property
    def gap(self) -> sp.Expr:
        return self.claimed - self.derived

    @cached_property
    def symbols(self) -> list[sp.Symbol]:
        formulas = (self.claimed, self.derived, self.domain, *self.shown.values())
        return sorted(set().union(*(f.free_symbols for f in formulas)), key=lambda s: s.name)

    @cached_property
    def estimated(self) -> bool:
        return is_estimated(self.gap)

    @cached_property
    def needs_quadrature(self) -> bool:
        return is_estimated(self.claimed, self.derived)

    def admits(self, point: Point) -> bool:
        if self.upper is not None and not ball_at(self.upper, point, 64).imag > 0:
            return False
        return holds_at(self.domain, point)

    def at(self, point: Point, bits: int, given: Mapping[sp.Basic, acb] | None = None) -> Balls:
        # Quadrature that cancels in the gap isn't worth many digits.
        side_bits = min(bits, 96) if self.needs_quadrature and not self.estimated else bits
        claimed, derived = (
            ball_at(s, point, side_bits, given) for s in (self.claimed, self.derived)
        )
        return Balls(claimed, derived, ball_at(self.gap, point, bits, given))

    def are_apart(self, balls: Balls) -> bool:
        if not balls.are_finite() or balls.gap.contains(0):
            return False
        return not self.estimated or bool(abs(balls.gap) > balls.gap.rad() * _MARGIN)

    def witness(self, point: Point) -> Witness:
        """The sides at a point where they differ, with the digits to show it if that is cheap."""
        for bits in (96, 200) if self.needs_quadrature else (128, 1024, 16384):
            balls = self.at(point, bits)
            shared = shared_digits(balls)
            if not balls.claimed.overlaps(balls.derived) and shared < bits // 4 - 8:
                break
        place = {name: _value_at(formula, point) for name, formula in self.shown.items()}
        claimed, derived = _number(balls.claimed), _number(balls.derived)
        shows = not balls.claimed.overlaps(balls.derived)
        digits = min(max(15, shared + 5), bits // 4) if shows and shared < _MOST_SHOWN else 15
        gap = _number(balls.gap) if not balls.gap.contains(0) else None
        return Witness(place, claimed, derived, gap, digits, self.estimated, self.labels)


def shared_digits(balls: Balls) -> int:
    """How many digits of the derived side lie above the first digit of the gap."""
    with ball_precision(64):
        derived, gap = (abs(ball.mid()).log_base(10).mid() for ball in (balls.derived, balls.gap))
        if not (derived.is_finite() and gap.is_finite()):
            return 0
        return max(0, int((derived.floor() - gap.floor()).mid().floor().unique_fmpz()))


def _number(ball: acb) -> object:
    """The midpoint, without a part that is only rounding error."""
    real, imaginary = (part * 0 if part.contains(0) else part for part in (ball.real, ball.imag))
    return midpoint(real) if imaginary.is_zero() else midpoint(acb(real, imaginary))


def _value_at(formula: sp.Expr, point: Point) -> sp.Expr:
    value = formula.xreplace(point)
    is_rational = all(part.is_Rational or part is sp.I for part in value.atoms()) and all(
        power.exp.is_Integer for power in value.atoms(sp.Pow)
    )
    return sp.expand_complex(value) if is_rational and not value.atoms(sp.Function) else value


def holds_at(condition: sp.Basic, point: Point) -> bool:
    return condition == sp.true or ball_at(sp.Piecewise((1, condition), (0, True)), point, 128) == 1


def ball_at(
    formula: sp.Expr, point: Point, bits: int, given: Mapping[sp.Basic, acb] | None = None
) -> acb:
    """An enclosure at an exact point, which isn't finite where the formula is undefined."""
    values = {symbol: _enclosed(value, bits) for symbol, value in point.items()} | dict(given or {})
    for part in dict.fromkeys(_needing_exact_values(formula)):
        ball = _UNDEFINED if hasattr(part, "enclosure") else _enclosed(part, bits, values)
        # On a breakpoint, a ball can't tell which side it is on.
        if not (ball.is_finite() and (ball.rad() < 2.0**-40 or ball.rel_accuracy_bits() > 40)):
            exact = _enclosed(_substituted(part, tuple(point.items())), bits, given)
            ball = exact if exact.is_finite() else ball
        values[part] = ball
    return _enclosed(formula, bits, values)


def _needing_exact_values(formula: sp.Basic) -> Iterator[sp.Expr]:
    """Switches and nodes with symbols, each after those inside it."""
    if not formula.free_symbols:
        return
    if not hasattr(formula, "enclosure"):
        for argument in formula.args:
            yield from _needing_exact_values(argument)
    if hasattr(formula, "enclosure") or isinstance(formula, SWITCHES):
        yield formula


@lru_cache(maxsize=256)
def _substituted(formula: sp.Expr, values: tuple[tuple[sp.Symbol, sp.Expr], ...]) -> sp.Expr:
    try:
        return within_effort(_SUBSTITUTION_STEPS, lambda: put_in(formula, dict(values)), sp.nan)
    except KspecError:
        return sp.nan


def _enclosed(formula: sp.Expr, bits: int, values: Mapping[sp.Basic, acb] | None = None) -> acb:
    try:
        return enclose(formula, bits, values)
    except KspecError:  # a quadrature that diverges or stalls, or a function with no error bound
        return _UNDEFINED
