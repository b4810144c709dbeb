"""Replacing each switch in a formula by the branch that it takes on one interval."""

from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

import sympy as sp
from sympy.core.logic import fuzzy_and, fuzzy_not, fuzzy_or


class Cut(Exception):
    """A switch flips at `args[0]`, inside the interval; try again on each side of it."""


class Stretch(Protocol):
    """An open interval of `variable`. Its methods raise `Cut`, or give None if they can't tell."""

    variable: sp.Symbol

    def sign(self, formula: sp.Expr) -> int | None: ...

    def order(self, gap: sp.Expr) -> int | None:
        """Like `sign`, where it makes no difference which way a tie falls."""

    def floor(self, formula: sp.Expr) -> sp.Expr | None: ...


def resolve(formula: sp.Expr, stretch: Stretch) -> sp.Expr:
    """`formula` on `stretch`, free of each switch whose state the stretch can tell.

    Roots and logarithms of products are split over positive factors on the way.
    """
    if not _needs_resolving(formula, stretch.variable):
        return formula
    if isinstance(formula, sp.Piecewise):
        return _piecewise(formula, stretch)
    arguments = [resolve(argument, stretch) for argument in formula.args]
    rule = _RULES.get(formula.func)
    found = rule(stretch, *arguments) if rule else None
    if found is not None:
        return found
    return formula if arguments == list(formula.args) else formula.func(*arguments)


@lru_cache(maxsize=4096)
def _needs_resolving(formula: sp.Basic, variable: sp.Symbol) -> bool:
    if variable not in formula.free_symbols:
        return False
    if isinstance(formula, (*SWITCHES, sp.log)) or (formula.is_Pow and not formula.exp.is_Integer):
        return True
    return any(_needs_resolving(argument, variable) for argument in formula.args)


def _piecewise(formula: sp.Piecewise, stretch: Stretch) -> sp.Expr:
    for index, (branch, condition) in enumerate(formula.args):
        holds = _holds(condition, stretch)
        if holds is None:
            return sp.Piecewise(*formula.args[index:]) if index else formula
        if holds:
            return resolve(branch, stretch)
    return sp.nan


def _holds(condition: sp.Basic, stretch: Stretch) -> bool | None:
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        combine = fuzzy_and if isinstance(condition, sp.And) else fuzzy_or
        return combine(_holds(part, stretch) for part in condition.args)
    if isinstance(condition, sp.Not):
        return fuzzy_not(_holds(condition.args[0], stretch))
    if not condition.is_Relational:
        return _holds(condition.to_nnf(simplify=False), stretch)
    side = stretch.sign(resolve(condition.lhs, stretch) - resolve(condition.rhs, stretch))
    return None if side is None else bool(condition.func(side, 0))


def _sign(stretch: Stretch, argument: sp.Expr) -> sp.Expr | None:
    side = stretch.sign(argument)
    return None if side is None else sp.Integer(side)


def _absolute(stretch: Stretch, argument: sp.Expr) -> sp.Expr | None:
    side = stretch.order(argument)
    return None if side is None else side * argument


def _step(stretch: Stretch, argument: sp.Expr, at_zero: sp.Expr) -> sp.Expr | None:
    return {1: sp.S.One, 0: at_zero, -1: sp.S.Zero, None: None}[stretch.sign(argument)]


def _extreme(direction: int) -> Callable[..., sp.Expr | None]:
    def choose(stretch: Stretch, best: sp.Expr, *rivals: sp.Expr) -> sp.Expr | None:
        for rival in rivals:
            side = stretch.order(rival - best)
            if side is None:
                return None
            best = rival if side == direction else best
        return best

    return choose


def _floor(stretch: Stretch, argument: sp.Expr) -> sp.Expr:
    level = stretch.floor(argument)
    return sp.floor(argument) if level is None else level


def _angle(stretch: Stretch, rise: sp.Expr, run: sp.Expr) -> sp.Expr | None:
    """atan2 by octants, so that the ratio inside the arctangent has no pole."""
    up, right = stretch.sign(rise), stretch.sign(run)
    if up is None or right is None:
        return None
    if stretch.sign(up * rise - right * run) == 1:
        return up * sp.pi / 2 - sp.atan(run / rise)
    return sp.atan(rise / run) + ((up or 1) * sp.pi if right < 0 else 0)


def _power(stretch: Stretch, base: sp.Expr, exponent: sp.Expr) -> sp.Expr | None:
    factors = None if exponent.is_Integer else _positive_factors(base, stretch)
    return None if factors is None else sp.Mul(*(f ** (n * exponent) for f, n in factors))


def _logarithm(stretch: Stretch, argument: sp.Expr) -> sp.Expr | None:
    factors = _positive_factors(argument, stretch)
    return None if factors is None else sp.Add(*(n * sp.log(f) for f, n in factors))


def _positive_factors(product: sp.Expr, stretch: Stretch) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """A positive product as powers of positive factors; None if it isn't known to be one."""
    if product.has(sp.I) or not product.has(stretch.variable):
        return None
    factors, overall = [], sp.S.One
    for factor in _factorised(product, stretch.variable):
        base, power = factor.as_base_exp() if factor.is_Pow else (factor, sp.S.One)
        side = stretch.sign(base)
        if not side or (side < 0 and not power.is_Integer):
            return None
        overall *= sp.Integer(side) ** power
        factors.append((side * base, power))
    return factors if overall == 1 else None


@lru_cache(maxsize=1024)
def _factorised(product: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    if product.has(sp.Add) and product.is_rational_function(variable):
        factored = sp.factor(product)
        factors = sp.Mul.make_args(factored)
        # A sum that doesn't factor stays as typed, since expanding it invites cancellation.
        if sum(f.has(variable) + (f.is_Pow and f.has(variable)) for f in factors) > 1:
            return factors
    return sp.Mul.make_args(product)


_RULES: dict[type, Callable[..., sp.Expr | None]] = {
    sp.sign: _sign,
    sp.Abs: _absolute,
    sp.Heaviside: _step,
    sp.Max: _extreme(1),
    sp.Min: _extreme(-1),
    sp.floor: _floor,
    sp.ceiling: lambda stretch, argument: -_floor(stretch, -argument),
    sp.frac: lambda stretch, argument: argument - _floor(stretch, argument),
    sp.Mod: lambda stretch, value, period: value - period * _floor(stretch, value / period),
    sp.atan2: _angle,
    sp.Pow: _power,
    sp.log: _logarithm,
}
SWITCHES = (sp.Piecewise, *(kind for kind in _RULES if kind not in (sp.Pow, sp.log)))
