"""Working precision that disturbs neither the caller nor another thread."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import flint
import mpmath

# FLINT and SymPy's evalf each keep one precision for the whole process.
LOCK = threading.RLock()


def bits_for(digits: int) -> int:
    """Bits of accuracy that leave room to round a result and keep it within 10^-digits."""
    return math.ceil(digits * math.log2(10)) + 4


@contextmanager
def ball_precision(bits: int) -> Iterator[None]:
    """Do ball arithmetic at `bits`, holding the lock."""
    with LOCK:
        before = flint.ctx.prec
        flint.ctx.prec = bits
        try:
            yield
        finally:
            flint.ctx.prec = before


@contextmanager
def series_length(terms: int) -> Iterator[None]:
    """Let FLINT's power series keep `terms` terms, holding the lock."""
    with LOCK:
        before = flint.ctx.cap
        flint.ctx.cap = terms
        try:
            yield
        finally:
            flint.ctx.cap = before


def context(bits: int) -> mpmath.MPContext:
    """This thread's own mpmath context at `bits`."""
    return _context(bits, threading.get_ident())


@lru_cache(maxsize=64)
def _context(bits: int, thread: int) -> mpmath.MPContext:
    private = mpmath.MPContext()
    private.prec = bits
    return private
