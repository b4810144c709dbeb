"""An isolated eigenvalue and its eigenvector, as a caller gets them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import arb

from .display import aligned, shown


@dataclass(frozen=True, repr=False)
class Spike:
    """An eigenvalue of 𝓛 at `location`, which is one of L′ at `laplacian_location`.

    On class a the eigenvector is α_a/√n_a plus noise of squared norm σ_a². `alignments` are the
    α_a², `variances` the σ_a², and `signs` the signs of the α_a. For a repeated spike they are sums
    over the eigenspace, and there are no signs. `error` is the rate at which the eigenvector's sign
    mistakes the class; it is None unless there are two. `place` is "left", "right" or "gap".
    """

    location: Any
    laplacian_location: Any
    multiplicity: int
    alignments: list[Any]
    variances: list[Any]
    signs: list[int] | None
    error: Any
    place: str
    status: str

    @property
    def loss(self) -> Any:
        """Less is better: the error for two classes, else minus the alignment per eigenvector."""
        return -sum(self.alignments) / self.multiplicity if self.error is None else self.error

    def _facts(self) -> list[tuple[str, str, Any]]:
        facts = [
            ("location", r"\rho", self.location),
            ("multiplicity", r"\text{multiplicity}", None if self.signs else self.multiplicity),
            ("alignments", r"\alpha^2", self.alignments),
            ("variances", r"\sigma^2", self.variances),
            ("error", r"\text{error}", self.error),
        ]
        return [fact for fact in facts if fact[2] is not None]

    def latex(self, digits: int = 8) -> str:
        """An `aligned` block, with decimals rounded to `digits`."""
        rows = (f"{name} &= {shown(value, digits, True)}" for _, name, value in self._facts())
        return aligned(list(rows))

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def __repr__(self) -> str:
        facts = (f"{name}={shown(value)}" for name, _, value in self._facts())
        return f"Spike({', '.join(facts)})"


def error_rate(shares: Sequence[Any], alignments: Sequence[Any], variances: Sequence[Any]) -> Any:
    """Σ c_a Φ(−|α_a|/σ_a), for balls or for exact numbers."""
    total = 0
    for share, alignment, variance in zip(shares, alignments, variances, strict=True):
        if variance == 0:
            # The eigenvector is constant on this class, and tells nothing if it is 0.
            total += share / 2 if alignment == 0 else share * 0
        elif isinstance(variance, arb):
            total += share * (alignment / (2 * variance)).sqrt().erfc() / 2
        else:
            total += share * sp.erfc(sp.sqrt(alignment / (2 * variance))) / 2
    return total
