"""Options that several commands share, and their passage into library objects."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from ..limits import Limit

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from ..kernels import Kernel

JOBS = Limit("the number of jobs", 256)
_THREADED_SIZE = 2000
_PICTURES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg")
_SUFFIXES = {".json": "json", ".tex": "latex", ".md": "markdown"}


def _writable(path: Path | None) -> Path | None:
    """Refuse a hopeless path before the work, not after it."""
    if path is not None and not os.path.isdir(path.expanduser().parent):
        raise InputError(f"can't write {path}: there is no folder {path.parent}")
    return path


def _picture(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in _PICTURES:
        endings = ", ".join(_PICTURES)
        raise InputError(f"can't tell the picture format of {path}: end its name in {endings}")
    return _writable(path)


def _text_file(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() in _PICTURES:
        raise InputError(f"--output writes text; save a picture with --plot {path}")
    return None if path == Path("-") else _writable(path)


def option(*names: str, value: str, help: str, **settings: Any) -> Any:
    """An option that takes a value, shown in the help as `value`."""
    return typer.Option(*names, metavar=value, help=help, **settings)


KERNEL_HELP = 'The kernel, as text or LaTeX: "sign(x)", "exp(-lambda*|z|^2)".'
KernelText = Annotated[str, typer.Argument(metavar="KERNEL", help=KERNEL_HELP)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Latex = Annotated[bool, typer.Option("--latex", help="Print LaTeX.")]
Gamma = Annotated[
    str | None, option("--gamma", value="NUMBER", help="The ratio n/p, such as 2 or 1/3.")
]
Data = Annotated[
    str | None,
    option("--data", value="real|complex", help="Override the data type read from the kernel."),
]
Settings = Annotated[
    list[str] | None,
    option("--set", value="NAME=VALUE", help="Give a parameter a value. Repeat it for several."),
]
Digits = Annotated[int, option("--digits", value="N", help="Significant digits of each decimal.")]
Seed = Annotated[int, option("--seed", value="N", help="Seed of the random draws.")]
Trials = Annotated[int, option("--trials", value="N", help="How many matrices to draw.")]
Jobs = Annotated[int, option("--jobs", "-j", value="N", help="How many trials run at once.")]
Plot = Annotated[
    Path | None,
    option("--plot", value="FILE", callback=_picture, help="Save a picture: .png, .pdf or .svg."),
]
Output = Annotated[
    Path | None,
    option("--output", "-o", value="FILE", callback=_text_file, help="Write to this file."),
]


def split_at_commas(text: str) -> list[str]:
    """The items of a list. A comma inside brackets belongs to a function's arguments."""
    return re.split(r",(?![^(]*\))", text)


def read_settings(settings: list[str] | None) -> dict[str, str]:
    """The `--set` options as a mapping for `subs`."""
    values: dict[str, str] = {}
    for setting in (part for text in settings or [] for part in split_at_commas(text)):
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            raise InputError(f"--set takes NAME=VALUE, such as lambda=2; got {setting!r}")
        if values.setdefault(name, value) != value:
            raise InputError(f"--set gives {name} two values: {values[name]} and {value}")
    return values


def read_kernel(text: str, data: Any, settings: list[str] | None) -> "Kernel":
    """The kernel that KERNEL, `--data` and `--set` describe."""
    from ..kernels import Kernel

    kernel = Kernel(text, data=data)
    values = read_settings(settings)
    if "gamma" in values and "gamma" not in kernel.parameters:
        raise InputError("--set is for the kernel's parameters; give the ratio n/p with --gamma")
    return kernel.subs(values)


def require_values(purpose: str, names: Iterable[str], gamma: str | None = "") -> None:
    """Refuse a kernel's parameters that still lack values, and a `gamma` of None, with the fix."""
    fixes = [*(f"--set {name}=VALUE" for name in names), *["--gamma VALUE"] * (gamma is None)]
    if fixes:
        raise InputError(f"{purpose} needs numbers: add {' '.join(fixes)}")


def one_format(**wanted: bool) -> None:
    """Refuse two output formats at once."""
    chosen = [f"--{name}" for name, given in wanted.items() if given]
    if len(chosen) > 1:
        raise InputError(f"choose one of {' and '.join(chosen)}")


def output_format(output: Path | None, **wanted: bool) -> str | None:
    """Of the `wanted` flags, the one that is set, or else the one that the file's name implies."""
    one_format(**wanted)
    implied = _SUFFIXES.get(output.suffix.lower()) if output else None
    return next((name for name, given in wanted.items() if given), implied)


def share_cores(jobs: int = 1, n: int | None = None) -> None:
    """Keep linear algebra on one thread, unless there is one job with large matrices.

    Threads gain little on a small matrix, and make it many times slower on a busy machine.
    NumPy reads the setting when it is imported, so this must come first.
    """
    if jobs > 1 or (n or 0) < _THREADED_SIZE:
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@contextmanager
def workers(jobs: int, n: int | None = None) -> Iterator["Executor"]:
    """An executor for `--jobs` on matrices of size n. Enter it before NumPy is imported.

    Threads suffice, since NumPy computes outside the interpreter lock. Even one job gets a thread,
    so that the main one is free to answer Ctrl-C in the middle of an eigenvalue problem.
    """
    from concurrent.futures import ThreadPoolExecutor

    share_cores(JOBS.read(jobs, least=1), n)
    executor = ThreadPoolExecutor(jobs)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
