"""The verdict of one equation, over every choice of its parameters' signs."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import sympy as sp

from ..algebra.tidy import tidy
from ..algebra.zero import is_undefined
from ..errors import InputError, LimitError, PrecisionError, UndecidedError
from ..notation import digits_of, parameter, substitute, within_effort
from .assumptions import Assumptions
from .claims import Claim
from .comparison import AGREEING_DIGITS, Comparison, Finding
from .hints import hint
from .points import Point, Survey
from .quantities import DERIVED, Derivation
from .rounding import Rounded, as_typed, compare_rounded
from .sides import Sides
from .verdicts import STATUSES, Remark, Verdict

Values = dict[str, sp.Expr]

_TIDYING_STEPS = 300_000


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: STATUSES.index(verdict.status))


def judge(claim: Claim, assumptions: Assumptions, names: set[str]) -> Verdict:
    """The verdict's domain holds what the derivation needs beyond the assumptions."""
    cases = assumptions.cases(names)
    judged: list[tuple[Values, Verdict]] = []
    refusals: list[InputError] = []
    for values in cases:
        try:
            if (verdict := _judge_case(claim, values, assumptions.condition)) is not None:
                judged.append((values, verdict))
        except (PrecisionError, UndecidedError) as error:
            judged.append((values, Verdict("undecided", str(error))))
        except LimitError:
            raise
        except InputError as refusal:  # the kernel may be undefined for just these signs
            refusals.append(refusal)
    if refusals and not judged:
        raise refusals[0]
    if not judged:
        return Verdict("undecided", "nowhere under the assumptions are both sides known")
    domains = {verdict.domain for _, verdict in judged}
    if len(domains) > 1 or len(judged) < len(cases):
        domains = {sp.Or(*(_signs(values, assumptions) & v.domain for values, v in judged))}
    return replace(worst(verdict for _, verdict in judged), domain=domains.pop())


def _signs(values: Values, assumptions: Assumptions) -> sp.Basic:
    signs = {name: sp.sign(values[name]) for name in assumptions.signed & set(values)}
    relations = {1: sp.Gt, -1: sp.Lt, 0: sp.Eq}
    return sp.And(*(relations[s](parameter(name), 0) for name, s in signs.items() if s.is_Integer))


def _judge_case(claim: Claim, values: Values, condition: sp.Basic) -> Verdict | None:
    """None if the case holds no point at which both sides are defined."""
    derivation = Derivation(claim.kernel, values)
    sides = claim.sides(derivation, condition)
    if sides.domain == sp.false or is_undefined(sides.gap):
        return None
    sides, finding = _compare(claim, derivation, sides)
    if finding is None:
        return None
    domain = _in_own_names(sp.And(*derivation.conditions, finding.within), values)
    domain = domain.xreplace({relation: relation.canonical for relation in domain.atoms(sp.Rel)})
    verdict = Verdict(finding.status, finding.reason, domain=domain)
    if finding.point is None:
        return verdict
    typed = replace(sides, claimed=as_typed(sides.claimed))
    return replace(
        verdict,
        witness=typed.witness(finding.point),
        correct=_correct(claim, derivation),
        slip=_slip(claim, derivation, typed, finding.point),
    )


def _compare(claim: Claim, derivation: Derivation, sides: Sides) -> tuple[Sides, Finding | None]:
    if claim.is_in_m and sides.upper is None:
        curve = claim.curve_for(derivation)
        if curve.divides(derivation.value_of(claim.claimed - claim.derived)):
            return sides, Finding("proved", "the law's polynomial divides the claimed one")
        if curve.law is None:
            return sides, Finding("undecided", "no proof, and only a law can pick the branch of m")
        sides = curve.with_transform(sides, sides.shown["z"])
    if sides.claimed.has(Rounded):
        return sides, compare_rounded(sides)
    both = sp.Tuple(claim.claimed, claim.derived)
    comparison = Comparison(sides, knows_domain=claim.kernel is not None or both.has(*DERIVED))
    if comparison.is_empty():
        return sides, None
    finest = max(map(digits_of, both.atoms(sp.Rational)), default=0)
    return sides, comparison.decide(AGREEING_DIGITS + finest)


def _in_own_names(formula: sp.Basic, values: Values) -> sp.Basic:
    """Undo the choice of signs, so that each symbol is the parameter of its name again."""
    signs = {name: -1 if values[name] == -sp.Symbol(name, positive=True) else 1 for name in values}
    return substitute(formula, {name: sign * parameter(name) for name, sign in signs.items()})


def _correct(claim: Claim, derivation: Derivation) -> sp.Basic | None:
    if claim.is_in_m:
        sides = claim.curve_for(derivation).equation.args
        return sp.Eq(*(_in_own_names(side, derivation.values) for side in sides), evaluate=False)
    if not claim.is_derived:
        return None
    value = derivation.value_of(claim.derived)
    if not claim.derived.has(*DERIVED):
        return _in_own_names(value, derivation.values)
    short = within_effort(_TIDYING_STEPS, lambda: tidy(value), value)
    return sp.Eq(claim.derived, _in_own_names(short, derivation.values), evaluate=False)


def _slip(claim: Claim, derivation: Derivation, sides: Sides, witness: Point) -> Remark:
    if claim.claimed.has(Rounded) or (claim.is_in_m and sides.upper is None):
        return ()
    others = filter(sides.admits, Survey([], sides.domain, sides.symbols).points(12))
    points = [witness, *islice(others, 2 if sides.symbols else 0)]
    typed = [(1, claim.claimed)] + ([] if claim.is_derived else [(-1, claim.derived)])
    terms = {
        term: sign * claim.meaning(term, derivation)
        for sign, side in typed
        for term in sp.Add.make_args(side)
        # With nothing to vary, a derived term that fits is likely a coincidence.
        if sides.symbols or not term.has(*DERIVED)
    }

    def retyped(name: str, new: sp.Expr) -> Sides:
        return claim.retyped(name, new).sides(Derivation(claim.kernel, derivation.values), sp.true)

    return hint(sides, points, retyped, sorted(claim.typed_names()), terms)
