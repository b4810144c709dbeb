"""`verify`: from a claim to its verdict."""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import sympy as sp

from ..algebra.tidy import tidy
from ..algebra.zero import is_undefined
from ..errors import InputError, LimitError, PrecisionError, UndecidedError
from ..notation import Data, Statement, m, parameter, substitute, symbol, within_effort, z
from ..notation.sizes import digits_of
from .assumptions import Assumptions, read_assumptions
from .claims import Claim, equations, read_claim
from .comparison import AGREEING_DIGITS, Comparison, Finding
from .hints import hint
from .points import Point, Survey
from .quantities import DERIVED, Derivation, renamings
from .rounding import Rounded, as_typed, compare_rounded
from .sides import Sides
from .transforms import Curve
from .verdicts import STATUSES, Verdict

if TYPE_CHECKING:
    from ..kernels import Kernel

_TIDYING_STEPS = 300_000


def verify(
    claimed: Any,
    derived: Any = None,
    *,
    kernel: Any = None,
    data: Data | None = None,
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
        if hasattr(derived, "hermite") and kernel is None:
            derived, kernel = None, derived
        self.kernel = as_kernel(kernel, data)
        self.assumptions = read_assumptions([assume, _signed_symbols(claimed, derived)])
        self.statement = read_claim(claimed, self.kernel)
        if derived is not None:
            self.claims = self._against(derived)
        elif self.statement.relations:
            self.claims = list(equations(self.statement, self.kernel, None))
        else:
            raise InputError("a claim needs two sides, as in omega = lambda^2")

    def _against(self, derived: Any) -> list[Claim]:
        typed = self.statement
        if hasattr(derived, "stieltjes"):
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
        if len(headings) > 1 or not all(h.is_Symbol and not derived.has(h) for h in headings):
            raise InputError("give two formulas to compare, or one equation alone")
        pair = Statement((derived, typed.sides[-1]), typed.relations or ("=",))
        self.statement = Statement(pair.sides[::-1], pair.relations)
        if pair.relations == ("≈",):
            return list(equations(pair, self.kernel, None))
        return [Claim(typed.sides[-1], derived, self.kernel, None, given=True)]

    def verdict(self) -> Verdict:
        names = self.assumptions.names().union(*(claim.names() for claim in self.claims))
        cases = list(self.assumptions.cases(names))
        if not cases:
            raise InputError(
                "no positive parameters meet the assumptions; say which may be negative, as in "
                '"a real"'
            )
        verdicts = [_judge(c, values, self.assumptions) for c in self.claims for values in cases]
        judged = [verdict for verdict in verdicts if verdict is not None]
        if not judged:
            judged = [Verdict("undecided", "the claim is undefined wherever the assumptions hold")]
        worst = max(judged, key=lambda verdict: STATUSES.index(verdict.status))
        within = (
            sp.Or(*(v.domain for v in judged))
            if len(cases) > 1
            else sp.And(*(v.domain for v in judged))
        )
        return replace(
            worst,
            sides=tuple(map(_as_shown, self.statement.sides)),
            relations=self.statement.relations,
            domain=sp.And(self.assumptions.stated(names), within),
            kernel=self.kernel and self.kernel.formula,
            data=self.kernel and self.kernel.data,
            notes=tuple(dict.fromkeys(self._notes(worst))),
        )

    def _notes(self, verdict: Verdict) -> list[str]:
        renamed = renamings(self.kernel)
        notes = [f"the kernel's {old} is {new} here" for old, new in renamed.items()]
        for claim in self.claims:
            if z in claim.outside:
                notes.append("Im z > 0" if claim.has_spectral_z else "z is x + iy")
            if claim.is_in_m and self.kernel is None and claim.curve is None:
                notes.append("m is that of the kernel law with any alpha, alpha_tilde and omega")
            if self.kernel is not None and verdict.status == "refuted":
                own = {renamed.get(s.name, s.name) for s in self.kernel.free_symbols}
                strangers = sorted(claim.typed_names() - own - {"gamma"} - self.assumptions.names())
                notes += [f"{name} is no parameter of the kernel" for name in strangers]
        return notes


def as_kernel(kernel: Any, data: Any) -> "Kernel | None":
    if kernel is None:
        if data is not None:
            raise InputError("data says what a kernel acts on, so it needs a kernel")
        return None
    from ..kernels import Kernel

    if not isinstance(kernel, Kernel):
        return Kernel(kernel, data=data)
    if data not in (None, kernel.data):
        raise InputError(f"the kernel is for {kernel.data} data, not {data}")
    return kernel


def _signed_symbols(*formulas: Any) -> list[sp.Basic]:
    """A caller's SymPy symbol that is declared negative says so for the claim."""
    symbols = {s for f in formulas if isinstance(f, sp.Basic) for s in f.free_symbols}
    return [symbol(s.name) < 0 for s in symbols if s.is_negative]


def _as_shown(side: sp.Expr) -> sp.Expr:
    digits = {
        d: sp.Float(str(d.literal), len(d.literal.as_tuple().digits)) for d in side.atoms(Rounded)
    }
    return side.xreplace(digits)


def _judge(claim: Claim, values: dict[str, sp.Expr], assumptions: Assumptions) -> Verdict | None:
    """The verdict for one choice of signs, or None if the claim is undefined for that choice."""
    try:
        derivation = Derivation(claim.kernel, values)
        sides = claim.sides(derivation, assumptions.condition)
        if sides.domain == sp.false or is_undefined(sides.gap):
            return None
        sides, finding = _compare(claim, derivation, sides)
    except (PrecisionError, UndecidedError) as error:
        return Verdict("undecided", str(error))
    except LimitError:
        raise
    except InputError:
        if any(
            not value.is_positive and name in assumptions.signed for name, value in values.items()
        ):
            return None
        raise
    if finding is None:
        return None
    within = _in_own_names(sp.And(*derivation.conditions, finding.within), values)
    verdict = Verdict(finding.status, finding.reason, domain=within)
    if finding.point is None:
        return verdict
    typed = replace(sides, claimed=as_typed(sides.claimed))
    return replace(
        verdict,
        witness=typed.witness(finding.point),
        correct=_correct(claim, derivation),
        hint=_hint(claim, derivation, typed, finding.point),
    )


def _compare(claim: Claim, derivation: Derivation, sides: Sides) -> tuple[Sides, Finding | None]:
    if claim.is_in_m and sides.upper is None:
        curve = claim.curve_for(derivation)
        typed = derivation.resolved(derivation.with_values(claim.claimed - claim.derived))
        if curve.divides(typed):
            return sides, Finding("proved", "the law's polynomial divides the claimed one")
        if curve.law is None:
            return sides, Finding("undecided", "no proof, and only a law can pick the branch of m")
        sides = curve.with_transform(sides, sides.shown["z"])
    if sides.claimed.has(Rounded):
        return sides, compare_rounded(sides)
    knows_domain = claim.kernel is not None or sp.Tuple(claim.claimed, claim.derived).has(*DERIVED)
    comparison = Comparison(sides, knows_domain)
    if comparison.is_empty():
        return sides, None
    literals = sp.Tuple(claim.claimed, claim.derived).atoms(sp.Rational)
    return sides, comparison.decide(AGREEING_DIGITS + max(map(digits_of, literals), default=0))


def _in_own_names(formula: sp.Basic, values: dict[str, sp.Expr]) -> sp.Basic:
    """Undo the choice of signs, so that each symbol is the parameter of its name again."""
    signs = {name: -1 if values[name] == -sp.Symbol(name, positive=True) else 1 for name in values}
    return substitute(formula, {name: sign * parameter(name) for name, sign in signs.items()})


def _correct(claim: Claim, derivation: Derivation) -> sp.Basic | None:
    if claim.is_in_m:
        equation = claim.curve_for(derivation).equation
        return sp.Eq(*(_in_own_names(s, derivation.values) for s in equation.args), evaluate=False)
    if not claim.is_derived:
        return None
    value = _in_own_names(
        derivation.resolved(derivation.with_values(claim.derived)), derivation.values
    )
    if not claim.derived.has(*DERIVED):
        return value
    return sp.Eq(
        claim.derived, within_effort(_TIDYING_STEPS, lambda: tidy(value), value), evaluate=False
    )


def _hint(claim: Claim, derivation: Derivation, sides: Sides, witness: Point) -> str | None:
    if claim.is_in_m and sides.upper is None:
        return None
    if claim.claimed.has(Rounded):
        return None
    others = filter(sides.admits, Survey([], sides.domain, sides.symbols).points(12))
    points = [witness, *islice(others, 2 if sides.symbols else 0)]
    typed = [(1, claim.claimed)] + ([] if claim.is_derived else [(-1, claim.derived)])
    terms = {
        term: sign * claim.meaning(term, derivation)
        for sign, side in typed
        for term in sp.Add.make_args(side)
    }

    def retyped(name: str, new: sp.Expr) -> Sides:
        return claim.retyped(name, new).sides(Derivation(claim.kernel, derivation.values), sp.true)

    return hint(sides, points, retyped, sorted(claim.typed_names()), terms)
