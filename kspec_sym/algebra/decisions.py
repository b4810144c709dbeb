"""Signs and digits of exact numbers: a ball settles what isn't zero, and a proof what is."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

import sympy as sp
from flint import acb

from ..errors import InputError, PrecisionError, UndecidedError
from ..notation import exact, to_text
from ..precision import enclose, excludes_zero, is_estimated, read_digits, refine, to_number
from .rings import cancels_to_zero
from .zero import proves_zero


def is_zero(formula: sp.Expr) -> bool | None:
    """Whether `formula` is zero (identically, if it has symbols), or None if that is undecided."""
    if formula.is_Rational:
        return bool(formula == 0)
    if any(_is_clearly_nonzero(number, 64) for number in _instances(formula)):
        return False
    if _is_provably_zero(formula):
        return True
    ladder = (192, 512) if is_estimated(formula) else (256, 2048, 16384)
    differs = (
        _is_clearly_nonzero(number, bits) for bits in ladder for number in _instances(formula)
    )
    return False if any(differs) else None


def vanishes(formula: sp.Expr, what: str | None = None) -> bool:
    """`is_zero` where the answer matters. `what` names the formula if it can't be decided."""
    zero = is_zero(formula)
    if zero is None:
        raise UndecidedError(f"can't decide whether {what or to_text(formula)} is exactly zero")
    return zero


def sample_values(symbols: Collection[sp.Symbol]) -> Iterator[dict[sp.Symbol, sp.Rational]]:
    """A few sets of unremarkable positive values for the symbols, from small to large."""
    scales = sp.Rational(1, 173), sp.Rational(1, 31), sp.Rational(7, 19)
    for scale in scales if symbols else scales[:1]:
        yield {s: scale * (17 + k * (k + 5)) for k, s in enumerate(sorted(symbols, key=str))}


def _instances(formula: sp.Expr) -> Iterator[sp.Expr]:
    return map(formula.xreplace, sample_values(formula.free_symbols))


def _is_provably_zero(formula: sp.Expr) -> bool:
    # The ring knows the polynomial behind a `RealRoot`, which the general prover takes as opaque.
    return cancels_to_zero(formula) or proves_zero(formula)


def _is_clearly_nonzero(number: sp.Expr, bits: int) -> bool:
    try:
        return excludes_zero(enclose(number, bits))
    except (InputError, PrecisionError):
        return False


def sign(number: sp.Expr, what: str | None = None) -> int:
    """The sign of a real number: -1, 0 or 1. `what` names it if it can't be decided."""
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    if vanishes(number, what):
        return 0
    (ball,) = refine(lambda bits: [enclose(number, bits).real], 1, what or "a number")
    return 1 if ball > 0 else -1


def evaluate(formula: Any, digits: int | None = None) -> Any:
    """The value of a formula, as a float, or as an mpmath number right to `digits`.

    >>> evaluate("sqrt(2)^2 - 2"), evaluate("1/8", digits=30)
    (0.0, mpf('0.125'))
    """
    ball = ball_of(exact(formula), read_digits(digits))
    return to_number(ball.real if ball.imag.is_zero() else ball, digits)


def ball_of(number: sp.Expr, digits: int) -> acb:
    """An enclosure with `digits` right, in which a part that is provably zero is exact."""

    @cache
    def cancels(mirror: int) -> bool:
        # Conjugating is quick, where SymPy's re and im may multiply everything out.
        return _is_provably_zero(number + mirror * sp.conjugate(number) if mirror else number)

    def compute(bits: int) -> list[acb]:
        ball = enclose(number, bits)
        parts = zip((ball.real, ball.imag), (0 if ball.imag.is_zero() else 1, -1), strict=True)
        kept = (
            0 if part.contains(0) and not part.is_zero() and cancels(mirror) else part
            for part, mirror in parts
        )
        return [acb(*kept)]

    try:
        return refine(compute, digits, "a number")[0]
    except PrecisionError as error:
        raise PrecisionError(f"{error}; the number is {to_text(number):.200}") from None
