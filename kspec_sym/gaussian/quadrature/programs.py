"""Formulas compiled for ball arithmetic, so that each value of an integrand is enclosed."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, partial, reduce
from typing import Any

import flint
import sympy as sp
from flint import acb, arb

from ...algebra.parts import mirrored
from ...errors import PrecisionError
from ...precision import BALL_FUNCTIONS, ball_precision, enclose

_UNDECIDED = acb(arb(0.5, 0.5))
_MOST_DOUBLINGS = 6
_COST_OF_STARTING = 10
# On a wide real ball, the complex versions of these find no bound.
_BOUNDED_ON_REALS = ("tanh", "atan", "erf", "sech")

Values = Mapping[sp.Symbol, acb]


class Budget:
    """The work that one expectation may take, in operations on short numbers."""

    def __init__(self, operations: float) -> None:
        self.left = operations

    def spend(self, operations: float) -> None:
        self.left -= operations * (1 + (flint.ctx.prec / 600) ** 1.5)
        if self.left < 0:
            raise PrecisionError("the integrand varies too fast, or has too many jumps")


class Function:
    """A formula in one variable, with a value for each of its other symbols."""

    def __init__(self, formula: sp.Expr, variable: sp.Symbol, values: Values, budget: Budget):
        self.formula, self.variable, self.values, self.budget = formula, variable, values, budget
        self._program = _compile(formula, variable)
        self._slots: dict[int, list[Any]] = {}

    def __call__(self, point: arb | acb) -> acb:
        return self.at([point])[0]

    def at(self, points: list[Any]) -> list[acb]:
        program, precision = self._program, flint.ctx.prec
        self.budget.spend(len(points) * len(program.moving) + 10)
        if precision not in self._slots:
            self.budget.spend(_COST_OF_STARTING + 2 * len(program.inputs) + len(program.fixed))
            self._slots[precision] = program.start(precision, self.values)
        slots, results = self._slots[precision], []
        for point in points:
            slots[0] = acb(point)
            for slot, operation, first, second in program.moving:
                if second is None:
                    slots[slot] = operation(slots[first])
                else:
                    slots[slot] = operation(slots[first], slots[second])
            results.append(slots[program.result])
        return results

    def sharp(self, point: arb, bits: int = 8) -> acb:
        """The value at an exact point, with the precision raised until it has `bits` right."""
        return self._refined(point, lambda value: value.rel_accuracy_bits() >= bits)

    def within(self, point: arb, error: float, bits: int) -> acb:
        """The value at an exact point, to within 2^error or with `bits` right."""
        return self._refined(
            point,
            lambda value: value.rel_accuracy_bits() >= bits or magnitude(value.rad()) <= error,
        )

    def _refined(self, point: arb, is_enough: Callable[[acb], bool]) -> acb:
        value = self(point)
        for doubling in range(1, _MOST_DOUBLINGS):
            if value.is_finite() and is_enough(value):
                break
            with ball_precision(flint.ctx.prec << doubling):
                value = self(point)
        return value

    def with_formula(self, formula: sp.Expr) -> "Function":
        return Function(formula, self.variable, self.values, self.budget)


_Step = tuple[int, Callable[..., Any], int, int | None]


class _Program:
    """Steps of one or two operands. Those that don't involve the variable run only once."""

    def __init__(self, formula: sp.Expr, variable: sp.Symbol) -> None:
        self.inputs: dict[int, sp.Expr] = {}
        self.fixed: list[_Step] = []
        self.moving: list[_Step] = []
        self._moves = [True]
        self._known = {variable: 0}
        self.result = self._slot(formula)

    def start(self, precision: int, values: Values) -> list[Any]:
        slots: list[Any] = [None] * len(self._moves)
        for slot, given in self.inputs.items():
            slots[slot] = values[given] if given.is_Symbol else _constant(given, precision)
        for slot, operation, first, second in self.fixed:
            slots[slot] = operation(*(slots[i] for i in (first, second) if i is not None))
        return slots

    def _slot(self, node: sp.Basic) -> int:
        if node not in self._known:
            self._known[node] = self._compile(node)
        return self._known[node]

    def _step(self, operation: Callable[..., Any], first: int, second: int | None = None) -> int:
        moves = self._moves[first] or (second is not None and self._moves[second])
        (self.moving if moves else self.fixed).append((len(self._moves), operation, first, second))
        self._moves.append(moves)
        return len(self._moves) - 1

    def _chain(self, operation: Callable[..., Any], nodes: Any) -> int:
        slots = sorted(map(self._slot, nodes), key=self._moves.__getitem__)
        return reduce(partial(self._step, operation), slots)

    def _compile(self, node: sp.Basic) -> int:
        if node in (sp.true, sp.false):
            return self._slot(sp.Integer(bool(node)))
        if not isinstance(node, sp.Expr):
            return self._condition(node)
        if node.is_Symbol or not node.free_symbols:
            self.inputs[len(self._moves)] = node
            self._moves.append(False)
            return len(self._moves) - 1
        if node.is_Add or node.is_Mul:
            return self._chain(operator.add if node.is_Add else operator.mul, node.args)
        if node.is_Pow:
            return self._power(*node.args)
        if isinstance(node, sp.Piecewise):
            result = self._slot(sp.nan)
            for branch, condition in reversed(node.args):
                choices = self._step(_pair, self._slot(branch), result)
                result = self._step(_select, self._slot(condition), choices)
            return result
        if isinstance(node, sp.re | sp.im):
            # Unlike a real part, this stays analytic off the real line.
            inner, side = node.args[0], 1 if isinstance(node, sp.re) else -1
            return self._slot((inner + side * mirrored(inner)) / (2 if side > 0 else 2 * sp.I))
        return self._call(node)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> int:
        if isinstance(base, sp.cosh) and exponent.is_negative:
            return self._slot(sp.sech(*base.args) ** -exponent)
        if exponent == 2:
            return self._step(operator.mul, self._slot(base), self._slot(base))
        if exponent.is_Integer:
            return self._step(partial(_whole_power, int(exponent)), self._slot(base))
        if exponent.is_Rational and exponent.q == 2:
            root = self._step(acb.sqrt, self._slot(base))
            return self._step(partial(_whole_power, exponent.p), root)
        return self._step(operator.pow, self._slot(base), self._slot(exponent))

    def _call(self, node: sp.Expr) -> int:
        if isinstance(node, sp.hyper):
            return self._step(partial(_hypergeometric, node), self._slot(node.argument))
        name = type(node).__name__
        if name not in BALL_FUNCTIONS:
            raise PrecisionError(f"there is no way to bound the error of {name} here")
        operation: Callable[..., Any] = partial(_as_complex, BALL_FUNCTIONS[name])
        if hasattr(acb, name) and name not in ("floor", "zeta"):
            operation = BALL_FUNCTIONS[name]
        if name in _BOUNDED_ON_REALS:
            operation = partial(_on_reals_first, getattr(arb, name), operation)
        if len(node.args) == 1:
            return self._step(operation, self._slot(node.args[0]))
        return reduce(partial(self._step, operation), map(self._slot, node.args))

    def _condition(self, node: sp.Basic) -> int:
        """A condition is the ball 1 where it holds, 0 where it fails, and both if undecided."""
        if node.is_Relational:
            outcomes = tuple(bool(node.func(side, 0)) for side in (-1, 0, 1))
            return self._step(partial(_compare, outcomes), self._slot(node.lhs - node.rhs))
        if isinstance(node, sp.And | sp.Or):
            return self._chain(
                BALL_FUNCTIONS["Min" if isinstance(node, sp.And) else "Max"], node.args
            )
        if isinstance(node, sp.Not):
            return self._step(partial(operator.sub, 1), self._slot(node.args[0]))
        return self._slot(node.to_nnf(simplify=False))


_compile = lru_cache(maxsize=2048)(_Program)


@lru_cache(maxsize=4096)
def _constant(number: sp.Expr, precision: int) -> acb:
    return enclose(number, precision)


def _as_complex(function: Callable[..., Any], *balls: acb) -> acb:
    return acb(function(*balls))


def _on_reals_first(real: Callable[[arb], arb], general: Callable[[acb], acb], ball: acb) -> acb:
    return acb(real(ball.real)) if ball.imag.is_zero() else general(ball)


def _whole_power(exponent: int, ball: acb) -> acb:
    # Inverting first keeps a wide ball away from zero.
    return ball**exponent if exponent > 0 else (1 / ball) ** -exponent


def _hypergeometric(node: sp.hyper, ball: acb) -> acb:
    upper, lower = ([_constant(a, flint.ctx.prec) for a in group] for group in (node.ap, node.bq))
    return ball.hypgeom(upper, lower)


def _pair(first: acb, second: acb) -> tuple[acb, acb]:
    return first, second


def _select(holds: acb, choices: tuple[acb, acb]) -> acb:
    if holds.is_exact():
        return choices[holds.is_zero()]
    return choices[0].union(choices[1])


def _compare(outcomes: tuple[bool, ...], gap: acb) -> acb:
    side = 0 if gap.real < 0 else 2 if gap.real > 0 else 1 if gap.is_zero() else None
    return _UNDECIDED if side is None else acb(int(outcomes[side]))


def magnitude(ball: arb | acb) -> float:
    """About the binary logarithm of the largest value in the ball, and never less."""
    if not ball.is_finite():
        return math.inf
    mantissa, exponent = ball.abs_upper().man_exp()
    return int(exponent) + mantissa.bit_length() if mantissa else -math.inf


def power_of_two(exponent: float) -> arb:
    return arb(0) if exponent == -math.inf else arb((1, math.ceil(exponent)))
