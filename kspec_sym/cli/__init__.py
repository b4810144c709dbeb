"""The `kspec` command: options in, output out."""

from .process import main, run

__all__ = ["main", "run"]
