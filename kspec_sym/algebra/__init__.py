"""Zero and sign tests, normal forms, eliminations and tidy output."""

from .decisions import evaluate, is_zero, sign
from .zero import proves_zero

__all__ = ["evaluate", "is_zero", "proves_zero", "sign"]
