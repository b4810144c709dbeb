"""Section 4.3: the kernel lambda |z|^2."""

import kspec_sym as ks

ORDERS = ((0, 0), (2, 0), (0, 2), (2, 2))


def derive(page):
    page.heading("The quadratic kernel")
    verdict = page.claim("Quadratic, omega as read", expect="refuted")
    page.claim("Quadratic, semicircle as read", expect="refuted")
    page.say(
        "The section gives the coefficients as a product of one factor for $x$ and one for $y$; "
        "our copy has lost some of its subscripts. Such a product belongs to $x^2 y^2$, and "
        "$|z|^2 = x^2 + y^2$ is a sum:"
    )
    kernels = [ks.Kernel("lambda*|z|^2"), ks.Kernel("lambda*x^2*y^2")]
    page.table(
        ["Kernel", *(f"$a_{{{i},{j}}}$" for i, j in ORDERS)],
        [(kernel.formula, *(kernel.hermite(*order) for order in ORDERS)) for kernel in kernels],
    )
    page.claim("Quadratic, omega from its two coefficients")
    page.claim("Omega of the product of squares")

    run = ks.simulate(ks.Kernel("|z|^2"), n=600, p=600, centre=True, rng=0)
    variance = run.eigenvalues.var()
    page.require(abs(variance - 1) < 0.03, "the variance is 1")
    page.say(
        r"At $\lambda = \gamma = 1$ the variance of the law is $\omega$. A centred matrix with "
        f"$n = {run.n}$ gives {variance:.2f}."
    )
    as_read = ks.semicircle("1/2")

    def draw(figure):
        ax = run.plot(figure.subplots())
        ax.plot(*as_read.curve(), "k--", linewidth=1.2, label="as read")
        ax.set_ylim(0, 0.6)
        ax.legend(frameon=False, fontsize="small")

    caption = r"The eigenvalues follow $\omega = \lambda^2$, and not the dashed $\lambda^2/2$."
    page.figure("quadratic", draw, caption, size=(8, 3))
    page.finding(
        "4.3",
        r"$\omega = \lambda^2/2$ for $\lambda|z|^2$",
        verdict.status,
        rf"$\omega = \lambda^2$; simulated, {variance:.2f}. The value read is that of "
        r"$\lambda x^2 y^2$.",
    )
