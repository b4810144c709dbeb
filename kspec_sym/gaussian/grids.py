"""Ever finer tanh-sinh grids in floats, for Gaussian means of functions that have no formula."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ..limits import Limit
from ..notation import Data

BREAKPOINTS = Limit("the number of breakpoints", 10_000)
_MOST_POINTS = 6_000_000
# Beyond the last edge, the Gaussian weight is below 1e-60.
_EDGES = {"real": (0, 1, 2, 3, 4, 6, 8, 12, 20, 30), "complex": (0, 4, 12)}
# At this node the distance to an end is 1e-37 of a cell.
_LAST_NODE = 4.0
_LEAST_POINTS = 40_000


class Grid(NamedTuple):
    """Points, the square roots of their weights, and which of them lie nearest to a cut-off."""

    points: Any
    roots: Any
    is_outermost: Any


def grids(data: Data, breakpoints: Mapping[str, Sequence[float]]) -> Iterator[Grid]:
    """Grids that are cut at `breakpoints`, keyed by "x" and "y" or by "radius" and "angle"."""
    edges = [_edges(name, points, data) for name, points in breakpoints.items()]
    edges = edges[:1] if data == "real" else edges
    for level in count(2):
        size = np.prod([(len(e) - 1) * 2 * _LAST_NODE * 2**level for e in edges])
        if size > _MOST_POINTS:
            return
        if size >= _LEAST_POINTS:
            axes = [_axis(e, level) for e in edges]
            yield (
                _line(*axes[0])
                if data == "real"
                else _plane(axes[0], axes[1], "radius" in breakpoints)
            )


def _edges(name: str, points: Sequence[float], data: Data) -> Any:
    BREAKPOINTS.check(len(points))
    if name == "angle":
        return np.unique([*np.linspace(-np.pi, np.pi, 5), *np.angle(np.exp(1j * np.array(points)))])
    own = np.array(_EDGES[data], float)
    edges = np.unique([*own, *-own, *np.clip(points, -own[-1], own[-1])])
    return edges[edges >= 0] if name == "radius" else edges


def _axis(edges: Any, level: int) -> tuple[Any, Any, Any]:
    """Nodes and weights between the edges. A node that rounds onto an edge is left out."""
    times = np.arange(0.5, _LAST_NODE * 2**level) / 2**level
    distances = 1 / (1 + np.exp(np.pi * np.sinh(times)))
    shares = np.pi * np.cosh(times) * distances * (1 - distances) / 2**level
    widths = np.diff(edges)[:, None]
    ends = np.concatenate([edges[:-1], edges[1:]])[:, None]
    nodes = ends + np.concatenate([widths, -widths]) * distances
    is_kept = nodes != ends
    is_last = is_kept & ~np.pad(is_kept[:, 1:], ((0, 0), (0, 1)))
    is_far = np.abs(nodes) > 0.95 * max(edges[-1], 4)
    weights = np.concatenate([widths, widths]) * shares
    return nodes[is_kept], weights[is_kept], (is_last | is_far)[is_kept]


def _line(nodes: Any, weights: Any, is_outermost: Any) -> Grid:
    roots = np.sqrt(weights / np.sqrt(2 * np.pi)) * np.exp(-(nodes**2) / 4)
    return Grid(nodes, roots, is_outermost)


def _plane(first: tuple[Any, ...], second: tuple[Any, ...], is_polar: bool) -> Grid:
    a, b = first[0][:, None], second[0]
    points = a * np.exp(1j * b) if is_polar else a + 1j * b
    areas = np.outer(first[1], second[1]) * (a if is_polar else 1)
    roots = np.sqrt(areas / np.pi) * np.exp(-(np.abs(points) ** 2) / 2)
    return Grid(points.ravel(), roots.ravel(), (first[2][:, None] | second[2]).ravel())
