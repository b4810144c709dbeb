"""Where a picture goes: the caller's axes, a new window, or a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DATA_COLOUR = "#9ecae1"
LIMIT_COLOUR = "#c0392b"
MARK_COLOUR = "#08306b"

_SIZE = (7.0, 4.2)


def axes(ax: "Axes | None") -> "Axes":
    """The caller's axes, or new ones that `pyplot.show` and notebooks know about."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=_SIZE, layout="constrained").subplots()


@contextmanager
def saved_figure(
    path: str | os.PathLike[str], size: tuple[float, float] = _SIZE
) -> Iterator["Figure"]:
    """Yield a figure that needs no screen, and save it whole, in the format of its name."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    yield figure
    with replacing(path) as draft:
        figure.savefig(draft, dpi=150)
