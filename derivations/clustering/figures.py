"""Figures 1 to 3: their exact spikes, and how far the Laplacian is from them at n = 3000."""

import numpy as np

import kspec_sym as ks

from .setting import FIGURES, N, figure, wishart_classes


def derive(page):
    page.heading("Figures 1 to 3")
    page.say(
        r"The covariances are Wishart matrices with $2p$ degrees of freedom and mean $I$, so $\nu$ "
        "is the Marchenko–Pastur law of ratio 1/2. Each figure has one spike."
    )
    rows = []
    for number in FIGURES:
        result = figure(number)
        (spike,) = result.spikes(exact=True)
        rows.append(
            (
                str(number),
                result.equivalent.formula,
                result.model.delta,
                spike.location,
                spike.alignments[0],
            )
        )
    page.table(["Figure", "$f$", r"$\delta$", r"$\rho$", r"$\alpha^2$"], rows)
    for number in (1, 2):
        caption = f"Figure {number}: the eigenvalues of one draw, under the limit."
        page.figure(f"figure-{number}", _both_matrices(number, "plot"), caption, size=(11, 3.5))
    caption = "Figure 3: the eigenvector of the leftmost eigenvalue, with the levels of Theorem 3."
    page.figure("figure-3", _both_matrices(3, "plot_eigenvector"), caption, size=(11, 3.5))
    _two_readings(page)
    _finite_size(page)


def _both_matrices(number, method):
    def draw(canvas):
        run = ks.simulate_clustering(figure(number), N, rng=0)
        for ax, matrix in zip(canvas.subplots(1, 2), ("equivalent", "laplacian"), strict=True):
            getattr(run, method)(ax, matrix)

    return draw


def _two_readings(page):
    def location(result):
        return f"{result.best_spike().location:.2f}"

    doubled = ks.spectral_clustering(wishart_classes("1/2", scale=2), FIGURES[1][0])
    page.finding(
        "Figure 1",
        "The caption has the Wishart scale $I/p$",
        "remark",
        f"The text has $I/(2p)$, which we use. The spike is then at {location(figure(1))}, and "
        f"with the caption's scale at {location(doubled)}.",
    )
    page.finding(
        "Figure 3",
        "The caption points to Figure 2, with $-15x^2$",
        "remark",
        f"The text has $-20x^2$, which we use. The spike is then at {location(figure(3))}, and "
        f"in Figure 2 at {location(figure(2))}.",
    )


def _finite_size(page):
    page.heading("The Laplacian at the figures' size", 3)
    rows = []
    for number in (2, 3):
        result = figure(number)
        laplacian, _ = ks.clustering_matrices(result, N, rng=0)
        seen = np.linalg.eigvalsh(laplacian)[0]
        limit, (corrected,) = result.spikes()[0].location, result.corrected_locations(N)
        page.require(seen / limit > 1.1, "the Laplacian is far from the limit")
        page.require(abs(corrected / seen - 1) < 0.05, "the correction is within 5%")
        rows.append([str(number), *(f"{value:.1f}" for value in (limit, seen, corrected))])
    page.say(
        "The paper warns that simulations of moderate size depart from the limit. The left spikes "
        "of the true Laplacian lie well beyond it. Three vanishing terms account for "
        r"this: the diagonal $f(\lVert x\rVert^2/p)$ fluctuates, the quadratic term has noise, and "
        "the degrees differ from $nf(0)$. The last column adds them to first order, which is "
        "beyond the paper."
    )
    page.table(["Figure", "Limit", f"Laplacian, $n = {N}$", "Corrected limit"], rows)
