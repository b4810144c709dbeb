"""Section 3.1: the cubic for real data, as a case of Theorem 1."""

import kspec_sym as ks

# g has the Hermite coefficients a_1, a_2 and a_3, and k(z) = g(sqrt(2) Re z)/sqrt(2).
G = "a_1 {t} + a_2 ({t}^2 - 1)/sqrt(2) + a_3 ({t}^3 - 3{t})/sqrt(6)"
KERNEL = f"k(z) = ({G.format(t='(sqrt(2) x)')})/sqrt(2)"
CUBIC = "-1/m = z + (gamma/2) m ({squares}) + (gamma/2) a_1^2 m/(1 + a_1 gamma m/2)"


def derive(page):
    page.heading("The reduction to real data")
    kernel = ks.Kernel(KERNEL)
    page.say(
        r"Section 3.1 takes $k(z) = g(\sqrt{2}\operatorname{Re} z)/\sqrt{2}$, whose matrix is that "
        "of $g$ on real data of dimension $2p$. Let $g$ have the Hermite coefficients $a_1$, $a_2$ "
        "and $a_3$. Then"
    )
    page.require(kernel.alpha == kernel.alpha_tilde, "the alphas are equal")
    page.show(r"\alpha", r"\tilde\alpha", kernel.alpha)
    page.show(r"\omega", kernel.omega)
    as_read = CUBIC.format(squares="a_1^2 + a_2^2 + a_3^2")
    verdict = page.check("The sum from k = 1", as_read, kernel.law(), expect="refuted")
    corrected = CUBIC.format(squares="a_2^2 + a_3^2")
    page.check("The sum from k = 2", corrected, kernel.law())
    page.check("The same, against real data", corrected, ks.Kernel(G.format(t="x")).law("gamma/2"))

    run = ks.simulate(ks.Kernel("re(z)"), n=400, p=200, rng=0)
    variance = run.eigenvalues.var()
    page.require(abs(variance - 1) < 0.05, "a_1 counts once")
    page.say(
        r"As read, $a_1$ counts twice. For $g(x) = x$ and $\gamma = 2$ that makes the variance 2 "
        f"and not 1, and a simulation with $n = {run.n}$ gives {variance:.2f}. The paper may well "
        r"print $k > 1$, which our copy shows as $k \ge 1$."
    )
    outcome = "It starts at $k = 2$. Our copy of the text may be at fault."
    page.finding("3.1", "The sum starts at $k = 1$", verdict.status, outcome)
