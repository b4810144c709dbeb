"""Exact proofs that a formula is zero."""

import sympy as sp


def proves_zero(formula: sp.Expr) -> bool:
    """True only if an exact argument shows that `formula` is zero wherever it is defined."""
    numerator = sp.expand(sp.numer(sp.together(formula)))
    if numerator == 0:
        return True
    if numerator.is_number and numerator.is_algebraic:
        return bool(sp.minimal_polynomial(numerator).is_Symbol)
    return False
