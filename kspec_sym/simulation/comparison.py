"""Eigenvalues beside the law that they should follow."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..caching import cached_property
from ..errors import InputError
from ..laws import Law
from ..plotting import draw_spectrum
from . import distances
from .ensembles import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Comparison:
    """`eigenvalues`, one ascending row for each trial, and their distances from `law`.

    The distances pool all trials, and are computed when first read.
    """

    def __init__(self, eigenvalues: Floats, law: Law) -> None:
        self.eigenvalues = eigenvalues
        self.law = law

    @property
    def trials(self) -> int:
        return len(self.eigenvalues)

    @property
    def n(self) -> int:
        return self.eigenvalues.shape[1]

    @cached_property
    def ks_distance(self) -> float:
        """The Kolmogorov–Smirnov distance. It stays large if the matrix smears an atom."""
        return distances.ks_distance(self.eigenvalues, self.law.cdf, self.law.atoms())

    @cached_property
    def levy_distance(self) -> float:
        """The Lévy distance, which tends to 0 with or without atoms."""
        return distances.levy_distance(self.eigenvalues, self.law.cdf)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the law's density over the histogram of the eigenvalues, and return the axes."""
        curve, atoms = self.law.curve(), self.law.atoms()
        return draw_spectrum(curve, atoms, ax, eigenvalues=self.eigenvalues, **self._annotations())

    def _annotations(self) -> dict[str, Any]:
        return {}

    def _sizes(self) -> dict[str, int]:
        return {"n": self.n, "trials": self.trials}

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}={size}" for name, size in self._sizes().items())
        gaps = f"ks_distance={self.ks_distance:.3g}, levy_distance={self.levy_distance:.3g}"
        return f"{type(self).__name__}({sizes}, {gaps})"

    def _repr_latex_(self) -> str:
        facts = [rf"\mathit{{{name}}} = {size}" for name, size in self._sizes().items()]
        facts.append(rf"d_{{\mathrm{{KS}}}} = {self.ks_distance:.5f}")
        facts.append(rf"d_{{\mathrm{{L}}}} = {self.levy_distance:.5f}")
        return "$" + r",\quad ".join(facts) + "$"


def compare(eigenvalues: ArrayLike, law: Law) -> Comparison:
    """Compare your own eigenvalues, as a list or as one row for each trial, with a law.

    The midpoints of 100 equal slices of a law are as near to it as 100 points can be:

    >>> import kspec_sym as ks
    >>> law = ks.semicircle()
    >>> round(ks.compare(law.icdf((np.arange(100) + 0.5) / 100), law).ks_distance, 10)
    0.005
    """
    if not isinstance(law, Law):
        raise InputError("compare takes eigenvalues and then a Law, such as kernel.law(gamma=2)")
    law.require_numbers()
    return Comparison(np.sort(_real_rows(eigenvalues)), law)


def _real_rows(eigenvalues: ArrayLike) -> Floats:
    try:
        rows = np.atleast_2d(np.asarray(eigenvalues, dtype=complex))
    except (TypeError, ValueError) as error:
        raise InputError("the eigenvalues must be numbers, as many in each trial") from error
    if rows.ndim > 2 or rows.size == 0:
        raise InputError(f"the eigenvalues must have shape (n,) or (trials, n); got {rows.shape}")
    if not np.isfinite(rows).all():
        raise InputError("the eigenvalues must be finite, and these hold NaN or infinity")
    rounding = 1e-6 * np.abs(rows).max()
    if len(rows) == rows.shape[1] > 2 and np.abs(rows - rows.conj().T).max() < rounding:
        raise InputError("this is a Hermitian matrix: pass numpy.linalg.eigvalsh of it")
    if np.abs(rows.imag).max() > rounding:
        raise InputError("the eigenvalues must be real, as those of a Hermitian matrix are")
    return rows.real
