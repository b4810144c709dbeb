"""Checking formulas against what we derive, and users' numbers against reference values."""

from .claim_files import check_claims
from .documents import Report
from .reference import ReferenceTable, assert_matches, load_reference, reference_table
from .verdicts import Verdict, Verdicts, Witness
from .verification import verify

__all__ = [
    "ReferenceTable",
    "Report",
    "Verdict",
    "Verdicts",
    "Witness",
    "assert_matches",
    "check_claims",
    "load_reference",
    "reference_table",
    "verify",
]
