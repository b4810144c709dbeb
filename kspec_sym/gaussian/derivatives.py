"""The derivative of an `Expectation` in a parameter, which may move the body's jumps."""

from collections.abc import Iterator

import sympy as sp

from ..algebra.parts import multiplied_out
from ..algebra.piecewise import SWITCHES
from ..errors import InputError
from ..notation import Expectation, to_text, x, y
from .axes import reduced
from .terms import u

_SHIFT, _STRETCH = sp.Dummy("shift", real=True), sp.Dummy("stretch", real=True)
_STAIRS = (sp.floor, sp.ceiling, sp.frac)


def differentiate_expectation(node: Expectation, symbol: sp.Symbol) -> sp.Expr:
    """Differentiate in coordinates that shift and stretch with the jumps, so that none moves.

    With velocity v, the derivative of E[f] is E[f_t + v . grad f + f div(v w)/w], where w is the
    Gaussian weight and the derivatives of f ignore its jumps.
    """
    if symbol not in node.free_symbols:
        return sp.S.Zero
    body, axis = reduced(node)
    velocity = {x: _SHIFT + _STRETCH * x, y: _STRETCH * y}
    density = sp.exp(-(x**2) - y**2)
    if axis is not None:
        body, density = body.xreplace({u: x}), axis.density.xreplace({u: x})
        # A finite end of the axis must stay where it is.
        velocity = {
            x: velocity[x] if axis.low.is_infinite else _STRETCH * x * (1 - x**2 / axis.high**2)
        }
    motion = _motion(body, symbol, velocity)
    if motion is None:
        raise InputError(
            f"can't differentiate {to_text(node)} in {symbol}, whose jumps move in several ways"
        )
    velocity = {variable: speed.xreplace(motion) for variable, speed in velocity.items()}
    spread = sum(
        v.diff(c) + v * multiplied_out(density.diff(c) / density) for c, v in velocity.items()
    )
    derivative = _carried(body, symbol, velocity) + spread * body
    return axis.node(derivative.xreplace({x: u})) if axis else Expectation(derivative, "complex")


def _carried(formula: sp.Expr, symbol: sp.Symbol, velocity: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    moving = (speed * _slope(formula, c) for c, speed in velocity.items() if speed != 0)
    return _slope(formula, symbol) + sp.Add(*moving)


def _slope(formula: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The derivative between the jumps."""
    formula = formula.replace(sp.frac, lambda t: t - sp.floor(t))
    formula = formula.replace(sp.Mod, lambda a, b: a - b * sp.floor(a / b))
    levels = {jump: sp.Dummy(real=True) for jump in formula.atoms(sp.sign, sp.Heaviside, *_STAIRS)}
    slope = formula.xreplace(levels).diff(symbol)
    return slope.xreplace({level: jump for jump, level in levels.items()})


def _motion(
    body: sp.Expr, symbol: sp.Symbol, velocity: dict[sp.Symbol, sp.Expr]
) -> dict[sp.Symbol, sp.Expr] | None:
    """A shift and a stretch under which each jump's test stays a multiple of itself."""
    unknowns: list[sp.Symbol] = []
    equations: list[sp.Expr] = []
    for test, may_scale in _jumps(body):
        test = test.replace(sp.Abs, lambda t: t * sp.sign(t))
        unknowns.append(sp.Dummy())
        residual = _carried(test, symbol, velocity) - may_scale * unknowns[-1] * test
        weights: dict[sp.Expr, sp.Expr] = {}
        for term in sp.Add.make_args(multiplied_out(residual)):
            weight, shape = term.as_independent(x, y, as_Add=False)
            weights[shape] = weights.get(shape, 0) + weight
        equations += weights.values()
    unknowns += [_STRETCH, _SHIFT]
    solutions = sp.linsolve([*equations, 0], unknowns)
    if not solutions:
        return None
    free = dict.fromkeys(unknowns, sp.S.Zero)
    return {k: v.xreplace(free) for k, v in zip(unknowns, next(iter(solutions)), strict=True)}


def _jumps(body: sp.Expr) -> Iterator[tuple[sp.Expr, int]]:
    """What decides each jump or pole, and 1 if only its sign matters."""
    for part in sp.preorder_traversal(body):
        if not part.has(x, y):
            continue
        if part.is_Relational:
            yield part.lhs - part.rhs, 1
        elif isinstance(part, sp.sign | sp.Heaviside):
            yield part.args[0], 1
        elif isinstance(part, _STAIRS):
            yield part.args[0], 0
        elif isinstance(part, sp.Mod):
            yield part.args[0] / part.args[1], 0
        elif isinstance(part, sp.log) or (part.is_Pow and not part.exp.is_nonnegative):
            base = part.args[0]
            if (
                base.has(x, y)
                and not base.is_positive
                and (base.has(*SWITCHES) or base.is_polynomial(x, y))
            ):
                yield base, 1
