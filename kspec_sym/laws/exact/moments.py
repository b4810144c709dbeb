"""Exact moments and free cumulants, by power series that follow the law's operations.

They don't use the law's polynomial, so they can tell which of its factors is the true one.
"""

from collections.abc import Sequence
from math import comb
from typing import TYPE_CHECKING

import sympy as sp

from ...algebra import vanishes
from ...algebra.rings import in_lowest_terms
from ...algebra.series import Coefficients, Series, compose, power, product_term
from ...limits import Limit
from .taylor import taylor_coefficients

if TYPE_CHECKING:
    from .measure import Measure

# The size of a moment grows like its order to the power of the number of symbols and constants.
_HIGHEST_ORDERS = (2000, 400, 200, 100, 60, 40, 30, 24, 20, 16)
_HIGHEST_COMPOSED_ORDERS = (400, 100, 60, 40, 24, 20, 16, 12)


class Moments:
    """The moments and free cumulants of one measure, each computed once."""

    def __init__(self, measure: "Measure") -> None:
        self._measure = measure
        self._moments: dict[int, sp.Expr] = {0: sp.S.One}
        self._cumulants: dict[int, sp.Expr] = {0: sp.S.One}

    @property
    def limit(self) -> Limit:
        count = Coefficients(map(_kept_short, self._measure.constants)).size
        orders = _HIGHEST_ORDERS if self._measure.poles else _HIGHEST_COMPOSED_ORDERS
        name = f"the order, for a law with {count} symbols and constants," if count else "the order"
        return Limit(name, orders[min(count, len(orders) - 1)])

    def moments(self, orders: Sequence[int]) -> list[sp.Expr]:
        if missing := [n for n in orders if n not in self._moments]:
            self._moments.update(zip(missing, self._new_moments(missing), strict=True))
        return [self._moments[n] for n in orders]

    def cumulants(self, orders: Sequence[int]) -> list[sp.Expr]:
        if missing := [n for n in orders if n not in self._cumulants]:
            self._cumulants.update(zip(missing, self._new_cumulants(missing), strict=True))
        return [self._cumulants[n] for n in orders]

    def up_to(self, order: int) -> list[sp.Expr]:
        return self.moments(range(order + 1))

    def _new_cumulants(self, orders: list[int]) -> list[sp.Expr]:
        measure = self._measure
        if measure.poles:
            return [_kept_short(measure.poles.cumulant(n)) for n in orders]
        known = (operand.moments.cumulants(orders) for operand in measure.operands)
        if measure.operation == "free_sum":
            return [a + b for a, b in zip(*known, strict=True)]
        if measure.operation == "compress":
            pairs = zip(orders, next(known), strict=True)
            return [_combination([measure.parameters[0] ** (n - 1)], [k]) for n, k in pairs]
        return _cumulants_from(self.up_to(max(orders)), orders)

    def _new_moments(self, orders: list[int]) -> list[sp.Expr]:
        measure, top = self._measure, max(orders)
        values, inner = measure.parameters, [operand.moments for operand in measure.operands]
        if measure.poles or measure.operation in ("free_sum", "compress"):
            return _moments_from(self.cumulants(range(top + 1)), orders)
        match measure.operation:
            case "discrete":
                return [_combination(values[1::2], [a**n for a in values[::2]]) for n in orders]
            case "direct_sum":
                pairs = zip(*(part.moments(orders) for part in inner), strict=True)
                return [_combination([values[0], 1 - values[0]], pair) for pair in pairs]
            case "square":
                return inner[0].moments([2 * n for n in orders])
            case "companion":
                return [_combination(values, [moment]) for moment in inner[0].moments(orders)]
            case "mobius":
                return _mobius(measure, orders)
            case "information_plus_noise":
                # Noise is a plain shift of the law that a sample covariance map would turn into it.
                before = _multiplied(inner[0].up_to(top), [(-values[0]) ** k for k in range(top)])
                shifted = _affine(before, sp.S.One, values[1], range(top + 1))
                return _multiplied(shifted, [sp.S.One, values[0]], orders)
        first, second = measure.operands
        return _free_product(first, second, orders)


def _kept_short(formula: sp.Expr) -> sp.Expr:
    """Multiply out a formula in one constant, such as pi. Others would only grow."""
    constants = {a for a in formula.atoms(sp.Function, sp.NumberSymbol) if not a.is_Rational}
    nested = any(not p.exp.is_Integer or p.exp < 0 for p in formula.atoms(sp.Pow) if p.base.is_Add)
    return formula if nested or constants - {sp.pi} else sp.expand(formula, deep=True)


def _combination(weights: Sequence[sp.Expr], formulas: Sequence[sp.Expr]) -> sp.Expr:
    """The weighted sum, multiplied out."""
    weights, formulas = ([_kept_short(f) for f in group] for group in (weights, formulas))
    ring = Coefficients([*weights, *formulas])
    products = (ring.element(w) * ring.element(f) for w, f in zip(weights, formulas, strict=True))
    return ring.formula(sum(products, ring.element(sp.S.Zero)))


def _moments_from(cumulants: list[sp.Expr], orders: list[int]) -> list[sp.Expr]:
    """Lagrange inversion: moment n is a coefficient of the cumulant series to the power n + 1."""
    ring = Coefficients(cumulants)
    series = ring.series(cumulants)
    return [ring.formula(power(series[: n + 1], n + 1)[n] * sp.QQ(1, n + 1)) for n in orders]


def _cumulants_from(moments: list[sp.Expr], orders: list[int]) -> list[sp.Expr]:
    ring = Coefficients(moments)
    series = ring.series(moments)
    return [
        ring.formula(power(series[: n + 1], 1 - n)[n] * sp.QQ(1, 1 - n)) if n > 1 else moments[1]
        for n in orders
    ]


def _affine(
    moments: list[sp.Expr], scale: sp.Expr, offset: sp.Expr, orders: Sequence[int]
) -> list[sp.Expr]:
    formulas = [_kept_short(scale), _kept_short(offset), *moments]
    ring = Coefficients(formulas)
    a, b, *series = ring.series(formulas)
    scaled = [a**k * moment if k else moment for k, moment in enumerate(series)]
    return [
        ring.formula(sum((comb(n, k) * b ** (n - k) * scaled[k] for k in range(n)), scaled[n]))
        for n in orders
    ]


def _mobius(measure: "Measure", orders: list[int]) -> list[sp.Expr]:
    (operand,), (p, q, r, s) = measure.operands, measure.parameters
    if measure.is_affine:
        return _affine(operand.moments.up_to(max(orders)), p / s, q / s, orders)
    # The moments of 1/(x - pole) are the Taylor coefficients of m at the pole.
    inverse = [sp.S.One, *taylor_coefficients(operand, -s / r, max(orders))]
    return _affine(inverse, (q * r - p * s) / r**2, p / r, orders)


def _free_product(first: "Measure", second: "Measure", orders: list[int]) -> list[sp.Expr]:
    top = max(orders)
    if second.operation == "marchenko_pastur":
        return _multiplied(first.moments.up_to(top), [sp.S.One, *second.parameters], orders)
    if first.operation == "marchenko_pastur":
        return _free_product(second, first, orders)
    # One factor is non-negative, so it has a nonzero mean unless it is the zero matrix.
    for signed, other in ((first, second), (second, first)):
        if not vanishes(mean := other.moments.up_to(1)[1]):
            normalised = _affine(other.moments.up_to(top), 1 / mean, sp.S.Zero, range(top + 1))
            found = _multiplied(signed.moments.up_to(top), _t_transform(normalised), orders)
            scaled = (_combination([mean**n], [c]) for n, c in zip(orders, found, strict=True))
            return [
                in_lowest_terms(c, factor_numerator=False) if mean.is_Add else c for c in scaled
            ]
    return [sp.S.Zero] * len(orders)


def _t_transform(moments: list[sp.Expr]) -> list[sp.Expr]:
    """The series of 1/S for a law of mean 1."""
    ring = Coefficients(moments)
    series = ring.series(moments[1:])
    # Lagrange inversion of the moment series; each term is divided by w.
    inverse = [power(series[:n], -n)[n - 1] * sp.QQ(1, n) for n in range(1, len(series) + 1)]
    s_transform = [inverse[0], *(a + b for a, b in zip(inverse[1:], inverse, strict=False))]
    return [ring.formula(term) for term in power(s_transform, -1)]


def _multiplied(
    moments: list[sp.Expr], t_transform: list[sp.Expr], orders: Sequence[int] | None = None
) -> list[sp.Expr]:
    """The moments after a free product with a law of mean 1, by Lagrange and Bürmann's formula.

    It never divides by this law's own mean, which may be zero.
    """
    t_transform = [_kept_short(term) for term in t_transform]
    ring = Coefficients([*moments, *t_transform])
    psi: Series = ring.series([sp.S.Zero, *moments[1:]])
    slope = [k * term for k, term in enumerate(psi)][1:]
    inner = compose(ring.series(t_transform), psi)
    return [
        ring.formula(product_term(slope, power(inner[:n], n), n - 1) * sp.QQ(1, n))
        if n
        else sp.S.One
        for n in orders or range(len(moments))
    ]
