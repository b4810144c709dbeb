"""Algebraic laws: their polynomials, moments, free calculus and numerical values."""

from .law import Law
from .named import direct_sum, discrete, kernel_law, marchenko_pastur, semicircle
from .recipe import Recipe, Source

__all__ = [
    "Law",
    "Recipe",
    "Source",
    "direct_sum",
    "discrete",
    "kernel_law",
    "marchenko_pastur",
    "semicircle",
]
