"""What the search for spikes needs from a model, whichever kind it is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import sympy as sp
from flint import arb

from ..algebra import is_zero
from ..limits import Limit
from ..precision import enclose, midpoint
from .arithmetic import FLOAT_BITS, Array, Numbers, accurate_ball, bits_between

LENGTH = Limit("the length in bits of a number in a mixture or in kappa", 2048)


@dataclass(frozen=True)
class Depths:
    """How closely to look, in bits.

    The search first looks 2^-`first` from each edge and 2^-`zero` from zero. Two numbers that agree
    to `tie` bits are taken as equal, and no step uses more than `most`.
    """

    first: int
    zero: int
    tie: int
    most: int

    @property
    def float_only(self) -> bool:
        return self.most == FLOAT_BITS

    @classmethod
    def for_inputs(cls, inputs: Iterable[sp.Expr]) -> "Depths":
        """Longer inputs can come nearer to a tie without meeting it, so they go deeper."""
        parts = {part for value in set(inputs) for part in sp.preorder_traversal(value)}
        length = max(LENGTH.check(_length(part)) for part in parts if isinstance(part, sp.Expr))
        tie = 192 + 4 * length
        return cls(32 + 4 * length, 32 + 4 * length, tie, 8 * tie)

    def __or__(self, other: "Depths") -> "Depths":
        return self if self.float_only or self.tie >= other.tie else other


FLOAT_DEPTHS = Depths(first=38, zero=32, tie=38, most=FLOAT_BITS)
# With singular matrices R is so ill-conditioned beside zero that floats can't come as near.
SINGULAR_DEPTHS = replace(FLOAT_DEPTHS, zero=20)


def _length(number: sp.Expr) -> int:
    if number.is_Rational:
        return int(max(abs(number.p), number.q).bit_length())
    if not number.is_number:
        return 0
    ball = enclose(number, 64)
    # A function can level off, as erf(20) does, and so be as near to a tie as a long decimal.
    if number.is_Function and (whole := ball.unique_fmpz()) and not ball.is_exact():
        offset = number - int(whole)
        ball = ball if is_zero(offset) else accurate_ball(offset, 8)
    size = midpoint(abs(ball))
    return bits_between(size, 1) + bits_between(1, size) if size else 0


class Response(Protocol):
    """The bulk's answer to a class signal, at a real point off the spectrum."""

    @property
    def weights(self) -> Array:
        """c_a g_a."""

    @property
    def signal(self) -> Array:
        """diag(1/(c_a g_a)) + MᵀRM."""

    @property
    def decline(self) -> Array:
        """Minus the derivative of `signal`, which is positive definite."""

    def variances(self, residue: Array, alignments: Array) -> Array:
        """σ_a² at a spike, where `residue` is Σ yyᵀ/N over its eigenvectors."""


class Curve(NamedTuple):
    """The solutions as a plane curve, `equation` = 0, and what follows from its two `coordinates`.

    `turning` vanishes at the edges.
    """

    coordinates: tuple[sp.Symbol, sp.Symbol]
    equation: sp.Expr
    z: sp.Expr
    turning: sp.Expr
    response: Response


class Bulk(Protocol):
    """The limiting spectrum of the noise."""

    @property
    def depths(self) -> Depths: ...

    @property
    def atom(self) -> sp.Expr:
        """The mass at zero."""

    def edges(self, bits: int) -> list[arb]:
        """The ends of the bands, ascending, each with `bits` right. A hard edge is exactly 0."""

    def respond(self, x: Any, numbers: Numbers) -> Response:
        """`x` is a ball if `numbers` are balls."""

    def algebraic(self) -> Curve:
        """The equations in formulas, for exact results."""

    def density(self, points: int) -> tuple[Array, Array]:
        """The density, well enough for a picture."""
