"""Whether a term with no closed form has an expectation at all."""

import random
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import sympy as sp

from ..algebra.piecewise import Case
from ..errors import InputError
from ..notation import VARIABLES, Expectation
from .axes import Axis
from .quadrature import check_integrable
from .terms import u

_SAMPLES = 4
_DRAWS = 200


def require_integrable(formula: sp.Expr, axis: Axis | None, case: Case) -> None:
    """Refuse a formula that fails the numerical check at every sample of its parameters.

    With values for them, the check is made again, so a pass here promises nothing false.
    """
    refusals = []
    for values in islice(parameter_samples(formula, case), _SAMPLES):
        refusals.append(_refusal(formula.xreplace(values), axis))
        if refusals[-1] is None:
            return
    if refusals and refusals[0]:
        raise type(refusals[0])(*refusals[0].args)


@lru_cache(maxsize=1024)
def _refusal(formula: sp.Expr, axis: Axis | None) -> InputError | None:
    try:
        check_integrable(formula, axis)
    except InputError as refusal:
        return refusal
    return None


def parameter_samples(formula: sp.Expr, case: Case) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Values of many sizes that lie in `case`; a formula with no parameters has one sample."""
    names = sp.Tuple(formula, *case.facts).free_symbols - VARIABLES - {u}
    draws = random.Random(0)
    for draw in range(_DRAWS if names & formula.free_symbols else 1):
        values = {
            name: _draw(name, draws, min((draw + 1) // 2, 6)) for name in sorted(names, key=str)
        }
        facts = (fact.xreplace(values) for fact in case.facts if not fact.has(Expectation))
        if not names & formula.free_symbols or all(fact.is_positive for fact in facts):
            yield values


def _draw(symbol: sp.Symbol, draws: random.Random, spread: int) -> sp.Expr:
    # Never a whole number, at which a power or a wave might behave unusually well.
    size = sp.Rational(2 * draws.randrange(6, 22), 23) * sp.Integer(4) ** draws.randint(
        -spread, spread
    )
    is_negative = symbol.is_nonpositive or (not symbol.is_nonnegative and draws.random() < 0.5)
    return -size if is_negative else size
