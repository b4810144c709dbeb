"""`kspec cluster`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from .options import (
    Jobs,
    Json,
    Latex,
    Output,
    Plot,
    Seed,
    Settings,
    Trials,
    option,
    output_format,
    read_settings,
    workers,
)
from .output import columns, emit, emit_json, progress

if TYPE_CHECKING:
    from ..clustering import Clustering
    from ..simulation import ClusteringSimulation

USUAL_DIGITS = 8

_PLACES = {"left": "left of the bulk", "right": "right of the bulk", "gap": "in a gap of the bulk"}
_SCALES = "Values are for (L' - F(tau)) f(0)/f'(0), where L' is n times the normalised Laplacian."


def command(
    path: Annotated[Path, typer.Argument(metavar="MODEL", help="A TOML file with the mixture.")],
    kernel: Annotated[
        str | None, option("--kernel", value="KERNEL", help="Use this f in place of the file's.")
    ] = None,
    settings: Settings = None,
    digits: Annotated[
        int | None, option("--digits", value="N", help="Significant digits of each decimal.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Give algebraic numbers.")] = False,
    simulate: Annotated[bool, typer.Option("--simulate", help="Also draw data.")] = False,
    n: Annotated[
        int | None, option("--n", "-n", value="N", help="Simulate this many observations.")
    ] = None,
    trials: Trials = 1,
    seed: Seed = 0,
    jobs: Jobs = 1,
    plot: Plot = None,
    output: Output = None,
    as_json: Json = False,
    latex: Latex = False,
) -> None:
    """Predict how well spectral clustering separates a mixture.

    It gives the bulk, each spike with its eigenvector's alignments, and the error.
    """
    chosen = output_format(output, json=as_json, latex=latex)
    if output and output.exists() and path.exists() and output.samefile(path):
        raise InputError(f"the report would replace the model in {path}")
    with workers(jobs) as executor:
        result = _read(path, kernel, settings)
        spikes = result.spikes(digits, exact=exact)
        run = None
        if simulate or n is not None or trials != 1:
            from ..simulation import simulate_clustering

            with progress("trials") as report:
                run = simulate_clustering(
                    result, n, trials=trials, rng=seed, executor=executor, progress=report
                )
    if plot:
        _save_plot(result, run, plot)
    if chosen == "latex":
        blocks = [result.latex(), *(spike.latex(digits or USUAL_DIGITS) for spike in spikes)]
        emit("\n".join(f"\\[\n{block}\n\\]" for block in blocks), output)
    elif chosen == "json":
        summary = _written(_summary(result, digits, exact), digits)
        emit_json(
            summary | ({"simulation": {"seed": seed, **run.as_json()}} if run else {}), output
        )
    else:
        parts = [_text(_summary(result, digits, exact), digits or USUAL_DIGITS)]
        if run:
            parts += [f"n = {run.n}, p = {run.p}, trials = {run.trials}, seed = {seed}"]
            parts += [columns(run.rows())] * bool(spikes)
        emit("\n\n".join(parts), output)


def _read(path: Path, kernel: str | None, settings: list[str] | None) -> "Clustering":
    from ..clustering import load_model, spectral_clustering

    model, own_kernel = load_model(path)
    if kernel is None and own_kernel is None:
        raise InputError(f'give a kernel, with --kernel or a line kernel = "exp(x)" in {path}')
    formula = own_kernel if kernel is None else kernel
    return spectral_clustering(model, formula, read_settings(settings))


def _summary(result: "Clustering", digits: int | None, exact: bool) -> dict[str, Any]:
    model, spikes = result.model, result.spikes(digits, exact=exact)
    summary = {
        "model": type(model).__name__,
        "gamma": model.gamma,
        "proportions": model.proportions,
        **result.equivalent.quantities(),
        "support": result.support(digits, exact=exact),
        "atoms": [{"location": at, "mass": mass} for at, mass in result.atoms(digits, exact=exact)],
        "spikes": [vars(spike) for spike in spikes],
        "best_spike": result.best_index(),
        "notes": model.notes,
    }
    if result.can_be_tuned:
        # At a hard edge the thresholds have no exact form here.
        hard = summary["support"][0][0] == 0
        summary["theta"] = result.theta
        summary["kappas_without_spike"] = result.kappas_without_spike(
            digits, exact=exact and not hard
        )
    return summary


def _written(value: Any, digits: int | None) -> Any:
    """For JSON: floats stay numbers, and digits and formulas become text."""
    from ..notation import to_text
    from ..precision import decimal_text

    if isinstance(value, dict):
        return {name: _written(entry, digits) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_written(entry, digits) for entry in value]
    if hasattr(value, "free_symbols"):
        return to_text(value)
    return decimal_text(value, digits) if digits and hasattr(value, "_mpf_") else value


def _text(summary: dict[str, Any], digits: int) -> str:
    from ..clustering.display import shown

    def listed(*names: str) -> str:
        return ", ".join(
            f"{name} = {shown(summary[name], digits)}" for name in names if name in summary
        )

    rows = [
        ("model", f"{summary['model']}, {listed('gamma', 'proportions', 'tau')}"),
        ("kernel", listed("f(x)")),
        ("", listed("f(0)", "f'(0)", "f''(0)", "F(tau)", "kappa", "theta")),
        *(("support", shown(ends, digits)) for ends in summary["support"]),
        *(("atom", f"at 0, mass {shown(atom['mass'], digits)}") for atom in summary["atoms"]),
        *(
            ("no spike", f"for kappa in {shown(ends, digits)}")
            for ends in summary.get("kappas_without_spike", ())
        ),
    ]
    for number, spike in enumerate(summary["spikes"], 1):
        repeated = f", {spike['multiplicity']} times" * (spike["multiplicity"] > 1)
        rows.append(
            (
                f"spike {number}",
                f"{shown(spike['location'], digits)}, {_PLACES[spike['place']]}{repeated}",
            )
        )
        names = {
            "laplacian_location": "in L'",
            "alignments": "alignments",
            "variances": "variances",
            "error": "error",
        }
        rows += [
            (f"  {label}", shown(spike[name], digits))
            for name, label in names.items()
            if spike[name] is not None
        ]
    return "\n\n".join([columns(rows), "\n".join([_advice(summary), _SCALES, *summary["notes"]])])


def _advice(summary: dict[str, Any]) -> str:
    best = summary["best_spike"]
    if best is None:
        return "No eigenvalue is isolated, so no eigenvector is left to tell the classes apart."
    spike = summary["spikes"][best]
    # A negative f'(0) reverses the spectrum.
    opposite = {"left": "right", "right": "left"} if summary["f'(0)"].is_negative else {}
    place = _PLACES[opposite.get(spike["place"], spike["place"])]
    return f"Cluster by spike {best + 1}: in the Laplacian it lies {place}."


def _save_plot(result: "Clustering", run: "ClusteringSimulation | None", path: Path) -> None:
    from ..plotting import saved_figure

    panels: list[Any] = [run.plot if run else result.plot]
    if run:
        panels.append(lambda ax: run.plot(ax, "equivalent"))
        panels += [run.plot_eigenvector] * any(spike.signs for spike in run.predicted)
    panels += [result.plot_error] * result.can_be_tuned
    across = min(len(panels), 2)
    down = -(-len(panels) // across)
    with saved_figure(path, (6.5 * across, 4.0 * down)) as figure:
        for index, draw in enumerate(panels, 1):
            draw(figure.add_subplot(down, across, index))
