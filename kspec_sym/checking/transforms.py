"""Equations in m: putting the Stieltjes transform of a law into them."""

from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from flint import acb

from ..algebra import proves_zero
from ..notation import assume_positive, m, substitute, within_effort, z
from ..precision import ball_precision, to_ball
from .sides import Sides

# For these, each m above the real line whose z is above it too lies on the law's own branch.
_ONE_ROOT_ABOVE = frozenset({"kernel_law", "semicircle", "marchenko_pastur"})
_DIVISION_STEPS = 2_000_000


@dataclass(frozen=True)
class Curve:
    """The equation that m(z) satisfies, and the law if one is there to pick the branch."""

    equation: sp.Eq
    law: Any = None

    def with_values(self, values: dict[str, sp.Expr]) -> "Curve":
        changed = {name: v for name, v in values.items() if not (v.is_Symbol and v.name == name)}
        if self.law is not None:
            own = {s.name: changed[s.name] for s in self.law.free_symbols if s.name in changed}
            law = self.law.subs(own) if own else self.law
            return Curve(law.equation(), law)
        sides = (substitute(side, values) for side in self.equation.args)
        return Curve(sp.Eq(*sides, evaluate=False))

    @property
    def difference(self) -> sp.Expr:
        return assume_positive(self.equation.lhs - self.equation.rhs)

    def z_of_m(self) -> sp.Expr | None:
        """z as a function of m, if that picks the branch. It makes both exact at a witness."""
        if self.law is not None and self.law.recipe.operation not in _ONE_ROOT_ABOVE:
            return None
        for difference in (self.difference, sp.numer(sp.together(self.difference))):
            slope = difference.diff(z)
            if slope != 0 and z not in slope.free_symbols:
                return -difference.xreplace({z: 0}) / slope
        return None

    def divides(self, gap: sp.Expr) -> bool:
        """Whether a rational `gap` vanishes on every branch of the curve, and isn't 0/0 there."""
        above, below = sp.fraction(sp.together(gap))
        return self._is_factor_of(above) and not self._is_factor_of(below)

    def _is_factor_of(self, claimed: sp.Expr) -> bool:
        def remainder() -> list[sp.Expr]:
            known = sp.numer(sp.together(self.difference))
            if not (claimed.is_polynomial(m) and known.is_polynomial(m)):
                return [sp.S.One]
            divisor = sp.Poly(known, m)
            if not divisor.degree() or proves_zero(divisor.LC()):
                return [sp.S.One]
            return list(sp.Poly(claimed, m).prem(divisor).coeffs())

        return all(map(proves_zero, within_effort(_DIVISION_STEPS, remainder, [sp.S.One])))

    def with_transform(self, sides: Sides, point: sp.Expr) -> Sides:
        """`sides` with the law's own m at `point`, as a node that supplies its enclosure."""
        symbols = sorted(assume_positive(sp.Tuple(*self.law.free_symbols)), key=str)
        node = type("m", (_Transform,), {"law": self.law, "names": [s.name for s in symbols]})
        value = {m: node(point, *symbols)}
        claimed, derived = (side.xreplace(value) for side in (sides.claimed, sides.derived))
        return replace(sides, claimed=claimed, derived=derived)


class _Transform(sp.Function):
    """m(z) of one law. The other arguments are the values of its parameters."""

    law: Any
    names: list[str]

    def enclosure(self, bits: int) -> acb:
        point, *values = self.args
        law = self.law.subs(dict(zip(self.names, values, strict=True))) if values else self.law
        bounds = law.stieltjes(point, digits=bits // 3, enclosure=True)
        with ball_precision(bits + 64):
            return acb(to_ball(bounds.low)).union(acb(to_ball(bounds.high)))
