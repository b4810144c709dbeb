"""Finding, among simulated eigenvalues, the ones that were predicted to stand apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .ensembles import Floats


class Outlier(NamedTuple):
    """A predicted location, and the mean over the trials of the eigenvalue that answers to it."""

    predicted: float
    observed: float


def observe(
    predicted: Sequence[float], eigenvalues: Floats, low: float, high: float
) -> list[Outlier]:
    """Pair ascending predictions with ascending trials, for a law that spans [low, high].

    Beyond either end the extreme eigenvalues answer, however far off they are. In a gap the
    nearest one does.
    """
    trials, n = eigenvalues.shape
    outliers = []
    for rank, location in enumerate(predicted):
        if location < low:
            found = eigenvalues[:, min(rank, n - 1)]
        elif location > high:
            found = eigenvalues[:, max(rank - len(predicted), -n)]
        else:
            found = eigenvalues[range(trials), np.abs(eigenvalues - location).argmin(axis=1)]
        outliers.append(Outlier(location, float(found.mean())))
    return outliers
