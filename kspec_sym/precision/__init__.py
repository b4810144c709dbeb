"""Private working precision, enclosures, and results that are right to the digits asked for."""

from .balls import enclose, enclose_real, is_estimated
from .contexts import LOCK, ball_precision, bits_for, context
from .conversion import RawFloat, midpoint, raw_midpoint, raw_to_ball, to_ball
from .refinement import (
    FLOAT_DIGITS,
    Ball,
    Enclosure,
    Status,
    decimal_text,
    is_accurate,
    precisions,
    read_digits,
    refine,
    to_number,
)

__all__ = [
    "FLOAT_DIGITS",
    "LOCK",
    "Ball",
    "Enclosure",
    "RawFloat",
    "Status",
    "ball_precision",
    "bits_for",
    "context",
    "decimal_text",
    "enclose",
    "enclose_real",
    "is_accurate",
    "is_estimated",
    "midpoint",
    "precisions",
    "raw_midpoint",
    "raw_to_ball",
    "read_digits",
    "refine",
    "to_ball",
    "to_number",
]
