"""A document that is written once and rendered as Markdown or as LaTeX."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from ..notation import escape_latex, escape_markdown, to_latex

_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath,amssymb,array,graphicx,longtable}
\setlength{\textwidth}{16.5cm}\setlength{\oddsidemargin}{0cm}
\setlength{\textheight}{23cm}\setlength{\topmargin}{-1.5cm}
\setlength{\parindent}{0pt}\setlength{\parskip}{0.6em}\setlength{\emergencystretch}{4em}
\renewcommand{\arraystretch}{1.35}
\newsavebox{\shown}
\newcommand{\display}[1]{\sbox{\shown}{$\displaystyle #1$}%
  \[\ifdim\wd\shown>\linewidth\resizebox{0.99\linewidth}{!}{\usebox{\shown}}\else\usebox{\shown}\fi\]}
\begin{document}"""
_HEADINGS = ("section", "subsection", "subsubsection")
# TeX can't measure a box wider than 5 m, so a longer formula is set as running text.
_LONGEST_DISPLAY = 700


@dataclass(frozen=True)
class Math:
    """LaTeX that the program itself wrote. It is the one thing that a report doesn't escape."""

    latex: str


@dataclass(frozen=True)
class _Block:
    markdown: str
    latex: str


class Report:
    r"""Headings, paragraphs, formulas, tables and figures.

    Wherever content goes, text stays text, and a SymPy object becomes mathematics. A tuple joins
    several of them.

    >>> report = Report("Draft 2")
    >>> report.paragraph("We expect a_1 to be ", sp.sqrt(2), ".")
    >>> print(report.markdown())
    # Draft 2
    <BLANKLINE>
    We expect a\_1 to be $\sqrt{2}$.
    """

    def __init__(self, title: str | None = None) -> None:
        self._blocks: list[_Block] = []
        if title is not None:
            self.heading(title, level=1)

    def heading(self, content: Any, level: int = 2) -> None:
        text = _inline(content)
        self._add(f"{'#' * level} {text.markdown}", rf"\{_HEADINGS[level - 1]}*{{{text.latex}}}")

    def paragraph(self, *content: Any, lead: Any = None) -> None:
        """`lead` opens the paragraph in bold."""
        text = _inline(content)
        if lead is None:
            self._blocks.append(text)
        else:
            bold = _inline(lead)
            markdown = f"**{bold.markdown.strip()}** {text.markdown}"
            self._add(markdown.rstrip(), rf"\textbf{{{bold.latex}}} {text.latex}".rstrip())

    def formula(self, formula: sp.Basic | Math) -> None:
        latex = _latex_of(formula)
        short = len(latex) <= _LONGEST_DISPLAY
        shown = (
            rf"\display{{{latex}}}" if short else rf"{{\raggedright$\displaystyle {latex}$\par}}"
        )
        self._add(f"$$\n{latex}\n$$", shown)

    def table(self, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
        cells = [[_inline(cell) for cell in row] for row in (header, *rows)]
        lines = ["| " + " | ".join(cell.markdown for cell in row) + " |" for row in cells]
        lines.insert(1, "|" + "---|" * len(header))
        top, *body = (" & ".join(f"{{}}{cell.latex}" for cell in row) + r" \\" for row in cells)
        latex = [
            rf"\begin{{longtable}}{{{_column_widths(cells)}}}",
            r"\hline",
            top,
            r"\hline\endhead",
        ]
        self._add("\n".join(lines), "\n".join([*latex, *body, r"\hline", r"\end{longtable}"]))

    def figure(self, path: str, caption: Any) -> None:
        """`path` is relative to the document."""
        text, graphic = _inline(caption), rf"\includegraphics[width=0.9\linewidth]{{{path}}}"
        together = rf"\begin{{minipage}}{{\linewidth}}\centering{graphic}\par {text.latex}"
        self._add(f"![]({path})\n\n{text.markdown}", together + r"\end{minipage}")

    def extend(self, other: "Report") -> None:
        self._blocks += other._blocks

    def markdown(self) -> str:
        return "\n\n".join(block.markdown for block in self._blocks) + "\n"

    def latex(self) -> str:
        """A whole document, for a plain pdflatex."""
        body = (block.latex for block in self._blocks)
        return "\n\n".join([_PREAMBLE, *body, r"\end{document}"]) + "\n"

    def __repr__(self) -> str:
        return self.markdown()

    _repr_markdown_ = markdown

    Math = Math

    def _add(self, markdown: str, latex: str) -> None:
        self._blocks.append(_Block(markdown, latex))


def _latex_of(formula: sp.Basic | Math) -> str:
    return formula.latex if isinstance(formula, Math) else to_latex(formula)


def _inline(content: Any) -> _Block:
    if isinstance(content, tuple | list):
        parts = [_inline(part) for part in content]
        return _Block("".join(p.markdown for p in parts), "".join(p.latex for p in parts))
    if isinstance(content, sp.Basic | Math):
        latex = _latex_of(content)
        # A bar would end a cell of a Markdown table.
        barless = latex.replace(r"\|", r"\Vert ").replace("|", r"\vert ").strip()
        return _Block(f"${barless}$", f"${latex}$")
    return _Block(escape_markdown(str(content)), escape_latex(str(content)))


def _column_widths(cells: list[list[_Block]]) -> str:
    """Share the line among the columns, by their longest cells and within bounds."""
    sizes = [
        min(max(len(cell.markdown) for cell in column), 48) + 6
        for column in zip(*cells, strict=True)
    ]
    scale = min((1 - 0.027 * len(sizes)) / sum(sizes), 0.012)
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{{size * scale:.3f}\linewidth}}" for size in sizes
    )
