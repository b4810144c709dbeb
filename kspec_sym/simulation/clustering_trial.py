"""One data set: its Laplacian, its random equivalent, and what their eigenvectors show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from ..errors import InputError
from ..notation import vectorize, x
from .clustering_data import Classes, FreeClasses
from .ensembles import Floats


class Window(NamedTuple):
    """Where to look for `wanted` isolated eigenvalues: the outermost, if an end is infinite."""

    low: float
    high: float
    wanted: int


class Measured(NamedTuple):
    """One matrix. The columns of `vectors` go with the ascending `isolated` eigenvalues."""

    eigenvalues: Floats
    isolated: Floats
    vectors: Floats
    kmeans_error: float


@dataclass(frozen=True)
class ClusteringTrial:
    """`scale` and `shift` are f′(0)/f(0) and F(τ), which take L′ to the scale of 𝓛."""

    classes: Classes | FreeClasses
    sizes: list[int]
    formula: sp.Expr
    scale: float
    shift: float
    kappa: float
    windows: list[Window]

    @property
    def labels(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def __call__(self, rng: np.random.Generator) -> tuple[Measured, Measured]:
        laplacian, equivalent = self.matrices(rng)
        return self._measure(laplacian, rng), self._measure(equivalent, rng)

    def matrices(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The Laplacian and its random equivalent, from the same data and on the same scale."""
        classes = self.classes(rng)
        data = classes.sample(self.sizes, rng)
        data -= data.mean(axis=0)
        products = data @ data.T / data.shape[1]
        laplacian = self._laplacian(products)
        members = np.eye(len(self.sizes))[self.labels]
        members -= members.mean(axis=0)
        products += members @ (classes.overlap() * (self.kappa / data.shape[1])) @ members.T
        return laplacian, products

    def _laplacian(self, products: Floats) -> Floats:
        """(L′ − F(τ)P)/scale, where P removes the trivial eigenvector D^½ 1 exactly."""
        n = len(products)
        with np.errstate(all="ignore"):
            matrix = np.array(vectorize(self.formula, [x])(products))
        if np.iscomplexobj(matrix) or not np.isfinite(matrix).all():
            raise InputError(
                "f must be real and finite at every inner product x_i.x_j/p, and these run from "
                f"{products.min():.3g} to {products.max():.3g}"
            )
        degrees = matrix.sum(axis=1)
        if degrees.min() <= 0:
            raise InputError(
                f"at n = {n} some rows of the kernel matrix have no positive sum, so there is no "
                "normalised Laplacian: raise n, or raise f(0)"
            )
        roots = np.sqrt(degrees)
        matrix *= (n / self.scale / roots)[:, None]
        matrix /= roots
        matrix -= np.outer(roots, roots * ((n - self.shift) / self.scale / degrees.sum()))
        matrix.flat[:: n + 1] -= self.shift / self.scale
        return matrix

    def _measure(self, matrix: Floats, rng: np.random.Generator) -> Measured:
        if not self.windows:
            return Measured(
                np.linalg.eigvalsh(matrix), np.empty(0), np.empty((len(matrix), 0)), np.nan
            )
        eigenvalues, vectors = np.linalg.eigh(matrix)
        chosen = self._isolated(eigenvalues, vectors)
        kept = vectors[:, chosen]
        return Measured(eigenvalues, eigenvalues[chosen], kept, self._kmeans_error(kept, rng))

    def _isolated(self, eigenvalues: Floats, vectors: Floats) -> list[int]:
        """At an end of the spectrum the outermost eigenvalues, and in a gap the most aligned."""
        alignments = (class_levels(vectors, self.sizes) ** 2).sum(axis=0)
        taken = np.abs(eigenvalues) < 1e-11 * np.abs(eigenvalues).max()
        chosen: list[int] = []
        for low, high, wanted in sorted(self.windows, key=lambda w: np.isfinite(w.high - w.low)):
            inside = (low < eigenvalues) & (eigenvalues < high)
            outward = 1 if high == np.inf else -1 if low == -np.inf else 0
            score = outward * eigenvalues if outward else alignments + inside
            best = np.argsort(np.where(taken, np.inf, -score))[:wanted]
            taken[best] = True
            chosen += best.tolist()
        return sorted(chosen)

    def _kmeans_error(self, vectors: Floats, rng: np.random.Generator) -> float:
        """The share that k-means on the isolated eigenvectors gets wrong, under the best naming."""
        from scipy.cluster.vq import kmeans, vq
        from scipy.optimize import linear_sum_assignment

        points, k = vectors * np.sqrt(len(vectors)), len(self.sizes)
        found = vq(points, kmeans(points, k, iter=10, seed=rng)[0])[0]
        confusion = np.zeros((k, k))
        np.add.at(confusion, (self.labels, found), 1)
        return float(
            1 - confusion[linear_sum_assignment(confusion, maximize=True)].sum() / len(points)
        )


def class_sums(values: Floats, sizes: list[int]) -> Floats:
    """The sum of the rows of each class."""
    return np.add.reduceat(values, np.cumsum([0, *sizes[:-1]]))


def class_levels(vectors: Floats, sizes: list[int]) -> Floats:
    """α_a, in one row for each class and one column for each vector."""
    return class_sums(vectors, sizes) / np.sqrt(sizes)[:, None]
