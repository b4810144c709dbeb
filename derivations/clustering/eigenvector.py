"""Theorem 3: the alignment and the variance of the eigenvector, and their extension to δ ≠ 0."""

import sympy as sp

SIGNED = ["w real", "m_0 real"]


def derive(page):
    page.heading("Theorem 3")
    c0, delta, theta, w, s = sp.symbols("c_0 delta theta w s", real=True)
    value, slope = sp.symbols("m_0 m_1", real=True)
    page.say(
        r"Let $w = -2/g$, and let $m_0$ and $m_1$ be the means of $1/(s - w)$ and $1/(s - w)^2$ "
        r"under $\nu \boxplus \nu$. The equation of $g$ and the number $S$ become"
    )
    z = w / (2 * c0) - w * (1 + w * value) / 2
    secular = 4 * theta - 2 * w - 2 * delta * w * value
    page.show("z", z)
    page.show("S", secular)

    def derivative(formula):
        return formula.diff(w) + slope * formula.diff(value)

    def mean(integrand):
        """Partial fractions in s turn any mean that we need into m_0 and m_1."""
        pole = sp.Dummy()
        powers = sp.expand(integrand.subs(s, w + 1 / pole))
        return powers.coeff(pole, 0) + powers.coeff(pole, 1) * value + powers.coeff(pole, 2) * slope

    page.say(
        r"The alignment is the residue of the resolvent at the spike, $\alpha^2 = -2c_0/S'(z)$. "
        r"For $\delta = 0$ the spike has $w = 2\theta$."
    )
    alignment = sp.cancel(-2 * c0 * derivative(z) / derivative(secular))
    equal_means = alignment.subs(delta, 0).expand()
    squares = mean(s**2 / (w - s) ** 2)
    page.check("The alignment", (1 - c0 * squares) / 2, equal_means, assume=SIGNED)
    bracket = 1 - c0 - mean(2 * c0 * w / (s - w)) - mean(c0 * w**2 / (s - w) ** 2)
    variance = (1 - c0 * squares) * (1 / bracket - 1) / 2
    page.say(
        r"The two classes share a unit vector equally, so $\sigma^2$ must be $1/2 - \alpha^2$."
    )
    verdict = page.check("The variance", variance, sp.S.Half - equal_means, assume=SIGNED)
    page.finding(
        "Theorem 3",
        r"$\alpha^2$ and $\sigma^2$",
        verdict.status,
        r"They hold, and $\sigma^2$ reduces to $1/2 - \alpha^2$.",
    )

    page.say(r"Beyond the paper, the same residue gives the alignment for any $\delta$:")
    page.show(
        r"\alpha^2",
        r"\frac{1 - c_0\,\mathbb{E}\,[s^2/(s - w)^2]}{2 + 2\delta\,\mathbb{E}\,[s/(s - w)^2]}",
    )
    extended = (1 - c0 * squares) / (2 + 2 * delta * mean(s / (s - w) ** 2))
    page.check("The alignment with unequal means", extended, alignment, assume=SIGNED)
