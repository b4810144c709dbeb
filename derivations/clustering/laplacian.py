"""Section II: removing the trivial eigenvector from the normalised Laplacian."""

import sympy as sp

import kspec_sym as ks


def derive(page):
    page.heading("The matrix L′")
    page.say(
        r"$L'$ should send the trivial eigenvector $D^{1/2}1$ to 0. Two observations are enough to "
        "test that. We follow the first entry of the image, for the kernel matrix"
    )
    a, b, c = sp.symbols("a b c", positive=True)
    kernel, ones = sp.Matrix([[a, b], [b, c]]), sp.ones(2, 1)
    page.show("K", r"\begin{pmatrix} a & b \\ b & c \end{pmatrix}")
    degrees = kernel * ones
    root = sp.diag(*map(sp.sqrt, degrees))
    laplacian, trivial = root.inv() * kernel * root.inv(), root * ones

    def image(right):
        return (2 * (laplacian - trivial * right.T / sum(degrees)) * trivial)[0]

    verdict = ks.verify(image(ones), 0)
    page.require(verdict.status == "refuted", "the image as read isn't 0")
    page.say("As read, that entry is")
    page.show(image(ones))
    page.say(
        "which at $a = b = c = 1$ is ",
        image(ones).subs({a: 1, b: 1, c: 1}).expand(),
        ", and not 0.",
    )
    page.check("With the square root of D on both sides", image(trivial), 0)
    page.finding(
        "II",
        r"$L'$ subtracts $D^{1/2}11^\top/(1^\top D1)$",
        verdict.status,
        r"It needs $D^{1/2}$ on the right too. The factor may have been lost in our extraction.",
    )
