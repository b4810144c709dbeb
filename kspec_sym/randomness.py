"""The random generator behind every `rng` argument."""

from typing import Any

import numpy as np

from .errors import InputError


def generator(rng: Any) -> np.random.Generator:
    """`numpy.random.default_rng`, with our own error."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the seed must be a whole number, at least 0, or a NumPy Generator; got {rng!r}"
        ) from error
