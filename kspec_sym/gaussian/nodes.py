"""What an `Expectation` node does when it is evaluated."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import acb

from ..algebra import evaluate
from ..algebra.piecewise import Case, pieces
from ..errors import InputError, PrecisionError
from ..limits import Limit
from ..notation import Data, Expectation, exact, parameter, parse, substitute, to_text
from ..precision import LOCK, ball_precision, enclose, is_accurate, midpoint, precisions
from .axes import Axis, reduced
from .expectation import expect
from .periodic import PERIOD, on_one_period
from .quadrature import check_integrable, mean_of
from .symmetry import moved
from .terms import u
from .turns import cancels_by_symmetry

NODE_DIGITS = Limit("the number of digits of an expectation with no closed form", 1500)
# A node that is smaller than this many bits, against the mean of its absolute value, may be zero.
_MOST_LOST_BITS = {"line": 1000, "plane": 180}
# Callers ask again for a few bits more, so each answer has some to spare.
_SPARE_BITS = 8
# SymPy guesses signs at this precision whenever it builds a sum, which mustn't start a quadrature.
_BITS_OF_A_GUESS = 2


class _OutOfReach(PrecisionError, ValueError):
    """SymPy evaluates terms in order to sort and print them, and gets past only a ValueError."""


@dataclass
class _Knowledge:
    """The best ball found for a node, and the least precision at which quadrature has failed."""

    formula: sp.Expr
    axis: Axis | None
    bits: int = 0
    ball: acb = None
    failed_at: float = math.inf
    failure: str = ""

    def improve(self, bits: int) -> None:
        if self.bits >= _MOST_LOST_BITS["line" if self.axis else "plane"] and self.ball.contains(0):
            raise PrecisionError(f"it is zero to {self.bits * 3 // 10} places, and may be exactly")
        if bits >= self.failed_at:
            raise PrecisionError(self.failure)
        try:
            ball = _integrated(self.formula, self.axis, bits + _SPARE_BITS)
        except PrecisionError as error:
            self.failed_at, self.failure = bits, str(error)
            raise
        self.ball, self.bits = ball, bits + _SPARE_BITS


@lru_cache(maxsize=4096)
def _knowledge(node: Expectation) -> _Knowledge:
    formula, axis = reduced(node)
    check_integrable(formula, axis)
    if _is_odd(formula, axis) or _is_empty(formula, axis):
        return _Knowledge(formula, axis, bits=2**62, ball=acb(0))
    return _Knowledge(formula, axis)


def enclose_expectation(node: Expectation, bits: int) -> acb:
    """A ball round the node's value, whose radius is 2^-bits times the mean of |body| or less."""
    if not node.is_number:
        names = ", ".join(sorted(map(str, node.free_symbols)))
        raise InputError(f"a number is needed here, so give {names} a value")
    with LOCK:
        known = _knowledge(node)
        if known.bits < bits:
            digits = NODE_DIGITS.check(bits * 3 // 10)
            try:
                known.improve(bits)
            except PrecisionError as error:
                raise _OutOfReach(
                    f"can't get {digits} digits of {to_text(node)}: {error}"
                ) from None
        return known.ball


def _integrated(formula: sp.Expr, axis: Axis | None, bits: int) -> acb:
    folded = on_one_period(formula, axis, bits) if axis else None
    if folded is None:
        ball = mean_of(formula, axis, bits)
    else:
        with ball_precision(2 * bits):
            ball = enclose(folded[0], 2 * bits) + mean_of(folded[1], PERIOD, bits)
    if not ball.is_finite():
        raise PrecisionError("the integrand can't be evaluated")
    if formula.has(sp.I):
        return ball
    if not ball.imag.contains(0):
        raise InputError("the formula under an expectation isn't real everywhere")
    return acb(ball.real)


def _is_odd(formula: sp.Expr, axis: Axis | None) -> bool:
    """A value put into a node, as 0 into E[tanh(x + a)], may bring a symmetry."""
    if axis is None:
        return cancels_by_symmetry(formula)
    return axis.is_symmetric and moved(formula, {u: -u}) + moved(formula, {}) == 0


def _is_empty(formula: sp.Expr, axis: Axis | None) -> bool:
    """A value put into a node may close the window between two breakpoints."""
    if axis is None or not isinstance(formula, sp.Piecewise):
        return False
    return all(piece.formula == 0 for piece in pieces(formula, u, Case(), axis.low, axis.high))


def evalf_expectation(node: Expectation, bits: int) -> sp.Expr | None:
    if bits <= _BITS_OF_A_GUESS:
        return None
    for working in precisions(bits):
        ball = enclose_expectation(node, working)
        if is_accurate(ball, bits):
            real, imaginary = (
                sp.Float(midpoint(p), precision=bits) for p in (ball.real, ball.imag)
            )
            return real if ball.imag.is_zero() else real + sp.I * imaginary
    raise _OutOfReach(f"{to_text(node)} may be zero in a way that can't be proved")


def expectation_on_arrays(text: str, data: Data, *values: Any) -> Any:
    """What `lambdify` makes of a node: E[text] in floats, with `values` for c0, c1 and so on."""
    import numpy as np

    def at(*numbers: Any) -> Any:
        given = {f"c{index}": exact(number) for index, number in enumerate(numbers)}
        return evaluate(expect(substitute(parse(text), given), data))

    with np.errstate(all="ignore"):
        return np.vectorize(at)(*values)[()] if values else at()


def expectation_code(node: Expectation, printer: Any) -> str:
    """Python source for a node. Its body goes in as text, which only our own grammar reads."""
    symbols = sorted(node.free_symbols, key=str)
    body = node.body.xreplace({s: parameter(f"c{index}") for index, s in enumerate(symbols)})
    function = printer._module_format("kspec_sym.gaussian.expectation_on_arrays")
    given = [repr(to_text(body)), repr(node.data), *map(printer._print, symbols)]
    return f"{function}({', '.join(given)})"
