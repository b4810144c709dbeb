"""Enclosures of exact SymPy expressions, in ball arithmetic."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce

import sympy as sp
from flint import acb, arb, fmpq, fmpz_poly
from sympy.core.logic import fuzzy_and, fuzzy_not, fuzzy_or

from ..errors import InputError, PrecisionError
from .contexts import ball_precision
from .conversion import to_ball

_UNKNOWN = acb(math.nan, math.nan)


def enclose(formula: sp.Expr, bits: int, values: Mapping[sp.Basic, acb] | None = None) -> acb:
    """A ball that holds the value of `formula`, computed with `bits` of working precision.

    The ball may be wide, and isn't finite where the formula is undefined or a comparison in it
    can't be settled. `values` gives balls for symbols. A node that has a method `enclosure(bits)`
    supplies its own ball.
    """
    with ball_precision(bits):
        return _Encloser(bits, values or {}).ball(formula)


def enclose_real(formula: sp.Expr, bits: int) -> arb:
    """`enclose` for a formula that is known to be real."""
    return enclose(formula, bits).real


def excludes_zero(ball: acb | arb) -> bool:
    """Whether a ball shows its value to be defined and not zero."""
    return bool(ball.is_finite() and not ball.contains(0))


def is_estimated(*formulas: sp.Basic) -> bool:
    """Whether an enclosure rests on a node whose error is estimated, not proven."""
    nodes = (node for formula in formulas for node in sp.preorder_traversal(formula))
    return any(getattr(node, "is_estimate", False) for node in nodes)


def _on_reals(function: Callable[..., arb]) -> Callable[..., acb]:
    def lifted(*balls: acb) -> acb:
        if not all(ball.imag.is_zero() for ball in balls):
            return _UNKNOWN
        return acb(function(*(ball.real for ball in balls)))

    return lifted


def _sign(ball: acb) -> acb:
    return acb(ball.real.sgn()) if ball.imag.is_zero() else ball.sgn()


def _step(ball: arb, at_zero: arb) -> arb:
    if ball.is_zero():
        return at_zero
    step = (1 + ball.sgn()) / 2
    return step.union(at_zero) if ball.contains(0) else step


def _of_reciprocal(name: str) -> Callable[[acb], acb]:
    return lambda ball: getattr(1 / ball, name)()


_SAME_NAME = (
    "exp log sin cos tan cot sec csc sinh cosh tanh coth sech csch asin acos atan asinh acosh "
    "atanh erf erfc erfi gamma sinc conjugate"
)
BALL_FUNCTIONS: dict[str, Callable[..., acb | arb]] = {
    **{name: getattr(acb, name) for name in _SAME_NAME.split()},
    **{f"a{name}": _of_reciprocal(f"a{inverse}") for name, inverse in [
        ("cot", "tan"), ("sec", "cos"), ("csc", "sin"),
        ("coth", "tanh"), ("sech", "cosh"), ("csch", "sinh"),
    ]},
    "Abs": abs,
    "arg": acb.arg,
    "re": lambda ball: ball.real,
    "im": lambda ball: ball.imag,
    "sign": _sign,
    "Heaviside": _on_reals(_step),
    "floor": _on_reals(arb.floor),
    "ceiling": _on_reals(arb.ceil),
    "frac": _on_reals(lambda a: a - a.floor()),
    "Mod": _on_reals(lambda a, b: a - b * (a / b).floor()),
    "Max": _on_reals(lambda *balls: reduce(arb.max, balls)),
    "Min": _on_reals(lambda *balls: reduce(arb.min, balls)),
    "atan2": _on_reals(arb.atan2),
    "erfinv": _on_reals(arb.erfinv),
    "erfcinv": _on_reals(arb.erfcinv),
    "Ei": acb.ei,
    "Si": acb.si,
    "Ci": acb.ci,
    "Shi": acb.shi,
    "Chi": acb.chi,
    "zeta": acb.zeta,
    "loggamma": acb.lgamma,
    "LambertW": lambda ball: ball.lambertw(),
    "factorial": lambda ball: (ball + 1).gamma(),
    "binomial": lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    "expint": lambda order, ball: ball.expint(order),
    "polygamma": lambda order, ball: ball.polygamma(order),
    "polylog": lambda order, ball: ball.polylog(order),
    "uppergamma": lambda order, ball: ball.gamma_upper(order),
    "lowergamma": lambda order, ball: ball.gamma_lower(order),
    "besseli": lambda order, ball: ball.bessel_i(order),
    "besselj": lambda order, ball: ball.bessel_j(order),
    "besselk": lambda order, ball: ball.bessel_k(order),
    "bessely": lambda order, ball: ball.bessel_y(order),
    "elliptic_k": acb.elliptic_k,
    "Add": lambda *balls: reduce(operator.add, balls),
    "Mul": lambda *balls: reduce(operator.mul, balls),
    "Pi": arb.pi,
    "Exp1": arb.const_e,
    "EulerGamma": arb.const_euler,
    "Catalan": arb.const_catalan,
    "GoldenRatio": lambda: (1 + arb(5).sqrt()) / 2,
    "ImaginaryUnit": lambda: acb(0, 1),
}  # fmt: skip


class _Encloser:
    """One walk over a formula, visiting each shared part once."""

    def __init__(self, bits: int, values: Mapping[sp.Basic, acb]) -> None:
        self.bits = bits
        self.known = dict(values)

    def ball(self, node: sp.Basic) -> acb:
        if node not in self.known:
            self.known[node] = acb(self._compute(node))
        return self.known[node]

    def _compute(self, node: sp.Basic) -> acb | arb:
        if node.is_Rational:
            return arb(fmpq(node.p, node.q))
        if node.is_Float:
            return to_ball(node)
        if node.is_Symbol:
            raise InputError(f"a number is needed here, so give {node} a value")
        if node.is_Pow:
            return self._power(*node.args)
        if hasattr(node, "enclosure"):
            return node.enclosure(self.bits)
        if isinstance(node, sp.Piecewise):
            return self._first_true_piece(node)
        if isinstance(node, sp.CRootOf) and node.is_real:
            return self._real_root(node)
        if isinstance(node, sp.hyper):
            upper, lower = ([self.ball(a) for a in group] for group in (node.ap, node.bq))
            return self.ball(node.argument).hypgeom(upper, lower)
        if node in (sp.oo, -sp.oo, sp.zoo, sp.nan):
            return _UNKNOWN
        name = type(node).__name__
        if name not in BALL_FUNCTIONS:
            raise PrecisionError(f"there is no way to bound the error of {name} here")
        return BALL_FUNCTIONS[name](*map(self.ball, node.args))

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> acb:
        if exponent.is_Integer:
            return self.ball(base) ** int(exponent)
        if exponent.is_Rational and exponent.q == 2:
            return self.ball(base).sqrt() ** exponent.p
        return self.ball(base) ** self.ball(exponent)

    def _real_root(self, root: sp.CRootOf) -> arb:
        polynomial = fmpz_poly([int(c) for c in reversed(root.poly.all_coeffs())])
        # FLINT lists the real roots first and in ascending order, as CRootOf numbers them.
        return polynomial.complex_roots()[root.index][0].real

    def _first_true_piece(self, node: sp.Piecewise) -> acb:
        for piece, condition in node.args:
            holds = self._holds(condition)
            if holds is None:
                break
            if holds:
                return self.ball(piece)
        return _UNKNOWN

    def _holds(self, condition: sp.Basic) -> bool | None:
        if condition in (sp.true, sp.false):
            return bool(condition)
        if isinstance(condition, sp.And | sp.Or):
            combine = fuzzy_and if isinstance(condition, sp.And) else fuzzy_or
            return combine(map(self._holds, condition.args))
        if isinstance(condition, sp.Not):
            return fuzzy_not(self._holds(condition.args[0]))
        if not condition.is_Relational:
            return self._holds(condition.to_nnf(simplify=False))
        gap = self.ball(condition.lhs) - self.ball(condition.rhs)
        if gap.is_zero():
            return bool(condition.func(0, 0))
        if isinstance(condition, sp.Eq | sp.Ne):
            return isinstance(condition, sp.Ne) if excludes_zero(gap) else None
        if not gap.imag.is_zero() or not (gap.real > 0 or gap.real < 0):
            return None
        return bool(condition.func(1 if gap.real > 0 else -1, 0))
