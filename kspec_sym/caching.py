"""A cached property that can't deadlock."""

import functools
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11 holds one lock for all instances while it computes the value.

        A thread that holds it may wait for the precision lock, whose holder waits for it in turn.
        """

        def __init__(self, function: Any) -> None:
            super().__init__(function)
            self.lock = nullcontext()
