"""Section III: from Theorem 2 to equation (1), and the phase transition."""

import sympy as sp

import kspec_sym as ks

from .isolated import theorem_2_matrix
from .setting import figure

SIGNED = ["g real", "kappa real", "r real"]


def derive(page):
    page.heading("Two classes with free covariances")
    _mass_of_g(page)
    _equation_1(page)
    _phase_transition(page)


def _mass_of_g(page):
    polynomial = figure(1).polynomial()
    page.say(
        r"For the figures' model, eliminating $\nu \boxplus \nu$ from the equation of $g$ gives"
    )
    page.show(polynomial.as_expr(), 0)
    page.say(r"The Stieltjes transform of a measure of mass $w$ behaves like $-w/z$ at infinity.")
    w = sp.Symbol("w")
    (mass,) = sp.solve(sp.expand(polynomial.as_expr(-w / ks.z)).coeff(ks.z, 0), w)
    verdict = page.check("The mass is 1", 1, mass, expect="refuted")
    page.check("The mass is 1/c_0", figure(1).model.gamma, mass)
    page.finding(
        "III",
        "$g$ is the Stieltjes transform of a probability measure",
        verdict.status,
        "Its mass is $1/c_0$; $c_0 g$ is the transform of the law.",
    )


def _equation_1(page):
    g, kappa, t, d, r, s = sp.symbols("g kappa t d r s", real=True)
    page.say(
        r"Let $t = \mathrm{tr}(C_1 - C_2)^2/p$, $d = \lVert\mu_1 - \mu_2\rVert^2$, and let $r$ "
        r"be the mean of $1/(1 + gs/2)$ for $s$ drawn from $\nu \boxplus \nu$. With two equal "
        r"classes, $T$ and $M^\top M$ are $t/4$ and $d/4$ times one matrix of signs."
    )
    signs = sp.Matrix([[1, -1], [-1, 1]])
    overlap, gram = t / 4 * signs, d / 4 * signs
    derived = theorem_2_matrix(kappa * overlap + r * gram, sp.Matrix([g, g]) / 2)
    as_read = sp.eye(2) + g * (kappa / 4 * overlap + gram / 4 * r) * signs
    for name, entry in (("on", (0, 0)), ("off", (0, 1))):
        page.check(
            f"G, {name} the diagonal",
            as_read[entry].expand(),
            derived[entry].expand(),
            assume=SIGNED,
        )
    page.say(r"The Stieltjes transform at $-2/g$ is $gr/2$, as the integrands show:")
    page.check("The integrands", 1 / (s + 2 / g), g / 2 / (1 + g * s / 2), assume="g real")
    theta, delta, transform = kappa * t / 4, d / 2, g * r / 2
    first = theta * g + delta * transform + 1
    verdict = page.check("Equation (1) is det G", first, derived.det(), assume=SIGNED)
    second = transform + 1 / delta + theta * g / delta
    page.check("Equation (2) is (1) over delta", second, first / delta, assume=SIGNED)
    page.finding("III", r"$G_\rho$, $\theta$, $\delta$, (1) and (2)", verdict.status, "They hold.")


def _phase_transition(page):
    result = figure(3)
    page.say(
        r"With $\delta = 0$ a spike at $\rho$ needs $\theta = -1/g(\rho)$. Any point off the "
        "spectrum can be reached so; for instance"
    )
    theta = result.theta_for(-1, exact=True)
    kernel = 1 + ks.x + result.kappa_for(-1, exact=True) * ks.x**2
    (spike,) = ks.spectral_clustering(result.model, kernel).spikes()
    page.require(abs(spike.location + 1) < 1e-14, "the tuned kernel has its spike at -1")
    page.show(r"\theta(-1)", f"{float(theta):.6f}" + r"\ldots")
    ((low, high),) = result.thetas_without_spike()
    barren = rf"$\theta \in [{low:.6f}, {high:.6f}]$"
    page.say(
        f"But $-1/g$ leaves out a range of values. For the figures' covariances and {barren} there "
        "is no spike, and at both ends of the range the eigenvector loses all alignment."
    )
    page.figure(
        "error",
        lambda canvas: result.plot_error(canvas.subplots()),
        r"The limiting error with equal means. Here $\kappa = 4\theta$.",
        size=(8, 3.2),
    )
    page.finding(
        "III",
        "There is no phase transition",
        "computed",
        rf"True in that $f$ can be tuned. With $\delta = 0$ there is no spike for {barren}.",
    )
