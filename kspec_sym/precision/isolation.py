"""All the roots of a polynomial, each in a ball of its own."""

from contextlib import suppress
from itertools import combinations
from math import prod

from flint import acb, acb_poly, arb

from .contexts import context
from .conversion import midpoint, to_ball


def isolate(polynomial: acb_poly, bits: int) -> list[acb] | None:
    """A small ball around each root, or None if the working precision `bits` doesn't part them."""
    if polynomial[polynomial.degree()].contains(0):
        return None
    for tolerance in (arb(2) ** -(bits // 2), None):
        with suppress(ValueError):
            return polynomial.roots(tol=tolerance, maxprec=2 * bits)
    # FLINT gives up after a fixed number of steps, too few for roots that are very close.
    return _enclose_all(polynomial, _aberth(polynomial, bits))


def _aberth(polynomial: acb_poly, bits: int) -> list[acb]:
    """Aberth's iteration, which gains more than a bit a step even on a cluster."""
    ctx, count = context(bits), polynomial.degree()
    lead, *rest = (midpoint(c, ctx) for c in reversed(polynomial.coeffs()))
    radius = midpoint(polynomial.root_bound(), ctx)
    roots = [radius * ctx.expjpi((2 * k + 0.27) / count) for k in range(count)]
    moving = set(range(count))
    for _ in range(bits // 2):
        for k in sorted(moving):
            value, slope = lead, 0
            for coefficient in rest:
                value, slope = value * roots[k] + coefficient, slope * roots[k] + value
            push = ctx.fsum(1 / (roots[k] - other) for other in roots if other != roots[k])
            step = value / (slope - value * push or 1)
            roots[k] -= step
            if abs(step) <= ctx.ldexp(abs(roots[k]), -2 * bits // 3):
                moving.remove(k)
    return [acb(to_ball(root)) for root in roots]


def _enclose_all(polynomial: acb_poly, guesses: list[acb]) -> list[acb] | None:
    """Discs of n times the Weierstrass correction cover the roots, one each if disjoint."""
    count, balls = len(guesses), []
    for k, guess in enumerate(guesses):
        others = prod(guess - other for other in guesses[:k] + guesses[k + 1 :])
        radius = abs(count * polynomial(guess) / (polynomial[count] * others)).upper()
        balls.append(guess + acb(arb(0, radius), arb(0, radius)))
    return None if any(a.overlaps(b) for a, b in combinations(balls, 2)) else balls
