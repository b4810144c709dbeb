"""What a law keeps of its kernel, so that new values derive it afresh."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy as sp

from ..errors import UndecidedError
from ..notation import parameter, to_text

if TYPE_CHECKING:
    from ..laws import Law
    from .kernel import Kernel

# Names that mean something else in a law or a claim.
RESERVED = ("gamma", "alpha", "alpha_tilde", "omega", "mean", "m")


def renamings(kernel: "Kernel") -> dict[str, str]:
    """The name that each clashing parameter takes in a law or a claim."""
    taken, names = set(kernel.parameters), {}
    for name in filter(taken.__contains__, RESERVED):
        names[name] = f"{name}_k"
        while names[name] in taken:
            names[name] += "k"
    return names


@dataclass(frozen=True)
class KernelSource:
    """`kernel` has the parameter names of the law, and any values given to it since."""

    kernel: "Kernel"
    renamed: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, kernel: "Kernel") -> "KernelSource":
        names = renamings(kernel)
        return cls(
            kernel.subs({old: parameter(new) for old, new in names.items()}), tuple(names.items())
        )

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.kernel.parameters)

    @property
    def float_only(self) -> bool:
        return self.kernel.float_only

    @property
    def notes(self) -> tuple[str, ...]:
        names = self.parameters
        notes = [f"The data is {self.kernel.data}."]
        notes += [f"The kernel's {a} is called {b} here." for a, b in self.renamed if b in names]
        if names:
            notes.append(f"The general formula takes {', '.join(names)} as positive.")
        if self.kernel.conditions != sp.true:
            notes.append(f"It holds where {to_text(self.kernel.conditions)}.")
        if self.float_only:
            notes.append("The coefficients come from a Python function, to float accuracy.")
        return tuple(notes)

    def law(self, gamma: object) -> "Law":
        from ..laws import kernel_law

        kernel = self.kernel
        if self.float_only and kernel.omega == 0:
            raise UndecidedError(
                "floats can't tell whether omega is exactly zero, on which an atom depends; "
                "give the kernel as a formula"
            )
        numbers = kernel.alpha, kernel.alpha_tilde, kernel.omega
        alpha, alpha_tilde, omega = map(sp.Rational, numbers) if self.float_only else numbers
        return kernel_law(alpha, alpha_tilde, omega, gamma, source=self)

    def rebuild(self, values: dict[str, sp.Expr], gamma: sp.Expr) -> "Law":
        return KernelSource(self.kernel.subs(values), self.renamed).law(gamma)


def kernel_of(law: "Law") -> "Kernel | None":
    """The kernel whose law this is, if it is one."""
    source = law.recipe.source
    return source.kernel if isinstance(source, KernelSource) else None
