"""`kspec derive`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import (
    Data,
    Digits,
    Gamma,
    Json,
    KernelText,
    Latex,
    Output,
    Plot,
    Seed,
    Settings,
    option,
    output_format,
    read_kernel,
    read_settings,
    require_values,
    share_cores,
)
from .output import emit
from .simulate import USUAL_SIZE, save_plot

if TYPE_CHECKING:
    from ..laws import Law

Hermite = Annotated[
    int | None,
    option("--hermite", value="ORDER", help="Also list the Hermite coefficients up to this order."),
]
Moments = Annotated[int, option("--moments", value="N", help="Also list the first N moments.")]
General = Annotated[
    bool, typer.Option("--general", help="Keep alpha, alpha_tilde and omega as symbols in the law.")
]


def command(
    kernel: KernelText,
    gamma: Gamma = None,
    settings: Settings = None,
    data: Data = None,
    digits: Digits = 17,
    hermite: Hermite = None,
    moments: Moments = 0,
    general: General = False,
    plot: Plot = None,
    seed: Seed = 0,
    output: Output = None,
    as_json: Json = False,
    latex: Latex = False,
) -> None:
    """Derive a kernel's exact coefficients and its limiting law.

    Without --gamma, or without a parameter's value, the results stay symbolic.
    """
    share_cores()
    from . import derivation_formats as formats
    from .derivation import Derivation

    chosen = output_format(output, json=as_json, latex=latex)
    source = read_kernel(kernel, data, settings)
    if plot:
        require_values("a plot", source.parameters, gamma)
    law = source.law(gamma=gamma)
    derivation = Derivation(law, read_settings(settings), digits, hermite, moments, general)
    # Whatever can be refused comes before anything is written.
    writers = {"json": formats.as_json, "latex": formats.as_latex}
    shown = writers.get(chosen or "", formats.as_text)(derivation)
    if plot:
        _plot(law, seed, plot)
    emit(shown, output)


def _plot(law: "Law", seed: int, path: Path) -> None:
    """The law over a matrix of about the usual size, or alone if none has its ratio."""
    from ..algebra import evaluate
    from ..simulation import simulate

    gamma = evaluate(law.recipe.parameters[-1])
    if not 1e-9 < gamma < USUAL_SIZE:
        save_plot(law, path)
        return
    save_plot(simulate(law, round(gamma * round(USUAL_SIZE / gamma)), rng=seed), path)
