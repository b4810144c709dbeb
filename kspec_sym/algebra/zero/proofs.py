"""The order in which proofs are tried, and what each may cost."""

from functools import lru_cache

import sympy as sp

from ...errors import KspecError
from ...notation import Expectation, within_effort, x, y, z
from ...precision import ball_precision, enclose, excludes_zero
from .branches import branches
from .cells import cells
from .tower import GiveUp
from .translation import Translation, sample_point

_STEPS = 2_500_000
_BITS = 512
_MOST_SWITCHES = 5
_NOT_HOLOMORPHIC = (sp.re, sp.im, sp.Abs, sp.arg, sp.conjugate)


@lru_cache(maxsize=4096)
def proves_zero(formula: sp.Expr) -> bool:
    """True only if an exact argument shows that `formula` is zero wherever it is defined.

    Each symbol ranges over what its assumptions allow. False means that no proof was found within
    a few seconds' work.

    >>> t = sp.Symbol("t", positive=True)
    >>> proves_zero(sp.atan(t) + sp.atan(1 / t) - sp.pi / 2)
    True
    """
    if formula.is_Atom:
        return formula is sp.S.Zero
    return within_effort(_STEPS, lambda: _prove(formula), False)


def _prove(formula: sp.Expr) -> bool:
    try:
        if formula.has(Expectation):
            return _prove_with_expectations(formula)
        if _differs_at_sample(formula):
            return False
        if formula.has(*_NOT_HOLOMORPHIC):
            formula = _in_real_symbols(formula)
        return (
            _in_tower(formula)
            or _on_every_branch(formula, _MOST_SWITCHES)
            or _on_every_cell(formula)
        )
    except (KspecError, TypeError, ValueError):  # SymPy's refusals of a value that isn't real
        return False


def _differs_at_sample(formula: sp.Expr) -> bool:
    try:
        return excludes_zero(enclose(formula, 64, sample_point(formula.free_symbols)))
    except KspecError:
        return False


def _in_real_symbols(formula: sp.Expr) -> sp.Expr:
    unreal = sorted((s for s in formula.free_symbols if not s.is_real), key=sp.default_sort_key)
    return formula.xreplace({s: sp.Dummy(real=True) + sp.I * sp.Dummy(real=True) for s in unreal})


def _in_tower(formula: sp.Expr) -> bool:
    with ball_precision(_BITS):
        try:
            translation = Translation(formula, _BITS)
            return translation.tower.vanishes(translation.value(formula))
        except GiveUp:
            return False


def _on_every_branch(formula: sp.Expr, switches: int) -> bool:
    parts = branches(formula) if switches else []
    return bool(parts) and all(
        not _differs_at_sample(part) and (_in_tower(part) or _on_every_branch(part, switches - 1))
        for part in parts
    )


def _on_every_cell(formula: sp.Expr) -> bool:
    parts = [cell.formula for cell in cells(formula) or []]
    defined = [part for part in parts if not is_undefined(part)]
    return bool(defined) and parts != [formula] and all(map(_in_tower, defined))


def is_undefined(formula: sp.Expr) -> bool:
    """Whether a formula is plainly undefined everywhere, and not just in one of its branches."""
    if isinstance(formula, sp.Piecewise):
        return False
    undefined = formula in (sp.nan, sp.zoo) or isinstance(formula, sp.AccumBounds)
    return undefined or any(map(is_undefined, formula.args))


def _prove_with_expectations(formula: sp.Expr) -> bool:
    """Take the nodes as unknowns; or, if the formula is linear in them, join them into one."""
    nodes = sorted(formula.atoms(Expectation), key=lambda node: sp.default_sort_key(node.body))
    unknowns: dict[sp.Expr, sp.Expr] = {}
    for node in nodes:
        twins = (known for known in unknowns if _prove(_symmetrised(_body(known) - _body(node))))
        twin = next(twins, None)
        unknowns[node] = sp.Dummy(real=node.is_real or None) if twin is None else unknowns[twin]
    plain = formula.xreplace(unknowns)
    if _prove(plain):
        return True
    slopes = {unknown: plain.diff(unknown) for unknown in unknowns.values()}
    bodies = {unknown: _body(node) for node, unknown in unknowns.items()}
    if not plain.is_polynomial(*slopes) or any(slope.has(*slopes) for slope in slopes.values()):
        return False
    return _prove(_symmetrised(plain.xreplace(bodies)))


_REAL, _IMAGINARY = sp.Dummy("a", real=True), sp.Dummy("b", real=True)


def _body(node: Expectation) -> sp.Expr:
    """The body in the two parts of a complex Gaussian, whichever kind the node is."""
    if node.body.has(Expectation):
        raise ValueError
    real = _REAL * (sp.sqrt(2) if node.data == "real" else 1)
    return node.body.xreplace({x: real, y: _IMAGINARY, z: _REAL + sp.I * _IMAGINARY})


def _symmetrised(body: sp.Expr) -> sp.Expr:
    """A body with a multiple of the same mean, summed over the symmetries of a square."""
    for mirror in (
        {_REAL: -_REAL},
        {_IMAGINARY: -_IMAGINARY},
        {_REAL: _IMAGINARY, _IMAGINARY: _REAL},
    ):
        body = body + body.xreplace(mirror)
    return body
