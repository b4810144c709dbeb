"""Exact proofs that a formula is zero."""

from .cells import Cell, cells, is_real_valued
from .proofs import is_undefined, proves_zero

__all__ = ["Cell", "cells", "is_real_valued", "is_undefined", "proves_zero"]
