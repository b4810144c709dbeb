"""A derivation as text, JSON or LaTeX."""

import re
from collections.abc import Sequence
from typing import Any

import sympy as sp

from ..notation import escape_latex, to_latex, to_text, z
from .derivation import Derivation, Quantity
from .output import columns, json_text

Row = tuple[str, ...]

# An align* can't break across pages.
_LINES_PER_DISPLAY = 12


def as_text(found: Derivation) -> str:
    kernel = found.kernel
    first, *rest = (_term_text(c, power) for (power,), c in found.polynomial.terms())
    sections: list[Sequence[Row]] = [
        [
            ("kernel", f"{found.heading} = {to_text(kernel.formula)}"),
            ("data", kernel.data),
            *(("with", f"{name} = {to_text(value)}") for name, value in found.given.items()),
            *([("gamma", to_text(found.gamma))] if found.has_ratio else []),
        ],
        _rows(found.coefficients),
        _rows(found.hermite),
        _rows(found.moments),
        [
            ("equation", _equation_text(found)),
            ("polynomial", first),
            *(("", f"+ {term}") for term in rest),
            ("degree", f"{found.polynomial.degree()} in m"),
        ],
        [("support", f"[{low}, {high}]") for low, high in found.support],
        *map(_rows, found.atoms),
        [("note", note) for note in found.notes],
    ]
    return columns(row for rows in sections if rows for row in [*rows, ()])


def _rows(quantities: Sequence[Quantity]) -> list[Row]:
    return [(each.name, to_text(each.formula), *_telling_decimal(each)) for each in quantities]


def _telling_decimal(quantity: Quantity) -> list[str]:
    """The decimal, unless there is none or it would only repeat an integer."""
    return [quantity.decimal] if quantity.decimal and not quantity.formula.is_Integer else []


def _equation_text(found: Derivation) -> str:
    """With z first, as an author would write it."""
    left, right = found.law.equation(general=found.general).args
    return f"{to_text(left)} = z" + (f" + {to_text(right - z)}" if right != z else "")


def _term_text(coefficient: sp.Expr, power: int) -> str:
    if power == 0:
        return to_text(coefficient)
    factor = to_text(coefficient) if coefficient.is_Atom else f"({to_text(coefficient)})"
    return f"{factor}*m" if power == 1 else f"{factor}*m**{power}"


def as_json(found: Derivation) -> str:
    kernel, law = found.kernel, found.law
    atoms = [{"location": at.decimal, "mass": mass.decimal} for at, mass in found.atoms]
    record = {
        "kernel": to_text(kernel.formula),
        "data": kernel.data,
        "gamma": to_text(found.gamma),
        "parameters": {name: to_text(value) for name, value in found.given.items()},
        "conditions": to_text(kernel.conditions),
        "digits": found.digits,
        "status": "estimated" if found.is_estimated else "proven",
        **{each.name: _record(each) for each in found.coefficients},
        "hermite": {each.name: _record(each) for each in found.hermite},
        "moments": [_record(each) for each in found.moments],
        "equation": _equation_text(found),
        "polynomial": to_text(found.polynomial),
        "degree": found.polynomial.degree(),
        "coefficients": [to_text(c) for c in reversed(found.polynomial.all_coeffs())],
        "latex": law.latex(general=found.general),
        "support": None if law.free_symbols else found.support,
        "atoms": None if law.free_symbols else atoms,
        "notes": found.notes,
    }
    return json_text(record)


def _record(quantity: Quantity) -> dict[str, Any]:
    formula = quantity.formula
    return {"exact": to_text(formula), "latex": to_latex(formula), "value": quantity.decimal}


def as_latex(found: Derivation) -> str:
    """The body of a document that loads amsmath and amssymb."""
    kernel, law = found.kernel, found.law
    subject = f"For {kernel.data} data and ${found.heading} = {to_latex(kernel.formula)}$"
    for name, value in found.given.items():
        subject += f", with ${to_latex(sp.Symbol(name))} = {to_latex(value)}$"
    if found.has_ratio:
        subject += f", at $n/p = {to_latex(found.gamma)}$"
    blocks = [
        f"{subject}:",
        *_aligned([*found.coefficients, *found.hermite, *found.moments]),
        "The Stieltjes transform $m = m(z)$ of the limiting law satisfies",
        _environment("equation*", [law.latex(general=found.general)]),
        "and so is a root of the polynomial with these coefficients:",
        _environment("center", [law.latex_table(general=found.general)]),
    ]
    if found.support:
        intervals = [r"[{},\ {}]".format(*map(_decimal_latex, ends)) for ends in found.support]
        blocks += ["The density is supported on", _environment("gather*", intervals)]
    for atom in found.atoms:
        blocks += ["There is an atom at $x_0$:", *_aligned(atom)]
    return "\n".join([*blocks, *map(escape_latex, found.notes)])


def _aligned(quantities: Sequence[Quantity]) -> list[str]:
    lines = [
        r" \approx ".join(
            [
                f"{each.symbol} &= {to_latex(each.formula)}",
                *map(_decimal_latex, _telling_decimal(each)),
            ]
        )
        for each in quantities
    ]
    starts = range(0, len(lines), _LINES_PER_DISPLAY)
    return [_environment("align*", lines[start : start + _LINES_PER_DISPLAY]) for start in starts]


def _decimal_latex(decimal: str) -> str:
    return re.sub(r"e\+?(-?\d+)", r" \\cdot 10^{\1}", decimal).replace("*I", r"\,i")


def _environment(name: str, lines: list[str]) -> str:
    return "\n".join([rf"\begin{{{name}}}", " \\\\\n".join(lines), rf"\end{{{name}}}"])
