"""The bulk of a mixture whose classes are given by blocks or by matrices."""

from .covariances import ROUNDING, Dense, Diagonal
from .equations import Equations
from .whole import MixtureBulk

__all__ = ["ROUNDING", "Dense", "Diagonal", "Equations", "MixtureBulk"]
