"""Tidy output keeps the value, and shows a zero."""

import pytest
import sympy as sp

from kspec_sym.algebra.parts import real_and_imaginary
from kspec_sym.algebra.tidy import tidy

t = sp.Symbol("t", positive=True)
HALF = sp.S.Half


@pytest.mark.parametrize(
    "zero",
    [
        sp.erf(t) + sp.erfc(t) - 1,
        1 / sp.sqrt(t + HALF) - sp.sqrt(2) / sp.sqrt(2 * t + 1),
        sp.exp(t) * sp.exp(-1 / (t + 1)) - sp.exp((t**2 + t - 1) / (t + 1)),
        sp.gamma(t + 2) - t * (t + 1) * sp.gamma(t),
        sp.uppergamma(t + 1, 2) - t * sp.uppergamma(t, 2) - 2**t * sp.exp(-2),
        sp.expint(2, t) + t * sp.expint(1, t) - sp.exp(-t),
        sp.sin(2 * sp.atan(t)) - 2 * t / (1 + t**2),
        sp.exp(sp.I * t) + sp.exp(-sp.I * t) - 2 * sp.cos(t),
    ],
)
def test_terms_that_cancel_give_zero(zero):
    assert tidy(zero) == 0


@pytest.mark.parametrize(
    "formula",
    [
        (HALF - t) ** sp.Rational(-3, 2) + t / sp.sqrt(1 - 2 * t),
        sp.erf(t + sp.I) * sp.exp(sp.I * t) + sp.erfc(-t + 2 * sp.I),
        (1 - 2 * sp.I * t) ** -HALF + HALF ** (t / 2 + HALF),
        sp.polygamma(1, t + 3) + sp.log(sp.Rational(12, 5)),
    ],
)
def test_the_value_is_kept(formula):
    point = {t: sp.Rational(2, 7)}
    assert complex(tidy(formula).subs(point)) == pytest.approx(complex(formula.subs(point)))


def test_a_sum_of_conjugates_is_plainly_real():
    real, imaginary = real_and_imaginary(tidy(sp.erf(1 + sp.I) + sp.erf(1 - sp.I)))
    assert imaginary == 0
    assert float(real) == pytest.approx(2 * complex(sp.erf(1 + sp.I)).real)
