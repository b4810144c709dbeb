"""Exact proofs that a formula is zero."""

from .cells import Cell, cells, is_real_valued
from .proofs import proves_zero

__all__ = ["Cell", "cells", "is_real_valued", "proves_zero"]
