"""Exact points, and where they lie among the special points of a law."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from flint import acb, arb, fmpq

from ...algebra import sign
from ...algebra.real_roots import is_root
from ...caching import cached_property
from ...errors import InputError, UndecidedError
from ...notation import exact, to_text
from ...precision import ball_precision, enclose, precisions, refine, split_float, to_rational

# A point that can't be told from a break at this precision is tested for being equal to it.
_SUSPICIOUS_BITS = 200


class Point:
    """An exact point of the closed upper half-plane; `mirrored` if its conjugate was asked for."""

    __slots__ = ("imag", "is_real", "mirrored", "real")

    def __init__(self, real: sp.Expr, imag: sp.Expr = sp.S.Zero) -> None:
        side = 0 if imag is sp.S.Zero else sign(imag)
        self.real, self.imag = real, side * imag if side else sp.S.Zero
        self.is_real, self.mirrored = side == 0, side < 0

    @classmethod
    def read(cls, value: Any) -> "Point":
        number = exact(value, "the point")
        if number.is_Rational:
            return cls(number)
        if number.free_symbols:
            raise InputError(f"the point must be a number; got {to_text(number)}")
        if number.is_real or enclose(number, 64).imag.is_zero():
            return cls(number)
        return cls(*number.as_real_imag())

    @classmethod
    def of_float(cls, value: complex) -> "Point":
        """A float at its binary value."""
        return cls(sp.Rational(value.real), sp.Rational(value.imag))

    @property
    def value(self) -> sp.Expr:
        return self.real + sp.I * self.imag

    def ball(self, bits: int) -> acb:
        """Needs the working precision to be `bits`."""
        if self.is_real and self.real.is_Rational:
            return acb(fmpq(self.real.p, self.real.q))
        return acb(enclose(self.real, bits).real, enclose(self.imag, bits).real)

    def nearby_float(self) -> complex:
        """Within a few units of the last place, or NaN if that is more than 128 bits can give."""
        if self.is_real and self.real.is_Rational and self.real.p.bit_length() < 1000:
            return self.real.p / self.real.q
        with ball_precision(128):
            ball = self.ball(128)
        return complex(ball) if ball.rel_accuracy_bits() > 53 else math.nan


@dataclass(frozen=True)
class Break:
    """A real point at which the density may fail to be analytic.

    `polynomial()` gives a polynomial that it solves, and all whose real roots are breaks.
    """

    ball: Callable[[int], arb]
    polynomial: Callable[[], Sequence[sp.Expr]]


class Place(NamedTuple):
    """A real point's place: how many breaks lie left of it, and whether it is on the next one."""

    region: int
    on_break: bool = False


class Layout:
    """The breaks in ascending order, and which of the regions between them the support fills."""

    def __init__(self, breaks: Sequence[Break], filled: Sequence[bool]) -> None:
        self.breaks, self.filled = breaks, filled
        self.locate = lru_cache(maxsize=1000)(self._locate)

    def is_edge(self, index: int) -> bool:
        return self.filled[index] != self.filled[index + 1]

    def touches_support(self, place: Place) -> bool:
        return any(self.filled[place.region : place.region + 1 + place.on_break])

    @cached_property
    def edges(self) -> list[int]:
        return [index for index in range(len(self.breaks)) if self.is_edge(index)]

    def ball(self, index: int, bits: int) -> arb:
        """A break's enclosure, which is exact if the break is at zero."""
        ball = self.breaks[index].ball(bits)
        return arb(0) if ball.contains(0) and self.locate(sp.S.Zero) == (index, True) else ball

    @cached_property
    def floats(self) -> list[tuple[float, float]]:
        """Each break as the nearest float, and what that leaves over."""
        indices = range(len(self.breaks))
        balls = refine(lambda bits: [self.ball(k, bits) for k in indices], 36, "an edge")
        with ball_precision(128):
            return [split_float(ball) for ball in balls]

    def point_in(self, region: int) -> Point:
        """A rational point near the middle of a region between two breaks."""

        def middle(bits: int) -> list[arb] | None:
            low, high = (mark.ball(bits) for mark in self.breaks[region - 1 : region + 1])
            point, margin = ((low + high) / 2).mid(), (high - low) / 3
            return [point] if point - low > margin and high - point > margin else None

        return Point(to_rational(refine(middle, 2, "the gap between two edges")[0]))

    def _locate(self, point: sp.Expr) -> Place:
        tested = set()
        for bits in precisions(64):
            with ball_precision(bits):
                ball = enclose(point, bits).real
                balls = [mark.ball(bits) for mark in self.breaks]
            near = [k for k, other in enumerate(balls) if not (other < ball or other > ball)]
            if not near:
                return Place(sum(other < ball for other in balls))
            if len(near) == 1 and bits > _SUSPICIOUS_BITS and near[0] not in tested:
                tested.add(near[0])
                if is_root(self.breaks[near[0]].polynomial(), point):
                    return Place(near[0], on_break=True)
        raise UndecidedError(f"can't decide whether {to_text(point)} is exactly an edge")
