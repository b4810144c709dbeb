"""What the trials of a clustering simulation measured, with standard errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..clustering import Spike
from ..notation import escape_latex
from .clustering_trial import Measured, class_levels, class_sums
from .ensembles import Floats


class _Shown:
    def _repr_latex_(self) -> str:
        return rf"$\texttt{{{escape_latex(repr(self))}}}$"


@dataclass(frozen=True, repr=False)
class Estimate(_Shown):
    """A quantity as measured in each trial, along the first axis of `values`."""

    values: Floats

    @property
    def mean(self) -> Any:
        return self.values.mean(axis=0)

    @property
    def standard_error(self) -> Any:
        """Of the mean; NaN after a single trial."""
        trials = len(self.values)
        return (
            self.values.std(axis=0, ddof=1) / np.sqrt(trials) if trials > 1 else self.mean * np.nan
        )

    def as_json(self) -> dict[str, Any]:
        spread = self.standard_error.tolist() if len(self.values) > 1 else None
        return {"mean": self.mean.tolist(), "standard_error": spread}

    def __repr__(self) -> str:
        pairs = zip(np.ravel(self.mean), np.ravel(self.standard_error), strict=True)
        shown = ", ".join(f"{v:.4g}" + (f" +- {e:.2g}" if e >= 0 else "") for v, e in pairs)
        return f"[{shown}]" if self.values.ndim > 1 else shown


@dataclass(frozen=True)
class ObservedSpike(_Shown):
    """The measured counterpart of a `Spike`."""

    location: Estimate
    alignments: Estimate
    variances: Estimate
    error: Estimate | None


class Draws(_Shown):
    """One kind of matrix, on the scale of 𝓛, with one row of `eigenvalues` for each trial.

    `spikes` match the limit's, and `eigenvectors` holds the first trial's for each of them.
    `kmeans_error` is that of k-means on all those eigenvectors, or None if there are none.
    """

    def __init__(self, trials: list[Measured], sizes: list[int], predicted: list[Spike]) -> None:
        self.eigenvalues = np.array([trial.eigenvalues for trial in trials])
        stops = np.cumsum([spike.multiplicity for spike in predicted])
        parts = [
            slice(stop - s.multiplicity, stop) for stop, s in zip(stops, predicted, strict=True)
        ]
        self.spikes = [_observe(trials, part, sizes) for part in parts]
        self.eigenvectors = [trials[0].vectors[:, part] for part in parts]
        errors = np.array([trial.kmeans_error for trial in trials])
        self.kmeans_error = Estimate(errors) if predicted else None

    def as_json(self) -> dict[str, Any]:
        spikes = [{name: e and e.as_json() for name, e in vars(s).items()} for s in self.spikes]
        return {"spikes": spikes, "kmeans_error": self.kmeans_error and self.kmeans_error.as_json()}

    def __repr__(self) -> str:
        return f"Draws(spikes={self.spikes}, kmeans_error={self.kmeans_error})"


def _observe(trials: list[Measured], part: slice, sizes: list[int]) -> ObservedSpike:
    spaces = [trial.vectors[:, part] for trial in trials]
    alignments = np.array([(class_levels(space, sizes) ** 2).sum(axis=1) for space in spaces])
    masses = np.array([class_sums(space**2, sizes).sum(axis=1) for space in spaces])
    locations = np.array([trial.isolated[part].mean() for trial in trials])
    error = None
    if len(sizes) == 2:
        first = np.repeat([True, False], sizes)
        wrong = np.array([np.mean((space[:, 0] > 0) != first) for space in spaces])
        error = Estimate(np.minimum(wrong, 1 - wrong))
    return ObservedSpike(
        Estimate(locations), Estimate(alignments), Estimate(masses - alignments), error
    )
