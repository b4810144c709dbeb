"""Reading the TOML files that users write: claims and models."""

import difflib
import os
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from .errors import InputError, KspecError
from .limits import Limit

FILE_SIZE = Limit("the size of a TOML file in bytes", 5_000_000)


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A TOML file, with each decimal kept exact."""
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(FILE_SIZE.most + 1)
        FILE_SIZE.check(len(raw))
        return tomllib.loads(raw.decode("utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} isn't UTF-8 text, as TOML must be; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        escapes = "\\" in str(error) or "hex" in str(error)
        advice = "; put LaTeX in single quotes, where a backslash is kept" if escapes else ""
        raise InputError(f"{path} isn't valid TOML: {error}{advice}") from error


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Open the message of any error of ours with `label`, such as a place in a file."""
    try:
        yield
    except KspecError as error:
        kind = type(error) if type(error).__module__ == KspecError.__module__ else InputError
        raise kind(f"{label}: {error}") from error


def check_keys(table: dict[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            nearest = difflib.get_close_matches(key.lower(), known, 1)
            advice = (
                f"did you mean {nearest[0]}?" if nearest else f"the keys are {', '.join(known)}"
            )
            raise InputError(f"unknown key {key!r}; {advice}")
