"""Exact values from whatever a caller passes as a number."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy as sp

from ..errors import InputError


def exact(value: Any, name: str = "the value") -> sp.Expr:
    """Return `value` as an exact SymPy expression, which may be complex or hold parameters."""
    if isinstance(value, str):
        from . import parse

        return parse(value)
    if isinstance(value, sp.Expr):
        return value
    if isinstance(value, float) and math.isfinite(value):
        simple = Fraction(value).limit_denominator(10**6)
        return exact(simple if float(simple) == value else Fraction(repr(float(value))))
    if isinstance(value, numbers.Rational):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        return exact(Fraction(value))
    if hasattr(value, "_mpf_"):
        sign, mantissa, exponent, _ = value._mpf_
        return (-1) ** sign * sp.Integer(int(mantissa)) * sp.Integer(2) ** exponent
    if isinstance(value, complex) or hasattr(value, "_mpc_"):
        return exact(value.real) + sp.I * exact(value.imag)
    raise InputError(f"{name} must be a number; got {value!r}")


def exact_real(value: Any, name: str = "the value") -> sp.Expr:
    """Like `exact`, for a value that must be real and finite."""
    number = exact(value, name)
    if number.is_real is False:
        raise InputError(f"{name} must be a finite real number; got {number}")
    return number
