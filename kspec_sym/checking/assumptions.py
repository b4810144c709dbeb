"""What a claim assumes of its parameters, which are positive unless it says otherwise."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import sympy as sp

from ..algebra.zero import cells
from ..errors import InputError
from ..limits import Limit
from ..notation import (
    VARIABLES,
    canonical_name,
    exact_real,
    m,
    parameter,
    parse,
    put_in,
    symbol,
    to_text,
)

SIGNED = Limit("the number of parameters that may be negative or zero", 4)

_WORDS = {
    "positive": sp.Gt,
    "negative": sp.Lt,
    "nonnegative": sp.Ge,
    "nonpositive": sp.Le,
    "nonzero": sp.Ne,
}
_IN_WORDS = re.compile(
    rf"(?P<name>[^\s<>=]+)\s+(?:is\s+)?(?P<word>real|{'|'.join(_WORDS)})"
    r"|(?P<any>[^\s<>=]+?)\s*(?:\sin\s|\\in|∈)\s*(?:R|ℝ|\\mathbb\s*\{?R\}?)"
)
_SEPARATOR = re.compile(r"(?:(?<!\\)[,;]|\band\b)(?![^(){}]*[)}])")


@dataclass(frozen=True)
class Assumptions:
    """`signed` names the parameters that aren't taken as positive; `values` fixes some."""

    condition: sp.Basic
    signed: frozenset[str]
    values: dict[str, sp.Expr]

    def names(self) -> set[str]:
        formulas = (self.condition, *self.values.values())
        return {s.name for formula in formulas for s in formula.free_symbols - VARIABLES}

    def cases(self, names: set[str]) -> list[dict[str, sp.Expr]]:
        """Each choice of signs, with every parameter in terms of a positive symbol of its name."""
        if found := list(self._cases(names)):
            return found
        raise InputError(
            'no positive values meet the assumptions; say which may be negative: "a real"'
        )

    def _cases(self, names: set[str]) -> Iterator[dict[str, sp.Expr]]:
        free = names - set(self.values)
        signed = sorted(self.signed & free)
        SIGNED.check(len(signed))
        for signs in product((1, -1, 0), repeat=len(signed)):
            chosen = dict(zip(signed, signs, strict=True))
            values = {name: chosen.get(name, 1) * sp.Symbol(name, positive=True) for name in free}
            by_symbol = {parameter(name): value for name, value in values.items()}
            try:
                possible = self.condition.xreplace(by_symbol) != sp.false
            except TypeError:  # the condition is undefined there, as 1/a > 0 is at 0
                continue
            if possible:
                yield values | {name: v.xreplace(by_symbol) for name, v in self.values.items()}

    def stated(self, names: set[str]) -> sp.Basic:
        """The assumptions, with the positivity that goes without saying."""
        positive = (parameter(name) > 0 for name in names - self.signed - set(self.values))
        fixed = (sp.Eq(parameter(name), value) for name, value in self.values.items())
        return sp.And(self.condition, *positive, *fixed)


def read_assumptions(assume: Any) -> Assumptions:
    """Read conditions such as "t < 1/4", "a real" or "gamma = 2": one, a list, or a mapping."""
    conditions: list[sp.Basic] = []
    signed: set[str] = set()
    values: dict[str, sp.Expr] = {}
    for item in _items(assume):
        if isinstance(item, sp.Symbol):
            signed.add(item.name)
        elif isinstance(item, sp.Eq):
            name, value = _as_value(item)
            if values.setdefault(name, value) != value:
                raise InputError(f"assume gives {name} two values")
        else:
            conditions.append(item)
    if chained := {s.name for value in values.values() for s in value.free_symbols} & set(values):
        raise InputError(f"assume gives {min(chained)} a value, so it can't be in another's value")
    fixed = {parameter(name): value for name, value in values.items()}
    condition = put_in(sp.And(*conditions), fixed)
    if condition == sp.false:
        raise InputError("the assumptions contradict each other")
    for relation in condition.atoms(sp.Rel):
        if len(relation.free_symbols) == 1 and _speaks_of_sign(relation):
            signed |= {s.name for s in relation.free_symbols}
    return Assumptions(condition, frozenset(signed), values)


def _items(assume: Any) -> Iterator[sp.Basic]:
    """Conditions, and a bare symbol for each parameter that is only said to be real."""
    if isinstance(assume, Mapping):
        for key, value in assume.items():
            name = canonical_name(key)
            if isinstance(value, str) and value.strip() in ("real", *_WORDS):
                yield _in_words(name, value.strip())
            else:
                yield sp.Eq(symbol(name), exact_real(value, name), evaluate=False)
    elif isinstance(assume, list | tuple):
        for item in assume:
            yield from _items(item)
    elif isinstance(assume, str):
        for text in filter(
            None, map(str.strip, _SEPARATOR.split(assume) if " or " not in assume else [assume])
        ):
            words = _IN_WORDS.fullmatch(text.strip("$"))
            if words:
                yield _in_words(
                    canonical_name(words["name"] or words["any"]), words["word"] or "real"
                )
            else:
                yield from _items(parse(text))
    elif isinstance(assume, sp.logic.boolalg.Boolean) and not isinstance(assume, sp.Expr):
        named = assume.xreplace({s: symbol(canonical_name(s)) for s in assume.free_symbols})
        if named.free_symbols & {m, symbol("z")}:
            raise InputError("assume takes conditions on real parameters, x and y, not on m or z")
        yield from sp.And.make_args(named)
    elif assume is not None:
        shown = to_text(assume) if isinstance(assume, sp.Basic) else repr(assume)
        raise InputError(f'assume takes conditions such as "t < 1/4" or "t real"; got {shown}')


def _in_words(name: str, word: str) -> sp.Basic:
    return parameter(name) if word == "real" else _WORDS[word](parameter(name), 0)


def _as_value(equation: sp.Eq) -> tuple[str, sp.Expr]:
    for name, value in (equation.args, equation.args[::-1]):
        if (
            name.is_Symbol
            and name not in value.free_symbols
            and not equation.free_symbols & VARIABLES
        ):
            return name.name, exact_real(value, name.name)
    raise InputError(f"an assumed equation must give a parameter a value; got {to_text(equation)}")


def _speaks_of_sign(relation: sp.Basic) -> bool:
    """Whether a condition on one parameter has a bound at zero or below, as t > -1 and t < 0 do."""
    (subject,) = relation.free_symbols

    def truths(value: sp.Expr) -> set[sp.Expr]:
        try:
            indicator = sp.Piecewise((1, relation), (0, True)).xreplace({subject: value})
        except TypeError:  # the condition is undefined there
            return set()
        return {cell.formula for cell in cells(indicator) or [] if cell.formula.is_Integer}

    size = sp.Dummy(positive=True)
    return len(truths(-size) | truths(sp.S.Zero)) > 1 or truths(size) == {0}
