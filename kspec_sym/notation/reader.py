"""From a syntax tree to SymPy. Only SymPy objects, never text, are handed to SymPy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import Any

import sympy as sp

from ..errors import InputError, KspecError, LimitError, ParseError
from . import sizes
from .ambiguity import Ambiguities, is_function
from .catalogue import CATALOGUE, NamedFormula
from .effort import within_effort
from .expectation import Expectation
from .functions import Function, as_condition, as_value, built_in, nearest_function, power, root
from .source import Source
from .symbols import Data, symbol
from .syntax import Node, parts, read_tokens, read_tree, signs, span

_CONSTANTS = {
    **dict.fromkeys(["I", "i"], sp.I),
    **dict.fromkeys(["E", "e"], sp.E),
    **dict.fromkeys(["EulerGamma", "gamma_E"], sp.EulerGamma),
    **dict.fromkeys(["oo", "inf", "Inf", "infinity", "Infinity"], sp.oo),
    **dict.fromkeys(["nan", "NaN", "zoo"], sp.nan),
    **dict.fromkeys(["pi", "PI"], sp.pi),
    **{"Catalan": sp.Catalan, "GoldenRatio": sp.GoldenRatio},
    **{"True": sp.true, "False": sp.false},
}
_RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_CALLS, _CALLS_PER_CHARACTER = 280_000, 150


def _decimal(literal: Decimal) -> sp.Expr:
    return sp.Rational(*literal.as_integer_ratio())


@dataclass(frozen=True)
class Scope:
    """What names, calls, `E[...]` and numerals mean, where a caller has meanings of its own."""

    name: Callable[[str], sp.Expr] = symbol
    functions: Mapping[str, Function] = field(default_factory=dict)
    expectation: Callable[[sp.Expr, Data], sp.Expr] = Expectation
    inside_expectation: Mapping[str, sp.Expr] = field(default_factory=dict)
    numeral: Callable[[Decimal], sp.Expr] = _decimal


@cache
def _definition(text: str) -> Node:
    source = Source(text)
    return read_tree(read_tokens(source), source)


class Reader:
    """One method for each rule of the grammar."""

    def __init__(self, source: Source, scope: Scope | None = None) -> None:
        self.source = source
        self.scope = scope or Scope()
        self.ambiguities = Ambiguities(source, self.scope.functions)
        self.measure = sizes.Measure()
        self.in_expectation = False

    def read(self, tree: Node) -> sp.Basic:
        """A formula or a condition, within a bound on the work."""
        calls = _CALLS + _CALLS_PER_CHARACTER * len(self.source.text)
        result = within_effort(calls, lambda: self._any(tree), None)
        if result is None:
            raise LimitError(
                "the formula is past the limit on work: it is too deep or too involved"
            )
        return self._value(tree) if isinstance(result, tuple) else result

    def read_value(self, tree: Node) -> sp.Expr:
        return as_value(self.read(tree))

    def _any(self, node: Node) -> Any:
        result = self._at(node, lambda: getattr(self, f"_{node.data}")(node))
        if not isinstance(result, tuple):
            self.measure.check(result)
            if result is sp.nan or result is sp.zoo or (result.is_Mul and sp.zoo in result.args):
                raise self.source.error(
                    span(node)[0], f"{self.ambiguities.typed(node)} is undefined"
                )
        return result

    def _at(self, node: Node, build: Callable[[], Any]) -> Any:
        """Run `build`, and point at `node` if it fails."""
        try:
            return build()
        except (ParseError, LimitError):
            raise
        except InputError as error:
            raise self.source.error(span(node)[0], str(error)) from None
        except (KspecError, RecursionError):
            raise
        except Exception as error:  # SymPy refuses bad arguments with errors of many kinds
            cause = f"{self.ambiguities.typed(node)} is undefined: {str(error).strip()}"
            raise self.source.error(span(node)[0], cause) from None

    def _value(self, node: Node) -> sp.Expr:
        result = self._any(node)
        return result if isinstance(result, sp.Expr) else self._at(node, lambda: as_value(result))

    def _condition(self, node: Node) -> sp.Basic:
        return self._at(node, lambda: as_condition(self._any(node)))

    def _number(self, node: Node) -> sp.Expr:
        typed = signs(node)[0]
        sizes.NUMBER_DIGITS.check(abs(int(Decimal(typed.lower().partition("e")[2][:30] or 0))))
        return self.scope.numeral(Decimal(typed))

    def _name(self, node: Node) -> sp.Basic:
        name = str(node.children[0])
        if name == "None":
            raise InputError("None is no value; for a bound on one side, use max or min")
        if self.in_expectation and name in self.scope.inside_expectation:
            return self.scope.inside_expectation[name]
        return _CONSTANTS[name] if name in _CONSTANTS else self.scope.name(name)

    def _items(self, node: Node) -> Any:
        items = tuple(map(self._any, parts(node)))
        return items if any(isinstance(i, sp.Expr | tuple) for i in items) else sp.And(*items)

    def _choice(self, node: Node) -> sp.Expr:
        first, where, second = parts(node)
        return sp.Piecewise(
            (self._value(first), self._condition(where)), (self._value(second), True)
        )

    def _cases(self, node: Node) -> sp.Expr:
        rows = map(parts, parts(node))
        return sp.Piecewise(
            *((self._value(value), self._condition(where)) for value, where in rows)
        )

    def _either(self, node: Node) -> sp.Basic:
        return sp.Or(*map(self._condition, parts(node)))

    def _both(self, node: Node) -> sp.Basic:
        return sp.And(*map(self._condition, parts(node)))

    def _negation(self, node: Node) -> sp.Basic:
        return sp.Not(self._condition(parts(node)[0]))

    def _relation(self, node: Node) -> sp.Basic:
        if "≈" in signs(node):
            raise InputError("≈ belongs between the two sides of a claim")
        pairs = zip(signs(node), pairwise(map(self._value, parts(node))), strict=True)
        return sp.And(*(_RELATIONS[sign](*sides) for sign, sides in pairs))

    def _sum(self, node: Node) -> sp.Expr:
        terms = zip(["+", *signs(node)], map(self._value, parts(node)), strict=True)
        signed = [term if sign == "+" else -term for sign, term in terms]
        sizes.check_sum(signed)
        return sp.Add(*signed)

    def _signed(self, node: Node) -> sp.Expr:
        value = self._value(parts(node)[0])
        return value if node.children[0] == "+" else -value

    def _product(self, node: Node) -> sp.Expr:
        factors = [self._value(parts(node)[0])]
        for sign, (before, after) in zip(signs(node), pairwise(parts(node)), strict=True):
            if sign == "/":
                self.ambiguities.check_division(before, after)
            factors.append(self._reciprocal(after) if sign == "/" else self._value(after))
        return self._multiply(factors)

    def _multiply(self, factors: list[sp.Expr]) -> sp.Expr:
        sizes.check_product(factors)
        return sp.Mul(*factors)

    def _reciprocal(self, node: Node) -> sp.Expr:
        value = self._value(node)
        if value == 0:
            raise self.source.error(span(node)[0], "this divides by zero")
        return 1 / value

    def _row(self, node: Node) -> sp.Expr:
        factors, values = parts(node), []
        for left, right in pairwise(factors):
            if left.data != "head":
                self.ambiguities.check_neighbours(left, right)
        while factors:
            value, factors = self._leading_factor(factors)
            values.append(value)
        return self._multiply(values)

    def _leading_factor(self, factors: list[Node]) -> tuple[sp.Expr, list[Node]]:
        """The first factor and the rest. A bare function takes all up to the next function."""
        first, *rest = factors
        if first.data != "head" or not rest:
            return self._value(first), rest
        count = next((n for n, factor in enumerate(rest) if n and is_function(factor)), len(rest))
        if rest[0].data == "head":
            raise self.source.error(span(rest[0])[0], "put brackets round this argument")
        self._at(first, lambda: self._function(str(first.children[0])))
        self.ambiguities.check_bare_call(first, rest[:count])
        argument = Node("row", list(rest[:count]))
        return self._at(first, lambda: self._apply(first, [argument])), rest[count:]

    def _power(self, node: Node) -> sp.Expr:
        base, exponent = parts(node)
        self.ambiguities.check_power(base, exponent)
        if exponent.data == "postfix" and exponent.children[1] == "relu":
            # TeX sets x^2_+ just as it sets x_+^2.
            positive_part = self._function("relu").build(self._value(base))
            return power(positive_part, self._value(parts(exponent)[0]))
        return power(self._value(base), self._value(exponent))

    def _postfix(self, node: Node) -> sp.Expr:
        return self._function(signs(node)[0]).build(self._value(parts(node)[0]))

    def _prefix(self, node: Node) -> sp.Expr:
        if self.ambiguities.typed(node).startswith("\\"):
            self.ambiguities.check_argument(parts(node)[0])
        return self._postfix(node)

    _fence = _postfix

    def _fraction(self, node: Node) -> sp.Expr:
        above, below = parts(node)
        self.ambiguities.check_argument(above)
        self.ambiguities.check_argument(below)
        if node.children[0] == "/":
            return self._value(above) * self._reciprocal(below)
        return self._function("binomial").build(self._value(above), self._value(below))

    def _root(self, node: Node) -> sp.Expr:
        degree, radicand = map(self._value, parts(node))
        return root(radicand, degree)

    def _group(self, node: Node) -> Any:
        items = tuple(map(self._any, parts(node)))
        return items[0] if len(node.children) == 3 else items

    def _head(self, node: Node) -> sp.Expr:
        name = str(node.children[0])
        self._function(name)
        raise InputError(f"{name} is a function, so it needs an argument, as in {name}(x)")

    def _call(self, node: Node) -> sp.Basic:
        head, group = parts(node)
        if (
            head.children[0] == "frac"
            and signs(group)[0] == "{"
            and parts(group)[0].data != "group"
        ):
            raise InputError(r"a fraction is \frac{a}{b}, with a backslash")
        while signs(group)[0] == "{" and [part.data for part in parts(group)] == ["group"]:
            group = parts(group)[0]
        return self._apply(head, parts(group))

    def _apply(self, head: Node, arguments: list[Node]) -> sp.Basic:
        name, *marks = head.children
        result = self._result(str(name), arguments)
        if not marks:
            return result
        if len(marks) == 1:
            return self._function(str(marks[0])).build(as_value(result))
        exponent = self._value(parts(head)[0])
        if exponent == -1:
            readings = f"1/{name}(...)", "the inverse function by its name, such as asin"
            raise self.source.ambiguity(span(head)[0], self.ambiguities.typed(head), *readings)
        return power(as_value(result), exponent)

    def _result(self, name: str, arguments: list[Node]) -> sp.Basic:
        function = self._function(name)
        if not function.least <= len(arguments) <= function.most:
            wanted = f"{function.least}{'' if function.least == function.most else ' or more'}"
            if function.least < function.most < 5:
                wanted = f"{function.least} to {function.most}"
            plural = "" if wanted == "1" else "s"
            raise InputError(f"{name} takes {wanted} argument{plural}; got {len(arguments)}")
        if function.takes == "expectation":
            return function.build(*self._expectation_body(arguments[0]))
        read = {"values": self._value, "conditions": self._condition, "anything": self._any}
        values = [read[function.takes](argument) for argument in arguments]
        for value in values:
            if isinstance(value, sp.Expr):
                sizes.magnitude(value)
        return function.build(*values)

    def _expectation_body(self, node: Node) -> tuple[sp.Expr, Data]:
        before, self.in_expectation = self.in_expectation, True
        body = self._value(node)
        self.in_expectation = before
        mentioned = {str(name.children[0]) for name in node.find_data("name")}
        return body, "complex" if mentioned & {"y", "z"} else "real"

    def _function(self, name: str) -> Function:
        if name == "E":
            return Function(self.scope.expectation, takes="expectation")
        if name in CATALOGUE:
            entry = CATALOGUE[name]
            least = 2 if name == "clip" else len(entry.arguments) - len(entry.defaults)
            return Function(lambda *values: _expand(entry, values), least, len(entry.arguments))
        if function := self.scope.functions.get(name) or built_in(name):
            return function
        nearest = nearest_function(name, self.scope.functions)
        guess = f"; did you mean {nearest}?" if nearest else ""
        raise InputError(f"no function or command is named {name}{guess}")


def _expand(entry: NamedFormula, values: tuple[sp.Expr, ...]) -> sp.Expr:
    if entry.name == "clip" and len(values) == 2:
        values = values[0], -values[1], values[1]
    bound = {name: _read_definition(default, {}) for name, default in entry.defaults.items()}
    bound.update(zip(entry.arguments, values, strict=False))
    return _read_definition(entry.formula, bound)


def _read_definition(text: str, bound: dict[str, sp.Expr]) -> sp.Expr:
    return Reader(Source(text), Scope(bound.__getitem__))._value(_definition(text))
