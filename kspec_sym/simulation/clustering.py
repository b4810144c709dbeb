"""`simulate_clustering`: the true Laplacian and its random equivalent, beside their limit."""

from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..algebra import evaluate
from ..clustering import Clustering, ExplicitMixture, Mixture, Spike, spectral_clustering
from ..errors import InputError
from ..limits import Limit
from ..plotting.clustering import draw_eigenvector
from .clustering_data import class_sizes, classes_of
from .clustering_trial import ClusteringTrial, Measured, Window, class_levels, class_sums
from .ensembles import Floats
from .law_matrix import sample_count
from .memory import require_memory
from .runs import DIMENSION
from .trials import TRIALS, Progress, generator, run_trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OBSERVATIONS = Limit("the number of observations n", 10**6)
USUAL_SIZE = 1000
_TITLES = {"laplacian": "normalised Laplacian", "equivalent": "random equivalent"}


@dataclass(frozen=True, repr=False)
class Estimate:
    """A quantity as measured in each trial, along the first axis of `values`."""

    values: Floats

    @property
    def mean(self) -> Any:
        return self.values.mean(axis=0)

    @property
    def standard_error(self) -> Any:
        """Of the mean; NaN after a single trial."""
        trials = len(self.values)
        return (
            self.values.std(axis=0, ddof=1) / np.sqrt(trials) if trials > 1 else self.mean * np.nan
        )

    def as_json(self) -> dict[str, Any]:
        spread = self.standard_error.tolist() if len(self.values) > 1 else None
        return {"mean": self.mean.tolist(), "standard_error": spread}

    def __repr__(self) -> str:
        pairs = zip(np.ravel(self.mean), np.ravel(self.standard_error), strict=True)
        shown = ", ".join(f"{v:.4g}" + (f" +- {e:.2g}" if e >= 0 else "") for v, e in pairs)
        return f"[{shown}]" if self.values.ndim > 1 else shown


@dataclass(frozen=True)
class ObservedSpike:
    """What was measured for one `Spike`. `error` is that of the eigenvector's sign, for two classes."""

    location: Estimate
    alignments: Estimate
    variances: Estimate
    error: Estimate | None


class Draws:
    """One kind of matrix, on the scale of 𝓛, with one row of `eigenvalues` for each trial.

    `spikes` match the limit's, and `eigenvectors` holds the first trial's for each of them.
    `kmeans_error` is that of k-means on all those eigenvectors, or None if there are none.
    """

    def __init__(self, trials: list[Measured], sizes: list[int], predicted: list[Spike]) -> None:
        self.eigenvalues = np.array([trial.eigenvalues for trial in trials])
        stops = np.cumsum([spike.multiplicity for spike in predicted])
        parts = [
            slice(stop - s.multiplicity, stop) for stop, s in zip(stops, predicted, strict=True)
        ]
        self.spikes = [_observe(trials, part, sizes) for part in parts]
        self.eigenvectors = [trials[0].vectors[:, part] for part in parts]
        errors = np.array([trial.kmeans_error for trial in trials])
        self.kmeans_error = Estimate(errors) if predicted else None

    def as_json(self) -> dict[str, Any]:
        spikes = [{name: e and e.as_json() for name, e in vars(s).items()} for s in self.spikes]
        return {"spikes": spikes, "kmeans_error": self.kmeans_error and self.kmeans_error.as_json()}

    def __repr__(self) -> str:
        return f"Draws(spikes={self.spikes}, kmeans_error={self.kmeans_error})"


def _observe(trials: list[Measured], part: slice, sizes: list[int]) -> ObservedSpike:
    spaces = [trial.vectors[:, part] for trial in trials]
    alignments = np.array([(class_levels(space, sizes) ** 2).sum(axis=1) for space in spaces])
    masses = np.array([class_sums(space**2, sizes).sum(axis=1) for space in spaces])
    locations = np.array([trial.isolated[part].mean() for trial in trials])
    error = None
    if len(sizes) == 2:
        first = np.repeat([True, False], sizes)
        wrong = np.array([np.mean((space[:, 0] > 0) != first) for space in spaces])
        error = Estimate(np.minimum(wrong, 1 - wrong))
    return ObservedSpike(
        Estimate(locations), Estimate(alignments), Estimate(masses - alignments), error
    )


class ClusteringSimulation:
    """The `laplacian` and its random `equivalent`, drawn from the same data, and their `limit`."""

    def __init__(self, limit: Clustering, sizes: list[int], p: int, trials: list[Any]) -> None:
        self.limit, self.sizes, self.n, self.p, self.trials = (
            limit,
            sizes,
            sum(sizes),
            p,
            len(trials),
        )
        self.predicted = limit.spikes()
        self.laplacian, self.equivalent = (
            Draws(list(measured), sizes, self.predicted) for measured in zip(*trials, strict=True)
        )

    @property
    def eigenvalues(self) -> Floats:
        """Those of the Laplacian, on the scale of 𝓛."""
        return self.laplacian.eigenvalues

    @cached_property
    def corrected(self) -> list[float | None]:
        """The spikes of the Laplacian as predicted for this size."""
        return self.limit.corrected_locations(self.n)

    def _draws(self, matrix: str) -> Draws:
        if matrix not in _TITLES:
            raise InputError(f'matrix must be "laplacian" or "equivalent"; got {matrix!r}')
        return getattr(self, matrix)

    def plot(self, ax: "Axes | None" = None, matrix: str = "laplacian") -> "Axes":
        """Draw the histogram of the "laplacian" or the "equivalent" under the limit."""
        draws = self._draws(matrix)
        return self.limit.plot(
            ax,
            eigenvalues=draws.eigenvalues,
            observed=[spike.location.mean for spike in draws.spikes],
            label=_TITLES[matrix],
            title=f"n = {self.n}, p = {self.p}",
        )

    def plot_eigenvector(
        self, ax: "Axes | None" = None, matrix: str = "laplacian", spike: int | None = None
    ) -> "Axes":
        """Draw an eigenvector with its predicted levels and bands: by default the best spike's."""
        simple = [index for index, found in enumerate(self.predicted) if found.signs]
        if spike is None and simple:
            spike = min(simple, key=lambda index: self.predicted[index].loss)
        if spike not in simple:
            raise InputError(
                f"an eigenvector has levels only at a simple spike; these are {simple}"
            )
        predicted = self.predicted[spike]
        levels = np.array(predicted.signs) * np.sqrt(np.divide(predicted.alignments, self.sizes))
        spreads = np.sqrt(np.divide(predicted.variances, self.sizes))
        vector = self._draws(matrix).eigenvectors[spike][:, 0]
        title = f"{_TITLES[matrix]}, spike at {predicted.location:.4g}"
        return draw_eigenvector(vector, self.sizes, levels, spreads, title, ax)

    def as_json(self) -> dict[str, Any]:
        sizes = {"n": self.n, "p": self.p, "trials": self.trials}
        measured = {name: self._draws(name).as_json() for name in _TITLES}
        return {**sizes, **measured, "corrected_locations": self.corrected}

    def rows(self) -> list[list[str]]:
        """A table of the limit against both matrices, with a heading row."""
        rows = [["", "limit", "random equivalent", "Laplacian", "limit corrected for n"]]
        seen = zip(self.equivalent.spikes, self.laplacian.spikes, strict=True)
        for number, (spike, pair) in enumerate(zip(self.predicted, seen, strict=True)):
            for name in ("location", "alignments", "variances", "error"):
                if (value := getattr(spike, name)) is not None:
                    limit = repr(Estimate(np.array([value])))
                    rows.append(
                        [
                            f"spike {number + 1} {name}",
                            limit,
                            *(repr(getattr(s, name)) for s in pair),
                        ]
                    )
                if name == "location":
                    if spike.location:
                        rows[-1][3] += f" ({pair[1].location.mean / spike.location - 1:+.1%})"
                    corrected = self.corrected[number]
                    rows[-1].append(
                        "too near the bulk" if corrected is None else f"{corrected:.4g}"
                    )
        if self.predicted:
            rows.append(
                [
                    "k-means error",
                    "",
                    repr(self.equivalent.kmeans_error),
                    repr(self.laplacian.kmeans_error),
                ]
            )
        return rows

    def __repr__(self) -> str:
        lines = (
            f"  {name}: "
            + ", ".join(
                f"{head} {cell}"
                for head, cell in zip(self.rows()[0][1:], cells, strict=False)
                if cell
            )
            for name, *cells in self.rows()[1:]
        )
        return "\n".join(
            [f"ClusteringSimulation(n={self.n}, p={self.p}, trials={self.trials})", *lines]
        )

    def _repr_latex_(self) -> str:
        def cell(text: str) -> str:
            return r"\text{" + text.replace("%", r"}\%\text{").replace(" +- ", r"}\pm\text{") + "}"

        body = r" \\ ".join(" & ".join(map(cell, row)) for row in self.rows())
        return rf"$$\begin{{array}}{{lllll}} {body} \end{{array}}$$"


def simulate_clustering(
    source: Clustering | Mixture,
    n: int | None = None,
    p: int | None = None,
    trials: int = 1,
    *,
    rng: Any = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> ClusteringSimulation:
    """Draw data from a mixture, and cluster it by the Laplacian and by its random equivalent.

    `source` comes from `spectral_clustering`; a bare model gets the kernel 1 + x. Give n or p, and
    gamma fixes the other. The rest is as for `simulate`.

    >>> import kspec_sym as ks
    >>> model = ks.BlockMixture(3, ["1/2", "1/2"], [1], [[1], [1]], [[[8, 0], [0, 0]]])
    >>> run = simulate_clustering(ks.spectral_clustering(model, "1 + x"), n=300, trials=4, rng=0)
    >>> run.predicted[0].location, round(run.laplacian.spikes[0].location.mean)
    (10.5, 11)
    """
    limit, p, trial = _plan(source, n, p)
    n, trials = sum(trial.sizes), TRIALS.read(trials, least=1)
    kept = 2 + sum(window.wanted for window in trial.windows)
    require_memory(2 * 8 * trials * n * kept, f"keeping {trials:,} trials")
    measured = run_trials(
        trial, trials, rng=rng, executor=executor, progress=progress, memory=_memory(limit, n, p)
    )
    return ClusteringSimulation(limit, trial.sizes, p, measured)


def clustering_matrices(
    source: Clustering | Mixture, n: int | None = None, p: int | None = None, *, rng: Any = None
) -> tuple[Floats, Floats]:
    """One Laplacian and its random equivalent, both on the scale of 𝓛, with rows ordered by class."""
    return _plan(source, n, p)[2].matrices(generator(rng))


def _memory(limit: Clustering, n: int, p: int) -> int:
    dense = 0 if hasattr(limit.model, "blocks") else 8 * p * p
    return 8 * (7 * n * n + 3 * n * p + dense)


def _plan(source: Any, n: int | None, p: int | None) -> tuple[Clustering, int, ClusteringTrial]:
    limit = spectral_clustering(source, "1 + x") if isinstance(source, Mixture) else source
    if not isinstance(limit, Clustering):
        raise InputError(f"simulate the result of spectral_clustering; got {source!r:.60}")
    limit.require_numbers()
    n, p = _sizes(limit.model, n, p)
    require_memory(_memory(limit, n, p), "this simulation")
    theorem, sizes = limit.equivalent, class_sizes(limit.model, n)
    scale, shift, kappa = map(evaluate, (theorem.scale, theorem.shift, theorem.kappa))
    classes = classes_of(limit.model, p)
    return (
        limit,
        p,
        ClusteringTrial(classes, sizes, theorem.formula, scale, shift, kappa, _windows(limit)),
    )


def _sizes(model: Mixture, n: int | None, p: int | None) -> tuple[int, int]:
    gamma = evaluate(model.gamma)
    if isinstance(model, ExplicitMixture):
        if p not in (None, model.p):
            raise InputError(f"this model has p = {model.p}, not {p}")
        p = model.p
    if p is not None:
        p = DIMENSION.read(p, least=1)
    if n is None:
        n = USUAL_SIZE if p is None else round(gamma * p)
    n = OBSERVATIONS.read(n, least=4)
    if p is not None and p != sample_count(n, gamma) and n != round(gamma * p):
        raise InputError(f"n = {n} and p = {p} don't have the model's ratio gamma = {gamma:.6g}")
    return n, sample_count(n, gamma) if p is None else p


def _windows(limit: Clustering) -> list[Window]:
    """One for each gap that has spikes, reaching to the middles of the bands beside it."""
    middles = [(low + high) / 2 for low, high in limit.support()]
    # Between an atom and the first band, the smallest eigenvalue isn't the spike.
    bounds = [-np.inf, *([0.0] if limit.atoms() else []), *middles, np.inf]
    counts: Counter[int] = Counter()
    for spike in limit.spikes():
        counts[int(np.searchsorted(bounds, spike.location))] += spike.multiplicity
    return [Window(bounds[index - 1], bounds[index], count) for index, count in counts.items()]
