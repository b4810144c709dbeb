"""Equation (6) and section 5: eigenvalues outside the support."""

import numpy as np
import sympy as sp

import kspec_sym as ks

N, P = 1600, 400


def derive(page):
    page.heading("Outliers")
    from_the_mean(page)
    from_the_second_term(page)


def from_the_mean(page):
    a, p, gamma = sp.symbols("a_00 p gamma", positive=True)
    page.finding("(6)", "The mean adds a matrix of rank one", "remark", "Holds, by linearity.")
    page.say(
        "The matrix is linear in the kernel, and a constant $a_{00}$ gives the second term of (6). "
        r"There $\mathbf{1}\mathbf{1}^T$ has the eigenvalue $n = \gamma p$, and not $p$."
    )
    verdict = page.check(
        "The outlier", "sqrt(p) a_00", a / sp.sqrt(p) * gamma * p, expect="refuted"
    )

    kernel = ks.Kernel("exp(-2|z|^2)")
    as_read = ks.evaluate(sp.sqrt(P) * kernel.mean)
    largest = ks.simulate(kernel, n=N, p=P, rng=0).eigenvalues.max()
    page.require(abs(largest / (as_read * N / P) - 1) < 0.01, "the outlier has the factor gamma")
    page.say(rf"For the radial basis function with $\lambda = 2$, $n = {N}$ and $p = {P}$:")
    values = [f"{value:.1f}" for value in (as_read, as_read * N / P, largest)]
    page.table(["As read", "Corrected", "Simulated"], [values])
    outcome = rf"At $\gamma\sqrt{{p}}\,a_{{00}}$. Simulated {values[2]}, as read {values[0]}."
    page.finding("5", r"An outlier at $\sqrt{p}\,a_{00}$", verdict.status, outcome)


def from_the_second_term(page):
    rows = []
    for text in ("sign(x)", "(x^2 - 1)/sqrt(2)"):
        run = ks.simulate(ks.Kernel(text), n=N, p=P, rng=0)
        predicted = [ks.evaluate(outlier) for outlier in run.kernel.outliers(n=N, p=P)]
        rows.append(
            (run.kernel.formula, run.law.support()[-1][1], predicted, np.max(run.eigenvalues))
        )
    _, edge, predicted, largest = rows[1]
    page.require(abs(largest - predicted[-1]) < abs(largest - edge), "it follows the outlier")
    page.say(
        "The introduction cites its reference 25 for the largest eigenvalue tending to the edge "
        "of the support. That needs a condition, such as an odd kernel. A second Hermite term "
        "couples to the lengths of the observations, and can push out a pair of eigenvalues even "
        "if the mean is 0. Their predicted places are beyond the paper: we derived them "
        "informally, "
        rf"and they are reached like $1/\sqrt{{p}}$. For real data with $n = {N}$ and $p = {P}$:"
    )
    page.table(
        ["Kernel", "Upper edge", "Predicted outliers", "Largest, simulated"],
        [
            (formula, f"{top:.2f}", ", ".join(f"{v:.2f}" for v in places) or "none", f"{seen:.2f}")
            for formula, top, places, seen in rows
        ],
    )
    page.finding(
        "1, on reference 25",
        "The largest eigenvalue tends to the edge",
        "simulated",
        rf"For odd kernels. For $(x^2 - 1)/\sqrt{{2}}$ at $\gamma = 4$ it tends to "
        f"{predicted[-1]:.0f}, and the edge is {edge:.0f}.",
    )
