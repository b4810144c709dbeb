"""Hermite bases, and Gaussian expectations by exact rules or else by quadrature."""

from .cartesian import cartesian
from .derivatives import differentiate_expectation
from .expectation import Derived, derive, expect, expect_with_conditions, mean_in
from .finite import finite_coefficient, finite_polynomial
from .hermite import hermite_factors, hermite_polynomial, read_data
from .integrability import parameter_samples
from .nodes import enclose_expectation, evalf_expectation, expectation_code, expectation_on_arrays
from .quadrature import Divergence
from .symmetry import moved
from .turns import cancels_by_symmetry

__all__ = [
    "Derived",
    "Divergence",
    "cancels_by_symmetry",
    "cartesian",
    "derive",
    "differentiate_expectation",
    "enclose_expectation",
    "evalf_expectation",
    "expect",
    "expect_with_conditions",
    "expectation_code",
    "expectation_on_arrays",
    "finite_coefficient",
    "finite_polynomial",
    "hermite_factors",
    "hermite_polynomial",
    "mean_in",
    "moved",
    "parameter_samples",
    "read_data",
]
