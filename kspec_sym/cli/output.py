"""What every command prints with: text, JSON, aligned columns and a progress bar."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import write_text

# A longer cell, such as a long formula, overflows instead of pushing its whole column aside.
_WIDEST_COLUMN = 48


def emit(text: str, path: Path | None = None) -> None:
    """Print `text` with one final newline, or write it whole to `path`."""
    text = text.rstrip("\n") + "\n"
    if path is not None:
        write_text(path, text)
        return
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # Python flushes once more at exit, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"can't write the output: {error.strerror}") from error


def json_text(value: Any) -> str:
    """Strict JSON in ASCII, which any console can show."""
    return json.dumps(value, indent=2, allow_nan=False)


def emit_json(value: Any, path: Path | None = None) -> None:
    emit(json_text(value), path)


def columns(rows: Iterable[Sequence[str]], indent: int = 0) -> str:
    """Rows of cells as aligned plain text. Rows may differ in length."""
    table = list(rows)
    widths: dict[int, int] = {}
    for row in table:
        for index, cell in enumerate(row[:-1]):
            if len(cell) <= _WIDEST_COLUMN:
                widths[index] = max(widths.get(index, 0), len(cell))
    lines = (
        "  ".join(cell.ljust(widths.get(index, 0)) for index, cell in enumerate(row))
        for row in table
    )
    return "\n".join((" " * indent + line).rstrip() for line in lines)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`, which moves a bar on the terminal. A pipe gets nothing."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    parts = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*parts, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
