"""Gaussian data from a mixture model, in plain floats so that it travels cheaply to a worker."""

from dataclasses import dataclass

import numpy as np

from ..algebra import evaluate
from ..clustering import BlockMixture, ExplicitMixture, FreeMixture, Mixture
from ..clustering.models.base import as_floats
from ..errors import InputError
from .ensembles import Floats, orthonormal_frame
from .kernel_matrix import KernelMatrix
from .law_matrix import LawMatrix, matrix_for, shares


@dataclass(frozen=True)
class Classes:
    """`means` (k, p) and `covariances`, which are (k, p) if diagonal and else (k, p, p)."""

    means: Floats
    covariances: Floats

    def __call__(self, rng: np.random.Generator) -> "Classes":
        return self

    def sample(self, sizes: list[int], rng: np.random.Generator) -> Floats:
        """One observation in each row, ordered by class."""
        rows = []
        for size, mean, covariance in zip(sizes, self.means, self.covariances, strict=True):
            levels, basis = (
                (covariance, None) if covariance.ndim == 1 else np.linalg.eigh(covariance)
            )
            noise = rng.standard_normal((size, len(mean))) * np.sqrt(np.maximum(levels, 0))
            rows.append(mean + (noise if basis is None else noise @ basis.T))
        return np.concatenate(rows)

    def overlap(self) -> Floats:
        """tr(C_a C_b)/p."""
        flat = self.covariances.reshape(len(self.means), -1)
        return flat @ flat.T / self.means.shape[1]


@dataclass(frozen=True)
class FreeClasses:
    """Two covariances drawn from one `spectrum`, in uniformly random position."""

    spectrum: LawMatrix | KernelMatrix
    distance: float

    def __call__(self, rng: np.random.Generator) -> Classes:
        p = self.spectrum.n
        frame = orthonormal_frame(p, p, rng)
        first, second = np.diag(self.spectrum(rng)), (frame * self.spectrum(rng)) @ frame.T
        direction = rng.standard_normal(p)
        direction *= self.distance / np.linalg.norm(direction)
        return Classes(np.array([direction, np.zeros(p)]), np.array([first, second]))


def class_sizes(model: Mixture, n: int) -> list[int]:
    sizes = shares(n, as_floats(model.proportions))
    if min(sizes) < 2:
        raise InputError(f"with n = {n} a class has fewer than two observations: raise n")
    return sizes


def classes_of(model: Mixture, p: int) -> Classes | FreeClasses:
    """What gives the means and covariances of each trial."""
    if isinstance(model, ExplicitMixture):
        return Classes(model.means, model.covariances)
    if isinstance(model, FreeMixture):
        distance = evaluate(model.squared_mean_distance) ** 0.5
        return FreeClasses(matrix_for(model.covariance, p), distance)
    assert isinstance(model, BlockMixture)
    widths = shares(p, as_floats(model.blocks))
    grams = as_floats(model.mean_grams)
    means = [_means_in_block(gram, width) for gram, width in zip(grams, widths, strict=True)]
    return Classes(np.hstack(means), np.repeat(as_floats(model.variances), widths, axis=1))


def _means_in_block(gram: Floats, width: int) -> Floats:
    levels, basis = np.linalg.eigh(gram)
    kept = levels > 1e-13 * levels[-1]
    if width < max(kept.sum(), 1):
        raise InputError("at this size a block has too few coordinates for its means: raise n")
    return np.pad(basis[:, kept] * np.sqrt(levels[kept]), ((0, 0), (0, width - kept.sum())))
