"""Numbers, formulas and lists of them, as text or LaTeX."""

from typing import Any

import mpmath
import numpy as np
import sympy as sp

from ..notation import to_latex, to_text


def shown(value: Any, digits: int = 8, in_latex: bool = False) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(shown(entry, digits, in_latex) for entry in value)}]"
    if isinstance(value, sp.Expr):
        return to_latex(value) if in_latex else to_text(value)
    if not isinstance(value, float | mpmath.mpf):
        return repr(value)
    text = str(mpmath.nstr(mpmath.mpmathify(value), digits))
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if in_latex and exponent else text


def aligned(rows: list[str]) -> str:
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"
