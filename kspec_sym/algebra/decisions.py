"""Signs and digits of exact numbers: a ball settles what isn't zero, and a proof what is."""

from typing import Any

import sympy as sp
from flint import acb

from ..errors import UndecidedError
from ..notation import exact, to_text
from ..precision import enclose, is_estimated, read_digits, refine, to_number
from .zero import proves_zero


def is_zero(formula: sp.Expr) -> bool | None:
    """Whether `formula` is zero (identically, if it has symbols), or None if that is undecided."""
    if formula.is_Rational:
        return bool(formula == 0)
    if formula.free_symbols:
        return True if proves_zero(formula) else None
    if _excludes_zero(formula, 64):
        return False
    if proves_zero(formula):
        return True
    ladder = (192, 512) if is_estimated(formula) else (256, 2048, 16384)
    return False if any(_excludes_zero(formula, bits) for bits in ladder) else None


def _excludes_zero(number: sp.Expr, bits: int) -> bool:
    ball = enclose(number, bits)
    return bool(ball.is_finite() and not ball.contains(0))


def sign(number: sp.Expr, what: str | None = None) -> int:
    """The sign of a real number: -1, 0 or 1. `what` names it if it can't be decided."""
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    zero = is_zero(number)
    if zero is None:
        raise UndecidedError(f"can't decide whether {what or to_text(number)} is exactly zero")
    if zero:
        return 0
    (ball,) = refine(lambda bits: [enclose(number, bits).real], 1, what or "a number")
    return 1 if ball > 0 else -1


def evaluate(formula: Any, digits: int | None = None) -> Any:
    """The value of a formula, as a float, or as an mpmath number right to `digits`.

    >>> evaluate("sqrt(2)^2 - 2"), evaluate("1/8", digits=30)
    (0.0, mpf('0.125'))
    """
    number = exact(formula)
    vanishes: dict[Any, bool] = {}

    def compute(bits: int) -> list[acb]:
        ball = enclose(number, bits)
        parts = {sp.re: ball.real, sp.im: ball.imag}
        for take, part in parts.items():
            if part.contains(0) and not part.is_zero():
                if take not in vanishes:
                    vanishes[take] = proves_zero(number if ball.imag.is_zero() else take(number))
                if vanishes[take]:
                    parts[take] = 0
        return [acb(*parts.values())]

    (ball,) = refine(compute, read_digits(digits), to_text(number))
    return to_number(ball.real if ball.imag.is_zero() else ball, digits)
