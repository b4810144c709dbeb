"""Orthonormal polynomials and coefficients at finite p."""

import numpy as np
import pytest
import sympy as sp

import kspec_sym as ks

p = sp.Symbol("p", positive=True)


def gram_matrix(size, data, points, weights):
    basis = [sp.lambdify(ks.x, ks.finite_polynomial(n, size, data=data)) for n in range(5)]
    values = np.array([np.broadcast_to(f(points), points.shape) for f in basis])
    return values * weights @ values.T


def test_one_complex_dimension_has_the_laplace_law():
    points, weights = np.polynomial.laguerre.laggauss(8)
    gram = gram_matrix(1, "complex", np.r_[points, -points] / 2, np.r_[weights, weights] / 2)
    assert gram == pytest.approx(np.eye(5), abs=1e-10)


def test_orthonormal_for_a_real_inner_product():
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    a, b, c, d, e, f = np.meshgrid(*[nodes] * 6)
    shares = np.prod(np.meshgrid(*[weights / weights.sum()] * 6), axis=0)
    gram = gram_matrix(3, "real", ((a * b + c * d + e * f) / np.sqrt(3)).ravel(), shares.ravel())
    assert gram == pytest.approx(np.eye(5), abs=1e-10)


@pytest.mark.parametrize("data", ["real", "complex"])
@pytest.mark.parametrize("order", range(6))
def test_polynomials_tend_to_hermite(order, data):
    coefficients = sp.Poly(ks.finite_polynomial(order, data=data), ks.x).all_coeffs()
    limits = [sp.limit(c, p, sp.oo) for c in coefficients]
    assert limits == sp.Poly(ks.hermite_polynomial(order, data=data), ks.x).all_coeffs()


@pytest.mark.parametrize("orders", [(0, 0), (2, 0), (0, 1), (2, 1), (2, 2)])
def test_coefficients_tend_to_hermite(orders):
    kernel = ks.Kernel("|z|^4 + z^3 + 2 conj(z)")
    assert sp.limit(kernel.hermite(*orders, p="p"), p, sp.oo) == kernel.hermite(*orders)


def test_coefficients_rebuild_the_kernel():
    kernel = ks.Kernel("z^2 + x y^2")
    in_x, in_y = ([ks.finite_polynomial(n, 4, v) for n in range(3)] for v in (ks.x, ks.y))
    terms = (kernel.hermite(i, j, p=4) * in_x[i] * in_y[j] for i in range(3) for j in range(3))
    assert sp.expand(sum(terms) - kernel.formula.subs(ks.z, ks.x + sp.I * ks.y)) == 0


@pytest.mark.parametrize(
    ("text", "size", "cause"),
    [("sign(x)", 5, "polynomial"), ("x", "1/2", "whole number"), ("p x", "p", "another name")],
)
def test_refusals(text, size, cause):
    with pytest.raises(ks.InputError, match=cause):
        ks.Kernel(text).hermite(1, p=size)
