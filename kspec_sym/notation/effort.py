"""A bound on the work that SymPy may do, for the steps whose cost can't be told beforehand."""

import inspect
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")


class _Spent(BaseException):
    """Not an `Exception`, so that no handler inside SymPy swallows it."""


def within_effort(calls: int, work: Callable[[], T], otherwise: T) -> T:
    """The result of `work()`, or `otherwise` once it has made `calls` Python calls.

    A million calls take about a second. Counting them, unlike a timer or a signal, works in
    every thread and on every platform, and doesn't depend on the machine's load.
    """
    left = calls

    def count(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal left
        left -= 1
        if left < 0 and _can_stop_at(frame):
            raise _Spent

    before = sys.gettrace()
    sys.settrace(count)
    try:
        return work()
    except (_Spent, RecursionError):
        return otherwise
    finally:
        sys.settrace(before)


def _can_stop_at(frame: FrameType) -> bool:
    """Stop only on entering a plain SymPy function, so that no clean-up is cut short."""
    code = frame.f_code
    return (
        frame.f_globals.get("__name__", "").startswith("sympy.")
        and not code.co_flags & inspect.CO_GENERATOR
        and not code.co_name.startswith(("__", "<"))
    )
