"""The formulas for alpha, alpha_tilde and omega in and after Theorem 1."""

import kspec_sym as ks

ALPHAS = (
    "Alpha from the Hermite coefficients",
    "Alpha tilde from the Hermite coefficients",
    "Alpha as an expectation",
    "Alpha tilde as an expectation",
)


def derive(page):
    page.heading("The three coefficients")
    page.say(
        r"A kernel with $k(\bar z) = \overline{k(z)}$ has a real part that is even in $y$ and an "
        r"imaginary part that is odd. So $a_{1,0}$ is real, $a_{0,1}$ is imaginary, and both "
        "alphas are real. We check the formulas on families of kernels in which no term vanishes."
    )
    for name in ALPHAS:
        verdict = page.claim(name)
    formulas = r"$\alpha = \mathbb{E}[\zeta k]$, $\tilde\alpha = \mathbb{E}[\bar\zeta k]$"
    page.finding("After Theorem 1", formulas, verdict.status, "Both are real.")

    verdict = page.claim("Omega as an expectation, as read", expect="refuted")
    page.say(
        r"As read, $\omega$ would be negative. The square needs a modulus, which our copy of the "
        "text may have lost. The paper assumes that the mean is 0; if it isn't, it comes off too."
    )
    page.claim("Omega as an expectation, corrected")
    run = ks.simulate(ks.Kernel("z"), n=400, p=400, rng=0)
    variance = run.eigenvalues.var()
    page.require(abs(variance - 1) < 0.05, "the variance is 1")
    page.say(
        r"For $k = z$ and $\gamma = 1$ the variance of the law is $\omega + 1$: 0 as read and 1 as "
        f"corrected. A simulation with $n = {run.n}$ gives {variance:.2f}."
    )
    page.finding(
        "After Theorem 1",
        r"$\omega = \mathbb{E}[k^2] - \dots$",
        verdict.status,
        r"It needs $\mathbb{E}|k|^2 - |\mathbb{E} k|^2$. For $k = z$ it gives $-1$, not 0.",
    )

    verdict = page.claim("Omega of a real-valued kernel")
    as_read = r"$\omega = \operatorname{Var} k - 2|\alpha|^2$ for real $k$"
    page.finding("After Theorem 1", as_read, verdict.status)
