"""The named kernels with their coefficients, as a page of the manual."""

import sympy as sp

from ..algebra import evaluate
from ..notation import CATALOGUE, NamedFormula, to_latex, to_text
from .kernel import Kernel

_SYMBOLS = {
    "mean": r"\mathbb{E}\,k",
    "alpha": r"\alpha",
    "alpha_tilde": r"\tilde\alpha",
    "omega": r"\omega",
}
_INTRODUCTION = """# Catalogue of kernels

These names work in any formula, with any arguments: `relu(x - 1)`, `modrelu(z, 1/2)`. Each stands
for its formula and nothing more, so its coefficients are derived like those of any other kernel.
Parameters are taken as positive; [Kernels](kernels.md) explains that, and the expectations that
stand where there is no closed form.

`kspec kernels --markdown --output docs/catalogue.md` writes this page."""


def coefficients_of(kernel: Kernel) -> dict[str, sp.Expr]:
    """The coefficients by name. Real data has no alpha_tilde to speak of."""
    names = (name for name in _SYMBOLS if kernel.data == "complex" or name != "alpha_tilde")
    return {name: getattr(kernel, name) for name in names}


def catalogue_page() -> str:
    return "\n\n".join([_INTRODUCTION, *map(_section, CATALOGUE.values())]) + "\n"


def _section(entry: NamedFormula) -> str:
    kernel = Kernel(entry.call)
    sentences = [f"{entry.description}: `{entry.formula}`, for {kernel.data} data."]
    sentences += [f"Left out, `{name}` is {value}." for name, value in entry.defaults.items()]
    if kernel.conditions != sp.true:
        sentences.append(f"The formulas need `{to_text(kernel.conditions)}`.")
    rows = [_row(name, value) for name, value in coefficients_of(kernel).items()]
    mathematics = "\n".join(
        ["```math", r"\begin{aligned}", " \\\\\n".join(rows), r"\end{aligned}", "```"]
    )
    return "\n\n".join([f"## `{entry.call}`", " ".join(sentences), mathematics])


def _row(name: str, value: sp.Expr) -> str:
    row = f"{_SYMBOLS[name]} &= {to_latex(value)}"
    return (
        row if value.free_symbols or value.is_Rational else rf"{row} \approx {evaluate(value):.10g}"
    )
