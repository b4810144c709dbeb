"""Terms with no closed form, written as nodes in a standard form so that equal ones cancel."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from flint import acb

from ..algebra.parts import real_and_imaginary
from ..precision import enclose
from .axes import Axis
from .rules import Integral
from .symmetry import is_even, moved, simplicity, split_content
from .terms import Polynomial, u, value_at


class Span(NamedTuple):
    """The formula `body` between two points, and zero elsewhere."""

    body: sp.Expr
    low: sp.Expr
    high: sp.Expr


def real_spans(integral: Integral, axis: Axis) -> Iterator[tuple[sp.Expr, Span]]:
    """The integral as a combination of real bodies, each of one parity and rational content."""
    width, drift, rest = integral.family
    (a, chirp), (b, rate) = real_and_imaginary(width - axis.width), real_and_imaginary(drift)
    height, exponent = sp.S.One, -a * u**2 + b * u
    if a.is_positive:
        height, exponent = sp.exp(b**2 / (4 * a)), -a * (u - b / (2 * a)) ** 2
    shape = real_and_imaginary(rest * sp.exp(sp.I * (rate * u - chirp * u**2)))
    groups: dict[tuple[sp.Expr, int], Polynomial] = defaultdict(dict)
    for n, coefficient in integral.polynomial.items():
        for term in sp.Add.make_args(coefficient):
            number, constant = term.as_coeff_Mul()
            groups[constant, n % 2][n - axis.power] = number
    for (constant, _), polynomial in groups.items():
        for unit, part in zip((1, sp.I), shape, strict=True):
            if part != 0:
                body = value_at(polynomial, u) * sp.exp(exponent) * part
                yield unit * height * constant, Span(body, integral.low, integral.high)


def standard_node(span: Span, axis: Axis) -> sp.Expr:
    """A node in a standard form, which the mirror image of the span shares."""
    body, low, high = span
    own, mirror = moved(body, {}), moved(body, {u: -u})
    if axis.is_symmetric and low == -high:
        own = min(own, mirror, key=lambda b: _preference(split_content(b, u)[1]))
    elif axis.is_symmetric and _leans_left(low + high):
        own, low, high = mirror, -high, -low
    scale, own = split_content(own, u)
    if axis.is_symmetric and low == 0:
        scale, low, own = scale / 2, -high, own if is_even(own, u) else own.xreplace({u: abs(u)})
    return scale * axis.node(restricted(Span(own, low, high), axis))


def _preference(body: sp.Expr) -> tuple[bool, bool, tuple[int, str]]:
    """Of a body and its mirror image, the one that rises to the right reads as typed."""
    parameters = dict.fromkeys(body.free_symbols, acb(0.75))
    right, left = (abs(enclose(body, 64, parameters | {u: acb(t)})) for t in (1.375, -1.375))
    descends = any(stair.args[0].could_extract_minus_sign() for stair in body.atoms(sp.floor))
    return descends, bool(right < left), simplicity(body)


def _leans_left(middle: sp.Expr) -> bool:
    return bool(
        middle.is_extended_negative if middle.is_number else middle.could_extract_minus_sign()
    )


def restricted(span: Span, axis: Axis) -> sp.Expr:
    body, low, high = span
    bounds = [u > low] * (low != axis.low) + [u < high] * (high != axis.high)
    if not bounds:
        return body
    return sp.Piecewise((body, abs(u) < high if low == -high else sp.And(*bounds)), (0, True))
