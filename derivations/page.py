"""What a derivation writes on: prose, formulas, verdicts and pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import sympy as sp

import kspec_sym as ks

Math = ks.Report.Math


@dataclass(frozen=True)
class Paper:
    """`name` is the stem of the audit page. Each script has a function `derive(page)`."""

    name: str
    title: str
    introduction: str
    scripts: tuple[str, ...]
    claims: Path | None = None


class Page:
    """In any text here, `$...$` is LaTeX. A step that goes otherwise than it expects raises."""

    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self.body = ks.Report()
        self.findings: list[tuple] = []
        self.figures: dict[str, tuple[Callable, tuple[float, float]]] = {}
        self.unused_claims = [verdict.name for verdict in _verdicts(paper.claims)]

    def heading(self, text: str, level: int = 2) -> None:
        self.body.heading(_content(text), level)

    def say(self, *content) -> None:
        """A paragraph of text and SymPy formulas."""
        self.body.paragraph(_content(content))

    def show(self, *sides) -> None:
        """Display formulas joined by equals signs. Text here is LaTeX."""
        latex = (
            side if isinstance(side, str) else ks.to_latex(sp.sympify(side, strict=True))
            for side in sides
        )
        self.body.formula(Math(" = ".join(latex)))

    def table(self, header, rows) -> None:
        self.body.table([_content(cell) for cell in header], [map(_content, row) for row in rows])

    def figure(self, name: str, draw: Callable, caption: str, size=(9, 3.5)) -> None:
        """`draw(figure)` fills a Matplotlib figure. It is called only when the page is written."""
        path = f"figures/{self.paper.name}-{name}.png"
        self.figures[path] = draw, size
        self.body.figure(path, _content(caption))

    def claim(self, name: str, expect: str = "proved"):
        """Show the verdict of a claim in the paper's claims file, and return it."""
        self.unused_claims.remove(name)
        return self._verdict(_verdicts(self.paper.claims)[name], expect)

    def check(self, name: str, claimed, derived=None, expect: str = "proved", **options):
        """Show the verdict of `ks.verify(claimed, derived, **options)`, and return it."""
        return self._verdict(ks.verify(claimed, derived, **options).named(name), expect)

    def require(self, holds, what: str) -> None:
        """Stop unless a statement that the prose makes is true."""
        if not holds:
            raise AssertionError(f"the page says, wrongly, that {what}")

    def finding(self, where: str, as_read, status: str, outcome="") -> None:
        """A row of the summary. `status` is a verdict's, or "computed", "simulated" or "remark"."""
        self.findings.append(tuple(map(_content, (where, as_read, status, outcome))))

    def document(self):
        report = ks.Report(self.paper.title)
        for paragraph in self.paper.introduction.split("\n\n"):
            report.paragraph(_content(paragraph))
        report.heading("Summary")
        report.table(["Where", "As we read it", "Verdict", "Finding"], self.findings)
        report.extend(self.body)
        return report

    def _verdict(self, verdict, expect: str):
        self.require(verdict.status == expect, f"this is {expect}:\n{verdict!r}")
        self.body.extend(verdict.report())
        return verdict


@cache
def _verdicts(claims: Path | None):
    return ks.check_claims(claims) if claims else []


def _content(content):
    if isinstance(content, tuple | list):
        return [_content(part) for part in content]
    if not isinstance(content, str):
        return content
    return [Math(part) if index % 2 else part for index, part in enumerate(content.split("$"))]
