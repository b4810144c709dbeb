"""Claims with ≈, in which a decimal stands for every number that starts with its digits."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

import sympy as sp
from flint import acb

from ..algebra import proves_zero, sign
from ..errors import UndecidedError
from ..precision import ball_precision, bits_for, enclose_real
from .comparison import Comparison, Finding, refuted_at
from .sides import Sides

_POINTS = 12


class Rounded(sp.Dummy):
    """A decimal as typed, standing for the number that it was rounded from."""

    literal: Decimal

    @classmethod
    def of(cls, literal: Decimal) -> "Rounded":
        rounded = cls("d", real=True)
        rounded.literal = literal
        return rounded

    @property
    def value(self) -> sp.Rational:
        return sp.Rational(*self.literal.as_integer_ratio())

    @property
    def unit(self) -> sp.Rational:
        return sp.Integer(10) ** int(self.literal.as_tuple().exponent)

    def bounds(self) -> tuple[sp.Rational, sp.Rational]:
        """The digits may have been rounded, or cut off."""
        return self.value - self.unit / 2, self.value + self.unit


def as_typed(formula: sp.Expr) -> sp.Expr:
    return formula.xreplace({rounded: rounded.value for rounded in formula.atoms(Rounded)})


def as_shown(formula: sp.Expr) -> sp.Expr:
    """With each decimal as a Float that prints its own digits."""
    literals = {rounded: rounded.literal for rounded in formula.atoms(Rounded)}
    return formula.xreplace({r: sp.Float(d, len(d.as_tuple().digits)) for r, d in literals.items()})


def compare_rounded(sides: Sides) -> Finding:
    """Decide a claim whose claimed side holds `Rounded` decimals."""
    decimals = sorted(sides.claimed.atoms(Rounded), key=lambda rounded: rounded.dummy_index)
    digits = max(len(rounded.literal.as_tuple().digits) for rounded in decimals)
    bits = bits_for(digits) + (48 if sides.estimated else 256)
    ranges = _ranges(decimals, bits)
    typed = Comparison(replace(sides, claimed=as_typed(sides.claimed)), knows_domain=False)
    defined = []
    for point in typed.points(3 if sides.estimated else _POINTS):
        balls = sides.at(point, bits, ranges)
        if balls.are_finite():
            if not balls.gap.contains(0):
                return refuted_at(point)
            defined.append(point)
    if not defined:
        return Finding("undecided", "no point of the domain was found where both sides are defined")
    if len(decimals) == 1 and (finding := _by_solving(sides, decimals[0], defined[0])):
        return finding
    return Finding(
        "agrees", f"no proof, but equal within the digits shown at {len(defined)} points"
    )


def _ranges(decimals: list[Rounded], bits: int) -> Mapping[sp.Basic, acb]:
    with ball_precision(bits):
        ends = {d: [enclose_real(bound, bits) for bound in d.bounds()] for d in decimals}
        return {decimal: acb(low.union(high)) for decimal, (low, high) in ends.items()}


def _by_solving(sides: Sides, decimal: Rounded, point: dict[sp.Symbol, sp.Expr]) -> Finding | None:
    """If the claim is linear in its one decimal, find the constant that makes it exact."""
    slope = sides.claimed.diff(decimal)
    if slope.has(decimal) or slope == 0:
        return None
    needed = (sides.derived - sides.claimed.xreplace({decimal: 0})) / slope
    constant = needed.xreplace(point)
    if constant.has(sp.I, sp.nan, sp.zoo) or not proves_zero(needed - constant):
        return None
    low, high = decimal.bounds()
    try:
        if sign(constant - low) < 0 or sign(constant - high) >= 0:
            return refuted_at(point)
        cut_off = sign(constant - decimal.value - decimal.unit / 2) > 0
    except UndecidedError:
        return None
    reason = "the digits shown are right" + (", though cut off and not rounded" if cut_off else "")
    if sides.estimated:
        return Finding("agrees", f"{reason} (estimated by quadrature)")
    return Finding("proved", reason)
