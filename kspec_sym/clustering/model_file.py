"""Model files: a mixture, and perhaps a kernel, in TOML."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..toml_files import check_keys, naming, read_toml
from .law_text import read_law
from .models import BlockMixture, ExplicitMixture, FreeMixture, Mixture

_FORMAT = 1
_COMMON_KEYS = ("model", "kernel", "title", "format")


class ModelFile(NamedTuple):
    model: Mixture
    kernel: str | None


class _Kind(NamedTuple):
    build: Callable[..., Mixture]
    needed: tuple[str, ...]
    optional: tuple[str, ...]


# The last needed key tells the kinds apart.
_KINDS = {
    "free": _Kind(FreeMixture, ("gamma", "covariance"), ("squared_mean_distance",)),
    "block": _Kind(BlockMixture, ("gamma", "proportions", "blocks", "variances"), ("mean_grams",)),
    "explicit": _Kind(
        ExplicitMixture, ("covariances",), ("means", "gamma", "proportions", "sizes")
    ),
}


def load_model(path: str | os.PathLike[str]) -> ModelFile:
    """The `model` in a TOML file, and its `kernel` if it names one."""
    table = read_toml(path)
    with naming(str(path)):
        if isinstance(table.get("model"), dict):
            table = _merged(table.pop("model"), table)
        if table.get("format", _FORMAT) != _FORMAT:
            raise InputError(f"this release reads format {_FORMAT}, not {table['format']!r}")
        kind = _kind_of(table)
        check_keys(table, (*kind.needed, *kind.optional, *_COMMON_KEYS))
        if missing := [key for key in kind.needed if key not in table]:
            raise InputError(f"this model needs {', '.join(missing)}")
        fields = {key: value for key, value in table.items() if key not in _COMMON_KEYS}
        if "covariance" in fields:
            fields["covariance"] = read_law(fields["covariance"])
        for key in fields.keys() & {"means", "covariances"}:
            fields[key] = _array(fields[key], Path(path).expanduser().parent)
        kernel = table.get("kernel")
        if not isinstance(kernel, str | None):
            raise InputError('the kernel must be in quotes, such as kernel = "exp(x)"')
        return ModelFile(kind.build(**fields), kernel)


def _merged(inner: dict[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    if twice := sorted(inner.keys() & outer.keys()):
        raise InputError(f"{twice[0]} is given twice, above [model] and under it")
    return inner | outer


def _kind_of(table: dict[str, Any]) -> _Kind:
    if "model" in table:
        name = re.sub(r"[ _]?mixture$", "", str(table["model"]).strip().lower())
        if name not in _KINDS:
            raise InputError(f"model must be one of {', '.join(_KINDS)}; got {table['model']!r}")
        return _KINDS[name]
    for kind in _KINDS.values():
        if kind.needed[-1] in table:
            return kind
    known = {key for kind in _KINDS.values() for key in (*kind.needed, *kind.optional)}
    check_keys(table, (*sorted(known), *_COMMON_KEYS))
    raise InputError(
        "a model needs covariance (a law), variances (by block) or covariances (arrays)"
    )


def _array(value: Any, folder: Path) -> Any:
    """Numbers in place, or the name of a .npy file beside the model."""
    if not isinstance(value, str):
        return value
    try:
        return np.load(folder / Path(value).expanduser(), mmap_mode="r", allow_pickle=False)
    except OSError as error:
        raise InputError(f"can't read {value}: {error.strerror}") from error
    except (ValueError, EOFError) as error:
        raise InputError(f"{value} must be an array of numbers written by numpy.save") from error
