"""`kspec simulate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from .options import (
    Data,
    Gamma,
    Jobs,
    Json,
    KernelText,
    Output,
    Plot,
    Seed,
    Settings,
    Trials,
    option,
    read_kernel,
    require_values,
    workers,
)
from .output import columns, emit, emit_json, progress

if TYPE_CHECKING:
    from pathlib import Path

    from ..laws import Law
    from ..simulation import Simulation

USUAL_SIZE = 1000

Size = Annotated[
    int | None,
    option("--n", "-n", value="N", help=f"Number of observations.  [default: {USUAL_SIZE}]"),
]
Dimension = Annotated[
    int | None, option("--p", "-p", value="P", help="Their dimension. Give this or --gamma.")
]
Centre = Annotated[
    bool,
    typer.Option(
        "--centre", "--center", help="Subtract row and column means, and so the outliers."
    ),
]


def command(
    kernel: KernelText,
    n: Size = None,
    p: Dimension = None,
    gamma: Gamma = None,
    settings: Settings = None,
    data: Data = None,
    trials: Trials = 1,
    seed: Seed = 0,
    centre: Centre = False,
    jobs: Jobs = 1,
    plot: Plot = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Compare random kernel matrices with their limiting law.

    --json and --output include the eigenvalues; a .csv file holds them alone.
    """
    with workers(jobs, n) as executor, progress("trials") as report:
        from ..simulation import simulate

        source = read_kernel(kernel, data, settings)
        require_values("a simulation", source.parameters)
        n, p = _sizes(n, p, gamma)
        run = simulate(
            source, n, p, trials, centre=centre, rng=seed, executor=executor, progress=report
        )
    summary = _summary(run, seed)
    if plot:
        save_plot(run, plot)
    if output and output.suffix.lower() == ".csv" and not as_json:
        emit("\n".join(",".join(map(repr, row)) for row in run.eigenvalues.tolist()), output)
    elif as_json or output:
        emit_json({**summary, "eigenvalues": run.eigenvalues.tolist()}, output)
    if not as_json:
        emit(_text(summary))


def save_plot(run: "Simulation | Law", path: "Path") -> None:
    from ..plotting import saved_figure

    with saved_figure(path) as figure:
        run.plot(figure.subplots())


def _sizes(n: int | None, p: int | None, gamma: str | None) -> tuple[int, int]:
    """n and p, from any two of the three options."""
    from ..algebra import evaluate
    from ..notation import exact_real
    from ..simulation import sample_count

    if gamma is None:
        if p is None:
            raise InputError("give the dimension with --p, or the ratio n/p with --gamma")
        return USUAL_SIZE if n is None else n, p
    ratio = evaluate(exact_real(gamma, "gamma"))
    if not 0 < ratio < float("inf"):
        raise InputError(f"gamma must be positive; got {gamma}")
    if n is None:
        n = USUAL_SIZE if p is None else round(p * ratio)
    elif p not in (None, sample_count(n, ratio)):
        raise InputError(f"--n {n} and --p {p} don't have the ratio --gamma {gamma}")
    return n, sample_count(n, ratio) if p is None else p


def _summary(run: "Simulation", seed: int) -> dict[str, Any]:
    from fractions import Fraction

    from ..notation import to_text

    assert run.kernel is not None
    return {
        "kernel": to_text(run.kernel.formula),
        "data": run.kernel.data,
        "n": run.n,
        "p": run.p,
        "gamma": str(Fraction(run.n, run.p)),
        "trials": run.trials,
        "seed": seed,
        "centred": run.centred,
        "support": [list(ends) for ends in run.law.support()],
        "atoms": [{"location": location, "mass": mass} for location, mass in run.law.atoms()],
        "smallest": float(run.eigenvalues.min()),
        "largest": float(run.eigenvalues.max()),
        "ks_distance": run.ks_distance,
        "levy_distance": run.levy_distance,
        "outliers": [outlier._asdict() for outlier in run.outliers],
    }


def _text(summary: dict[str, Any]) -> str:
    matrix = "n = {n}, p = {p}, gamma = {gamma}" + (", centred" if summary["centred"] else "")
    smeared = "  (a finite matrix smears the atom: judge by the Levy distance)"
    outliers = ["predicted {predicted:.6g}, observed {observed:.6g}".format(**outlier)
                for outlier in summary["outliers"]]  # fmt: skip
    return columns(
        [
            ("kernel", summary["kernel"]),
            ("data", summary["data"]),
            ("matrix", matrix.format(**summary)),
            ("trials", "{trials}, from seed {seed}".format(**summary)),
            *(("support", "[{:.6g}, {:.6g}]".format(*ends)) for ends in summary["support"]),
            *(("atom", "at {location:.6g}, mass {mass:.6g}".format(**a)) for a in summary["atoms"]),
            ("eigenvalues", "from {smallest:.6g} to {largest:.6g}".format(**summary)),
            ("KS distance", f"{summary['ks_distance']:.3g}{smeared if summary['atoms'] else ''}"),
            ("Levy distance", f"{summary['levy_distance']:.3g}"),
            *(("outlier", line) for line in outliers or ["none predicted"]),
        ]
    )
