"""Theorem 1: the quartic, when it has a lower degree, and what its inversion misses."""

import numpy as np
import sympy as sp

import kspec_sym as ks
from kspec_sym import m, z

EXAMPLES = ("I*sign(y)", "sign(x) + I*sign(y)", "relu(re(z))", "re(z)", "exp(-2|z|^2)", "|z|^2")


def derive(page):
    page.heading("Theorem 1")
    free_sum(page)
    degrees(page)
    whole_line(page)
    atom(page)


def free_sum(page):
    alpha, alpha_tilde, omega, gamma = sp.symbols("alpha alpha_tilde omega gamma", positive=True)
    law = ks.semicircle(gamma * omega)
    for slope in (alpha, alpha_tilde):
        law += slope * ks.marchenko_pastur(gamma) - slope
    page.say(
        r"The terms $\tilde\alpha z$ and $\alpha \bar z$ of the kernel each give a Gram matrix "
        "less its diagonal, and the other terms give a matrix with uncorrelated entries. So we "
        r"expect the free sum of a semicircle of variance $\gamma\omega$ and two centred "
        r"Marchenko-Pastur laws, scaled by $\alpha$ and $\tilde\alpha$. Eliminating from those "
        "three laws gives the theorem's equation by another route:"
    )
    poles = sum(a**2 / (1 + a * gamma * m) for a in (alpha, alpha_tilde))
    equation = sp.Eq(-1 / m, z + gamma * m * omega + gamma * m * poles)
    verdict = page.check("Equation (7), against the free sum", equation, law)
    page.claim("Equation (7)")
    run = ks.simulate(ks.Kernel("I*sign(y)"), n=600, p=300, rng=0)
    page.require(run.ks_distance < 0.015, "the simulation follows the law")
    page.say(
        f"For this kernel a matrix with $n = {run.n}$ and $p = {run.p}$ is within a "
        f"Kolmogorov-Smirnov distance of {run.ks_distance:.3f} of the law."
    )
    page.finding("(7)", "The equation for $m$", verdict.status, "It is a free sum of three laws.")


def degrees(page):
    page.heading("When it is not a quartic", 3)
    page.say(
        r"With $t = -1/m$ the equation reads $z = t + \gamma\omega/t + \sum \gamma\alpha^2/(t - "
        r"\gamma\alpha)$, summed over both alphas. Its degree is one more than its number of "
        r"distinct poles, so it is 4 only if $\omega > 0$ and the alphas are nonzero and distinct."
    )
    kernels = [ks.Kernel(text) for text in EXAMPLES]
    found = [kernel.law().degree for kernel in kernels]
    page.require(found == [4, 3, 3, 2, 2, 2], "only the first is a quartic")
    page.table(
        ["Kernel", r"$\alpha$", r"$\tilde\alpha$", r"$\omega$", "Degree"],
        [
            (k.formula, k.alpha, k.alpha_tilde, k.omega, n)
            for k, n in zip(kernels, found, strict=True)
        ],
    )
    page.say(
        "None of the paper's three examples is a true quartic. Nor is any real-valued kernel: it "
        r"is even in $y$, so $\alpha = \tilde\alpha = \mathbb{E}[x k]$, and two poles merge. "
        "Clearing both denominators does give a quartic, but one of its factors is a false root."
    )
    page.claim("A real-valued kernel has equal alphas")
    merged = ks.kernel_law(alpha="a", alpha_tilde="a").degree
    page.require(merged == 3, "equal alphas give a cubic")
    page.finding(
        "After Theorem 1",
        "A real-valued kernel still gives a quartic",
        "computed",
        rf"Then $\alpha = \tilde\alpha$, and the degree is at most {merged}.",
    )


def whole_line(page):
    page.heading("The range of the integral", 3)
    law = ks.kernel_law()
    page.require(law.moment(1) == 0, "the mean is zero")
    page.say(
        r"We read the theorem's integral as one over $\mathbb{R}^+$. But the law has mean 0 and "
        "variance ",
        law.moment(2),
        r", so it has mass on both sides of 0, and the integral is over $\mathbb{R}$.",
    )
    outcome = r"Over $\mathbb{R}$: the law has mean 0."
    page.finding("Theorem 1", r"$m$ integrates over $\mathbb{R}^+$", "computed", outcome)


def atom(page):
    page.heading("Atoms", 3)
    run = ks.simulate(ks.Kernel("z"), n=600, p=200, rng=0)
    ((location, mass),) = run.law.atoms(exact=True)
    share = np.mean(abs(run.eigenvalues - float(location)) < 0.3)
    page.require(abs(share - float(mass)) < 0.02, "the simulation shows the atom")
    page.say(
        r"The inversion formula gives the density, which need not be the whole law. For $k(z) = z$ "
        r"and $\gamma > 1$ the Gram matrix has rank $p < n$. At $\gamma = 3$ the law has an atom "
        "of mass ",
        mass,
        " at ",
        location,
        f", and a share of {share:.2f} of {run.n} simulated eigenvalues lies within 0.3 of it.",
    )
    outcome = r"It misses atoms, as for $k = z$ with $\gamma > 1$."
    page.finding("After Theorem 1", "The inversion formula", "computed", outcome)
