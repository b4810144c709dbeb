"""Running a paper's derivations, and writing its audit page."""

import pkgutil
from importlib import import_module
from pathlib import Path

from .page import Page

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"


def papers() -> list[str]:
    """Each folder here is a paper, which its `PAPER` describes."""
    return [module.name for module in pkgutil.iter_modules([str(HERE)]) if module.ispkg]


def run(folder: str, script: str | None = None) -> Page:
    """Run all of a paper's scripts, or one of them."""
    paper = import_module(f"{__package__}.{folder}").PAPER
    page = Page(paper)
    for name in [script] if script else paper.scripts:
        import_module(f"{__package__}.{folder}.{name}").derive(page)
    if script is None:
        page.require(not page.unused_claims, f"it shows every claim, unlike {page.unused_claims}")
    return page


def texts(page: Page) -> dict[Path, str]:
    """The page's two files, each with what it should hold."""
    document, stem = page.document(), DOCS / page.paper.name
    return {
        stem.with_suffix(".md"): document.markdown(),
        stem.with_suffix(".tex"): document.latex(),
    }


def stale_files(page: Page) -> list[Path]:
    """The files that are missing, or differ from what the derivations give today."""
    expected = texts(page)
    missing = [path for path in (*expected, *map(DOCS.joinpath, page.figures)) if not path.exists()]
    present = (path for path in expected if path not in missing)
    return missing + [path for path in present if path.read_text("utf-8") != expected[path]]


def write(page: Page) -> list[Path]:
    from matplotlib.figure import Figure

    for name, (draw, size) in page.figures.items():
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        (DOCS / name).parent.mkdir(exist_ok=True)
        figure.savefig(DOCS / name, dpi=110, metadata={"Software": None})
    for path, text in texts(page).items():
        path.write_text(text, "utf-8", newline="")
    return [*texts(page), *map(DOCS.joinpath, page.figures)]
