"""The laws that others are built from."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InputError
from ..notation import exact_real
from .law import Law
from .recipe import Recipe, Source


def kernel_law(
    alpha: Any = "alpha",
    alpha_tilde: Any = "alpha_tilde",
    omega: Any = "omega",
    gamma: Any = "gamma",
    *,
    source: Source | None = None,
) -> Law:
    """The law of a kernel matrix with these coefficients, at gamma = n/p.

    Whatever is left out stays a symbol. `Kernel.law` passes itself as the `source`.

    >>> kernel_law().moment(3)
    alpha**3*gamma**2 + alpha_tilde**3*gamma**2
    """
    given = {"alpha": alpha, "alpha_tilde": alpha_tilde, "omega": omega, "gamma": gamma}
    values = (exact_real(name if value is None else value, name) for name, value in given.items())
    return Law(Recipe("kernel_law", (), tuple(values), source))


def semicircle(variance: Any = 1) -> Law:
    """Wigner's law, with mean 0, on the interval of half-width 2 sqrt(variance)."""
    return Law(Recipe("semicircle", (), (exact_real(variance, "the variance"),)))


def marchenko_pastur(ratio: Any) -> Law:
    """The sample covariance of white data: mean 1, and variance `ratio` = dimension/samples.

    >>> marchenko_pastur(2).atoms()
    [(0.0, 0.5)]
    """
    return Law(Recipe("marchenko_pastur", (), (exact_real(ratio, "the ratio"),)))


def discrete(masses: Mapping[Any, Any]) -> Law:
    """The law with these masses, keyed by their locations."""
    if not isinstance(masses, Mapping):
        raise InputError(
            'discrete takes a mapping from locations to masses, such as {0: "1/2", 1: "1/2"}'
        )
    atoms = (
        (exact_real(at, "a location"), exact_real(mass, "a mass")) for at, mass in masses.items()
    )
    return Law(Recipe("discrete", (), tuple(part for atom in atoms for part in atom)))


def direct_sum(laws: Sequence[Law], weights: Sequence[Any]) -> Law:
    """The law of a block-diagonal matrix, whose blocks take these shares of its size."""
    if not (isinstance(laws, Sequence) and all(isinstance(law, Law) for law in laws)):
        raise InputError(
            'direct_sum takes a list of laws and their weights: [a, b], ["1/3", "2/3"]'
        )
    if not isinstance(weights, Sequence) or isinstance(weights, str) or len(weights) != len(laws):
        raise InputError(f"direct_sum needs a list of {len(laws)} weights, one for each law")
    return Law(Recipe("direct_sum", tuple(laws), tuple(exact_real(w, "a weight") for w in weights)))
