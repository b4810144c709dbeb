"""`simulate`: draw the random matrix of a kernel or a law."""

from concurrent.futures import Executor
from dataclasses import replace
from fractions import Fraction
from textwrap import shorten
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..algebra import evaluate
from ..caching import cached_property
from ..errors import InputError
from ..kernels import Kernel
from ..laws import Law
from ..limits import Limit
from ..notation import to_text
from ..randomness import generator
from .comparison import Comparison
from .ensembles import Floats
from .kernel_matrix import KernelMatrix
from .law_matrix import LawMatrix, matrix_for
from .memory import require_memory
from .outliers import Outlier, observe
from .trials import TRIALS, Progress, run_trials

SIZE = Limit("the matrix size n", 10**9)
DIMENSION = Limit("the dimension p", 10**15)


class Simulation(Comparison):
    """The eigenvalues of simulated matrices, beside their limiting `law`.

    For a kernel matrix it also has the `kernel`, the dimension `p` and the `outliers`.
    """

    def __init__(self, eigenvalues: Floats, matrix: KernelMatrix | LawMatrix, law: Law | None):
        self.eigenvalues = eigenvalues
        self.kernel: Kernel | None = getattr(matrix, "kernel", None)
        self.p: int | None = getattr(matrix, "p", None)
        self.centred: bool = getattr(matrix, "centre", False)
        if law is not None:
            self.law = law

    @cached_property
    def law(self) -> Law:  # type: ignore[override]
        """A kernel's law is derived when first needed, so that drawing costs nothing more."""
        assert self.kernel is not None
        return self.kernel.law(gamma=Fraction(self.n, self.p))

    @cached_property
    def outliers(self) -> list[Outlier]:
        """Each predicted outlier beside the observed one, ascending. Centring leaves none."""
        if self.kernel is None or self.p is None or self.centred:
            return []
        predicted = list(map(evaluate, self.kernel.outliers(n=self.n, p=self.p)))
        return observe(predicted, self.eigenvalues, *self.law.icdf([0, 1])) if predicted else []

    def _sizes(self) -> dict[str, int]:
        return {"n": self.n, **({"p": self.p} if self.p else {}), "trials": self.trials}

    def _annotations(self) -> dict[str, Any]:
        sizes = f"n = {self.n}" + (f", p = {self.p}" if self.p else "")
        repeats = f", {self.trials} trials" if self.trials > 1 else ""
        return {
            "title": self.kernel and _title(self.kernel),
            "label": f"{'centred' if self.centred else 'simulated'}, {sizes}{repeats}",
            "predicted": [outlier.predicted for outlier in self.outliers],
            "observed": [outlier.observed for outlier in self.outliers],
        }


def _title(kernel: Kernel) -> str:
    formula = shorten(to_text(kernel.formula), 60, placeholder=" ...")
    return f"{formula}, {kernel.data} data"


def simulate(
    source: Kernel | Law,
    n: int = 1000,
    p: int | None = None,
    trials: int = 1,
    *,
    centre: bool = False,
    rng: Any = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Draw `trials` random n × n matrices, and return their eigenvalues beside the limit.

    A `Kernel` gives its matrix on n Gaussian observations of dimension p; `centre` subtracts the
    means of its rows and columns. A `Law` gives the matrix that is composed as the law was, and
    needs no p. The same `rng` gives the same draws on any `executor`, or on none.
    `progress(done, total)` hears of each finished trial.

    >>> import kspec_sym as ks
    >>> run = ks.simulate(ks.Kernel("sign(x)"), n=400, p=200, rng=0)
    >>> run.eigenvalues.shape, run.ks_distance < 0.02
    ((1, 400), True)
    """
    matrix = _read_matrix(source, n, p, centre)
    trials = TRIALS.read(trials, least=1)
    require_memory(2 * 8 * trials * matrix.n, f"keeping {trials:,} × {matrix.n:,} eigenvalues")
    spectra = run_trials(
        matrix, trials, rng=rng, executor=executor, progress=progress, memory=matrix.memory
    )
    return Simulation(np.array(spectra), matrix, source if isinstance(source, Law) else None)


def random_matrix(
    kernel: Kernel, n: int, p: int, *, centre: bool = False, rng: Any = None
) -> NDArray[Any]:
    """Draw the kernel matrix itself, for work that needs more than its eigenvalues."""
    matrix = _read_matrix(kernel, n, p, centre)
    if not isinstance(matrix, KernelMatrix):
        raise InputError("random_matrix takes a Kernel; for a Law, simulate gives the eigenvalues")
    require_memory(matrix.memory, "this matrix")
    return matrix.draw(generator(rng))


def _read_matrix(
    source: Kernel | Law, n: int, p: int | None, centre: bool
) -> KernelMatrix | LawMatrix:
    """The random matrix that a caller's arguments describe."""
    if not isinstance(source, Kernel | Law):
        raise InputError(
            'simulate takes a Kernel or a Law, such as Kernel("sign(x)"), and simulate_clustering '
            f"takes a mixture; got {source!r:.80}"
        )
    n = SIZE.read(n, least=1)
    if isinstance(source, Kernel):
        if names := ", ".join(source.parameters):
            raise InputError(f"a simulation needs numbers, so give {names} a value with subs")
        if p is None:
            raise InputError("a kernel matrix needs p, the dimension of the data")
        return KernelMatrix(source, n, DIMENSION.read(p, least=1), centre)
    source.require_numbers()
    matrix = matrix_for(source, n)
    if isinstance(matrix, LawMatrix):
        if p is not None or centre:
            raise InputError("p and centre apply to a kernel matrix, and this law has no kernel")
        return matrix
    if p not in (None, matrix.p):
        raise InputError(f"with n = {n} this law's gamma sets p = {matrix.p}, not {p}")
    return replace(matrix, centre=centre)
