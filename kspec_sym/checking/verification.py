"""`verify`: from a claim to its verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from ..errors import InputError
from ..kernels import Kernel
from ..laws import Law
from ..notation import Statement, m, symbol, z
from .assumptions import read_assumptions
from .claims import Claim, equations, read_claim
from .judging import judge, worst
from .quantities import Quantity, is_quantity, names_in_claim
from .rounding import as_shown, as_typed
from .transforms import Curve
from .verdicts import Verdict


def verify(
    claimed: Any,
    derived: Any = None,
    *,
    kernel: Any = None,
    data: str | None = None,
    assume: Any = None,
) -> Verdict:
    """Prove a formula, or find a point where it fails.

    Give two formulas, as text, LaTeX or SymPy; or one equation, which may speak of a `kernel`'s
    `mean`, `alpha`, `alpha_tilde`, `omega`, `a_{k,l}`, `moment(n)`, `E[...]`, `gamma` and `m`. An
    equation in m may also be checked against a `Law` or its equation, given as `derived`.

    Parameters are positive unless `assume` says otherwise, x and y are real, and Im z > 0.

    >>> verify("atan(gamma) + atan(1/gamma)", "pi/2").status
    'proved'
    >>> verify("max(x, -10) = x").witness.point
    {'x': -11}
    >>> verify("omega = lambda^2/2", kernel="lambda*|z|^2").hint
    'the claimed side needs a factor of 2'
    """
    return Check(claimed, derived, kernel, data, assume).verdict()


class Check:
    """A claim that has been read, so that bad input shows before any long work starts."""

    def __init__(self, claimed: Any, derived: Any, kernel: Any, data: Any, assume: Any) -> None:
        if isinstance(derived, Kernel) and kernel is None:
            derived, kernel = None, derived
        self.kernel = as_kernel(kernel, data)
        self.assumptions = read_assumptions([assume, _signed_symbols(claimed, derived)])
        for name in self.assumptions.names() | self.assumptions.signed | {*self.assumptions.values}:
            if self.kernel is not None and is_quantity(name, self.kernel):
                raise InputError(f"{name} is derived from the kernel, so it can't be assumed")
        self.statement = read_claim(claimed, self.kernel)
        if derived is not None:
            self.claims = self._against(derived)
        elif self.statement.relations:
            self.claims = list(equations(self.statement, self.kernel, None))
        else:
            raise InputError("a claim needs two sides, as in omega = lambda^2")

    def _against(self, derived: Any) -> list[Claim]:
        typed = self.statement
        if isinstance(derived, Law):
            curve = Curve(derived.equation(), derived)
        else:
            other = read_claim(derived, self.kernel)
            sides = (*map(as_typed, other.sides), sp.S.Zero)
            in_m = typed.relations and sp.Tuple(*sides).has(m) and sp.Tuple(*typed.sides).has(m)
            if not in_m:
                return self._against_formula(other)
            curve = Curve(sp.Eq(*sides[:2], evaluate=False))
        if not typed.relations or not sp.Tuple(*typed.sides).has(m):
            raise InputError("against a law, the claim must be an equation in m and z")
        return list(equations(typed, self.kernel, curve))

    def _against_formula(self, other: Statement) -> list[Claim]:
        """Two formulas, of which either may open with a name, as in `omega = ...`."""
        typed, derived = self.statement, as_typed(other.sides[-1])
        headings = {*typed.sides[:-1], *other.sides[:-1]}
        names = [h for h in headings if h.is_Symbol and not isinstance(h, Quantity)]
        if len(headings) > len(names[:1]) or derived.has(*names):
            raise InputError("give two formulas to compare, or one equation alone")
        pair = Statement((derived, typed.sides[-1]), typed.relations or ("=",))
        self.statement = Statement(pair.sides[::-1], pair.relations)
        if pair.relations == ("≈",):
            return list(equations(pair, self.kernel, None))
        return [Claim(typed.sides[-1], derived, self.kernel, None, given=True)]

    def verdict(self) -> Verdict:
        names = self.assumptions.names().union(*(claim.names() for claim in self.claims))
        verdicts = [judge(claim, self.assumptions, names) for claim in self.claims]
        verdict = worst(verdicts)
        domain = [self.assumptions.stated(names), *(each.domain for each in verdicts)]
        if any(z in claim.outside and claim.has_spectral_z for claim in self.claims):
            domain.append(sp.im(z) > 0)
        return replace(
            verdict,
            sides=tuple(map(as_shown, self.statement.sides)),
            relations=self.statement.relations,
            domain=sp.And(*domain),
            kernel=self.kernel and self.kernel.formula,
            data=self.kernel.data if self.kernel else None,
            notes=tuple(dict.fromkeys(self._notes(verdict))),
        )

    def _notes(self, verdict: Verdict) -> Iterator[str]:
        own = names_in_claim(self.kernel)
        yield from (f"the kernel's {old} is {new} here" for old, new in own.items() if old != new)
        for claim in self.claims:
            if z in claim.outside and not claim.has_spectral_z:
                yield "z is x + iy here"
            if claim.is_in_m and self.kernel is None and claim.curve is None:
                yield "m is that of the kernel law with any alpha, alpha_tilde and omega"
            if self.kernel is not None and verdict.status == "refuted":
                known = {*own.values(), "gamma", *self.assumptions.names()}
                for name in sorted(claim.typed_names() - known):
                    yield f"the kernel has no parameter {name}"


def as_kernel(kernel: Any, data: Any) -> Kernel | None:
    if kernel is None:
        if data is not None:
            raise InputError("data says what a kernel acts on, so it needs a kernel")
        return None
    read = Kernel(kernel, data=data)
    if read.float_only:
        raise InputError("a claim needs the kernel as a formula; a Python function isn't exact")
    return read


def _signed_symbols(*formulas: Any) -> list[sp.Basic]:
    """A caller's SymPy symbol that is declared negative says so for the claim."""
    symbols = {s for f in formulas if isinstance(f, sp.Basic) for s in f.free_symbols}
    return [symbol(s.name) < 0 for s in symbols if s.is_negative]
