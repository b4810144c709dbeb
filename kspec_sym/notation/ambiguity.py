"""Spellings that two readers would take in two ways. Each is refused, with both readings."""

import re
from collections.abc import Collection

from .functions import nearest_function
from .names import LETTER_COMMANDS
from .source import Source
from .syntax import Node, parts, signs, span

_NEVER_FUNCTIONS = frozenset({"x", "y", "z", "i", "I", "e", "pi"})
_OFTEN_FUNCTIONS = frozenset(
    ["f", "g", "h", "k", "u", "H", "delta", "theta", "Theta", "sigma", "phi", "varphi", "psi"]
)
_TAKE_A_MONOMIAL = frozenset(["sin", "cos", "tan", "cot", "sinh", "cosh", "tanh"])


def _word(node: Node) -> str:
    """The name or number that a node is, or "" for anything larger."""
    return str(node.children[0]) if node.data in ("name", "number") else ""


def _base(node: Node) -> Node:
    while node.data in ("power", "postfix"):
        node = parts(node)[0]
    return node


def _factors(node: Node) -> list[Node]:
    while node.data == "signed":
        node = parts(node)[0]
    return parts(node) if node.data == "row" else [node]


def _is_plain_number(node: Node) -> bool:
    return node.data != "sum" and not any(node.find_data("name"))


def is_function(node: Node) -> bool:
    return _base(node).data in ("head", "call")


class Ambiguities:
    def __init__(self, source: Source, functions: Collection[str]) -> None:
        self.source = source
        self.functions = functions

    def typed(self, first: Node, last: Node | None = None) -> str:
        return self.source.text[span(first)[0] : span(last or first)[1]]

    def _refuse(self, first: Node, last: Node, *readings: str) -> None:
        raise self.source.ambiguity(span(first)[0], self.typed(first, last), *readings)

    def check_division(self, above: Node, below: Node) -> None:
        """1/2x."""
        factors = _factors(below)
        size = 2 if factors[0].data == "head" else 1
        if len(factors) > size:
            top, bottom = self.typed(above), self.typed(below)
            first, rest = self.typed(below, factors[size - 1]), self.typed(factors[size], below)
            readings = f"{top}/({bottom})", f"({top}/{first})*{rest}"
            raise self.source.ambiguity(span(below)[0], f"{top}/{bottom}", *readings)
        self._check_dividend(_factors(above), below)

    def _check_dividend(self, factors: list[Node], below: Node) -> None:
        r"""\sin x/2, x^1/2 and e^-x/2. Everyone reads \sin x/x one way."""
        last, bottom = factors[-1], self.typed(below)
        heads = [index for index, factor in enumerate(factors[:-1]) if factor.data == "head"]
        if heads and _word(last) not in ("", _word(below)):
            head = factors[heads[-1]]
            name, argument = self.typed(head), self.typed(factors[heads[-1] + 1], last)
            self._refuse(
                head, below, f"{name}({argument}/{bottom})", f"{name}({argument})/{bottom}"
            )
        if last.data == "power" and below.data == "number":
            base, exponent = map(self.typed, parts(last))
            if exponent in ("1", "-1") or (base == "e" and parts(last)[1].data == "signed"):
                readings = f"{base}^({exponent}/{bottom})", f"({base}^{exponent})/{bottom}"
                self._refuse(last, below, *readings)

    def check_bare_call(self, head: Node, argument: list[Node]) -> None:
        """\\sin 2x is plain, but \\sin x (1 + x) is not."""
        monomial = all(_word(_base(factor)) not in ("", "e") for factor in argument)
        variables = [factor for factor in argument[:-1] if _word(_base(factor)) in ("x", "y", "z")]
        if len(argument) > 1 and not (
            monomial and not variables and head.children[0] in _TAKE_A_MONOMIAL
        ):
            name, first, last = self.typed(head), argument[0], argument[-1]
            whole, rest = self.typed(first, last), self.typed(argument[1], last)
            self._refuse(head, last, f"{name}({whole})", f"{name}({self.typed(first)})*{rest}")

    def check_neighbours(self, left: Node, right: Node) -> None:
        """Two factors side by side, which must be a product and nothing else."""
        first, second = self.typed(left), self.typed(right)
        touching = span(left)[1] == span(right)[0]
        if left.data == "number" and _base(right).data == "number":
            raise self.source.error(
                span(right)[0], "two numbers stand side by side; put * between them or join them"
            )
        if (
            left.data == "number"
            and right.data == "fraction"
            and re.fullmatch(r"\\\w*frac[\d{}\s]+|.", second)
        ):
            self._refuse(left, right, f"{first}*{second}", f"({first} + {second})")
        if _base(left).data == "name" and _base(right).data == "group":
            self._check_call(left, _base(right), touching)
        if first == "I" and right.data == "group" and any(right.find_data("relation")):
            self._refuse(left, right, f"indicator{second}", f"I*{second}")
        is_indicator = left.data == "call" and parts(left)[0].children[0] == "indicator"
        if is_indicator and second in ("(x)", "(y)", "(z)"):
            self._refuse(left, right, first, f"{first}*{second[1]}")
        if left.data == "power":
            self._check_exponent(left, right, touching)
        if first.startswith("√") and _word(parts(left)[0]) and touching and _word(_base(right)):
            self._refuse(left, right, f"√({first[1:]}{second})", f"{first}*{second}")

    def check_power(self, base: Node, exponent: Node) -> None:
        """√x², a^{(p)}, z^2^* and x^- + 1."""
        first, second = self.typed(base), self.typed(exponent)
        if exponent.data == "signed" and parts(exponent)[0].data == "signed":
            cause = f"a power takes one sign, not two signs; a negative part is max(-{first}, 0)"
            raise self.source.error(span(exponent)[0], cause)
        if first.startswith("√") and _word(parts(base)[0]):
            self._refuse(base, exponent, f"√({first[1:]}^{second})", f"({first})^{second}")
        if re.fullmatch(r"\{\(\w\)\}", second) and _word(base) not in ("e", ""):
            self._refuse(base, exponent, f"{first}^{second[2]}", "a name with a subscript")
        if exponent.data == "postfix" and exponent.children[1] == "conjugate":
            inner = self.typed(parts(exponent)[0])
            self._refuse(base, exponent, f"conj({first}^{inner})", f"{first}^conj({inner})")
        if first == "z" and re.fullmatch(r"[{(]*(\\math\w+ ?\{?)?H[})]*", second):
            self._refuse(base, exponent, "conj(z)", "another name for the exponent")

    def check_argument(self, node: Node) -> None:
        r"""TeX takes one digit after \sqrt, and a reader takes them all."""
        if node.data == "number" and len(digits := _word(node)) > 1:
            self._refuse(node, node, f"{{{digits}}}", f"{{{digits[0]}}} {digits[1:]}")

    def _check_exponent(self, left: Node, right: Node, touching: bool) -> None:
        """e^2x and e^-t x. In x^2y nobody takes y into the exponent."""
        base, exponent = parts(left)
        exponential = _word(base) in ("e", "E") or base.data == "number"
        runs_on = touching and _word(exponent) and _base(right).data in ("name", "fence")
        if exponential and (exponent.data == "signed" or runs_on) and not self._is_scale(left):
            start, above, rest = self.typed(base), self.typed(exponent), self.typed(right)
            self._refuse(left, right, f"{start}^({above} {rest})", f"{start}^({above})*{rest}")

    def _is_scale(self, power: Node) -> bool:
        return bool(re.fullmatch(r"10\W+\d+", self.typed(power)))

    def _check_call(self, left: Node, group: Node, touching: bool) -> None:
        """A name before a bracket: a factor, or a function that we don't know."""
        name, typed, inside = _word(_base(left)), self.typed(left), parts(group)
        bracket = self.typed(group)
        if name in _NEVER_FUNCTIONS or typed.startswith(r"\mathit"):
            return
        if signs(group)[0] == "{" and name != "E" and [part.data for part in inside] != ["group"]:
            return
        while len(inside) == 1 and inside[0].data == "group":
            inside = parts(inside[0])
        lone = len(inside) != 1 or bool(_word(inside[0]))
        product = f"{typed}*{bracket}"
        if name == "E":
            self._refuse(left, group, f"E[{bracket}] for an expectation", f"e*{bracket}")
        is_plain_call = touching and left.data == "name"
        if name == "gamma" and (
            lone or _is_plain_number(inside[0]) or (touching and typed == name)
        ):
            self._refuse(left, group, f"Gamma{bracket} for the function", product)
        stem = name.partition("_")[0]
        is_word = len(stem) > 1 and stem not in LETTER_COMMANDS
        nearest = nearest_function(name, self.functions) if is_word else None
        of_variable = any(_word(node) in ("x", "y", "z") for node in group.find_data("name"))
        sounds_like_one = is_word or (name in _OFTEN_FUNCTIONS and of_variable)
        if lone or nearest or (is_plain_call and sounds_like_one):
            guess = f"did you mean {nearest}? For" if nearest else "for"
            cause = f"no function is named {name}; {guess} a product, write {product}"
            raise self.source.error(span(left)[0], cause)
