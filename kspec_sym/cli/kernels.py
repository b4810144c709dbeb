"""`kspec kernels`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import Json, Output, one_format
from .output import columns, emit, emit_json

if TYPE_CHECKING:
    from ..notation import NamedFormula

Markdown = Annotated[
    bool, typer.Option("--markdown", help="Write the catalogue page, with every coefficient.")
]


def command(output: Output = None, as_json: Json = False, markdown: Markdown = False) -> None:
    """List the kernels that a formula can call by name.

    For the coefficients and the law of one, give it to derive: kspec derive "gelu(x)"
    """
    from ..notation import CATALOGUE

    one_format(json=as_json, markdown=markdown)
    if as_json:
        emit_json({"kernels": [_record(entry) for entry in CATALOGUE.values()]}, output)
    elif markdown:
        from ..kernels import catalogue_page

        emit(catalogue_page(), output)
    else:
        emit(columns((e.call, e.formula, e.description) for e in CATALOGUE.values()), output)


def _record(entry: "NamedFormula") -> dict[str, Any]:
    from ..kernels import Kernel, coefficients_of
    from ..notation import to_text

    kernel = Kernel(entry.call)
    return {
        "name": entry.name,
        "call": entry.call,
        "formula": entry.formula,
        "description": entry.description,
        "defaults": entry.defaults,
        "data": kernel.data,
        "conditions": to_text(kernel.conditions),
        **{name: to_text(value) for name, value in coefficients_of(kernel).items()},
    }
