"""Polynomials in x and y, multiplied out in a ring, where that is far quicker than as formulas."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from typing import Any

import sympy as sp
from sympy.polys.rings import PolyRing

from ..limits import Limit
from ..notation import x, y

PRODUCTS = Limit("the number of products of terms that this polynomial needs", 250_000)


def even_coefficients(formula: sp.Expr) -> dict[tuple[int, int], sp.Expr] | None:
    """The coefficient of each x^i y^j with i and j even, or None if this is no polynomial."""
    constants = list(dict.fromkeys(_constants(formula)))
    if any(constant.has(x, y) for constant in constants):
        return None
    domain = sp.QQ_I if formula.has(sp.I) else sp.QQ
    ring = PolyRing([x, y, *(sp.Dummy() for _ in constants)], domain)
    generators = dict(zip([x, y, *constants], ring.gens, strict=True))
    parts = defaultdict(list)
    for (i, j, *powers), number in _in_ring(formula, ring, generators).items():
        if i % 2 == j % 2 == 0:
            parts[i, j].append(sp.Mul(domain.to_sympy(number), *map(sp.Pow, constants, powers)))
    return {powers: sp.Add(*terms) for powers, terms in parts.items()}


def _constants(formula: sp.Expr) -> Iterator[sp.Expr]:
    """The largest parts that the ring must take as they are."""
    if formula.is_Rational or formula in (x, y, sp.I):
        return
    if formula.has(x, y) and (formula.is_Add or formula.is_Mul):
        for part in formula.args:
            yield from _constants(part)
    elif formula.has(x, y) and formula.is_Pow and formula.exp.is_Integer and formula.exp > 0:
        yield from _constants(formula.base)
    else:
        yield formula


def _in_ring(formula: sp.Expr, ring: PolyRing, generators: dict[sp.Expr, Any]) -> Any:
    if formula in generators:
        return generators[formula]
    if formula.is_Atom:
        return ring(ring.domain.from_sympy(formula))
    if formula.is_Pow:
        return _product([_in_ring(formula.base, ring, generators)] * int(formula.exp))
    parts = [_in_ring(part, ring, generators) for part in formula.args]
    return sum(parts) if formula.is_Add else _product(parts)


def _product(factors: list[Any]) -> Any:
    work = 0

    def times(left: Any, right: Any) -> Any:
        nonlocal work
        work = PRODUCTS.check(work + len(left) * len(right))
        return left * right

    return reduce(times, factors)
