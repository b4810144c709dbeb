"""Section 4.2: the sign kernel, for complex and for real data."""

import sympy as sp

import kspec_sym as ks


def derive(page):
    page.heading("The sign kernel")
    complex_data(page)
    real_data(page)


def complex_data(page):
    kernel = ks.Kernel("sign(x) + I*sign(y)")
    for name in ("first coefficient", "second coefficient", "sum of squares", "cubic"):
        verdict = page.claim(f"Sign, {name}")
    page.require(kernel.alpha == 0, "alpha vanishes")
    page.say(
        "The section sets out to show nonzero alphas. Only one is: ",
        r"$\tilde\alpha =$ ",
        kernel.alpha_tilde,
        r" and $\alpha = 0$, which is why the equation is a cubic.",
    )
    as_read = "The coefficients and the complex cubic"
    page.finding("4.2", as_read, verdict.status, r"They hold, though $\alpha = 0$.")


def real_data(page):
    page.claim("Sign of the real part, first coefficient")
    page.claim("Real cubic, with the complex data's ratio", expect="refuted")
    page.say(
        r"That kernel acts on real data of dimension $2p$, so the equation is right once $\gamma$ "
        "is read as $n/(2p)$, the real data's own ratio."
    )
    verdict = page.claim("Real cubic, with the real data's ratio")
    run = ks.simulate(ks.Kernel("sign(re(z))/sqrt(2)"), n=400, p=200, rng=0)
    variance = run.eigenvalues.var()
    page.require(abs(variance - 1) < 0.05, "the ratio is n/(2p)")
    page.say(
        r"The variance of this cubic's law is $\gamma$. With $n/p = 2$, a simulation of the first "
        f"kernel gives {variance:.2f}."
    )

    stretched = sp.sqrt(2) * ks.Kernel("sign(x)").law()
    page.say(r"At equal ratios, the complex law is the real one stretched by $\sqrt{2}$:")
    equation = ks.Kernel("sign(x) + I*sign(y)").law().equation()
    page.check("The complex cubic, against the stretched real law", equation, stretched)
    outcome = r"With $\gamma$ read as $n/(2p)$. The complex law is $\sqrt{2}$ times the real one."
    page.finding("4.2", "The real cubic", verdict.status, outcome)
