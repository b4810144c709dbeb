import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import kspec_sym as ks

PACKAGE = Path(ks.__file__).parent
# Each layer imports only from those before it.
LAYERS = [
    *("errors", "caching", "limits", "files", "toml_files", "randomness", "notation", "precision"),
    *("algebra", "plotting", "gaussian", "laws", "kernels", "clustering", "checking"),
    *("simulation", "cli", "__main__"),
]


def imported_layers(path):
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            base = "." * getattr(node, "level", 0) + (getattr(node, "module", None) or "")
            prefix = [resolve_name(base, package)] if base else []
            names = (".".join([*prefix, alias.name]).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "kspec_sym" and name[1:])


def test_imports_point_one_way():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed = {"__version__", *LAYERS[: LAYERS.index(layer) + 1]}
        assert set(imported_layers(path)) <= allowed, path


@pytest.mark.parametrize("name", ks.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(ks, name) is not None
    assert f"`{name}" in (PACKAGE.parent / "docs" / "api.md").read_text(encoding="utf-8")
