"""Figure 1: histograms against the limiting density."""

import kspec_sym as ks

KERNELS = {
    "RBF, real": "exp(-2x^2)",
    "RBF, complex": "exp(-2|z|^2)",
    "Sign, real": "sign(x)",
    "Sign, complex": "sign(x) + I*sign(y)",
}
SIZES = ((400, 800), (800, 200))


def distance_after_shift(run):
    shift = ks.evaluate(run.kernel.mean) / run.p**0.5
    return ks.compare(run.eigenvalues + shift, run.law).ks_distance


def derive(page):
    page.heading("Figure 1")
    runs = {
        name: [ks.simulate(ks.Kernel(text), n=n, p=p, centre=True, rng=0) for n, p in SIZES]
        for name, text in KERNELS.items()
    }
    worst = max(run.ks_distance for row in runs.values() for run in row)
    shifted = max(distance_after_shift(run) for row in runs.values() for run in row)
    page.require(shifted < 0.02, "every histogram follows its law")
    page.say(
        "Our copy doesn't show the figure's sizes, so we chose one with $p > n$ and one with "
        "$p < n$. The matrices are centred, which removes the outlier. The table gives the "
        "Kolmogorov-Smirnov distance from each to its law."
    )
    page.table(
        ["Kernel", *(f"$n = {n}$, $p = {p}$" for n, p in SIZES)],
        [(name, *(f"{run.ks_distance:.3f}" for run in row)) for name, row in runs.items()],
    )
    page.say(
        r"The radial basis function lags because (6) also moves every eigenvalue by "
        rf"$-a_{{00}}/\sqrt{{p}}$. With that undone, no distance is above {shifted:.3f}."
    )

    def draw(figure):
        for (name, row), axes in zip(runs.items(), figure.subplots(len(runs), 2), strict=True):
            for run, ax in zip(row, axes, strict=True):
                run.plot(ax).set_title(name, fontsize="medium")

    page.figure("figure-1", draw, r"Eigenvalues and limits, with $\lambda = 2$.", size=(10, 10))
    outcome = f"Reproduced, within a Kolmogorov-Smirnov distance of {worst:.3f}."
    page.finding("Figure 1", "Histograms follow the density", "simulated", outcome)
