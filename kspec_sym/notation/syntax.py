"""From text to a syntax tree."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from importlib import resources
from typing import Any

from lark import Lark, Token, Tree, UnexpectedToken
from lark.lexer import Lexer

from ..errors import InputError
from .brackets import CLOSING, OPENING, pair_brackets
from .sizes import LENGTH
from .source import Source
from .tokens import scan, token

Node = Tree[Token]


def read_tokens(source: Source, functions: Collection[str] = ()) -> list[Token]:
    """The tokens that the grammar takes, with layout dropped and brackets paired."""
    if not isinstance(source.text, str):
        raise InputError(f"a formula must be text; got {type(source.text).__name__}")
    LENGTH.check(len(source.text))
    tokens = list(_without_layout(scan(source, functions), source))
    tokens = list(_split_digits(_with_approximation(tokens)))
    pair_brackets(tokens, source)
    return tokens


def read_tree(tokens: list[Token], source: Source) -> Node:
    if not tokens:
        raise source.error(len(source.text), "there is no formula")
    try:
        return _parser().parse(tokens)
    except UnexpectedToken as error:
        token = error.token
    # Raised out here, because Lark's error holds its parser and would keep ours from pickling.
    if token.type == "$END":
        raise source.error(len(source.text.rstrip()), "the formula stops short")
    start, end = span(token)
    raise source.error(start, f"didn't expect {source.text[start:end]} here")


def span(node: Any) -> tuple[int, int]:
    """Where a node or a token starts and ends in the text."""
    first = last = node
    while isinstance(first, Tree):
        first = first.children[0]
    while isinstance(last, Tree):
        last = last.children[-1]
    return first.start_pos, last.end_pos


def parts(node: Node) -> list[Node]:
    """A node's children without the signs and brackets between them."""
    return [child for child in node.children if isinstance(child, Tree)]


def signs(node: Node) -> list[Token]:
    return [child for child in node.children if isinstance(child, Token)]


def without_argument_of_m(tokens: list[Token]) -> list[Token]:
    """Read m(z) as m, and m^2(z) as m^2."""
    kept: list[Token] = []
    for current in tokens:
        kept.append(current)
        if kept[-3:] == ["(", "z", "("] and (kept[-3].type, current.type) == ("OPEN", "CLOSE"):
            before = " ".join(kept[-8:-3])
            if re.search(r"(?:^| )m(?: \^ (?:\d+|\{ \d+ \{))?$", before):
                del kept[-3:]
    return kept


class _Ready(Lexer):
    """Hands Lark the tokens that `read_tokens` made."""

    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, tokens: Any) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


@cache
def _parser() -> Lark:
    grammar = resources.files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer=_Ready, maybe_placeholders=False)


def _without_layout(tokens: list[Token], source: Source) -> Iterator[Token]:
    """Drop alignment and closing punctuation, and give the rows of `cases` one shape."""
    opened: list[str] = []
    last = ""
    for current, after in zip(tokens, [*tokens[1:], None], strict=False):
        ahead = after.type if after is not None else "END"
        in_cases = opened[-1:] == ["CASES"]
        kind = (
            _role_in_cases(current.type, last, ahead)
            if in_cases
            else _role(current, last, after, source)
        )
        if kind in OPENING:
            opened.append(kind)
        elif kind in CLOSING:
            del opened[-1:]
        if kind == "OTHERWISE":
            if last != "IF":
                yield token("IF", "", *span(current))
            last = "NAME"
            yield token("NAME", "True", *span(current))
        elif kind:
            current.type = last = kind
            yield current


def _role_in_cases(kind: str, last: str, ahead: str) -> str | None:
    if kind in ("COMMA", "STOP") and ahead in ("AMPERSAND", "IF", "ELSE", "NEXT", "END"):
        return None
    if kind in ("AMPERSAND", "IF"):
        return None if last == "IF" else "IF"
    if kind == "NEXT" and ahead == "END":
        return None
    return "OTHERWISE" if kind == "ELSE" else kind


def _role(current: Token, last: str, after: Token | None, source: Source) -> str | None:
    kind = current.type
    if kind in ("COMMA", "STOP") and after is None:
        return None
    if kind == "NEXT":
        if after is not None and after.type not in ("AMPERSAND", "RELATION", "SIGN", "TIMES"):
            raise source.error(span(current)[0], "a doubled backslash ends the line; use one")
        return None
    if kind == "AMPERSAND":
        aligns = after is not None and after.type in ("RELATION", "SIGN", "TIMES")
        return None if aligns or last in ("", "RELATION") else "AND"
    return kind


def _with_approximation(tokens: list[Token]) -> list[Token]:
    """Read `= 0.333...` as `≈ 0.333`."""
    equals = [index for index, current in enumerate(tokens) if current == "="]
    if not equals or tokens[-1].type != "ELLIPSIS":
        return tokens
    last = equals[-1]
    return [*tokens[:last], token("RELATION", "≈", *span(tokens[last])), *tokens[last + 1 : -1]]


def _split_digits(tokens: list[Token]) -> Iterator[Token]:
    r"""Read \frac12 as TeX does."""
    for before, current in zip([None, *tokens], tokens, strict=False):
        after_fraction = before is not None and before.type == "FRACTION"
        if after_fraction and current.type == "NUMBER" and len(current) == 2 and current.isdigit():
            start, end = span(current)
            yield token("NUMBER", current[0], start, start + 1)
            yield token("NUMBER", current[1], start + 1, end)
        else:
            yield current
