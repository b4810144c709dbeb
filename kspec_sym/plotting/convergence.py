"""Distances to a limit against the size of the matrix."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .figures import LIMIT_COLOUR, MARK_COLOUR, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_convergence(
    sizes: ArrayLike, distances: Mapping[str, ArrayLike], ax: "Axes | None" = None
) -> "Axes":
    """Draw up to two labelled series on logarithmic axes, with a line of slope -1 to compare."""
    ax = axes(ax)
    ns = np.asarray(sizes)
    styles = ((MARK_COLOUR, "o"), (LIMIT_COLOUR, "s"))
    for (label, values), (colour, marker) in zip(distances.items(), styles, strict=False):
        ax.loglog(ns, values, color=colour, marker=marker, label=label)
    start = max(np.asarray(values)[0] for values in distances.values())
    ax.loglog(ns, start * ns[0] / ns, color="grey", linestyle=":", label="slope of 1/n")
    ax.set_xticks(ns, [str(n) for n in ns])
    ax.set_xticks([], minor=True)
    ax.set(xlabel="matrix size n", ylabel="distance to the limiting law")
    ax.legend(frameon=False)
    return ax
