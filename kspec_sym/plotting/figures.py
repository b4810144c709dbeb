"""Where a picture goes: the caller's axes, a new window, or a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DATA_COLOUR = "#9ecae1"
LIMIT_COLOUR = "#c0392b"
MARK_COLOUR = "#08306b"

_SIZE = (7.0, 4.2)
_FORMATS = ("png", "pdf", "svg", "eps", "jpg", "jpeg")


def axes(ax: "Axes | None") -> "Axes":
    """The caller's axes, or new ones that `pyplot.show` and notebooks know about."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=_SIZE, layout="constrained").subplots()


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format that the file's name asks for."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in _FORMATS:
        endings = ", ".join(f".{name}" for name in _FORMATS)
        raise InputError(f"can't tell the picture format of {path}: end its name in {endings}")
    return suffix


@contextmanager
def saved_figure(
    path: str | os.PathLike[str], size: tuple[float, float] = _SIZE
) -> Iterator["Figure"]:
    """Yield a figure, and save it whole when the block succeeds. It needs no screen."""
    from matplotlib.figure import Figure

    kind = picture_format(path)
    figure = Figure(figsize=size, layout="constrained")
    yield figure
    with replacing(path) as draft:
        figure.savefig(draft, format=kind, dpi=150)
