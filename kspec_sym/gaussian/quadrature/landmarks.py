"""The parts of a formula whose zeros are its singular points, or where it may change abruptly."""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp

from ...algebra.parts import real_and_imaginary, squared_modulus

# For each function, what vanishes at its poles and branch points.
_SINGULAR = {
    **dict.fromkeys((sp.log, sp.Ei, sp.Ci, sp.Chi, sp.expint, sp.uppergamma), lambda t: [t]),
    **dict.fromkeys((sp.lowergamma, sp.besselk, sp.bessely), lambda t: [t]),
    **dict.fromkeys((sp.asin, sp.acos, sp.atanh, sp.acosh, sp.erfinv), lambda t: [1 - t, 1 + t]),
    **dict.fromkeys((sp.asec, sp.acsc, sp.asech, sp.acoth), lambda t: [t, 1 - t, 1 + t]),
    **dict.fromkeys((sp.atan, sp.asinh), lambda t: [1 + t**2]),
    **dict.fromkeys((sp.acot, sp.acsch), lambda t: [t, 1 + t**2]),
    **dict.fromkeys((sp.tan, sp.sec), lambda t: [sp.cos(t)]),
    **dict.fromkeys((sp.cot, sp.csc), lambda t: [sp.sin(t)]),
    **dict.fromkeys((sp.tanh, sp.sech), lambda t: [sp.cosh(t)]),
    **dict.fromkeys((sp.coth, sp.csch), lambda t: [sp.sinh(t)]),
    **dict.fromkeys((sp.gamma, sp.loggamma, sp.polygamma), lambda t: [sp.sin(sp.pi * t)]),
    **dict.fromkeys((sp.zeta, sp.polylog, sp.elliptic_k), lambda t: [1 - t]),
    sp.factorial: lambda t: [sp.sin(sp.pi * t)],
    sp.erfcinv: lambda t: [t, 2 - t],
    sp.LambertW: lambda t: [t + 1 / sp.E],
}
# Singular points that aren't poles: a ball stays finite across them, and so doesn't show them.
_BRANCHING = (
    *(sp.Pow, sp.asin, sp.acos, sp.acosh, sp.asinh, sp.asec, sp.acsc, sp.asech, sp.acsch, sp.acot),
    *(sp.besseli, sp.besselj, sp.lowergamma, sp.uppergamma, sp.expint, sp.LambertW, sp.polylog),
)


def _singular_parts(node: sp.Basic) -> list[sp.Expr]:
    if node.is_Pow:
        return [] if node.exp.is_integer and node.exp.is_nonnegative else [node.base]
    if isinstance(node, sp.atan2):
        return [squared_modulus(*node.args)]
    if isinstance(node, sp.besseli | sp.besselj):
        return [] if node.order.is_integer else [node.argument]
    return _SINGULAR[node.func](node.args[-1]) if node.func in _SINGULAR else []


def _nodes(formula: sp.Expr, variables: tuple[sp.Symbol, ...]) -> Iterator[sp.Basic]:
    """Inner parts come first, so that each is analytic between the zeros of those before it."""
    return (node for node in sp.postorder_traversal(formula) if node.has(*variables))


def _real(parts: Iterator[sp.Expr], variables: tuple[sp.Symbol, ...]) -> tuple[sp.Expr, ...]:
    moving = (part for part in parts if part.has(*variables))
    real = (squared_modulus(*real_and_imaginary(p)) if p.has(sp.I) else p for p in moving)
    return tuple(dict.fromkeys(real))


@lru_cache(maxsize=2048)
def guards(formula: sp.Expr, *variables: sp.Symbol) -> tuple[sp.Expr, ...]:
    """Real formulas that vanish at each real singular point."""
    parts = (part for node in _nodes(formula, variables) for part in _singular_parts(node))
    # A radius is positive, and still reaches zero.
    anywhere = {variable: sp.Dummy(real=True) for variable in variables}
    return tuple(g for g in _real(parts, variables) if not g.xreplace(anywhere).is_positive)


@lru_cache(maxsize=2048)
def branch_guards(formula: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    """Formulas that vanish at each branch point, real or complex."""
    nodes = (node for node in _nodes(formula, (variable,)) if isinstance(node, _BRANCHING))
    roots = (node for node in nodes if not (node.is_Pow and node.exp.is_Integer))
    return tuple({p: None for node in roots for p in _singular_parts(node) if p.has(variable)})


@lru_cache(maxsize=2048)
def arguments(formula: sp.Expr, *variables: sp.Symbol) -> tuple[sp.Expr, ...]:
    """What stands inside the functions and powers. A narrow peak lies at a zero or turn of one."""

    def inside(node: sp.Basic) -> Iterator[sp.Expr]:
        if node.is_Relational:
            yield node.lhs - node.rhs
        elif isinstance(node, sp.Max | sp.Min):
            yield from (a - b for a, b in sp.subsets(node.args, 2))
        elif isinstance(node, sp.Function | sp.Pow) and not isinstance(node, _PERIODIC):
            yield from (a for a in node.args if isinstance(a, sp.Expr))

    parts = (p for node in _nodes(formula, variables) for p in inside(node))
    split = (side for part in parts for side in real_and_imaginary(part))
    return _real(split, variables)


_PERIODIC = (sp.sin, sp.cos)


@lru_cache(maxsize=2048)
def derivative(formula: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    return formula.diff(variable)


@lru_cache(maxsize=4096)
def vanishing_factors(formula: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    """Simpler formulas that have the same zeros between them, away from singular points."""
    if not formula.has(variable) or formula.is_positive or formula.is_negative:
        return ()
    if formula.is_Mul:
        found = (part for factor in formula.args for part in vanishing_factors(factor, variable))
        return tuple(dict.fromkeys(found))
    if formula.is_Pow or isinstance(formula, sp.tanh | sp.sinh | sp.atan | sp.erf | sp.asinh):
        return vanishing_factors(formula.args[0], variable)
    return () if isinstance(formula, sp.exp | sp.sech) else (formula,)
