"""The numbers of a kernel that its law depends on."""

from typing import NamedTuple

import sympy as sp


class Coefficients(NamedTuple):
    mean: sp.Expr
    alpha: sp.Expr
    alpha_tilde: sp.Expr
    omega: sp.Expr
    second_moment: sp.Expr
