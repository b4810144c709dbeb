"""Zero and sign tests, normal forms, eliminations and tidy output."""

from .decisions import ball_of, evaluate, is_zero, sign, vanishes
from .zero import proves_zero

__all__ = ["ball_of", "evaluate", "is_zero", "proves_zero", "sign", "vanishes"]
