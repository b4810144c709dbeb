"""A bound on the work that SymPy may do, for the steps whose cost can't be told beforehand."""

import inspect
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

# Long loops that call nothing, so each of their lines counts as a step.
_LOOPS = frozenset({"multinomial_coefficients", "binomial_coefficients"})
# A step on huge integers is slow, so processor time is bounded too, with room for a slow machine.
_SECONDS_PER_STEP = 2e-6


class _Spent(BaseException):
    """Not an `Exception`, so that no handler inside SymPy swallows it."""


def within_effort(steps: int, work: Callable[[], T], otherwise: T) -> T:
    """The result of `work()`, or `otherwise` once it has made `steps` Python calls.

    A million calls take about a second. Counting them, unlike a timer or a signal, works in
    every thread and on every platform, and doesn't depend on the machine's load.
    """
    outer = sys.gettrace()
    budget = _Budget(steps, getattr(outer, "__self__", None))
    sys.settrace(budget.count)
    try:
        return work()
    except (_Spent, RecursionError):
        return otherwise
    finally:
        budget.close()
        sys.settrace(outer)


class _Budget:
    def __init__(self, steps: int, outer: object) -> None:
        self.outer = outer if isinstance(outer, _Budget) else None
        self.steps: int = min(steps, self.outer.left) if self.outer else steps
        self.left: int = self.steps
        self.deadline = time.thread_time() + 0.3 + self.steps * _SECONDS_PER_STEP

    def count(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.left -= 1
        if not self.left & 127 and time.thread_time() > self.deadline:
            self.left = -1
        if self.left < 0 and _can_stop_at(frame):
            raise _Spent
        return self.count if frame.f_code.co_name in _LOOPS else None

    def close(self) -> None:
        if self.outer:
            self.outer.left -= self.steps - self.left


def _can_stop_at(frame: FrameType) -> bool:
    """Stop only in a plain function of the algebra, so that no clean-up is cut short."""
    code = frame.f_code
    return (
        frame.f_globals.get("__name__", "").startswith(("sympy.", "kspec_sym.algebra."))
        and not code.co_flags & inspect.CO_GENERATOR
        and not code.co_name.startswith(("__", "<"))
    )
