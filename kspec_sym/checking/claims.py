"""A claim as typed, and the two sides that it comes to for each choice of its parameters' signs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import sympy as sp

from ..caching import cached_property
from ..errors import InputError
from ..kernels import Kernel
from ..limits import Limit
from ..notation import (
    VARIABLES,
    Function,
    Scope,
    Statement,
    exact,
    m,
    parameter,
    put_in,
    read_statement,
    symbol,
    x,
    y,
    z,
)
from . import quantities
from .quantities import DERIVED, ZETA, Derivation, Mean, Quantity, Var, k
from .rounding import Rounded, as_typed
from .sides import Sides
from .transforms import Curve

SIDES = Limit("the number of sides in a claim", 12)

_REAL_PART = sp.Symbol("Re z", real=True)
_IMAGINARY_PART = sp.Symbol("Im z", positive=True)
_LAW_PARAMETERS = frozenset({"alpha", "alpha_tilde", "omega", "gamma"})
# m, then brackets round a single term, which nobody writes to mean a product.
_M_OF_A_TERM = re.compile(r"(?<![A-Za-z\\_])m(?:\\left)?\((\s*-?(?:[^()+-]|\(z\))*?)(?:\\right)?\)")


def read_claim(claim: Any, kernel: Kernel | None) -> Statement:
    """Read text, LaTeX or SymPy. If the text has ≈, decimals stay `Rounded`."""

    def name(typed: str) -> sp.Expr:
        is_quantity = kernel is not None and quantities.is_quantity(typed, kernel)
        return Quantity(typed) if is_quantity else symbol(typed)

    if not isinstance(claim, str):
        sides = claim.args if isinstance(claim, sp.Eq) else (claim,)
        read = (exact(side, "a side of the claim") for side in sides)
        named = (side.xreplace({s: name(s.name) for s in side.free_symbols}) for side in read)
        return Statement(tuple(named), ("=",) * (len(sides) - 1))
    functions, inside = dict(quantities.LAW_FUNCTIONS), {"zeta": ZETA}
    own = quantities.names_in_claim(kernel)
    if kernel is not None:
        functions |= {"Var": Function(lambda body, _: Var(body), takes="expectation")}
        functions |= {} if "k" in own else {"k": Function(k)}
        inside |= {} if "k" in own else {"k": k(ZETA)}
    if "zeta" in own:
        del inside["zeta"]

    def mean(body: sp.Expr, data: Any) -> sp.Expr:
        return quantities.claimed_mean(body, data if kernel is None else kernel.data)

    scope = Scope(name, functions, mean, inside)
    statement = read_statement(claim, scope)
    SIDES.check(len(statement.sides))
    _require_m_at_z(claim)
    if set(statement.relations) - {"=", "≈"}:
        raise InputError("a claim is an equation, with = or ≈; inequalities go in assume")
    if "≈" in statement.relations:
        statement = read_statement(claim, replace(scope, numeral=_numeral))
    for side in statement.sides:
        exact(side, "a side of the claim", by_name=False)
    return statement


def _require_m_at_z(claim: str) -> None:
    """Refuse m(-z) and the like, which would be read as products and wrongly refuted."""
    for term in map(str.strip, _M_OF_A_TERM.findall(claim)):
        if term != "z" and {"m", "z"} & set(re.findall(r"[A-Za-z]+", term)) == {"z"}:
            raise InputError(f"a claim can use m only at z; if m({term}) is a product, write a *")


def _numeral(literal: Decimal) -> sp.Expr:
    rounded = Rounded.of(literal)
    return rounded if literal.as_tuple().exponent else rounded.value


@dataclass(frozen=True)
class Claim:
    """One equation. `given` means that `derived` came from the caller and wasn't typed with it."""

    claimed: sp.Expr
    derived: sp.Expr
    kernel: Kernel | None
    curve: Curve | None
    given: bool

    @cached_property
    def outside(self) -> set[sp.Symbol]:
        """The symbols that stand outside every expectation."""
        both = sp.Tuple(self.claimed, self.derived)
        return both.xreplace(dict.fromkeys(both.atoms(Mean, Var), sp.Dummy())).free_symbols

    @cached_property
    def is_in_m(self) -> bool:
        has_law = self.kernel is not None or self.curve is not None or z in self.outside
        return m in self.outside and has_law and not self.given

    @property
    def has_spectral_z(self) -> bool:
        """Otherwise z is x + iy, as it is beside x or y, or as the kernel's argument."""
        calls = sp.Tuple(self.claimed, self.derived).atoms(k)
        is_argument = any(z in call.free_symbols for call in calls) and not self.is_in_m
        return self.is_in_m or not (self.outside & {x, y} or is_argument)

    @property
    def is_derived(self) -> bool:
        """Whether the derived side is something that we work out, or were handed as right."""
        return self.given or (self.derived.has(*DERIVED) and not self.is_in_m)

    def typed_names(self) -> set[str]:
        return _names(self.claimed) | (set() if self.is_derived else _names(self.derived))

    def names(self) -> set[str]:
        """Every parameter that the claim depends on."""
        names = _names(self.claimed) | _names(self.derived)
        names |= set(quantities.names_in_claim(self.kernel).values())
        both = sp.Tuple(self.claimed, self.derived)
        if self.curve is not None:
            names |= _names(self.curve.equation)
        elif self.is_in_m or both.has(quantities.moment, quantities.free_cumulant):
            names |= _LAW_PARAMETERS if self.kernel is None else {"gamma"}
        return names

    def retyped(self, name: str, new: sp.Expr) -> "Claim":
        change = {parameter(name): new}
        derived = self.derived if self.is_derived else put_in(self.derived, change)
        return replace(self, claimed=put_in(self.claimed, change), derived=derived)

    def curve_for(self, derivation: Derivation) -> Curve:
        if self.curve is None:
            return Curve(derivation.equation)
        return self.curve.with_values(derivation.values)

    def meaning(self, formula: sp.Expr, derivation: Derivation) -> sp.Expr:
        """Part of the claim, in positive parameters and in real coordinates or m."""
        return put_in(derivation.value_of(formula), {z: self.z(derivation)})

    def z(self, derivation: Derivation) -> sp.Expr:
        solved = self.curve_for(derivation).z_of_m() if self.is_in_m else None
        if solved is not None:
            return solved
        return _REAL_PART + sp.I * _IMAGINARY_PART if self.has_spectral_z else x + sp.I * y

    def sides(self, derivation: Derivation, condition: sp.Basic) -> Sides:
        claimed, derived = (self.meaning(side, derivation) for side in (self.claimed, self.derived))
        domain = sp.And(derivation.with_values(condition), *derivation.conditions)
        shown = dict(sorted(derivation.values.items()))
        shown |= {s.name: s for s in (x, y, m) if s in self.outside}
        point = self.z(derivation)
        if z in self.outside or self.is_in_m:
            shown["z"] = point
        if m not in point.free_symbols and self.is_in_m:
            del shown["m"]
        upper = point if m in point.free_symbols else None
        labels = ("claimed", "derived") if self.is_derived else ("right side", "left side")
        return Sides(claimed, derived, domain, shown, upper, labels)


def _names(formula: sp.Basic) -> set[str]:
    symbols = formula.free_symbols - VARIABLES - {m, ZETA}
    return {s.name for s in symbols if not isinstance(s, Quantity | Rounded)}


def equations(statement: Statement, kernel: Kernel | None, curve: Curve | None) -> Iterator[Claim]:
    """Each equation of a chain, with its claimed side told from its derived side."""
    for relation, (left, right) in zip(statement.relations, pairwise(statement.sides), strict=True):
        if relation == "≈":
            claimed, derived = _rounded_and_exact(left, right)
        else:
            swap = right.has(*DERIVED) and not left.has(*DERIVED) and not left.has(m)
            claimed, derived = map(as_typed, (left, right) if swap else (right, left))
        yield Claim(claimed, derived, kernel, curve, given=False)


def _rounded_and_exact(left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The rounded side is a bare number, or else the one with decimals that we don't derive."""

    def rank(side: sp.Expr) -> tuple[bool, ...]:
        is_decimal = side.has(Rounded)
        bare = as_typed(side).is_Rational and (is_decimal or side.is_Integer)
        return bare and is_decimal, bare, is_decimal and not side.has(*DERIVED), is_decimal

    rounded, other = (left, right) if rank(left) > rank(right) else (right, left)
    if rounded.is_Integer:
        rounded = (-1 if rounded < 0 else 1) * Rounded.of(Decimal(abs(rounded.p)))
    rounded = rounded.xreplace({mean: as_typed(mean) for mean in rounded.atoms(Mean, Var)})
    if not rounded.has(Rounded):
        raise InputError("≈ claims the digits shown, so one side needs a decimal; or write =")
    return rounded, as_typed(other)
