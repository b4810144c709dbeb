"""Deciding whether two sides are equal: a witness, a proof, or agreement at many points."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import sympy as sp
from flint import arb

from ..algebra import proves_zero
from ..caching import cached_property
from ..notation import to_text, within_effort, x, y
from ..precision import ball_precision, bits_for
from .points import Point, Survey, branch_points, simple_points
from .sides import Balls, Sides, ball_at, holds_at
from .verdicts import Status

AGREEING_DIGITS = 50
_POINTS = 60
_POINTS_WITH_QUADRATURE = 5
_MOST_DIGITS_BY_QUADRATURE = 400
_SAMPLING_STEPS = 8_000_000
_DEEP_BITS = 8192
_TINY = 1e-40


@dataclass(frozen=True)
class Finding:
    """`point` is the witness of a refutation; `within` narrows the domain of a proof."""

    status: Status
    reason: str
    point: Point | None = None
    within: sp.Basic = sp.true


def refuted_at(point: Point) -> Finding:
    return Finding("refuted", "the two sides differ", point)


class Comparison:
    """`knows_domain` is false if the sides came with no conditions, such as a kernel's.

    Their roots then stand in for those: 1/sqrt(1 - 4t) is taken to speak of t < 1/4 alone.
    """

    def __init__(self, sides: Sides, knows_domain: bool) -> None:
        self.whole = self.sides = sides
        self.real = [sp.true, sp.true]
        if not knows_domain:
            self.real = [_where_real(side) for side in (sides.claimed, sides.derived)]
            narrowed = replace(sides, domain=sp.And(sides.domain, *self.real))
            if narrowed != sides and any(map(narrowed.admits, self._all_points(_POINTS))):
                self.sides = narrowed

    @cached_property
    def survey(self) -> Survey:
        both = [self.whole.claimed, self.whole.derived]
        branches = (sp.sign(b) for side in both for b in branch_points(side, everywhere=True))
        return Survey([*both, *branches], self.whole.domain, self.whole.symbols)

    def _all_points(self, count: int) -> Iterator[Point]:
        yield from simple_points(self.whole.symbols, min(count, 40))
        if self.whole.symbols:
            yield from self.survey.points(count)

    def points(self, count: int) -> Iterator[Point]:
        """Up to `count` simple points of the domain, or others if it has none of those."""
        found = filter(self.sides.admits, self._all_points(_POINTS))
        return (point for _, point in zip(range(count), found, strict=False))

    def is_empty(self) -> bool:
        """Whether the domain provably holds no point."""
        return (
            self.whole.domain != sp.true
            and not any(True for _ in self.points(1))
            and not self.survey.cells
        )

    def decide(self, digits: int) -> Finding:
        """`digits` is how far the sides must agree if there is no proof."""
        if not self.sides.estimated:
            for point in self.points(2):
                if self.sides.are_apart(self.sides.at(point, 128)):
                    return refuted_at(point)
        if proves_zero(self.sides.gap):
            return self._proved(sp.true)
        domain = self.sides.domain
        if domain != sp.true and proves_zero(sp.Piecewise((self.sides.gap, domain), (0, True))):
            return self._unless_branches_differ(self._proved(domain))
        if self.sides.estimated:  # quadrature has bounds of its own
            return self._unless_branches_differ(self._by_sampling(digits))
        sampled = within_effort(_SAMPLING_STEPS, lambda: self._by_sampling(digits), _TOO_SLOW)
        return self._unless_branches_differ(sampled)

    def _proved(self, within: sp.Basic) -> Finding:
        """A proof holds wherever the sides are defined, so they must be defined somewhere."""
        both = sp.Tuple(self.sides.claimed, self.sides.derived)
        nodes = (part for part in sp.preorder_traversal(both) if hasattr(part, "enclosure"))
        stand_ins = {node: sp.Rational(70 + n, 101) for n, node in enumerate(dict.fromkeys(nodes))}
        for point in self.points(_POINTS):
            if all(ball_at(side, point, 512).is_finite() for side in both.xreplace(stand_ins)):
                return Finding("proved", "the difference is exactly zero", within=within)
        return _NOWHERE

    def _by_sampling(self, digits: int) -> Finding:
        sides, agreeing, unsettled = self.sides, 0, 0
        if sides.estimated:
            points = [
                *self.points(2),
                *filter(sides.admits, self.survey.points(_POINTS_WITH_QUADRATURE - 2)),
            ]
        else:
            points = list(filter(sides.admits, self._all_points(_POINTS)))
        points = [dict(items) for items in dict.fromkeys(tuple(p.items()) for p in points)]
        for point in points if sides.estimated else ():
            if sides.are_apart(sides.at(point, 64)):
                return refuted_at(point)
        if sides.estimated and digits > _MOST_DIGITS_BY_QUADRATURE:
            return Finding("undecided", f"quadrature can't reach the {digits} digits that it needs")
        for point in points:
            balls = self._refined(point, digits, deep=agreeing < 2)
            if sides.are_apart(balls):
                return refuted_at(point)
            if balls.are_finite():
                agreeing += _agree(balls, digits)
                unsettled += not _agree(balls, digits)
        return self._by_a_tiny_term(points) or self._agreement(agreeing, unsettled, digits)

    def _refined(self, point: Point, digits: int, deep: bool) -> Balls:
        """Enclosures that are apart or agree, if more precision can make them so."""
        need = bits_for(digits) + 32
        ladder = [need, 2 * need] if self.sides.estimated else [need, 4 * need, 16 * need]
        for bits in ladder:
            balls = self.sides.at(point, bits)
            if self.sides.are_apart(balls) or (balls.are_finite() and _agree(balls, digits)):
                break
        if deep and bits < _DEEP_BITS and not self.sides.needs_quadrature:
            deeper = self.sides.at(point, _DEEP_BITS)
            return deeper if self.sides.are_apart(deeper) else balls
        return balls

    def _by_a_tiny_term(self, points: list[Point]) -> Finding | None:
        """A term too small for any sampling still counts, if all the others cancel."""
        terms = sp.Add.make_args(self.sides.gap)
        for term in terms if len(terms) <= 12 else ():
            for point in points[:3]:
                size = ball_at(term, point, 64)
                if (
                    not size.contains(0)
                    and abs(size) < _TINY
                    and proves_zero(self.sides.gap - term)
                ):
                    return refuted_at(point) if self.sides.at(point, 128).are_finite() else None
        return None

    def _agreement(self, agreeing: int, unsettled: int, digits: int) -> Finding:
        if not agreeing and not unsettled:
            return _NOWHERE
        if unsettled > agreeing / 4:
            return Finding("undecided", f"no proof, and the sides can't be had to {digits} digits")
        if self.sides.symbols and self.survey.misses_breakpoints():
            return Finding("undecided", "no proof, and some breakpoints can't be located")
        if self.sides.symbols and agreeing < 3:
            return Finding("undecided", "no proof, and too few points where both sides are defined")
        where = f" at {agreeing} points" if self.sides.symbols else ""
        how = " (estimated by quadrature)" if self.sides.estimated else ""
        reason = f"no proof, but equal to {digits} digits{where}{how}"
        return Finding("agrees", reason, within=self.sides.domain)

    def _unless_branches_differ(self, finding: Finding) -> Finding:
        """Where only one side is real, the claim may be false or just not meant to apply."""
        if self.sides is self.whole or finding.status not in ("proved", "agrees"):
            return finding
        for point in self._where_one_side_is_real():
            if self.whole.are_apart(self.whole.at(point, 128)):
                reason = (
                    f"the sides match where {to_text(sp.And(*self.real))}, but not where just one "
                    f"is real ({self.whole.witness(point)!r}); say which is meant with assume"
                )
                return Finding("undecided", reason)
        return finding

    def _where_one_side_is_real(self) -> Iterable[Point]:
        points = filter(self.whole.admits, self._all_points(_POINTS))
        return (p for p in points if holds_at(self.real[0], p) != holds_at(self.real[1], p))


_TOO_SLOW = Finding("undecided", "no proof, and sampling is past the limit on work")
_NOWHERE = Finding(
    "undecided", "no point of the domain was found where both sides can be evaluated"
)


def _where_real(side: sp.Expr) -> sp.Basic:
    """The condition on the parameters under which the roots and logarithms of a side are real."""
    try:
        branches = [b for b in branch_points(side) if not b.free_symbols & {x, y}]
        return sp.And(*(sp.Mul(*branch.as_numer_denom()) >= 0 for branch in branches))
    except TypeError:
        return sp.true


def _agree(balls: Balls, digits: int) -> bool:
    """Relative to the sides, or absolutely if both may be zero."""
    with ball_precision(64):
        sides = (balls.claimed, balls.derived)
        size = 1 if all(side.contains(0) for side in sides) else max(s.abs_lower() for s in sides)
        return bool(balls.gap.abs_upper() <= size * arb(10) ** -digits)
