"""The three ways to describe a Gaussian mixture."""

from .base import Mixture
from .block import BlockMixture
from .explicit import ExplicitMixture
from .free import FreeMixture

__all__ = ["BlockMixture", "ExplicitMixture", "FreeMixture", "Mixture"]
