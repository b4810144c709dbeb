"""Simple slips that would explain a refutation. A hint rests on a few points, and is no proof."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

import sympy as sp
from flint import acb, arb

from ..errors import KspecError
from ..notation import m, to_text
from ..precision import ball_precision
from .points import Point
from .sides import Sides, ball_at, shared_digits

_BITS = 100
_TOLERANCE = arb(2) ** -70
_MOST_TERMS = 8
_POWERS = tuple(map(sp.Rational, (1, -1, "1/2", "-1/2", 2, -2)))


def hint(
    sides: Sides,
    points: list[Point],
    retyped: Callable[[str, sp.Expr], Sides],
    names: list[str],
    terms: dict[sp.Expr, sp.Expr],
) -> str | None:
    """`points` starts with the witness. `retyped` changes one of `names` in the claim as typed,
    and `terms` maps each term as typed to its part of the gap between the sides."""
    points = [point for point in points if sides.at(point, _BITS).are_finite()]
    if not points:
        return None
    shared = shared_digits(sides.at(points[0], _BITS if sides.estimated else 4096))
    candidates = (
        _factor_hints(sides, points),
        _parameter_hints(points, retyped, names) if len(points) > 1 else (),
        _term_hints(sides, points, terms),
        _branch_hints(sides, points),
        [f"only the first {shared} digits match; a rounded value needs ~= or \\approx"]
        * (shared > 1),
    )
    return next((text for group in candidates for text in group), None)


def _factor_hints(sides: Sides, points: list[Point]) -> Iterator[str]:
    if sides.upper is not None:
        return
    factor = _common_ratio(sides.derived, sides.claimed, points)
    if factor == -1:
        yield "the sign is wrong"
    elif factor is not None:
        yield f"the claimed side needs a factor of {to_text(factor)}"
    elif len(points) > 1 and (offset := _common_ratio(-sides.gap, sp.S.One, points)):
        yield f"the claimed side needs {to_text(offset)} added"


def _parameter_hints(
    points: list[Point], retyped: Callable[[str, sp.Expr], Sides], names: list[str]
) -> Iterator[str]:
    for name in sorted(names, key=lambda name: (name != "gamma", name))[:4]:
        old = sp.Symbol(name, real=True)
        for new in (1 / old, old / 2, 2 * old, -old, old**2, sp.sqrt(old)):
            try:
                changed = retyped(name, new)
            except KspecError:
                continue
            if _match(changed, points):
                yield f"it holds with {to_text(new)} in place of {name}"


def _term_hints(sides: Sides, points: list[Point], terms: dict[sp.Expr, sp.Expr]) -> Iterator[str]:
    for typed, term in terms.items() if 1 < len(terms) <= _MOST_TERMS else ():
        factor = _common_ratio(term - sides.gap, term, points)
        if factor == -1:
            yield f"the sign of the term {to_text(typed)} is wrong"
        elif factor == 0:
            yield f"it holds without the term {to_text(typed)}"
        elif factor is not None:
            yield f"the term {to_text(typed)} needs a factor of {to_text(factor)}"


def _branch_hints(sides: Sides, points: list[Point]) -> Iterator[str]:
    roots = [power for power in sides.claimed.atoms(sp.Pow) if power.exp == sp.S.Half]
    for root in sorted(roots, key=sp.default_sort_key):
        other = replace(sides, claimed=sides.claimed.xreplace({root: -root}))
        if root.free_symbols and _match(other, points[:1]):
            yield "roots are read as principal, and at the witness it holds with the other root"


def _match(sides: Sides, points: list[Point]) -> bool:
    return all(_close(*sides.at(point, _BITS)[:2]) for point in points)


def _close(first: acb, second: acb) -> bool:
    with ball_precision(_BITS):
        return bool(abs(first - second) < _TOLERANCE * (abs(first) + abs(second) + _TOLERANCE))


def _common_ratio(above: sp.Expr, below: sp.Expr, points: list[Point]) -> sp.Expr | None:
    """A simple constant, times a power of one symbol, that `above/below` is at every point."""
    with ball_precision(_BITS):
        ratios = [ball_at(above, p, _BITS) / ball_at(below, p, _BITS) for p in points]
        symbols = [s for s in points[0] if s != m and len({p[s] for p in points}) > 1]
        for monomial in [sp.S.One, *(symbol**power for symbol in symbols for power in _POWERS)]:
            first, *others = (
                r / ball_at(monomial, p, _BITS) for r, p in zip(ratios, points, strict=True)
            )
            if all(_close(first, other) for other in others):
                constant = _recognised(first)
                return None if constant is None or constant * monomial == 1 else constant * monomial
    return None


def _recognised(ball: acb) -> sp.Expr | None:
    """The ball as a unit times the square root of a small fraction and a power of pi."""
    if ball.contains(0):
        return sp.S.Zero if _close(ball, acb(0)) else None
    for power in (0, 1, -1, 2, -2, 4, -4) if 1e-6 < abs(ball) < 1e6 else ():
        square = Fraction(float(abs(ball) ** 2 / arb.pi() ** power)).limit_denominator(4096)
        size = sp.sqrt(sp.Rational(square.numerator, square.denominator) * sp.pi**power)
        for unit in (1, -1, sp.I, -sp.I) if square.numerator <= 4096 else ():
            if _close(ball, ball_at(unit * size, {}, _BITS)):
                return unit * size
    return None
