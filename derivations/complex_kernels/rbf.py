"""Section 4.1: the Gaussian radial basis function."""

import kspec_sym as ks


def derive(page):
    page.heading("The radial basis function")
    kernel = ks.Kernel("exp(-lambda*|z|^2)")
    page.require(kernel.alpha == kernel.alpha_tilde == 0, "both alphas vanish")
    page.say(r"The kernel is even, so both alphas vanish and $\omega$ is its variance.")
    page.show(r"\mathbb{E}[k]", kernel.mean)
    page.show(r"\mathbb{E}[k^2]", kernel.second_moment)
    page.claim("RBF, omega")
    page.claim("RBF, semicircle")
    page.claim("RBF on real data, omega")
    verdict = page.claim("RBF on real data, semicircle")

    law = kernel.subs({"lambda": 2}).law(gamma=4)
    variance = law.moment(2)
    density = ks.parse("sqrt(4v - 1/4)/(2 pi v)").subs(ks.parse("v"), variance)
    page.require(abs(law.pdf(0.5) - ks.evaluate(density)) < 1e-12, "the density is the semicircle")
    page.say(
        r"The density printed there is that of this equation. At $\lambda = 2$, $\gamma = 4$ and "
        f"$x = 1/2$, it and root tracking both give {law.pdf(0.5):.10f}."
    )
    page.finding("4.1", r"Both values of $\omega$, and the semicircle", verdict.status)
