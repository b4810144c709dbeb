"""The derivatives of a kernel at 0, or the reason that it isn't smooth there."""

from dataclasses import dataclass

import sympy as sp

from ..algebra import sign, vanishes
from ..algebra.piecewise import SWITCHES, resolve
from ..errors import InputError, UndecidedError
from ..notation import to_text, within_effort, x
from ..precision import enclose

_EFFORT = 3_000_000
_ORDERS = ("value", "first derivative", "second derivative", "third derivative")
_NOT_SMOOTH = (
    "Assumption 2 needs f to be smooth at 0 (three times continuously differentiable), but"
)

# The distance from 0, on either side.
_t = sp.Dummy("t", positive=True)


def derivatives_at_zero(formula: sp.Expr) -> list[sp.Expr]:
    """f(0), f′(0), f″(0) and f‴(0)."""
    left, right = (_one_sided(formula, side) for side in (-1, 1))
    for order, before, after in zip(_ORDERS, left, right, strict=True):
        if not vanishes(before - after):
            jump = f"from {to_text(before)} to {to_text(after)}"
            raise InputError(f"{_NOT_SMOOTH} its {order} jumps there {jump}")
    typed = formula.xreplace({x: sp.S.Zero})
    if is_finite(typed) and not vanishes(typed - right[0]):
        raise InputError(
            f"{_NOT_SMOOTH} it is {to_text(typed)} at 0, and {to_text(right[0])} nearby"
        )
    return right


def is_finite(value: sp.Expr) -> bool:
    return not value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds, sp.Limit)


def _one_sided(formula: sp.Expr, side: int) -> list[sp.Expr]:
    branch = resolve(formula.xreplace({x: side * _t}), _BesideZero(_t))
    if any(switch.has(_t) for switch in branch.atoms(*SWITCHES)):
        raise UndecidedError("can't tell whether f is smooth at 0; give its parameters values")
    if branch.free_symbols <= {_t} and is_finite(branch):
        nearby = enclose(branch.xreplace({_t: sp.Rational(1, 2**200)}), 1024)
        if not nearby.imag.contains(0):
            raise InputError(f"{_NOT_SMOOTH} it isn't real beside 0")
    found = []
    for power, order in enumerate(_ORDERS):
        value = _at_zero(branch)
        if not is_finite(value):
            raise InputError(f"{_NOT_SMOOTH} its {order} has no finite limit there")
        found.append(side**power * value)
        branch = branch.diff(_t)
    return found


def _at_zero(branch: sp.Expr) -> sp.Expr:
    if is_finite(value := branch.subs(_t, 0)):
        return value
    try:
        value = within_effort(_EFFORT, lambda: sp.limit(branch, _t, 0, "+"), None)
    except (NotImplementedError, ValueError, sp.PoleError):
        value = None
    if value is None:
        raise UndecidedError("can't tell whether f is smooth at 0, as Assumption 2 needs")
    return value


@dataclass
class _BesideZero:
    """The `Stretch` just above 0."""

    variable: sp.Symbol

    def sign(self, formula: sp.Expr) -> int | None:
        if formula == 0:
            return 0
        lead = formula.subs(_t, 0)
        if lead == 0 or not is_finite(lead):
            term = within_effort(_EFFORT, lambda: formula.as_leading_term(_t, cdir=1), formula)
            lead = term.as_coeff_exponent(_t)[0]
        if lead.is_number and lead.is_real is not False and is_finite(lead):
            return sign(lead)
        return 1 if lead.is_positive else -1 if lead.is_negative else None

    order = sign

    def floor(self, formula: sp.Expr) -> sp.Expr | None:
        level = sp.floor(formula.subs(_t, 0))
        side = self.sign(formula - level) if level.is_Integer else None
        return None if side is None else level - (1 if side < 0 else 0)
