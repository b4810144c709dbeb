"""Limits on a formula, checked before SymPy starts on work that it can't finish."""

import math
from collections.abc import Mapping

import sympy as sp

from ..errors import LimitError
from ..limits import Limit

LENGTH = Limit("the formula's length", 50_000)
NESTING = Limit("the depth of brackets", 50)
BARS = Limit("the number of bars between two brackets", 400)
DEPTH = Limit("the depth of the formula", 100)
PARTS = Limit("the number of parts in the formula", 100_000)
NUMBER_DIGITS = Limit("the number of digits in an exact number", 50_000)
RADICAND_DIGITS = Limit("the number of digits under a root", 1_000)
EXPONENT = Limit("the exponent", 10_000)
ORDER = Limit("the argument of a factorial or the order of a special function", 5_000)
GROWTH = Limit("the argument of an exponential", 10**12)
ROOT_DEGREE = Limit("the degree of the polynomial of a root", 100)


def digits_of(number: sp.Rational) -> int:
    return math.ceil(math.log10(max(abs(number.p), number.q)))


def magnitude(number: sp.Expr) -> int:
    """The size of a number, rounded down; 0 if it has symbols or needs a quadrature."""
    if number.is_Rational:
        return abs(number.p) // number.q
    if not number.is_number or any(hasattr(n, "enclosure") for n in sp.preorder_traversal(number)):
        return 0
    size = abs(number.evalf(5))
    if size.is_Float and size > 1e300:
        raise LimitError("a number inside a function or an exponent is above the limit of 1e300")
    return int(size) if size.is_Float else 0


def check_sum(terms: list[sp.Expr]) -> None:
    """Refuse like terms whose common denominator would be too long."""
    denominators: dict[sp.Expr, int] = {}
    for term in terms:
        number, rest = term.as_coeff_Mul(rational=True)
        denominators[rest] = math.lcm(denominators.get(rest, 1), number.q)
        NUMBER_DIGITS.check(int(math.log10(denominators[rest])))


def check_product(factors: list[sp.Expr]) -> None:
    numbers = (factor.as_coeff_Mul(rational=True)[0] for factor in factors)
    NUMBER_DIGITS.check(sum(map(digits_of, numbers)) // 2)


def check_power(base: sp.Expr, exponent: sp.Expr) -> None:
    """Refuse a power whose exact value, which SymPy works out at once, would be too long."""
    GROWTH.check(magnitude(exponent))
    if base is sp.E:
        for term in sp.Add.make_args(exponent):  # exp(n log b) becomes b^n
            coefficient, rest = term.as_coeff_Mul()
            for logarithm in rest.atoms(sp.log):
                check_power(logarithm.args[0], coefficient)
    constant = exponent.as_coeff_Add()[0]
    for factor in sp.Mul.make_args(base):
        inner, power = factor.as_base_exp()
        total = power * constant
        if inner.is_Rational and total.is_Rational:
            digits = math.log10(max(abs(inner.p), inner.q))
            NUMBER_DIGITS.check(int(min(magnitude(total), 10**18) * digits))
            if total.q > 1 and digits:
                RADICAND_DIGITS.check(int(digits))
                # SymPy pulls out whole powers by raising the prime factors to the numerator.
                NUMBER_DIGITS.check(int(min(total.q, 10**18) * digits / 10))
        elif inner is not sp.E:
            EXPONENT.check(magnitude(total))


def check_values(formula: sp.Basic, values: Mapping[sp.Basic, sp.Expr]) -> None:
    """Refuse values that turn a symbolic power or factorial into a number that is too long."""
    for part in dict.fromkeys(sp.postorder_traversal(formula)):
        is_power = part.is_Pow and not part.exp.is_Rational
        if is_power or (isinstance(part, sp.exp) and part.has(sp.log)):
            check_power(*(side.xreplace(values) for side in part.as_base_exp()))
        elif isinstance(part, sp.gamma | sp.factorial | sp.factorial2 | sp.binomial):
            ORDER.check(magnitude(part.args[0].xreplace(values)))


class Measure:
    """Checks formulas as they are built, visiting each shared part once."""

    def __init__(self) -> None:
        self.known: dict[sp.Basic, tuple[int, int]] = {}

    def check(self, formula: sp.Basic) -> tuple[int, int]:
        """The formula's depth and number of parts, if it is within the limits."""
        if formula not in self.known:
            if formula.is_Rational:
                NUMBER_DIGITS.check(digits_of(formula))
            elif formula.is_Pow and formula.exp.is_Rational:
                EXPONENT.check(magnitude(formula.exp))
            sizes = [self.check(part) for part in formula.args]
            depth = DEPTH.check(1 + max((depth for depth, _ in sizes), default=0))
            self.known[formula] = depth, PARTS.check(1 + sum(count for _, count in sizes))
        return self.known[formula]
