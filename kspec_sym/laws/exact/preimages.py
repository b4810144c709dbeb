"""Where an explicit operation takes each point of its law from."""

from typing import TYPE_CHECKING, NamedTuple

import sympy as sp

from ...notation import x

if TYPE_CHECKING:
    from .measure import Measure


class Preimage(NamedTuple):
    """A point of an operand as a formula in x, that formula's slope, and the operand's weight."""

    operand: "Measure"
    point: sp.Expr
    slope: sp.Expr = sp.S.One
    weight: sp.Expr = sp.S.One


def preimages(measure: "Measure") -> list[Preimage]:
    first, values = measure.operands[0], measure.parameters
    match measure.operation:
        case "companion":
            return [Preimage(first, x, weight=values[0])]
        case "direct_sum":
            blocks = zip(measure.operands, (values[0], 1 - values[0]), strict=True)
            return [Preimage(block, x, weight=weight) for block, weight in blocks]
        case "square":
            return [Preimage(first, root, 1 / (2 * root)) for root in (sp.sqrt(x), -sp.sqrt(x))]
    p, q, r, s = values
    return [Preimage(first, (s * x - q) / (p - r * x), (p * s - q * r) / (p - r * x) ** 2)]
