"""What a check finds, and how it is shown."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import mpmath
import sympy as sp

from ..notation import escape_latex, symbol, to_latex, to_text
from .documents import Math, Report

Status = Literal["proved", "agrees", "undecided", "refuted"]
# From the best to the worst, which is how the parts of a claim combine.
STATUSES: tuple[Status, ...] = ("proved", "agrees", "undecided", "refuted")

# A sentence in pieces, so that a report can typeset the formulas in it.
Remark = tuple[str | sp.Basic, ...]

_FORMAT = 1
_SIGNS = {"=": "=", "≈": r"\approx"}


@dataclass(frozen=True)
class Witness:
    """Exact values at which the two sides differ, and the sides there as mpmath numbers.

    `digits` of them are shown. `estimated` means that a side rests on quadrature.
    """

    point: dict[str, sp.Expr]
    claimed: Any
    derived: Any
    difference: Any
    digits: int
    estimated: bool
    labels: tuple[str, str] = ("claimed", "derived")

    def values(self) -> tuple[str, str]:
        first, second = (_decimal(value, self.digits) for value in (self.claimed, self.derived))
        return first, second

    def remark(self) -> Remark:
        place = (sp.Eq(symbol(name), value, evaluate=False) for name, value in self.point.items())
        pairs = zip(self.labels, self.values(), strict=True)
        parts = [f"{label} {value}" for label, value in pairs]
        if self.difference is not None and (self.digits > 20 or len(set(self.values())) == 1):
            parts.append(f"difference {_decimal(self.difference, 3)}")
        comparison = ", ".join(parts) + (" (estimated)" if self.estimated else "")
        return ("at ", *_listed(place), f": {comparison}") if self.point else (comparison,)

    def __repr__(self) -> str:
        return _as_text(self.remark())

    def _repr_latex_(self) -> str:
        parts = (
            rf"\text{{{escape_latex(part)}}}" if isinstance(part, str) else to_latex(part)
            for part in self.remark()
        )
        return f"${''.join(parts)}$"


def _listed(formulas: Iterable[sp.Basic]) -> Remark:
    return tuple(part for formula in formulas for part in (", ", formula))[1:]


def _as_text(remark: Remark) -> str:
    return "".join(part if isinstance(part, str) else to_text(part) for part in remark)


def _decimal(value: Any, digits: int) -> str:
    real, imaginary = (mpmath.nstr(part, digits) for part in (value.real, value.imag))
    if value.imag == 0:
        return str(real)
    if value.real == 0:
        return f"{imaginary}i"
    return f"{real} {'-' if value.imag < 0 else '+'} {imaginary.lstrip('-')}i"


@dataclass(frozen=True)
class Verdict:
    """The outcome of one claim. It is true if the status is "proved" or "agrees".

    `sides` and `relations` are the claim as it was read, and `domain` is where it was checked.
    A refuted claim has a `witness`, and if they can be had, the `correct` formula and a `hint`.
    """

    status: Status
    reason: str
    witness: Witness | None = None
    correct: sp.Basic | None = None
    slip: Remark = ()
    sides: tuple[sp.Expr, ...] = ()
    relations: tuple[str, ...] = ()
    domain: sp.Basic = sp.true
    kernel: sp.Expr | None = None
    data: str | None = None
    notes: tuple[str, ...] = ()
    name: str | None = None

    def __bool__(self) -> bool:
        return self.status in ("proved", "agrees")

    def named(self, name: str) -> "Verdict":
        """The same verdict, under the name that a report gives it."""
        return replace(self, name=name)

    @property
    def hint(self) -> str | None:
        """The simple slip that would explain a refutation, if one was found."""
        return _as_text(self.slip) or None

    @property
    def claim(self) -> str:
        """The claim as read, in text that reads back."""
        signs = ["", *(" = " if sign == "=" else " ~= " for sign in self.relations)]
        return "".join(sign + to_text(side) for sign, side in zip(signs, self.sides, strict=False))

    def claim_latex(self) -> str:
        signs = ["", *(f" {_SIGNS[sign]} " for sign in self.relations)]
        return "".join(sign + to_latex(side) for sign, side in zip(signs, self.sides, strict=False))

    def details(self) -> Iterator[tuple[str, str]]:
        """Each label with its text, as the command prints them."""
        yield "claim", self.claim
        if self.kernel is not None:
            yield "kernel", f"{to_text(self.kernel)}, for {self.data} data"
        if self.domain != sp.true:
            yield "domain", to_text(self.domain)
        if self.witness is not None:
            yield "witness", repr(self.witness)
        if self.correct is not None:
            yield "correct", to_text(self.correct)
        if self.hint:
            yield "hint", self.hint
        yield from (("note", note) for note in self.notes)

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "status": self.status,
            "reason": self.reason,
            "claim": self.claim,
            "kernel": None if self.kernel is None else to_text(self.kernel),
            "data": self.data,
            "domain": to_text(self.domain),
            "witness": self.witness and _witness_json(self.witness),
            "correct": None if self.correct is None else to_text(self.correct),
            "hint": self.hint,
            "notes": list(self.notes),
        }

    def report(self) -> Report:
        """The claim as read, the verdict and the correction, as part of a document."""
        report = Report()
        setting: list[Any] = []
        if self.kernel is not None:
            setting = ["For the kernel ", self.kernel, f" and {self.data} data"]
        if self.domain != sp.true:
            conditions = sorted(sp.And.make_args(self.domain), key=to_text)
            setting += [", where " if setting else "Where ", *_listed(conditions)]
        if setting or self.name:
            name = self.name and f"{self.name.rstrip('.')}."
            report.paragraph(*setting, ":" if setting else "", lead=name)
        # A bare correct formula is the other side, which needn't be shown twice.
        alone = isinstance(self.correct, sp.Expr)
        report.formula(self.sides[0] if alone else Math(self.claim_latex()))
        report.paragraph(*self._explanation(), lead=f"{self.status.title()}.")
        if self.correct is not None:
            report.paragraph("The correct formula is")
            report.formula(self.correct)
        return report

    def _explanation(self) -> Iterator[Remark]:
        opening = self.witness.remark() if self.witness else (self.reason,)
        remarks = [opening, self.slip, *((note.rstrip("."),) for note in self.notes)]
        for index, (first, *rest) in enumerate(filter(None, remarks)):
            yield " " * bool(index), str(first)[:1].upper() + str(first)[1:], *rest, "."

    def __repr__(self) -> str:
        lines = (f"  {label + ':':<9}{text}" for label, text in self.details())
        return "\n".join([f"{self.status}: {self.reason}", *lines])

    def _repr_latex_(self) -> str:
        rows = [rf"\text{{{self.status}:}} & {self.claim_latex()}"]
        if self.correct is not None:
            rows.append(rf"\text{{correct:}} & {to_latex(self.correct)}")
        return _array(rows)


def _array(rows: list[str]) -> str:
    return r"$\displaystyle \begin{array}{ll}" + r" \\ ".join(rows) + r"\end{array}$"


def _witness_json(witness: Witness) -> dict[str, Any]:
    claimed, derived = witness.values()
    point = {name: to_text(value) for name, value in witness.point.items()}
    return {"point": point, "claimed": claimed, "derived": derived, "estimated": witness.estimated}


class Verdicts(list[Verdict]):
    """The verdicts of a claims file, in its order. A name works as an index too."""

    def __init__(self, verdicts: Any = (), title: str = "Claims") -> None:
        super().__init__(verdicts)
        self.title = title

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return {verdict.name: verdict for verdict in self}[key]
        return super().__getitem__(key)

    @property
    def holds(self) -> bool:
        """Whether every claim is proved or agrees."""
        return all(self)

    def summary(self) -> str:
        counts = Counter(verdict.status for verdict in self)
        return ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])

    def as_json(self) -> dict[str, Any]:
        claims = [verdict.as_json() for verdict in self]
        return {"format": _FORMAT, "holds": self.holds, "claims": claims}

    def report(self) -> Report:
        """A summary table and then each claim; render it with `markdown()` or `latex()`."""
        report = Report(self.title)
        report.table(["Claim", "Status"], [(verdict.name, verdict.status) for verdict in self])
        for verdict in self:
            report.extend(verdict.report())
        return report

    def __repr__(self) -> str:
        return "\n".join([*(f"{v.status:<10} {v.name}" for v in self), self.summary()])

    def _repr_latex_(self) -> str:
        return _array(
            [rf"\text{{{v.status}}} & \text{{{escape_latex(str(v.name))}}}" for v in self]
        )
