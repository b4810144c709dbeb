"""The limit of m at a real point where branches meet or run to infinity."""

from collections.abc import Callable

from flint import acb, acb_poly, arb

from ...algebra.real_roots import Roots
from ...errors import PrecisionError
from ...precision import ball_precision
from .atlas import Atlas
from .imaginary import fibre
from .points import Point


def limit_at(atlas: Atlas, point: Point) -> Callable[[int], acb] | None:
    """An encloser of m(point + i0), or None if that is infinite.

    The limit is a root of L(m, point). If no root crosses a small circle around it while z comes
    down from point + iy, and m(point + iy) is inside, then it is that root.
    """
    roots = Roots(fibre(atlas.curve.polynomial, point.value))
    for depth in (4 * 2**k for k in range(9)):
        with ball_precision(bits := atlas.root(0).working(4 * depth + 64)):
            x, height = point.ball(bits), arb(atlas.span) * arb(2) ** -depth
            above = atlas.value(x + acb(0, height), bits)
            if above is None:
                continue
            on_the_way = atlas.curve.at(x + acb(0, arb(0, height.upper())), bits)
            limits = [roots.root(k, bits) for k in range(roots.count)]
            for k, limit in enumerate(limits):
                if _is_trapped(above, limit, limits[:k] + limits[k + 1 :], on_the_way):
                    return lambda bits: roots.root(k, bits)
            inverses = [1 / limit for limit in limits if not limit.is_zero()]
            reversal = acb_poly(on_the_way.coeffs()[::-1])
            if _is_trapped(1 / above, acb(0), inverses, reversal):
                return None
    raise PrecisionError("can't tell which root m tends to at this point")


def _is_trapped(value: acb, limit: acb, others: list[acb], polynomial: acb_poly) -> bool:
    distance = abs(value - limit).upper()
    room = min(((other - limit).abs_lower() for other in others), default=2**20 * distance)
    if not 16 * distance < room:
        return False
    shifted = polynomial(acb_poly([limit, 1])).coeffs()
    for radius in (room / 2, (room * distance).sqrt(), 2 * distance):
        # Pellet's test: where one term outweighs all the others, the circle holds no root.
        sizes = [abs(c) * radius**power for power, c in enumerate(shifted)]
        if any(2 * size.lower() > sum(other.upper() for other in sizes) for size in sizes[1:]):
            return True
    return False
