"""What an `Expectation` node does when it is evaluated."""

import threading
from collections import OrderedDict
from typing import Any

import sympy as sp
from flint import acb

from ..algebra import evaluate
from ..errors import InputError, PrecisionError
from ..limits import Limit
from ..notation import Data, Expectation, exact, parameter, parse, substitute, to_text
from ..precision import ball_precision, enclose, is_accurate, midpoint, precisions
from .axes import Axis, reduced
from .expectation import expect
from .periodic import PERIOD, on_one_period
from .quadrature import check_integrable, mean_of
from .symmetry import moved
from .terms import u
from .turns import cancels_by_symmetry

NODE_DIGITS = Limit("the number of digits of an expectation with no closed form", 1500)
_MOST_REMEMBERED = 4096
# A node that is smaller than this many bits, against the mean of its absolute value, may be zero.
_MOST_LOST_BITS = {"line": 1000, "plane": 180}
# Callers ask again for a few bits more, so each answer has some to spare.
_SPARE_BITS = 8
# SymPy guesses signs at this precision whenever it builds a sum, which mustn't start a quadrature.
_BITS_OF_A_GUESS = 2

_remembered: OrderedDict[Expectation, tuple[int, acb]] = OrderedDict()
_lock = threading.Lock()


def enclose_expectation(node: Expectation, bits: int) -> acb:
    """A ball round the node's value, whose radius is 2^-bits times the mean of |body| or less."""
    if not node.is_number:
        names = ", ".join(sorted(map(str, node.free_symbols)))
        raise InputError(f"a number is needed here, so give {names} a value")
    with _lock:
        known_bits, ball = _remembered.get(node, (0, None))
    if known_bits >= bits:
        return ball
    NODE_DIGITS.check(bits * 3 // 10)
    what = to_text(node)
    formula, axis = reduced(node)
    if known_bits >= _MOST_LOST_BITS["line" if axis else "plane"] and ball.contains(0):
        raise PrecisionError(f"{what} is zero to {known_bits * 3 // 10} places, and may be exactly")
    bits += _SPARE_BITS
    try:
        if not known_bits:
            check_integrable(formula, axis)
        ball = _integrated(formula, axis, bits)
    except PrecisionError as error:
        raise PrecisionError(f"can't get {bits * 3 // 10} digits of {what}: {error}") from None
    if not ball.is_finite():
        raise PrecisionError(f"can't evaluate the integrand of {what}")
    if not formula.has(sp.I) and not ball.imag.contains(0):
        raise InputError(f"the integrand of {what} isn't real everywhere")
    ball = ball if formula.has(sp.I) else acb(ball.real)
    with _lock:
        _remembered[node] = bits, ball
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.popitem(last=False)
    return ball


def _integrated(formula: sp.Expr, axis: Axis | None, bits: int) -> acb:
    if _is_odd(formula, axis):
        return acb(0)
    folded = on_one_period(formula, axis, bits) if axis else None
    if folded is None:
        return mean_of(formula, axis, bits)
    with ball_precision(2 * bits):
        return enclose(folded[0], 2 * bits) + mean_of(folded[1], PERIOD, bits)


def _is_odd(formula: sp.Expr, axis: Axis | None) -> bool:
    """A value put into a node, as 0 into E[tanh(x + a)], may bring a symmetry."""
    if axis is None:
        return cancels_by_symmetry(formula)
    return axis.is_symmetric and moved(formula, {u: -u}) + moved(formula, {}) == 0


def evalf_expectation(node: Expectation, bits: int) -> Any:
    if bits <= _BITS_OF_A_GUESS:
        return None
    for working in precisions(bits):
        ball = enclose_expectation(node, working)
        if is_accurate(ball, bits):
            value = midpoint(ball)
            return sp.Float(value.real, precision=bits) + sp.I * sp.Float(
                value.imag, precision=bits
            )
    raise PrecisionError(f"{to_text(node)} may be zero in a way that can't be proved")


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


def forget_expectations() -> None:
    """Drop the remembered values, as a benchmark must."""
    with _lock:
        _remembered.clear()
