"""Claims files: TOML with one `[[claim]]` table for each claim."""

import difflib
import os
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, KspecError
from ..limits import Limit
from .verdicts import Verdicts
from .verification import Check, as_kernel

FILE_SIZE = Limit("the size of a claims file in bytes", 5_000_000)
CLAIMS = Limit("the number of claims", 10_000)

_FORMAT = 1
_FILE_KEYS = ("claim", "title", "format")
_CLAIM_KEYS = ("formula", "name", "kernel", "data", "assume", "note")


def check_claims(
    path: str | os.PathLike[str], *, progress: Callable[[int, int], None] | None = None
) -> Verdicts:
    """The verdict of each claim in a TOML file. All are read before any is checked.

    `progress(done, total)` is called after each claim.
    """
    document = _load(Path(path).expanduser())
    kernels = cache(as_kernel)
    checks = []
    for number, table in enumerate(document["claim"], 1):
        name = str(table.get("name", "")).strip() or f"Claim {number}"
        label = (
            f'{path}, claim {number} ("{name}")' if "name" in table else f"{path}, claim {number}"
        )
        with _naming(label):
            _check_claim(table)
            data = table.get("data", "").strip().lower() or None
            kernel = kernels(table.get("kernel", "").strip() or None, data)
            check = Check(table["formula"], None, kernel, None, table.get("assume"))
        checks.append((label, name, table.get("note"), check))
    verdicts = Verdicts(title=str(document.get("title") or f"Claims in {Path(path).name}"))
    for label, name, note, check in checks:
        with _naming(label):
            verdict = check.verdict()
        verdicts.append(replace(verdict, name=name, notes=(*verdict.notes, *filter(None, [note]))))
        if progress is not None:
            progress(len(verdicts), len(checks))
    return verdicts


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except KspecError as error:
        kind = type(error) if type(error).__module__ == KspecError.__module__ else InputError
        raise kind(f"{label}: {error}") from error


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(FILE_SIZE.most + 1)
        FILE_SIZE.check(len(raw))
        document = tomllib.loads(raw.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} isn't UTF-8 text, as TOML must be; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        escapes = "\\" in str(error) or "hex" in str(error)
        advice = "; put LaTeX in single quotes, where a backslash is kept" if escapes else ""
        raise InputError(f"{path} isn't valid TOML: {error}{advice}") from error
    with _naming(str(path)):
        if document.get("format", _FORMAT) != _FORMAT:
            raise InputError(f"this release reads format {_FORMAT}, not {document['format']!r}")
        _check_keys(document, _FILE_KEYS)
        claims = document.get("claim")
        claims = [claims] if isinstance(claims, dict) else claims
        if (
            not claims
            or not isinstance(claims, list)
            or not all(isinstance(c, dict) for c in claims)
        ):
            raise InputError("there are no claims; start each with a line [[claim]]")
        CLAIMS.check(len(claims))
    return document | {"claim": claims}


def _check_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            nearest = difflib.get_close_matches(key.lower(), known, 1)
            advice = (
                f"did you mean {nearest[0]}?" if nearest else f"the keys are {', '.join(known)}"
            )
            if key in _CLAIM_KEYS:
                advice = "it belongs under a line [[claim]]"
            raise InputError(f"unknown key {key!r}; {advice}")


def _check_claim(table: dict[str, Any]) -> None:
    _check_keys(table, _CLAIM_KEYS)
    if "formula" not in table:
        raise InputError("it has no formula")
    for key in ("formula", "kernel", "data", "note"):
        if not isinstance(table.get(key, ""), str):
            raise InputError(f"{key} must be text in quotes; got {table[key]!r}")
