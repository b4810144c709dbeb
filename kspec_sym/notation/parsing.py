"""Reading a formula, or a statement with several sides."""

from dataclasses import dataclass

import sympy as sp

from .reader import Reader, Scope
from .source import Source
from .syntax import parts, read_tokens, read_tree, signs, span, without_argument_of_m


def parse(text: str) -> sp.Basic:
    r"""Read typed text or LaTeX as a SymPy formula, equation or condition.

    >>> parse("exp(-lambda*|z|^2)") == parse(r"e^{-\lambda \left|z\right|^2}")
    True
    >>> parse("0.1x + relu(x)")
    x/10 + Max(0, x)
    """
    source = Source(text)
    tree = read_tree(without_argument_of_m(read_tokens(source)), source)
    reader = Reader(source)
    if tree.data == "relation" and signs(tree) == ["="]:
        return sp.Eq(*map(reader.read_value, parts(tree)), evaluate=False)
    return reader.read(tree)


@dataclass(frozen=True)
class Statement:
    """Formulas with the signs between them, as in `a = b ≈ c`."""

    sides: tuple[sp.Expr, ...]
    relations: tuple[str, ...]


def read_statement(text: str, scope: Scope) -> Statement:
    """Read each side of a statement apart, so that SymPy doesn't decide it along the way."""
    source = Source(text)
    tree = read_tree(without_argument_of_m(read_tokens(source, scope.functions)), source)
    reader = Reader(source, scope)
    if tree.data == "call" and parts(tree)[0].children == ["eq"]:
        return Statement(tuple(map(reader.read_value, parts(parts(tree)[1]))), ("=",))
    if tree.data in ("items", "both", "either"):
        raise source.error(
            span(signs(tree)[0])[0], "give one equation at a time; decimals take a point"
        )
    if tree.data != "relation":
        return Statement((reader.read_value(tree),), ())
    return Statement(tuple(map(reader.read_value, parts(tree))), tuple(map(str, signs(tree))))
