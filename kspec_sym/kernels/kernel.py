"""`Kernel`: a function of an inner product, with its coefficients, its law and its outliers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import sympy as sp

from ..algebra.tidy import size, tidy
from ..errors import InputError
from ..gaussian import cartesian, finite_coefficient
from ..gaussian.hermite import ORDER
from ..limits import whole_number
from ..notation import (
    VARIABLES,
    Data,
    assume_positive,
    exact,
    read_kernel,
    read_values,
    substitute,
    to_latex,
    to_text,
    x,
    y,
    z,
)
from .coefficients import Coefficients
from .formula import FormulaKernel
from .outliers import outlier_locations
from .source import KernelSource

if TYPE_CHECKING:
    from ..laws import Law
    from .callables import CallableKernel


class Kernel:
    """The function k in the matrix whose off-diagonal entries are k(x_i^H x_j/sqrt(p))/sqrt(p).

    `kernel` is text, LaTeX, a SymPy expression, or a Python function whose jumps and kinks are
    listed in `breakpoints`. A formula in x is for real data, and one in z or y for complex data,
    unless `data` says "real" or "complex".

    >>> k = Kernel("exp(-lambda*|z|^2)")
    >>> k.mean, k.alpha, k.omega
    (1/(lambda + 1), 0, lambda**2/((lambda + 1)**2*(2*lambda + 1)))

    General formulas take the parameters as positive. `subs` derives afresh, so any value is right:

    >>> k.subs({"lambda": "-1/4"}).omega
    2/9

    A term with no closed form is held as an expectation, which evaluates to any precision:

    >>> alpha = Kernel("x + tanh(x)").alpha
    >>> alpha, alpha.evalf(20)
    (E[x*tanh(x)] + 1, 1.6057055096021588256)
    """

    def __init__(self, kernel: Any, data: Data | None = None, *, breakpoints: Any = None) -> None:
        self._form: FormulaKernel | CallableKernel
        if isinstance(kernel, sp.Lambda | sp.FunctionClass):
            kernel = kernel(
                *((x, y) if 1 not in kernel.nargs else (z if data == "complex" else x,))
            )
        if isinstance(kernel, Kernel) and data in (None, kernel.data) and breakpoints is None:
            self._form = kernel._form
        elif callable(kernel) and not isinstance(kernel, sp.Basic | Kernel):
            from . import callables

            self._form = callables.CallableKernel(kernel, data, breakpoints)
        elif breakpoints is not None:
            raise InputError("breakpoints are for a Python function; a formula shows its own")
        else:
            reading = read_kernel(kernel.formula if isinstance(kernel, Kernel) else kernel, data)
            self._form = FormulaKernel(reading.formula, reading.data)

    @property
    def formula(self) -> sp.Expr:
        """The kernel as read."""
        return self._form.formula

    @property
    def data(self) -> Data:
        return self._form.data

    @property
    def parameters(self) -> dict[str, sp.Symbol]:
        """The symbols that stand in the coefficients, by name."""
        return {s.name: s for s in sorted(self.free_symbols, key=str)}

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return {assume_positive(symbol) for symbol in self.formula.free_symbols - VARIABLES}

    @property
    def mean(self) -> sp.Expr:
        """E[k]."""
        return self._form.coefficients.mean

    @property
    def alpha(self) -> sp.Expr:
        """E[z k], or E[x k] for real data."""
        return self._form.coefficients.alpha

    @property
    def alpha_tilde(self) -> sp.Expr:
        """E[conj(z) k], or 0 for real data."""
        return self._form.coefficients.alpha_tilde

    @property
    def omega(self) -> sp.Expr:
        """E|k|^2 - mean^2 - alpha^2 - alpha_tilde^2."""
        return self._form.coefficients.omega

    @property
    def second_moment(self) -> sp.Expr:
        """E|k|^2."""
        return self._form.coefficients.second_moment

    @property
    def conditions(self) -> sp.Basic:
        """What the formulas need besides positive parameters; `true` if nothing."""
        return self._form.conditions

    @property
    def is_real_valued(self) -> bool:
        return self._form.is_real_valued

    @property
    def float_only(self) -> bool:
        """Whether the kernel is a Python function, whose coefficients are floats."""
        return self._form.float_only

    def hermite(self, *orders: int, p: Any = None) -> sp.Expr:
        """a_{k,l} = E[k h_k(x) h_l(y)] for complex data, or a_k for real data.

        With `p`, a whole number or a name, it is the coefficient of a polynomial kernel in the
        basis `finite_polynomial`, with the real and imaginary parts taken as independent.

        >>> Kernel("sign(x) + I*sign(y)").hermite(0, 1), Kernel("x^3").hermite(1, p="p")
        (sqrt(2)*I/sqrt(pi), 3*(p + 2)/p)
        """
        if len(orders) != 1 + (self.data == "complex"):
            call = "hermite(k)" if self.data == "real" else "hermite(k, l)"
            raise InputError(f"for {self.data} data, call {call}")
        if p is not None:
            return self._at_finite_size(orders, p)
        return self._form.hermite(*map(ORDER.read, orders))

    def _at_finite_size(self, orders: tuple[int, ...], p: Any) -> sp.Expr:
        polynomial = None if self.float_only else cartesian(assume_positive(self.formula))
        if polynomial is None or not polynomial.is_polynomial(x, y):
            raise InputError("coefficients at finite p are for polynomial kernels only")
        coefficient = finite_coefficient(polynomial, orders, p, self.data)
        return min(tidy(coefficient), coefficient, key=size)

    def subs(self, values: Mapping[Any, Any]) -> "Kernel":
        """A new kernel with values for some parameters. Keys are names or symbols."""
        given = read_values(values, self.parameters)
        if not given:
            return self
        if any(value.free_symbols & VARIABLES for value in given.values()):
            raise InputError("a parameter's value can't hold x, y or z")
        formula = exact(substitute(self.formula, given), "with these values, the kernel")
        kernel = object.__new__(Kernel)
        kernel._form = FormulaKernel(formula, self.data)
        return kernel

    def law(self, gamma: Any = None) -> "Law":
        """The limiting law of the eigenvalues as n/p tends to `gamma`, a symbol if left out.

        A parameter named gamma, alpha, alpha_tilde, omega, mean or m becomes gamma_k and so on.
        """
        return KernelSource.of(self).law(gamma)

    def outliers(self, n: int, p: int) -> list[sp.Expr]:
        """Where an n x n matrix of p-dimensional data has eigenvalues apart from its law.

        They come from the mean and the second Hermite term. The formulas are beyond the papers:
        simulation confirms them, with an error that falls like 1/sqrt(p).

        >>> Kernel("|z|^2 - 1").outliers(n=1600, p=400)
        [-5, 5]
        """
        n, p = whole_number(n, "n", 1), whole_number(p, "p", 1)
        if self.parameters:
            raise InputError(f"outliers need numbers, so give {', '.join(self.parameters)} a value")
        curvature = self.hermite(2) if self.data == "real" else self._form.radial_curvature()
        if not self.float_only:
            return outlier_locations(self._form.coefficients, curvature, n, p)
        coefficients = Coefficients(*map(sp.Rational, self._form.coefficients))
        return [v.evalf() for v in outlier_locations(coefficients, sp.Rational(curvature), n, p)]

    def __call__(self, points: Any) -> Any:
        """The kernel's values in floats, in an array of the shape of `points`."""
        import numpy as np

        if self.data == "real" and np.iscomplexobj(points):
            raise InputError("this kernel is for real data, so it takes real numbers")
        try:
            array = np.asarray(points, float if self.data == "real" else complex)
        except (TypeError, ValueError) as error:
            raise InputError(f"a kernel takes numbers; got {points!r:.80}") from error
        values = self._form.on_arrays(array)
        return (values.real if self.is_real_valued else values)[()]

    def _identity(self) -> tuple[Any, Data]:
        return getattr(self._form, "function", self.formula), self.data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        given = self._identity()[0]
        shown = getattr(given, "__name__", "function") if self.float_only else repr(to_text(given))
        return f"Kernel({shown}, data={self.data!r})"

    def _latex(self, printer: Any = None) -> str:
        heading = "k(x)" if self.data == "real" else "k(z)"
        body = r"\text{a Python function}" if self.float_only else to_latex(self.formula)
        return rf"{heading} = {body}\quad\text{{({self.data} data)}}"

    def _repr_latex_(self) -> str:
        return f"${self._latex()}$"
