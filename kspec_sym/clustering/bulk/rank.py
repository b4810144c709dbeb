"""What the spectrum does at zero, from the ranges of the covariances alone."""

from typing import NamedTuple

import sympy as sp

from ...algebra import sign
from ...limits import Limit
from .equations import Equations

RANGES = Limit("the number of distinct ranges that the singular covariances span", 4096)


class Rank(NamedTuple):
    """The rank of the data over p, and whether a band reaches down to zero."""

    fraction: sp.Expr
    has_hard_edge: bool


def rank_of_data(equations: Equations) -> Rank:
    """By Rado's theorem, the rank is the least of dim(range of A) + (samples outside A).

    A runs over sets of classes. If two sets tie, some samples exactly fill the dimensions that are
    left to them, and the singular values of a square matrix reach zero.
    """
    counts, span = equations.counts.values, equations.covariances.span
    everyone = frozenset(range(len(counts)))
    dimensions = dict([span([])])
    waiting = list(dimensions)
    while waiting:
        classes = waiting.pop()
        for extra in everyone - classes:
            wider, dimension = span([*classes, extra])
            if wider not in dimensions:
                dimensions[wider] = dimension
                waiting.append(wider)
                RANGES.check(len(dimensions))

    least, *others = (size + sum(counts[list(everyone - A)]) for A, size in dimensions.items())
    tied = False
    for bound in others:
        side = sign(bound - least, "the difference of two bounds on the rank of the data")
        if side <= 0:
            least, tied = bound, side == 0
    return Rank(least, tied)
