"""A kernel that is given by a formula, and so has exact coefficients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from ..algebra.parts import mirrored, real_and_imaginary, require_expandable
from ..algebra.piecewise import Case
from ..algebra.tidy import size, tidy
from ..caching import cached_property
from ..errors import InputError
from ..gaussian import (
    Derived,
    Divergence,
    cancels_by_symmetry,
    cartesian,
    derive,
    hermite_factors,
    mean_in,
)
from ..notation import Data, Expectation, assume_positive, to_text, vectorize, x, y, z
from .coefficients import Coefficients
from .hermitian import is_real_valued, require_hermitian

# Squaring a longer sum can neither shorten omega nor show it to be zero.
_LONGEST_SQUARED = 150
# The normal form of omega shows its sign and its zeros, so it may be this much longer.
_PREFERENCE = 1.15


@dataclass
class FormulaKernel:
    formula: sp.Expr
    data: Data
    float_only = False

    def __post_init__(self) -> None:
        require_hermitian(self.formula, self.data)
        # With parameters this waits: values that are given later may lie outside the conditions.
        if not self._has_parameters:
            _ = self._derived

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "on_arrays"}

    @cached_property
    def _general(self) -> sp.Expr:
        return cartesian(assume_positive(self.formula))

    @cached_property
    def _derived(self) -> Derived:
        require_expandable(self._general**2)
        try:
            return derive(self._coefficients_in)
        except Divergence as error:
            reason = " for positive parameters" if self._has_parameters else f": it {error.args[0]}"
            raise InputError(f"{to_text(self.formula)} isn't square integrable{reason}") from None

    @property
    def _has_parameters(self) -> bool:
        return bool(self._general.free_symbols - {x, y})

    @property
    def coefficients(self) -> Coefficients:
        return Coefficients(*self._derived.values)

    @property
    def conditions(self) -> sp.Basic:
        return self._derived.conditions

    @cached_property
    def is_real_valued(self) -> bool:
        return self.data == "real" or is_real_valued(self.formula)

    def _coefficients_in(self, case: Case) -> Coefficients:
        # The square goes first: if it has a mean, so has every other product.
        second = self._part(case, mirrored(self._general), 0)
        mean, along_x = self._part(case, sp.S.One, 0), self._part(case, x, 0)
        alpha, alpha_tilde = along_x, sp.S.Zero
        if self.data == "complex":
            along_y = self._part(case, y, 1)
            alpha, alpha_tilde = (
                self._unless_symmetric(tidy(along_x - side * along_y), x + side * sp.I * y)
                for side in (1, -1)
            )
        omega = second - mean**2 - alpha**2 - alpha_tilde**2
        if size(mean) + size(along_x) <= _LONGEST_SQUARED:
            normal = tidy(omega)
            omega = normal if size(normal) <= _PREFERENCE * size(omega) else omega
        return Coefficients(mean, alpha, alpha_tilde, omega, second)

    def _unless_symmetric(self, mean: sp.Expr, weight: sp.Expr) -> sp.Expr:
        """E[weight * k], whose nodes may cancel under a turn that swaps x and y."""
        cancels = mean.has(Expectation) and cancels_by_symmetry(weight * self._general)
        return sp.S.Zero if cancels else mean

    def _part(self, case: Case, weight: sp.Expr, which: int) -> sp.Expr:
        """The real (0) or imaginary (1) part of E[weight * k]; the other is zero by symmetry."""
        if which == 1 and not self._general.has(sp.I):
            return sp.S.Zero
        return real_and_imaginary(tidy(mean_in(case, weight * self._general, self.data)))[which]

    def hermite(self, along_x: int, along_y: int = 0) -> sp.Expr:
        factors = hermite_factors(along_x, x, self.data), hermite_factors(along_y, y, self.data)
        scale, weight = map(sp.Mul, *factors)
        return self._project(scale, weight, is_odd_in_y=along_y % 2 == 1)

    def radial_curvature(self) -> sp.Expr:
        """E[(|z|^2 - 1) k]."""
        return self._project(sp.S.One, x**2 + y**2 - 1, is_odd_in_y=False)

    def _project(self, scale: sp.Expr, weight: sp.Expr, is_odd_in_y: bool) -> sp.Expr:
        """E[scale * weight * k], for a real polynomial that is even or odd in y."""
        unit = sp.I if is_odd_in_y else sp.S.One
        found = derive(
            lambda case: [unit * tidy(scale * self._part(case, weight, is_odd_in_y))],
            self._derived.facts,
        )
        return found.values[0]

    @cached_property
    def on_arrays(self) -> Callable[[Any], Any]:
        formula = self.formula.replace(_is_gated, _gated)
        function = vectorize(formula, [x] if self.data == "real" else [x, y, z])
        if self.data == "real":
            return function
        return lambda points: function(points.real, points.imag, points)


def _is_gated(part: sp.Basic) -> bool:
    return part.is_Mul and any(isinstance(factor, sp.Heaviside) for factor in part.args)


def _gated(product: sp.Expr) -> sp.Expr:
    """Zero where a step is, even if another factor has no value there, as in log(x) H(x - 1)."""
    steps = (factor for factor in product.args if isinstance(factor, sp.Heaviside))
    return sp.Piecewise((0, sp.Or(*(step.args[0] < 0 for step in steps))), (product, True))
