"""What an `Expectation` node does when it is evaluated."""

import threading
from collections import OrderedDict
from typing import Any

import sympy as sp
from flint import acb

from ..algebra import evaluate
from ..errors import InputError, PrecisionError
from ..notation import Data, Expectation, exact, parameter, parse, substitute, to_text, x, y, z
from ..precision import is_accurate, midpoint, precisions
from .axes import ANGLE, PART, RADIUS, REAL, Axis
from .cartesian import cartesian
from .expectation import expect
from .quadrature import check_integrable, mean_of
from .terms import u

_MOST_REMEMBERED = 4096
# A node that is smaller than this many bits, against the mean of its absolute value, may be zero.
_MOST_LOST_BITS = 2400
# Callers ask again for a few bits more, so the first answer has some to spare.
_LEAST_BITS = 88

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
    what = to_text(node)
    if known_bits >= _MOST_LOST_BITS and ball.contains(0):
        raise PrecisionError(f"{what} is zero to {known_bits * 3 // 10} places, and may be exactly")
    formula, axis = reduced(node)
    bits = max(bits, _LEAST_BITS)
    try:
        if not known_bits:
            check_integrable(formula, axis)
        ball = mean_of(formula, axis, bits)
    except PrecisionError as error:
        raise PrecisionError(f"can't get {bits * 3 // 10} digits of {what}: {error}") from None
    if not ball.is_finite():
        raise PrecisionError(f"can't evaluate the integrand of {what}")
    ball = ball if formula.has(sp.I) else acb(ball.real)
    with _lock:
        _remembered[node] = bits, ball
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.popitem(last=False)
    return ball


def reduced(node: Expectation) -> tuple[sp.Expr, Axis | None]:
    """The body as a formula in u along one axis, or failing that in x and y."""
    if node.data == "real":
        return cartesian(node.body).xreplace({x: u}), REAL
    for argument, axis in ((RADIUS.argument, RADIUS), (ANGLE.argument, ANGLE)):
        body = node.body.xreplace({argument: u})
        if not body.has(x, y, z):
            return cartesian(body), axis
    body = cartesian(node.body)
    if body.has(x) and body.has(y):
        return body, None
    return body.xreplace({x: u, y: u}), PART


def evalf_expectation(node: Expectation, bits: int) -> Any:
    for working in precisions(bits, _MOST_LOST_BITS):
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
