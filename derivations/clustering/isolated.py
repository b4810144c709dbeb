"""Theorem 2: its determinant, and the spikes that the determinant doesn't show."""

import sympy as sp

import kspec_sym as ks


def theorem_2_matrix(signal, weights):
    """G, from κT + MᵀRM and the column of the c_a g_a."""
    spread = sp.diag(*weights) - weights * weights.T / sum(weights)
    return signal * spread + sp.eye(len(weights))


def derive(page):
    page.heading("Theorem 2")
    page.say(
        r"Let $u_a = c_a g_a$ and $A = \kappa T + M^\top(I + \sum_a u_a C_a)^{-1}M$, so that "
        r"$G = A\Gamma + I$. Let the columns of $E$ be $e_a - e_k$. kspec_sym finds spikes as the "
        r"roots of the symmetric matrix $S = E^\top(\mathrm{diag}(1/u_a) + A)E$. The two agree:"
    )
    page.show(r"\det G \cdot \textstyle\sum_a u_a", r"\det S \cdot \textstyle\prod_a u_a")
    for k in (2, 3):
        weights = sp.Matrix(sp.symbols(f"u:{k}"))
        signal = sp.Matrix(k, k, lambda a, b: sp.Symbol(f"A{min(a, b)}{max(a, b)}"))
        basis = sp.Matrix.vstack(sp.eye(k - 1), -sp.ones(1, k - 1))
        secular = basis.T * (sp.diag(*weights).inv() + signal) * basis
        left = theorem_2_matrix(signal, weights).det(method="laplace") * sum(weights)
        right = secular.det(method="laplace") * sp.prod(weights)
        page.require(ks.verify(left, right).status == "proved", f"they agree for k = {k}")
    page.say(
        r"This is proved for two and for three classes, with every entry a symbol. So $S$ also has "
        r"roots where $\sum_a c_a g_a = 0$, of which $\det G = 0$ says nothing."
    )

    model = ks.BlockMixture("1/4", ["1/2", "1/2"], ["1/20", "19/20"], [["181/10", "1/10"], [1, 1]])
    result = ks.spectral_clustering(model, "1 + x")
    (spike,) = result.spikes(exact=True)
    page.say(
        r"Such a spike exists. Take two equal classes with equal means, $f = 1 + x$ and $p = 4n$. "
        "One has the identity as its covariance, and the other has variance 18.1 on a twentieth of "
        "the coordinates and 0.1 on the rest. Then $A = 0$ and $G = I$, yet a gap holds"
    )
    page.show(r"\rho", spike.location, f"{float(spike.location):.4f}" + r"\ldots")
    run = ks.simulate_clustering(result, n=400, trials=4, rng=0)
    seen = run.equivalent.spikes[0]
    page.require(abs(seen.location.mean / float(spike.location) - 1) < 0.03, "the spike is there")
    page.say(
        f"At $n = {run.n}$ the eigenvalue is {seen.location.mean:.2f}, and its eigenvector has "
        rf"$\alpha_1^2 = {seen.alignments.mean[0]:.2f}$, against "
        f"{float(spike.alignments[0]):.2f} in the limit."
    )
    page.finding(
        "Theorem 2",
        r"Each root of $\det G_\rho$ is a spike",
        "computed",
        r"Holds. The condition is sufficient; further spikes can lie at $\sum_a c_a g_a = 0$.",
    )
