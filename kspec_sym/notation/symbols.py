"""The shared symbols, and parameters matched by name."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import sympy as sp

from ..errors import InputError
from .numbers import exact_real

Data = Literal["real", "complex"]

m = sp.Symbol("m")
z = sp.Symbol("z")
x = sp.Symbol("x", real=True)
y = sp.Symbol("y", real=True)
VARIABLES = frozenset({x, y, z})


def parameter(name: str) -> sp.Symbol:
    """A parameter as typed: real, so that no simplification rules out a negative value."""
    return sp.Symbol(name, real=True)


def assume_positive(formula: sp.Basic) -> sp.Basic:
    """Take the parameters as positive, as a general formula does."""
    parameters = formula.free_symbols - VARIABLES - {m}
    return formula.xreplace({s: sp.Symbol(s.name, positive=True) for s in parameters})


def read_values(values: Mapping[Any, Any], known: Iterable[str]) -> dict[str, sp.Expr]:
    """Turn a caller's `subs` mapping into exact values by name, refusing unknown names."""
    if not isinstance(values, Mapping):
        raise InputError('subs takes a mapping from names to values, such as {"lambda": 2}')
    names = sorted(known)
    read = {}
    for key, value in values.items():
        name = str(key)
        if name not in names:
            raise InputError(f"no parameter is named {name}; there are: {', '.join(names) or 'none'}")
        read[name] = exact_real(value, name)
    return read


def substitute(formula: sp.Basic, values: Mapping[str, sp.Expr]) -> sp.Basic:
    """Replace symbols by name, all at once, whatever their assumptions."""
    return formula.xreplace({s: values[s.name] for s in formula.free_symbols if s.name in values})
