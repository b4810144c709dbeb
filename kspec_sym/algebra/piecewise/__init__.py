"""One normal form for sign, Abs, Heaviside, Max, Min, Piecewise, floor and their kin."""

from .cases import Case, Derivation, by_cases, each_case, joint_region
from .intervals import Piece, pieces
from .switches import SWITCHES, Cut, Stretch, resolve

__all__ = [
    "SWITCHES",
    "Case",
    "Cut",
    "Derivation",
    "Piece",
    "Stretch",
    "by_cases",
    "each_case",
    "joint_region",
    "pieces",
    "resolve",
]
