"""Distances between the distribution of a sample and a law."""

from collections.abc import Callable, Sequence

import numpy as np

from .ensembles import Floats

Cdf = Callable[[Floats], Floats]

# Eigenvalues this close to an atom, beside the largest one, differ from it by rounding alone.
_ROUNDING = 1e-12
_LEVY_TOLERANCE = 1e-6


def ks_distance(sample: Floats, cdf: Cdf, atoms: Sequence[tuple[float, float]] = ()) -> float:
    """The largest gap between the sample's distribution function and `cdf`."""
    points = np.sort(sample, axis=None)
    jumps = np.zeros_like(points)
    rounding = _ROUNDING * np.abs(points).max()
    for location, mass in atoms:
        at_atom = np.abs(points - location) <= rounding
        # The float nearest to an atom may lie just below it.
        points[at_atom], jumps[at_atom] = np.nextafter(location, np.inf), mass
    levels = np.arange(len(points) + 1) / len(points)
    after = cdf(points)
    return float(max((levels[1:] - after).max(), (after - jumps - levels[:-1]).max()))


def levy_distance(sample: Floats, cdf: Cdf) -> float:
    """The least ε with cdf(x - ε) - ε ≤ F(x) ≤ cdf(x + ε) + ε for all x, to six digits.

    F is the sample's distribution function. Each of its corners sets one bound on ε. Bisection
    keeps only the corners that the current lower end fails, so few of them last past a few steps.
    """
    ordered = np.sort(sample, axis=None)
    n = len(ordered)
    points, sides = np.tile(ordered, 2), np.repeat([1.0, -1.0], n)
    levels = np.concatenate([np.arange(1, n + 1), np.arange(n)]) / n
    low, high = 0.0, float((sides * (levels - np.tile(cdf(ordered), 2))).max())
    while high - low > _LEVY_TOLERANCE * high + 1e-15:
        middle = (low + high) / 2
        fails = sides * (levels - cdf(points + sides * middle)) > middle
        if fails.any():
            low, points, sides, levels = middle, points[fails], sides[fails], levels[fails]
        else:
            high = middle
    return high if low else 0.0
