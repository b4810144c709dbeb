"""What `kspec derive` prints, as text, JSON or LaTeX."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from ..algebra import evaluate
from ..caching import cached_property
from ..kernels import Kernel, kernel_of
from ..laws import Law
from ..limits import Limit
from ..notation import canonical_name, escape_latex, exact, to_latex, to_text, z
from ..precision import decimal_text, is_estimated
from .output import columns, json_text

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


@dataclass(frozen=True)
class Quantity:
    """An exact result, with its decimal if it is a number."""

    name: str
    symbol: str
    formula: sp.Expr
    decimal: str | None

    def record(self) -> dict[str, Any]:
        formula = self.formula
        return {"exact": to_text(formula), "latex": to_latex(formula), "value": self.decimal}

    def row(self) -> tuple[str, ...]:
        return self.name, to_text(self.formula), *self._decimals("")

    def latex(self) -> str:
        decimals = map(_decimal_latex, self._decimals(r"\approx "))
        return " ".join([f"{self.symbol} &= {to_latex(self.formula)}", *decimals])

    def _decimals(self, prefix: str) -> list[str]:
        return [] if self.decimal is None or self.formula.is_Integer else [prefix + self.decimal]


@dataclass(frozen=True)
class Derivation:
    """A kernel's law, with the options that say how much of it to show."""

    law: Law
    settings: dict[str, str]
    digits: int
    hermite_order: int | None
    moment_count: int
    general: bool

    def text(self) -> str:
        kernel = self.kernel
        reading = [
            ("kernel", f"{self._heading} = {to_text(kernel.formula)}"),
            ("data", kernel.data),
        ]
        reading += [("with", f"{name} = {to_text(value)}") for name, value in self._given.items()]
        if self._has_ratio:
            reading.append(("gamma", to_text(self._gamma)))
        first, *rest = (_term_text(c, power) for (power,), c in self._polynomial.terms())
        equations = [
            ("equation", self._equation_text),
            ("polynomial", first),
            *(("", f"+ {term}") for term in rest),
            ("degree", f"{self._polynomial.degree()} in m"),
        ]
        spectrum: list[tuple[str, ...]] = [("support", f"[{a}, {b}]") for a, b in self._support]
        spectrum += [part.row() for atom in self._atoms for part in atom]
        groups = [self._coefficients, self._hermite, self._moments]
        sections: list[Sequence[tuple[str, ...]]] = [
            reading,
            *([each.row() for each in group] for group in groups),
        ]
        sections += [equations, spectrum, [("note", note) for note in self._notes]]
        return columns(row for rows in sections if rows for row in [*rows, ()])

    def json(self) -> str:
        kernel, law = self.kernel, self.law
        atoms = [{"location": at.decimal, "mass": mass.decimal} for at, mass in self._atoms]
        record = {
            "kernel": to_text(kernel.formula),
            "data": kernel.data,
            "gamma": to_text(self._gamma),
            "parameters": {name: to_text(value) for name, value in self._given.items()},
            "conditions": to_text(kernel.conditions),
            "digits": self.digits,
            "status": "estimated" if self._is_estimated else "proven",
            **{each.name: each.record() for each in self._coefficients},
            "hermite": {each.name: each.record() for each in self._hermite},
            "moments": [each.record() for each in self._moments],
            "equation": self._equation_text,
            "polynomial": to_text(self._polynomial),
            "degree": self._polynomial.degree(),
            "coefficients": [to_text(c) for c in reversed(self._polynomial.all_coeffs())],
            "latex": law.latex(general=self.general),
            "support": None if law.free_symbols else self._support,
            "atoms": None if law.free_symbols else atoms,
            "notes": self._notes,
        }
        return json_text(record)

    def latex(self) -> str:
        """The body of a document that loads amsmath and amssymb."""
        subject = (
            f"For {self.kernel.data} data and ${self._heading} = {to_latex(self.kernel.formula)}$"
        )
        for name, value in self._given.items():
            subject += f", with ${to_latex(sp.Symbol(name))} = {to_latex(value)}$"
        if self._has_ratio:
            subject += f", at $n/p = {to_latex(self._gamma)}$"
        blocks = [f"{subject}:"]
        quantities = [*self._coefficients, *self._hermite, *self._moments]
        blocks.append(_environment("align*", [each.latex() for each in quantities]))
        blocks.append("The Stieltjes transform $m = m(z)$ of the limiting law satisfies")
        blocks.append(_environment("equation*", [self.law.latex(general=self.general)]))
        blocks.append("and so is a root of the polynomial with these coefficients:")
        blocks.append(_environment("center", [self.law.latex_table(general=self.general)]))
        if self._support:
            intervals = (f"[{_decimal_latex(a)},\\ {_decimal_latex(b)}]" for a, b in self._support)
            blocks += ["The density is supported on", _environment("gather*", list(intervals))]
        for atom in self._atoms:
            lines = [part.latex() for part in atom]
            blocks += ["There is an atom at $x_0$:", _environment("align*", lines)]
        return "\n".join([*blocks, *map(escape_latex, self._notes)])

    @property
    def kernel(self) -> Kernel:
        """The law's own kernel, in which a parameter named gamma is gamma_k as in the equation."""
        kernel = kernel_of(self.law)
        assert kernel is not None
        return kernel

    @property
    def _heading(self) -> str:
        return "k(z)" if self.kernel.data == "complex" else "k(x)"

    @property
    def _gamma(self) -> sp.Expr:
        return self.law.recipe.parameters[-1]

    @property
    def _has_ratio(self) -> bool:
        return to_text(self._gamma) != "gamma"

    @property
    def _given(self) -> dict[str, sp.Expr]:
        """The values of the kernel's parameters, as they were read."""
        return {canonical_name(name): exact(value) for name, value in self.settings.items()}

    @cached_property
    def _coefficients(self) -> list[Quantity]:
        return [
            self._quantity(name, symbol, getattr(self.kernel, name))
            for name, symbol in _COEFFICIENTS.items()
        ]

    @cached_property
    def _hermite(self) -> list[Quantity]:
        quantities = []
        for orders in self._hermite_orders():
            name = f"a_{{{','.join(map(str, orders))}}}"
            quantities.append(self._quantity(name, name, self.kernel.hermite(*orders)))
        return quantities

    def _hermite_orders(self) -> Iterator[tuple[int, ...]]:
        if self.hermite_order is None:
            return
        for total in range(_LISTED_ORDER[self.kernel.data].read(self.hermite_order) + 1):
            if self.kernel.data == "real":
                yield (total,)
            else:
                yield from ((total - second, second) for second in range(total + 1))

    @cached_property
    def _moments(self) -> list[Quantity]:
        return [
            self._quantity(f"moment({order})", f"M_{{{order}}}", moment)
            for order, moment in enumerate(self.law.moments(self.moment_count), 1)
        ]

    @property
    def _equation_text(self) -> str:
        """With z first, as it is written by hand."""
        left, right = self.law.equation(general=self.general).args
        pulls = f" + {to_text(right - z)}" if right != z else ""
        return f"{to_text(left)} = z{pulls}"

    @cached_property
    def _polynomial(self) -> sp.Poly:
        return self.law.polynomial(general=self.general)

    @cached_property
    def _support(self) -> list[list[str]]:
        intervals = [] if self.law.free_symbols else self.law.support(digits=self.digits)
        return [[self._decimal(edge) for edge in ends] for ends in intervals]

    @cached_property
    def _atoms(self) -> list[tuple[Quantity, Quantity]]:
        return [
            (self._quantity("atom at", "x_0", at), self._quantity("its mass", r"\text{mass}", mass))
            for at, mass in ([] if self.law.free_symbols else self.law.atoms(exact=True))
        ]

    @property
    def _is_estimated(self) -> bool:
        return is_estimated(*(each.formula for each in [*self._coefficients, *self._hermite]))

    @property
    def _notes(self) -> list[str]:
        """The law's notes, but for the data type, which has a place of its own."""
        notes = [note for note in self.law.notes if note != f"The data is {self.kernel.data}."]
        if self._is_estimated:
            notes.append(
                "Decimals that rest on E[...] come from quadrature, with an estimated error."
            )
        return notes

    def _quantity(self, name: str, symbol: str, formula: sp.Expr) -> Quantity:
        decimal = None if formula.free_symbols else self._decimal(evaluate(formula, self.digits))
        return Quantity(name, symbol, formula, decimal)

    def _decimal(self, number: Any) -> str:
        real, imaginary = (decimal_text(part, self.digits) for part in (number.real, number.imag))
        if not number.imag:
            return real
        return f"{real} + {imaginary}*I".replace("+ -", "- ") if number.real else f"{imaginary}*I"


def _term_text(coefficient: sp.Expr, power: int) -> str:
    if power == 0:
        return to_text(coefficient)
    variable = "m" if power == 1 else f"m**{power}"
    factor = to_text(coefficient) if coefficient.is_Atom else f"({to_text(coefficient)})"
    return f"{factor}*{variable}"


def _decimal_latex(decimal: str) -> str:
    return re.sub(r"e\+?(-?\d+)", r" \\cdot 10^{\1}", decimal).replace("*I", r"\,i")


def _environment(name: str, lines: list[str]) -> str:
    return "\n".join([rf"\begin{{{name}}}", " \\\\\n".join(lines), rf"\end{{{name}}}"])
