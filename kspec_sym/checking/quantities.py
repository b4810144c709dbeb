"""What a claim may call on us to derive: omega, a_{k,l}, moment(n), E[...] and so on."""

import re
from functools import cache
from typing import Any

import sympy as sp

from ..caching import cached_property
from ..errors import InputError
from ..gaussian import expect_with_conditions
from ..kernels import Kernel, renamings
from ..laws import Law, kernel_law
from ..notation import Data, Expectation, Function, assume_positive, m, put_in, substitute, x, y, z

COEFFICIENTS = ("mean", "alpha", "alpha_tilde", "omega")
_HERMITE = re.compile(r"a_(?:\{(\d+),(\d+)\}|(\d+))")

# The argument of the kernel inside E[...], which is z for complex data and x for real data.
ZETA = sp.Symbol("zeta")


class Quantity(sp.Symbol):
    """A name that stands for something derived from the kernel, and not for a parameter."""


class Mean(sp.Function):
    """E[body] as claimed, not yet worked out. The second argument is 1 for complex data."""

    _sympystr = Expectation._sympystr

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return Expectation._latex(self, printer) + (f"^{{{exp}}}" if exp else "")


class k(sp.Function):
    """The kernel at an argument."""


class moment(sp.Function):
    pass


class free_cumulant(sp.Function):
    pass


class Var(sp.Function):
    """The variance of a body over the kernel's data."""


def claimed_mean(body: sp.Expr, data: Data) -> sp.Expr:
    return Mean(body, int(data == "complex"))


def _order(function: Any) -> Function:
    def build(order: sp.Expr) -> sp.Expr:
        if not (order.is_Integer and order >= 0):
            raise InputError(f"{function.__name__} takes a whole number, such as 4")
        return function(order)

    return Function(build)


LAW_FUNCTIONS = {"moment": _order(moment), "free_cumulant": _order(free_cumulant)}
DERIVED = (Quantity, Mean, k, moment, free_cumulant, Var)


def names_in_claim(kernel: Kernel | None) -> dict[str, str]:
    """What a claim calls each parameter of the kernel: gamma becomes gamma_k, and so on."""
    return {} if kernel is None else {name: name for name in kernel.parameters} | renamings(kernel)


def is_quantity(name: str, kernel: Kernel) -> bool:
    return name in COEFFICIENTS or (
        bool(_HERMITE.fullmatch(name)) and name not in kernel.parameters
    )


@cache
def _general_law() -> Law:
    return kernel_law()


class Derivation:
    """Works out the quantities for one choice of values, and gathers the conditions that they need.

    `values` gives each parameter of the claim a number, or a formula in positive symbols.
    Without a kernel, the law is that of any alpha, alpha_tilde and omega.
    """

    def __init__(self, kernel: Kernel | None, values: dict[str, sp.Expr]) -> None:
        self.values = values
        self.conditions: list[sp.Basic] = []
        self.kernel = kernel and self._with_values(kernel)
        if self.kernel is not None:
            self.conditions.append(assume_positive(self.kernel.conditions))

    def _with_values(self, kernel: Kernel) -> Kernel:
        values = {own: self.values[name] for own, name in names_in_claim(kernel).items()}
        changed = {name: v for name, v in values.items() if not (v.is_Symbol and v.name == name)}
        return kernel.subs(changed) if changed else kernel

    def with_values(self, formula: sp.Basic) -> sp.Basic:
        """Put in the parameters as typed, and leave the quantities."""
        typed = (s for s in formula.free_symbols if s.is_real and s.name in self.values)
        return put_in(formula, {s: self.values[s.name] for s in typed})

    def value_of(self, formula: sp.Expr) -> sp.Expr:
        """A formula as typed, with its parameters and its quantities put in."""
        return self.resolved(self.with_values(formula))

    def resolved(self, formula: sp.Basic, data: Data | None = None) -> sp.Basic:
        """Put in the quantities. `data` is that of the expectation that `formula` lies in."""
        if isinstance(formula, Quantity):
            return assume_positive(self._quantity(formula.name))
        if formula == ZETA:
            return x if data == "real" else z
        if not formula.has(*DERIVED, ZETA):
            return formula
        if isinstance(formula, Mean):
            return self._mean(formula.args[0], "complex" if formula.args[1] else "real")
        if isinstance(formula, Var):
            body, data = formula.args[0], self._kernel().data
            mean = self._mean(body, data)
            return self._mean(body * sp.conjugate(body), data) - mean * sp.conjugate(mean)
        if isinstance(formula, moment | free_cumulant):
            law = _general_law() if self.kernel is None else self.kernel.law()
            value = getattr(law, type(formula).__name__)(int(formula.args[0]))
            return self.of_law(assume_positive(value))
        arguments = [self.resolved(argument, data) for argument in formula.args]
        return self._kernel_at(arguments[0]) if isinstance(formula, k) else formula.func(*arguments)

    @cached_property
    def equation(self) -> sp.Eq:
        general = _general_law().equation()
        return sp.Eq(*map(self.of_law, general.args), evaluate=False)

    def of_law(self, general: sp.Expr) -> sp.Expr:
        """A formula of a law, with its gamma and any alpha, alpha_tilde and omega put in."""
        names = {symbol.name for symbol in general.free_symbols - {m, z}}
        self.conditions.append(self.values["gamma"] > 0)
        if self.kernel is None:
            self.conditions.append(self.values["omega"] >= 0)
        derived = names & set(COEFFICIENTS) if self.kernel is not None else set()
        values = {name: self.resolved(Quantity(name)) for name in derived}
        own = names - derived if self.kernel is None else {"gamma"}
        return substitute(general, values | {name: self.values[name] for name in own})

    def _kernel(self) -> Kernel:
        assert self.kernel is not None, "without a kernel, the reader makes no quantities"
        return self.kernel

    def _quantity(self, name: str) -> sp.Expr:
        kernel = self._kernel()
        if name in COEFFICIENTS:
            return getattr(kernel, name)
        first, second, joined = _HERMITE.findall(name)[0]
        if kernel.data == "complex" and len(joined) == 2:
            first, second = joined
        if (kernel.data == "complex") != bool(first):
            form = "a_{k,l}" if kernel.data == "complex" else "a_k"
            raise InputError(f"the coefficients for {kernel.data} data are {form}; got {name}")
        return kernel.hermite(*map(int, (first, second) if first else (joined,)))

    def _kernel_at(self, argument: sp.Expr) -> sp.Expr:
        formula = assume_positive(self._kernel().formula)
        if self._kernel().data == "real":
            return put_in(formula, {x: argument})
        if argument == z:
            return formula
        return put_in(formula, {z: argument, x: sp.re(argument), y: sp.im(argument)})

    def _mean(self, body: sp.Expr, data: Data) -> sp.Expr:
        if data == "real":
            body = body.xreplace({z: x})
        body = self.resolved(body, data)
        if m in body.free_symbols:
            raise InputError("m can't stand inside E[...], where z is the kernel's argument")
        if data == "real" and y in body.free_symbols:
            raise InputError("real data has no imaginary part y")
        value, conditions = expect_with_conditions(body, data)
        self.conditions.append(assume_positive(conditions))
        return assume_positive(value)
