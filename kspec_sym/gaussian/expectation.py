"""Gaussian expectations as formulas, with the conditions under which they hold."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from ..algebra.parts import require_expandable
from ..algebra.piecewise import Case, Derivation, each_case, joint_region
from ..algebra.tidy import tidy
from ..errors import InputError
from ..notation import VARIABLES, Data, Expectation, assume_positive, exact, x, y, z
from .axes import REAL
from .cartesian import cartesian
from .hermite import read_data
from .line import line_expectation
from .plane import plane_expectation
from .terms import u

# With more distinct formulas than this, one ordering of the parameters is stated as a condition.
_MOST_BRANCHES = 6
_MOST_CASES = 24

_Work = Callable[[Case], Sequence[sp.Expr]]


class Derived(NamedTuple):
    """Formulas that hold under `conditions`. Later work may take each of `facts` as positive."""

    values: tuple[sp.Expr, ...]
    conditions: sp.Basic
    facts: tuple[sp.Expr, ...]


def expect(formula: Any, data: Data | None = None) -> sp.Expr:
    """E[formula], for x ~ N(0, 1) with real data, or z = x + iy ~ CN(0, 1) with complex data.

    Parameters typed as text are taken as positive; SymPy symbols keep their own assumptions.
    A term with no closed form is held as an `Expectation`.

    >>> expect("|x^2 - 1|"), expect("exp(-a |z|^2)"), expect("x + x tanh(x)")
    (2*sqrt(2)*exp(-1/2)/sqrt(pi), 1/(a + 1), E[x*tanh(x)])
    """
    return expect_with_conditions(formula, data)[0]


def expect_with_conditions(formula: Any, data: Data | None = None) -> tuple[sp.Expr, sp.Basic]:
    """`expect`, and where its result holds.

    >>> expect_with_conditions("exp(a x^2)")
    (1/sqrt(1 - 2*a), a < 1/2)
    """
    body = _read(formula)
    data = read_data(data or ("complex" if body.has(y, z) else "real"))
    if data == "real" and y in body.free_symbols:
        raise InputError("real data has no imaginary part y")
    body = cartesian(body.xreplace({z: x}) if data == "real" else body)
    require_expandable(body)
    found = derive(lambda case: [tidy(mean_in(case, body, data))])
    return found.values[0], found.conditions


def _read(formula: Any) -> sp.Expr:
    body = exact(formula, "the formula")
    if not isinstance(formula, sp.Expr):
        return assume_positive(body)
    own = {symbol.name: symbol for symbol in formula.free_symbols if symbol.is_real}
    parameters = body.free_symbols - VARIABLES
    return body.xreplace({s: own.get(s.name) or assume_positive(s) for s in parameters})


def mean_in(case: Case, formula: sp.Expr, data: Data) -> sp.Expr:
    """The mean of a `cartesian` formula in one case of its parameters, not yet tidied."""
    formula = formula.xreplace({node: _Constant.of(node) for node in formula.atoms(Expectation)})
    _require_real_constants(formula, case)
    if data == "real":
        return line_expectation(formula.xreplace({x: u}), REAL, case)
    return plane_expectation(formula, case)


class _Constant(sp.Dummy):
    """Stands for a node inside a formula, whose own x must stay out of the way."""

    node: Expectation

    @staticmethod
    @lru_cache(maxsize=256)
    def of(node: Expectation) -> "_Constant":
        constant = _Constant(real=True)
        constant.node = node
        return constant


def _with_nodes(formula: sp.Basic) -> sp.Basic:
    return formula.xreplace({constant: constant.node for constant in formula.atoms(_Constant)})


def _require_real_constants(formula: sp.Expr, case: Case) -> None:
    """A root or a logarithm of parameters, such as sqrt(1 - a), brings a condition."""
    for part in formula.atoms(sp.Pow, sp.log):
        base = part.args[0]
        is_whole = part.is_Pow and part.exp.is_integer
        if is_whole or not base.free_symbols or base.has(x, y, sp.I) or base.is_nonnegative:
            continue
        if not case.require_positive(base):
            raise InputError("the formula takes a root or a logarithm of a negative parameter")


def derive(work: _Work, facts: Sequence[sp.Expr] = ()) -> Derived:
    """Run `work` in each case of the parameters, and join its results into `Piecewise` formulas.

    A case that `work` refuses is ruled out by the conditions. If all are, so is the input.
    """
    kept, covers_all = _accepted_cases(work, Case(list(facts)))
    columns = zip(*(one.value() for one in kept), strict=True)
    values = tuple(_with_nodes(_joined(column, kept)) for column in columns)
    shared = [fact for fact in kept[0].case.facts if all(fact in k.case.facts for k in kept)]
    return Derived(values, _with_nodes(_conditions(kept, covers_all)), tuple(shared))


def _accepted_cases(work: _Work, within: Case) -> tuple[list[Derivation[Any]], bool]:
    """The cases that aren't refused, or only the first if they are many; and if none is missing."""
    kept: list[Derivation[Any]] = []
    refused: list[Derivation[Any]] = []
    for one in each_case(work, within):
        (refused if one.is_refused else kept).append(one)
        branches = {tuple(case.value()) for case in kept}
        if len(branches) > _MOST_BRANCHES or len(kept) + len(refused) > _MOST_CASES:
            kept, refused = kept[:1], [*refused, one]
            break
    if not kept:
        refused[0].value()
    return kept, not refused


def _joined(values: Sequence[sp.Expr], cases: Sequence[Derivation[Any]]) -> sp.Expr:
    sharing = defaultdict(list)
    for value, one in zip(values, cases, strict=True):
        sharing[value].append(one)
    *others, last = sharing
    branches = [(value, joint_region(sharing[value])) for value in others]
    return sp.Piecewise(*branches, (last, True)) if branches else last


def _conditions(kept: Sequence[Derivation[Any]], covers_all: bool) -> sp.Basic:
    needs = [set(one.case.needs) for one in kept]
    # Ruling out a tie everywhere costs next to nothing, and keeps the conditions short.
    ties = {need for own in needs for need in own if isinstance(need, sp.Ne)}
    common = set.intersection(*needs) | ties
    if all(own <= common for own in needs):
        region = sp.true if covers_all else joint_region(kept, strict=True)
    else:
        pairs = zip(kept, needs, strict=True)
        region = sp.Or(*(sp.And(one.region(not covers_all), *(own - common)) for one, own in pairs))
    return _conjunction({*common, *sp.And.make_args(region)})


def _conjunction(conditions: set[sp.Basic]) -> sp.Basic:
    """All of the conditions, less each inequality of parameters that the others imply."""
    strict = {c: c.gts - c.lts for c in conditions if isinstance(c, sp.Lt | sp.Gt)}
    for condition in sorted(conditions, key=sp.default_sort_key):
        others = Case([gap for other, gap in strict.items() if other != condition])
        if isinstance(condition, sp.Lt | sp.Gt | sp.Ne) and others.settles(
            condition.lhs - condition.rhs
        ):
            conditions = conditions - {condition}
            strict.pop(condition, None)
    return sp.And(*conditions)
