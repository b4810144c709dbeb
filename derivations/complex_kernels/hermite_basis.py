"""Sections 2 and 2.1: the inner product, the basis h_m, and its form at finite p."""

from itertools import product

import sympy as sp

import kspec_sym as ks
from kspec_sym import x, y

ORDERS = range(9)


def derive(page):
    page.heading("The Hermite basis")
    inner_product(page)
    closed_form(page)
    finite_dimension(page)
    dependence(page)


def inner_product(page):
    page.say("Equation (4) is a sum over coordinates, so one coordinate settles it.")
    verdict = page.check(
        "Equation (4)",
        "u_i u_j + v_i v_j + I (u_i v_j - v_i u_j)",
        ks.parse("conj(u_i + I v_i) (u_j + I v_j)"),
        assume=[f"{name} real" for name in ("u_i", "u_j", "v_i", "v_j")],
    )
    page.finding("(4)", "The two parts of the inner product", verdict.status)


def equation_5(order):
    terms = (
        (-1) ** k * (2 * x) ** (order - 2 * k) / (sp.factorial(k) * sp.factorial(order - 2 * k))
        for k in range(order // 2 + 1)
    )
    return sp.sqrt(sp.factorial(order) / 2**order) * sum(terms)


def closed_form(page):
    basis = [equation_5(order) for order in ORDERS]
    for i, j in product(ORDERS, repeat=2):
        page.require(ks.expect(basis[i] * basis[j], "complex") == int(i == j), "it is orthonormal")
    for order in ORDERS:
        page.require(ks.verify(basis[order], ks.hermite_polynomial(order)), "it is our basis")
    page.say(
        f"Up to order {ORDERS[-1]}, the polynomials of equation (5) are orthonormal for the weight "
        r"$e^{-x^2}/\sqrt{\pi}$, by exact integration. The first are"
    )
    page.show(r",\quad ".join(f"h_{n} = {ks.to_latex(ks.hermite_polynomial(n))}" for n in range(4)))
    page.claim("h1 has norm 1")
    page.claim("h2 has norm 1")
    page.finding("(5)", "The closed form, and $h_0$ to $h_2$", "computed", "Holds.")


def finite_dimension(page):
    page.say(
        "At finite $p$, Gram-Schmidt on the exact law of the real part gives polynomials that tend "
        "to these. The imaginary part has the same law."
    )
    for order in (2, 3):
        polynomial = ks.finite_polynomial(order)
        (p,) = polynomial.free_symbols - {x}
        limit = sp.limit(polynomial, p, sp.oo)
        page.require(ks.verify(limit, ks.hermite_polynomial(order)), "they tend to h_m")
        page.show(f"P_{{{order},p}}", rf"{ks.to_latex(polynomial)} \longrightarrow h_{order}")


def dependence(page):
    p = sp.Symbol("p", positive=True)
    # |x_i|^2 is a sum of p terms |z|^2, and s is their mean.
    mean_square_of_s = 1 + (ks.expect("|z|^4") - ks.expect("|z|^2") ** 2) / p
    joint = ks.expect(x**2 * y**2) * mean_square_of_s
    page.say(
        r"Assumption 2 uses the product measure $\mu_p \times \nu_p$. Given $\mathbf{x}_i$, the "
        r"two parts are independent with variance $s/2$, where $s = \lVert\mathbf{x}_i\rVert^2/p$. "
        r"They share $s$, so $\mathbb{E}[x^2 y^2] = \mathbb{E}[s^2]/4$, where a product measure "
        "has $1/4$."
    )
    verdict = page.check("A mixed moment at finite p", "1/4", joint, expect="refuted")
    page.say("The gap falls like $1/p$, so the limit is untouched.")
    page.finding(
        "As2",
        "The two parts have a product measure",
        verdict.status,
        (r"Only in the limit: $\mathbb{E}[x^2 y^2] =$ ", joint, "."),
    )
