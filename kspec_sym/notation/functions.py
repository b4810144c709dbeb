"""The functions that a formula may call."""

import difflib
import pkgutil
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import sympy as sp

from ..errors import InputError
from . import sizes, unsplit
from .catalogue import ALIASES, CATALOGUE
from .symbols import VARIABLES


@dataclass(frozen=True)
class Function:
    """How to build a call, how many arguments it takes, and of which kind."""

    build: Callable[..., sp.Basic]
    least: int = 1
    most: int = 1
    takes: Literal["values", "conditions", "anything", "expectation"] = "values"


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    sizes.check_power(base, exponent)
    return base**exponent


def root(radicand: sp.Expr, degree: sp.Expr) -> sp.Expr:
    """An odd root of a real quantity is the real one, as a reader expects."""
    if degree.is_odd and radicand.is_extended_real and not radicand.is_extended_nonnegative:
        return sp.sign(radicand) * power(sp.Abs(radicand), 1 / degree)
    return power(radicand, 1 / degree)


def as_value(formula: Any) -> sp.Expr:
    """A condition among numbers is 1 where it holds, and 0 elsewhere."""
    if isinstance(formula, tuple):
        raise InputError("expected one value, not a list; decimals take a point, not a comma")
    return formula if isinstance(formula, sp.Expr) else sp.Piecewise((1, formula), (0, True))


def as_condition(formula: Any) -> sp.Basic:
    if isinstance(formula, tuple | sp.Expr):
        raise InputError("expected a condition, such as x > 0")
    return formula


def _piecewise(*pieces: Any) -> sp.Expr:
    if not all(isinstance(piece, tuple) and len(piece) == 2 for piece in pieces):
        raise InputError("Piecewise takes pairs, as in Piecewise((x, x > 0), (0, True))")
    return sp.Piecewise(*((as_value(value), as_condition(where)) for value, where in pieces))


def _hyper(upper: Any, lower: Any, argument: Any) -> sp.Expr:
    groups = (group if isinstance(group, tuple) else (group,) for group in (upper, lower))
    return sp.hyper(*([as_value(a) for a in group] for group in groups), as_value(argument))


def _polynomial_root(build: Callable[[sp.Poly, int], sp.Expr]) -> Function:
    def checked(polynomial: sp.Expr, index: sp.Expr) -> sp.Expr:
        variables = polynomial.free_symbols
        if len(variables) != 1 or not polynomial.is_polynomial() or not index.is_Integer:
            raise InputError("a root takes a polynomial in one variable and a whole number")
        expanded = sp.Poly(polynomial, *variables, domain="EX")
        sizes.ROOT_DEGREE.check(expanded.degree())
        return build(expanded, int(index))

    return Function(checked, 2, 2)


def _real_root(polynomial: sp.Poly, index: int) -> sp.Expr:
    # The class sits above notation, so it is found by name.
    node = pkgutil.resolve_name("kspec_sym.algebra.real_roots:RealRoot")
    found = node(sp.Integer(index), *reversed(polynomial.all_coeffs()))
    found.enclosure(64)  # this refuses an index that has no root
    return found


def _bounded(function: Callable[..., sp.Expr], *limits: Any) -> Function:
    """A function whose numerical arguments SymPy expands or evaluates at a cost."""

    def build(*arguments: sp.Expr) -> sp.Expr:
        for limit, argument in zip(limits, arguments, strict=True):
            limit.check(sizes.magnitude(argument))
        return function(*arguments)

    return Function(build, len(limits), len(limits))


def _part(name: str) -> Function:
    """re or im. Of a special function's complex value, it reads back as closed forms hold it."""

    def build(value: sp.Expr) -> sp.Expr:
        is_special = isinstance(value, sp.erfc | sp.expint | sp.uppergamma | sp.hyper)
        is_held = is_special and value.has(sp.I) and not value.has(*VARIABLES)
        return getattr(unsplit if is_held else sp, name)(value)

    return Function(build)


def _same_name(names: str, make: Callable[[Any], Function]) -> dict[str, Function]:
    return {name.lower(): make(getattr(sp, name)) for name in names.split()}


_MANY = 1000
_FUNCTIONS: dict[str, Function] = {
    **_same_name(
        "sin cos tan cot sec csc asin acos atan acot asec acsc asinh acosh atanh acoth asech acsch "
        "sinc Abs sign arg conjugate floor ceiling frac erfinv erfcinv LambertW elliptic_k",
        Function,
    ),
    **_same_name(
        "sinh cosh tanh coth sech csch erf erfc erfi Ei Si Ci Shi Chi",
        lambda function: _bounded(function, sizes.GROWTH),
    ),
    **_same_name(
        "gamma factorial factorial2 loggamma digamma zeta",
        lambda function: _bounded(function, sizes.ORDER),
    ),
    **_same_name(
        "besseli besselj besselk bessely expint uppergamma lowergamma polygamma polylog",
        lambda function: _bounded(function, sizes.ORDER, sizes.GROWTH),
    ),
    **_same_name("atan2 Mod", lambda function: Function(function, 2, 2)),
    **_same_name("Eq Ne Lt Le Gt Ge", lambda relation: Function(relation, 2, 2)),
    **_same_name("Max Min", lambda function: Function(function, 2, _MANY)),
    **_same_name("And Or", lambda function: Function(function, 1, _MANY, "conditions")),
    "re": _part("re"),
    "im": _part("im"),
    "not": Function(sp.Not, takes="conditions"),
    "exp": Function(partial(power, sp.E)),
    "log": Function(sp.log, 1, 2),
    "log1p": Function(lambda value: sp.log(1 + value)),
    "expm1": Function(lambda value: power(sp.E, value) - 1),
    "sqrt": Function(lambda value: power(value, sp.S.Half)),
    "cbrt": Function(lambda value: root(value, sp.Integer(3))),
    "root": Function(root, 2, 2),
    "pow": Function(power, 2, 2),
    "rational": Function(lambda above, below: above / below, 2, 2),
    "binomial": _bounded(sp.binomial, sizes.ORDER, sizes.ORDER),
    "heaviside": Function(sp.Heaviside, 1, 2),
    "round": Function(lambda value: sp.floor(value + sp.S.Half)),
    "indicator": Function(as_value, takes="conditions"),
    "piecewise": Function(_piecewise, 1, _MANY, "anything"),
    "where": Function(lambda test, a, b: _piecewise((a, test), (b, sp.true)), 3, 3, "anything"),
    "hyper": Function(_hyper, 3, 3, "anything"),
    "crootof": _polynomial_root(lambda polynomial, n: sp.CRootOf(polynomial.as_expr(), n)),
    "realroot": _polynomial_root(_real_root),
}
_SYNONYMS = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "cot", "tan2")},
    **{f"{ar}{name}": f"a{name}" for ar in ("ar", "arc") for name in ("sinh", "cosh", "tanh")},
    **{"ln": "log", "sgn": "sign", "conj": "conjugate", "real": "re", "imag": "im"},
    **{"ceil": "ceiling", "maximum": "max", "minimum": "min", "angle": "arg"},
    **ALIASES,
}
# These are also the names of parameters, so they are functions only before a bracket.
_BEFORE_BRACKET = re.compile("step|phase|root|angle|clip|mod|pow|rbf|eq|ne|lt|le|gt|ge")
_EXACT_CASE = {"Gamma": "gamma", "Phi": "normal_cdf"} | {
    name: name.lower() for name in ("Ei", "Si", "Ci", "Shi", "Chi")
}
_INDEXED = {"E": "expint", "I": "besseli", "J": "besselj", "K": "besselk", "log": "log"}
_WITH_INDEX = re.compile(r"(?P<name>[EIJK]|log)_?(?P<index>\d{1,4})")
_HYPERGEOMETRIC = re.compile(r"(?P<upper>\d)F(?P<lower>\d)")


def function_name(name: str, bracketed: bool) -> str | None:
    """The one spelling of a function's name, or None if `name` is no function here."""
    if name in _EXACT_CASE:
        return _EXACT_CASE[name] if bracketed else None
    if _WITH_INDEX.fullmatch(name):
        return name if bracketed or name.startswith("log") else None
    lower = name.lower()
    if lower in _EXACT_CASE.values() and lower != "normal_cdf":
        return None
    if lower == "zeta" or (_BEFORE_BRACKET.fullmatch(lower) and not bracketed):
        return None
    lower = _SYNONYMS.get(lower, lower)
    return lower if lower in _FUNCTIONS or lower in CATALOGUE else None


def built_in(name: str) -> Function | None:
    if match := _WITH_INDEX.fullmatch(name):
        build, index = _FUNCTIONS[_INDEXED[match["name"]]].build, sp.Integer(int(match["index"]))
        if match["name"] == "log":
            return Function(lambda value: build(value, index))
        return Function(partial(build, index))
    if match := _HYPERGEOMETRIC.fullmatch(name):
        upper, count = int(match["upper"]), int(match["upper"]) + int(match["lower"]) + 1
        return Function(lambda *a: _hyper(a[:upper], a[upper:-1], a[-1]), count, count)
    return _FUNCTIONS.get(name)


def nearest_function(name: str, others: Collection[str] = ()) -> str | None:
    known = [*CATALOGUE, *_FUNCTIONS, *_SYNONYMS, *others]
    shuffled = [other for other in known if sorted(other) == sorted(name.lower())]
    return next(iter(shuffled or difflib.get_close_matches(name.lower(), known, 1, 0.7)), None)
