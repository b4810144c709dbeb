"""Exact points at which to compare two sides: simple ones first, then on every cell."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product

import sympy as sp

from ..algebra.piecewise import SWITCHES
from ..algebra.zero import Cell, cells, is_real_valued
from ..errors import KspecError
from ..notation import Expectation, m, within_effort

Point = dict[sp.Symbol, sp.Expr]

_SIMPLE = tuple(map(sp.Rational, (1, 2, "1/2", 3, "1/3", 5, "1/5", "1/10", 10)))
_SIMPLE_M = (sp.I / 2, (1 + sp.I) / 10, (sp.I - 1) / 10, sp.I / 100)
_SCALES = tuple(sp.Integer(10) ** power for power in (0, 0, 0, -1, 1, 0, -2, 2, -6, 6))
_STAIRCASES = (sp.floor, sp.ceiling, sp.frac, sp.Mod)
_OUTSIDE = sp.Dummy("outside")
_CELL_STEPS = 2_000_000
_MOST_LITERALS = 12


def simple_points(symbols: list[sp.Symbol], count: int) -> Iterator[Point]:
    """The points that a reader would try, which make the clearest witnesses."""
    choices = [_simple_values(symbol) for symbol in symbols]
    for reach in range(1, 2 * len(_SIMPLE) + 1):
        for indices in islice(product(range(reach), repeat=len(symbols)), 500):
            fits = all(index < len(values) for index, values in zip(indices, choices, strict=True))
            if count and fits and max(indices, default=0) == reach - 1:
                count -= 1
                yield {s: values[i] for s, values, i in zip(symbols, choices, indices, strict=True)}


def _simple_values(symbol: sp.Symbol) -> tuple[sp.Expr, ...]:
    if symbol == m:
        return _SIMPLE_M
    return _SIMPLE if symbol.is_positive else tuple(s * v for v in _SIMPLE for s in (1, -1))


class Survey:
    """The cells between the breakpoints of some formulas, inside a domain."""

    def __init__(self, formulas: list[sp.Expr], domain: sp.Basic, symbols: list[sp.Symbol]) -> None:
        self.symbols = symbols
        self.literals = _literal_scales([*formulas, domain])
        marked = sp.Add(*(sp.Dummy() * switch for switch in _breaks(formulas)))
        marked = sp.Piecewise((marked, domain), (_OUTSIDE, True))
        try:
            found = within_effort(_CELL_STEPS, lambda: cells(marked), None)
        except (KspecError, TypeError, ValueError):
            found = None
        self.cells = [cell for cell in found or [Cell({}, marked)] if cell.formula != _OUTSIDE]

    def misses_breakpoints(self) -> bool:
        """Whether some breakpoint wasn't located. The steps of a staircase are met by sampling."""
        left = (switch for cell in self.cells for switch in _switches(cell.formula))
        return any(not isinstance(switch, _STAIRCASES) for switch in left)

    def points(self, count: int) -> Iterator[Point]:
        """About `count` points, at least one in each cell, and further out as they go on."""
        rng = random.Random(0)
        scales = [*_SCALES, *self.literals]
        rounds = max(1, count // max(1, len(self.cells)))
        if len(self.cells) > 1 and m not in self.symbols:  # these make plain witnesses
            yield from (self._in_cell(cell, lambda _: sp.S.One) for cell in self.cells)
        for turn, cell in product(range(rounds), self.cells):
            yield self._in_cell(cell, partial(_draw, rng, scales[: 3 + turn]))

    def _in_cell(self, cell: Cell, value_of: Callable[[sp.Symbol], sp.Expr]) -> Point:
        place = sp.Tuple(*(cell.point.get(symbol, symbol) for symbol in self.symbols))
        free = sorted(place.free_symbols, key=sp.default_sort_key)
        return dict(zip(self.symbols, place.xreplace({s: value_of(s) for s in free}), strict=True))


def _draw(rng: random.Random, scales: list[sp.Rational], symbol: sp.Symbol) -> sp.Expr:
    scale = scales[-1] if rng.random() < 0.5 else rng.choice(scales)
    size = scale * sp.Rational(rng.randint(300, 3000), 997)
    if symbol == m:
        return min(size, 1 / size) * (sp.Rational(rng.randint(-30, 30), 11) + sp.I) / 4
    return size if symbol.is_positive else size * rng.choice((1, -1))


def _literal_scales(formulas: list[sp.Basic]) -> list[sp.Rational]:
    """A formula's own large numbers show where else it may change its ways."""
    numbers = {number for formula in formulas for number in formula.atoms(sp.Rational)}
    large = sorted({part for n in numbers for part in (abs(n.p), n.q) if part > 100}, reverse=True)
    return [sp.Integer(4 * part) ** side for part in large[:_MOST_LITERALS] for side in (1, -1)]


def _switches(formula: sp.Basic) -> Iterator[sp.Expr]:
    """The outermost switches in real symbols, leaving out those inside an expectation."""
    if hasattr(formula, "enclosure") or not any(s.is_real for s in formula.free_symbols):
        return
    is_modulus = formula.func in (sp.Abs, sp.sign) and not is_real_valued(formula.args[0])
    if formula.func in SWITCHES and m not in formula.free_symbols and not is_modulus:
        yield formula
        return
    for argument in formula.args:
        yield from _switches(argument)


def _breaks(formulas: list[sp.Expr]) -> list[sp.Expr]:
    found = {switch for formula in formulas for switch in _switches(formula)}
    return sorted(found, key=sp.default_sort_key)


def branch_points(formula: sp.Basic, everywhere: bool = False) -> Iterator[sp.Expr]:
    """The real quantities that must not be negative if the roots and logarithms are to be real.

    Unless `everywhere`, those in the branches of a `Piecewise` are left out.
    """
    if hasattr(formula, "enclosure") or (isinstance(formula, sp.Piecewise) and not everywhere):
        return
    inner = sp.S.One
    if isinstance(formula, sp.log) or (formula.is_Pow and not formula.exp.is_integer):
        inner = formula.args[0]
    elif isinstance(formula, sp.asin | sp.acos | sp.atanh):
        inner = 1 - formula.args[0] ** 2
    if inner.free_symbols and not inner.is_nonnegative and not inner.has(sp.I, m, Expectation):
        yield inner
    for argument in formula.args:
        yield from branch_points(argument, everywhere)
