"""A law written as it is in Python, such as "marchenko_pastur(1/2) + 1".

The text is parsed and never run. Only the calls below are followed, and every number in it goes to
the formula reader, so that 1/3 is exact.
"""

import ast
import operator
from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..laws import Law, direct_sum, discrete, marchenko_pastur, semicircle
from ..limits import Limit
from ..notation import exact_real

LENGTH = Limit("the length of a law's text", 2000)

_EXAMPLE = '"marchenko_pastur(1/2)" or "discrete({1: 1/2, 3: 1/2})"'
_NAMED: dict[str, Callable[..., Law]] = {
    build.__name__: build for build in (marchenko_pastur, semicircle, discrete, direct_sum)
}
_METHODS = "inverse square compress mobius sample_covariance information_plus_noise companion"
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def read_law(text: Any) -> Law:
    """
    >>> read_law("2 * discrete({0.5: 1/3, 2: 2/3})").moment(1)
    3
    """
    if not isinstance(text, str):
        raise InputError(f"covariance must be a law in quotes, such as {_EXAMPLE}")
    LENGTH.check(len(text))
    source = " ".join(text.replace("^", "**").replace("−", "-").split())
    try:
        tree = ast.parse(source, mode="eval").body
        law = _read(tree, source) if _holds_a_law(tree) else None
    except (SyntaxError, RecursionError, MemoryError):
        law = None
    if not isinstance(law, Law):
        raise InputError(f"can't read {text!r:.80} as a law, such as {_EXAMPLE}")
    return law


def _holds_a_law(node: ast.AST) -> bool:
    return any(_called_name(part) in _NAMED for part in ast.walk(node))


def _called_name(node: ast.AST) -> str | None:
    called = node.func if isinstance(node, ast.Call) else None
    return getattr(called, "id", None) or getattr(called, "attr", None)


def _read(node: Any, source: str) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return [_read(entry, source) for entry in node.elts]
    if isinstance(node, ast.Dict) and all(node.keys):
        pairs = zip(node.keys, node.values, strict=True)
        masses = {_number(key, source): _number(mass, source) for key, mass in pairs}
        if len(masses) < len(node.keys):
            raise InputError("a location is given twice")
        return masses
    if not _holds_a_law(node):
        return _number(node, source)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _apply(_OPERATORS[type(node.op)], [node.left, node.right], [], source)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return _apply(operator.neg, [node.operand], [], source)
    name = _called_name(node)
    if name in _NAMED:
        return _apply(_NAMED[name], node.args, node.keywords, source)
    if name in _METHODS.split() and isinstance(node.func, ast.Attribute):
        return _apply(getattr(Law, name), [node.func.value, *node.args], node.keywords, source)
    raise SyntaxError


def _number(node: Any, source: str) -> Any:
    quoted = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return exact_real(node.value if quoted else ast.get_source_segment(source, node))


def _apply(build: Callable[..., Any], plain: list[Any], named: list[Any], source: str) -> Any:
    values = [_read(node, source) for node in plain]
    options = {keyword.arg: _read(keyword.value, source) for keyword in named}
    try:
        return build(*values, **options)
    except TypeError as error:
        raise InputError(f"can't read the law {source!r:.80}: {error}") from error
