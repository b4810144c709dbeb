"""Powers times a Bessel function: what the angle leaves of a shifted modulus."""

import sympy as sp

from ...algebra.parts import multiplied_out
from ..terms import polynomial_of, u
from .integral import Integral

_POINT = sp.Dummy("w")
_I0, _I1 = sp.Dummy("i0"), sp.Dummy("i1")


def bessel_rule(integral: Integral) -> sp.Expr | None:
    width, drift, rest = integral.family
    functions = [f for f in sp.Mul.make_args(rest) if isinstance(f, sp.besseli | sp.besselj)]
    if len(functions) != 1 or drift != 0 or not integral.is_half_line:
        return None
    (function,) = functions
    order, line = function.order, polynomial_of(function.argument, 1)
    coefficient, power = (rest / function).as_coeff_exponent(u)
    if coefficient != 1 or line is None or line[0] != 0 or not order.is_Integer or order < 0:
        return None
    lowest = power + min(integral.polynomial) + order + 1
    if not (integral.decays() and integral.case.require_positive(lowest)):
        return None
    point = line[1] ** 2 / (4 * width) * (1 if isinstance(function, sp.besseli) else -1)
    orders = {(power + n + order + 1) / 2: c for n, c in integral.polynomial.items()}
    terms = (c * sp.gamma(a) / width**a * _kummer(a, order + 1, point) for a, c in orders.items())
    return (line[1] / 2) ** order / (2 * sp.factorial(order)) * sp.Add(*terms)


def _kummer(a: sp.Expr, b: sp.Integer, point: sp.Expr) -> sp.Expr:
    """1F1(a; b; point), in exponentials or in I0 and I1 if `a` is whole or half of a whole."""
    if not (2 * a).is_Integer:
        return sp.exp(point) * sp.hyper([b - a], [b], -point)
    if a.is_Integer:
        top = bottom = min(a, b)
        value, growth = sp.S.One, sp.S.One
    else:
        top, bottom, value, growth = sp.S.Half, sp.S.One, _I0, sp.S.Half

    # The function is exp(growth w) * value, and contiguous relations raise its two orders.
    def slope(value: sp.Expr) -> sp.Expr:
        chain = value.diff(_I0) * _I1 / 2 + value.diff(_I1) * (_I0 / 2 - _I1 / _POINT)
        return growth * value + value.diff(_POINT) + chain

    for k in range(int(a - top)):
        value = multiplied_out(value + _POINT * slope(value) / (top + k))
    for k in range(int(b - bottom)):
        value = multiplied_out((bottom + k) * (value - slope(value)) / (bottom + k - a))
    bessel = {_I0: sp.besseli(0, point / 2), _I1: sp.besseli(1, point / 2), _POINT: point}
    return sp.exp(growth * point) * value.xreplace(bessel)
