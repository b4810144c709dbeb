"""The classical random matrices that all the others are built from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


def gram_factor(
    rows: range, samples: int, rng: np.random.Generator, complex_data: bool = False
) -> NDArray[Any]:
    """Rows of a lower triangular L such that L Lᴴ is distributed exactly as X Xᴴ.

    X has `samples` columns of independent standard Gaussians. L is X seen in the basis that
    Gram-Schmidt makes of its rows (Bartlett's decomposition), so its cost doesn't grow with
    `samples` beyond the number of rows. Columns that are zero in all of `rows` are left off.
    """
    parts = 2 if complex_data else 1
    width = min(rows.stop, samples)
    block: NDArray[Any] = rng.standard_normal((len(rows), parts * width))
    if complex_data:
        block *= np.sqrt(0.5)
        block = block.view(np.complex128)
    if rows.start < width:
        corner = block[:, rows.start :]
        corner[...] = np.tril(corner)
        freedom = float(samples) - np.arange(rows.start, width)
        np.fill_diagonal(corner, np.sqrt(rng.chisquare(parts * freedom) / parts))
    return block


def orthonormal_frame(rows: int, columns: int, rng: np.random.Generator) -> Floats:
    """Orthonormal columns, uniformly distributed up to their signs."""
    return np.linalg.qr(rng.standard_normal((rows, columns)))[0]


def wigner(n: int, rng: np.random.Generator) -> Floats:
    """A matrix of the Gaussian orthogonal ensemble, whose law is the semicircle of variance 1."""
    matrix = rng.standard_normal((n, n))
    matrix += matrix.T
    matrix /= np.sqrt(2 * n)
    return matrix


def wishart(n: int, samples: int, rng: np.random.Generator) -> Floats:
    """X Xᵀ for an n × `samples` matrix X of standard Gaussians."""
    factor = gram_factor(range(n), samples, rng)
    return factor @ factor.T
