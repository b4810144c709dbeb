"""The random matrix that matches a law, built the way the law was composed.

Each step hands on its eigenvalues alone. A step that joins two spectra puts them in uniformly
random position, which makes its operands free even when they are the same law.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ..algebra import evaluate
from ..errors import InputError
from ..kernels import kernel_of
from ..laws import Law
from .ensembles import Floats, gram_factor, orthonormal_frame, wigner, wishart
from .kernel_matrix import KernelMatrix

Generator = np.random.Generator


@dataclass(frozen=True)
class LawMatrix:
    """One operation at size n, in plain floats so that it travels cheaply to a worker."""

    operation: str
    n: int
    parameters: tuple[float, ...]
    operands: tuple["LawMatrix | KernelMatrix", ...]

    @property
    def memory(self) -> int:
        """A bound on the bytes held at once: a QR factorisation is the hungriest step."""
        rows = max([self.n, *(operand.n for operand in self.operands)])
        columns = 1 if self.operation in _ON_EIGENVALUES else self.n
        return max([6 * 8 * rows * columns, *(operand.memory for operand in self.operands)])

    def __call__(self, rng: Generator) -> Floats:
        if self.n == 0:
            return np.empty(0)
        spectra = [operand(rng) for operand in self.operands]
        return np.sort(_STEPS[self.operation](self.n, rng, *spectra, *self.parameters))


def matrix_for(law: Law, n: int) -> LawMatrix | KernelMatrix:
    """The n × n random matrix whose spectrum tends to `law`."""
    operation, operands = law.recipe.operation, list(law.recipe.operands)
    kernel = kernel_of(law)
    if kernel is not None and n > 0:
        return KernelMatrix(kernel, n, sample_count(n, evaluate(law.recipe.parameters[-1])))
    parameters = tuple(map(evaluate, law.recipe.parameters))
    sizes = [n] * len(operands)
    if operation == "compress":
        sizes = [sample_count(n, *parameters)]
    elif operation == "companion":
        sizes = [round(n * parameters[0])]
    elif operation == "direct_sum":
        sizes = shares(n, parameters)
    elif operation == "free_product":
        operands.sort(key=lambda factor: float(factor.icdf(0)), reverse=True)
    return LawMatrix(operation, n, parameters, tuple(map(matrix_for, operands, sizes)))


def sample_count(n: int, ratio: float) -> int:
    """The whole number that brings n over it nearest to `ratio`."""
    if not 0.5 < n / max(ratio, 1e-300) < 1e18:
        raise InputError(f"a matrix of size {n} can't have the ratio {ratio:.6g}: change n")
    return round(n / ratio)


def shares(n: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers that sum to n, in proportion to `weights`."""
    return np.diff(np.rint(n * np.cumsum(weights) / sum(weights)), prepend=0).astype(int).tolist()


def _rotated(spectrum: Floats, n: int, rng: Generator) -> Floats:
    """The top-left n × n corner of a matrix with this spectrum, in a uniformly random basis."""
    frame = orthonormal_frame(len(spectrum), n, rng)
    return (frame.T * spectrum) @ frame


def _resized(spectrum: Floats, n: int) -> Floats:
    """Add zeros, or drop the eigenvalues that stand for zeros, to leave n."""
    largest = spectrum[np.argsort(-np.abs(spectrum))[:n]]
    return np.pad(largest, (0, n - len(largest)))


def _root(spectrum: Floats) -> Floats:
    # A finite matrix can dip just below a limit that starts at 0.
    return np.sqrt(np.maximum(spectrum, 0))


def _free_sum(n: int, rng: Generator, first: Floats, *others: Floats) -> Floats:
    rotations = (_rotated(spectrum, n, rng) for spectrum in others)
    return np.linalg.eigvalsh(reduce(np.add, rotations) + np.diag(first))


def _free_product(n: int, rng: Generator, non_negative: Floats, other: Floats) -> Floats:
    root = _root(non_negative)
    return np.linalg.eigvalsh(root[:, None] * _rotated(other, n, rng) * root)


def _sample_covariance(n: int, rng: Generator, population: Floats, ratio: float) -> Floats:
    samples = sample_count(n, ratio)
    factor = gram_factor(range(n), samples, rng)
    return _resized(np.linalg.eigvalsh((factor.T * population) @ factor) / samples, n)


def _information_plus_noise(
    n: int, rng: Generator, signal: Floats, ratio: float, variance: float
) -> Floats:
    samples = sample_count(n, ratio)
    rank = min(n, samples)
    data = rng.standard_normal((n, rank)) * np.sqrt(variance / samples)
    data[range(rank), range(rank)] += _root(_resized(signal, rank))
    if samples <= n:
        return _resized(np.linalg.eigvalsh(data.T @ data), n)
    return np.linalg.eigvalsh(data @ data.T + wishart(n, samples - n, rng) * (variance / samples))


def _kernel_law(
    n: int, rng: Generator, alpha: float, alpha_tilde: float, omega: float, gamma: float
) -> Floats:
    """With no kernel at hand: a Wigner matrix plus two centred Wishart matrices."""
    matrix = np.sqrt(gamma * omega) * wigner(n, rng)
    for weight in filter(None, (alpha, alpha_tilde)):
        samples = sample_count(n, gamma)
        matrix += wishart(n, samples, rng) * (weight / samples)
    return np.linalg.eigvalsh(matrix) - (alpha + alpha_tilde)


def _discrete(n: int, rng: Generator, *atoms: float) -> Floats:
    return np.repeat(atoms[::2], shares(n, atoms[1::2]))


def _mobius(n: int, rng: Generator, xs: Floats, p: float, q: float, r: float, s: float) -> Floats:
    return (p * xs + q) / (r * xs + s)


# Each step takes n and the generator, then its operands' spectra, then its parameters.
_ON_EIGENVALUES: dict[str, Callable[..., Any]] = {
    "discrete": _discrete,
    "mobius": _mobius,
    "square": lambda n, rng, xs: xs**2,
    "companion": lambda n, rng, xs, ratio: _resized(xs, n),
    "direct_sum": lambda n, rng, *parts: np.concatenate(parts[: len(parts) // 2]),
}
_STEPS: dict[str, Callable[..., Floats]] = {
    **_ON_EIGENVALUES,
    "semicircle": lambda n, rng, variance: np.sqrt(variance) * np.linalg.eigvalsh(wigner(n, rng)),
    "marchenko_pastur": lambda n, rng, ratio: _sample_covariance(n, rng, np.ones(n), ratio),
    "compress": lambda n, rng, xs, fraction: np.linalg.eigvalsh(_rotated(xs, n, rng)),
    "kernel_law": _kernel_law,
    "free_sum": _free_sum,
    "free_product": _free_product,
    "sample_covariance": _sample_covariance,
    "information_plus_noise": _information_plus_noise,
}
