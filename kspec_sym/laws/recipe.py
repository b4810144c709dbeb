"""How a law was made, which `subs` and simulation walk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import sympy as sp

from ..notation import to_text

if TYPE_CHECKING:
    from .law import Law


class Source(Protocol):
    """Whatever supplied a kernel law's coefficients, and can derive them again for new values."""

    @property
    def parameters(self) -> Collection[str]: ...

    @property
    def notes(self) -> tuple[str, ...]: ...

    @property
    def float_only(self) -> bool: ...

    def rebuild(self, values: dict[str, sp.Expr], gamma: sp.Expr) -> "Law": ...


@dataclass(frozen=True)
class Recipe:
    """An operation, named as the function or method that does it, and what it was given.

    Symbols in `parameters` are real, as typed, so that a negative value is still right.
    """

    operation: str
    operands: tuple["Law", ...] = ()
    parameters: tuple[sp.Expr, ...] = ()
    source: Source | None = None

    @property
    def names(self) -> frozenset[str]:
        """The parameters that can be given a value."""
        names = {s.name for formula in self.parameters for s in formula.free_symbols}
        own = self.source.parameters if self.source else ()
        return frozenset(names).union(own, *(law.recipe.names for law in self.operands))

    @property
    def sources(self) -> list[Source]:
        inner = [source for law in self.operands for source in law.recipe.sources]
        return [self.source] if self.source else inner

    def values_for_source(self, values: Mapping[str, sp.Expr]) -> dict[str, sp.Expr]:
        own = self.source.parameters if self.source else ()
        return {name: value for name, value in values.items() if name in own}

    def __str__(self) -> str:
        """The calls that make the law, with each parameter as a formula."""
        return self._as_infix() or self._as_call()

    def _operand_texts(self) -> list[str]:
        recipes = (law.recipe for law in self.operands)
        return [f"({text})" if (text := r._as_infix()) else r._as_call() for r in recipes]

    def _as_infix(self) -> str | None:
        match self.operation, self.parameters:
            case "free_sum", _:
                return " + ".join(self._operand_texts())
            case "free_product", _:
                return " * ".join(self._operand_texts())
            case "mobius", (1, offset, 0, 1):
                return f"{self._operand_texts()[0]} + {to_text(offset)}".replace("+ -", "- ")
            case "mobius", (scale, 0, 0, 1) if not scale.is_Add:
                return f"{to_text(scale)} * {self._operand_texts()[0]}"
        return None

    def _as_call(self) -> str:
        laws, values = self._operand_texts(), list(map(to_text, self.parameters))
        match self.operation, values:
            case "kernel_law", _:
                names = "alpha", "alpha_tilde", "omega", "gamma"
                values = [f"{name}={value}" for name, value in zip(names, values, strict=True)]
            case "discrete", _:
                pairs = zip(values[::2], values[1::2], strict=True)
                values = ["{" + ", ".join(f"{at}: {mass}" for at, mass in pairs) + "}"]
            case "direct_sum", _:
                return f"direct_sum([{', '.join(laws)}], [{', '.join(values)}])"
            case "mobius", ["0", "1", "1", "0"]:
                return f"{laws[0]}.inverse()"
        return ".".join([*laws, f"{self.operation}({', '.join(values)})"])
