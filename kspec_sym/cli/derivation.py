"""The facts that `kspec derive` reports, whatever the format."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from ..algebra import evaluate
from ..caching import cached_property
from ..kernels import Kernel, kernel_of
from ..laws import Law
from ..limits import Limit
from ..notation import canonical_name, exact
from ..precision import decimal_text, is_estimated

_LISTED_ORDER = {
    "real": Limit("the Hermite order to list", 300),
    "complex": Limit("the Hermite order to list for complex data", 40),
}
_COEFFICIENTS = {
    "mean": r"\mathbb{E}[k]",
    "alpha": r"\alpha",
    "alpha_tilde": r"\tilde{\alpha}",
    "omega": r"\omega",
}
_ESTIMATED = "Decimals that rest on E[...] come from quadrature, with an estimated error."


class Quantity(NamedTuple):
    """An exact result, named in text and in LaTeX, with its decimal if it is a number."""

    name: str
    symbol: str
    formula: sp.Expr
    decimal: str | None


@dataclass(frozen=True)
class Derivation:
    """A kernel's law, with the options that say how much of it to show."""

    law: Law
    settings: dict[str, str]
    digits: int
    hermite_order: int | None
    moment_count: int
    general: bool

    @property
    def kernel(self) -> Kernel:
        """The law's own kernel, in which a parameter named gamma is gamma_k as in the equation."""
        kernel = kernel_of(self.law)
        assert kernel is not None
        return kernel

    @property
    def heading(self) -> str:
        return "k(z)" if self.kernel.data == "complex" else "k(x)"

    @property
    def gamma(self) -> sp.Expr:
        return self.law.recipe.parameters[-1]

    @property
    def has_ratio(self) -> bool:
        return getattr(self.gamma, "name", None) != "gamma"

    @property
    def given(self) -> dict[str, sp.Expr]:
        """The values of the kernel's parameters, as they were read."""
        return {canonical_name(name): exact(value) for name, value in self.settings.items()}

    @cached_property
    def coefficients(self) -> list[Quantity]:
        return [
            self._quantity(name, symbol, getattr(self.kernel, name))
            for name, symbol in _COEFFICIENTS.items()
        ]

    @cached_property
    def hermite(self) -> list[Quantity]:
        if self.hermite_order is None:
            return []
        totals = range(_LISTED_ORDER[self.kernel.data].read(self.hermite_order) + 1)
        if self.kernel.data == "real":
            return [self._hermite(total) for total in totals]
        return [self._hermite(total - k, k) for total in totals for k in range(total + 1)]

    @cached_property
    def moments(self) -> list[Quantity]:
        return [
            self._quantity(f"moment({order})", f"M_{{{order}}}", moment)
            for order, moment in enumerate(self.law.moments(self.moment_count), 1)
        ]

    @cached_property
    def polynomial(self) -> sp.Poly:
        return self.law.polynomial(general=self.general)

    @cached_property
    def support(self) -> list[list[str]]:
        intervals = [] if self.law.free_symbols else self.law.support(digits=self.digits)
        return [[self._decimal(edge) for edge in ends] for ends in intervals]

    @cached_property
    def atoms(self) -> list[tuple[Quantity, Quantity]]:
        return [
            (self._quantity("atom at", "x_0", at), self._quantity("its mass", r"\text{mass}", mass))
            for at, mass in ([] if self.law.free_symbols else self.law.atoms(exact=True))
        ]

    @property
    def is_estimated(self) -> bool:
        return is_estimated(*(each.formula for each in [*self.coefficients, *self.hermite]))

    @property
    def notes(self) -> list[str]:
        """The law's notes, but for the data type, which has a place of its own."""
        notes = [note for note in self.law.notes if note != f"The data is {self.kernel.data}."]
        return [*notes, _ESTIMATED] if self.is_estimated else notes

    def _hermite(self, *orders: int) -> Quantity:
        name = f"a_{{{','.join(map(str, orders))}}}"
        return self._quantity(name, name, self.kernel.hermite(*orders))

    def _quantity(self, name: str, symbol: str, formula: sp.Expr) -> Quantity:
        decimal = None if formula.free_symbols else self._decimal(evaluate(formula, self.digits))
        return Quantity(name, symbol, formula, decimal)

    def _decimal(self, number: Any) -> str:
        """By the Hermitian condition, each result is real or purely imaginary."""
        if number.imag:
            return f"{decimal_text(number.imag, self.digits)}*I"
        return decimal_text(number.real, self.digits)
