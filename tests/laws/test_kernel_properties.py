"""Seeded kernel laws from the corners of the parameter space."""

import random
from itertools import pairwise

import numpy as np
import pytest
import sympy as sp

import kspec_sym as ks
from tests.laws.accuracy import MP, assert_digits


@pytest.fixture(scope="module", params=range(32))
def law(request):
    rng = random.Random(request.param)

    def size(lowest, highest):
        return sp.Rational(rng.randint(10, 99), 10) * sp.Integer(10) ** rng.randint(lowest, highest)

    alpha = rng.choice([1, -1]) * size(-2, 0)
    nearby = alpha * (1 + sp.Rational(1, 10 ** rng.randint(3, 30)))
    tilde = rng.choice([alpha, -alpha, nearby, 0, size(-2, 0), -size(-2, 0)])
    omega = rng.choice([0, size(-30, -5), size(-3, 0)])
    gamma = rng.choice([size(-6, 5), size(-1, 1), 1, 2, sp.Rational(1, 10**6), 10**6])
    splits = ks.kernel_law(alpha, tilde, omega).split_gammas()
    if request.param % 4 == 0 and splits and (split := ks.evaluate(splits[0])) < 1e6:
        gamma = sp.Rational(split) * (
            1 + sp.Rational(rng.choice([-1, 1]), 10 ** rng.randint(2, 14))
        )
    return ks.kernel_law(alpha, tilde, omega, gamma)


def points_in(law, shares):
    support = ([MP.mpf(edge) for edge in ends] for ends in law.support(digits=70))
    return [low + (high - low) * MP.mpf(share) for low, high in support for share in shares]


def integrate(law, low, high, powers):
    """Integrals of the density times powers of x, by the tanh-sinh rule."""
    steps = [MP.mpf(k) / 24 for k in range(-84, 85)]
    nodes = [MP.tanh(MP.pi / 2 * MP.sinh(t)) for t in steps]
    weights = [(1 - u**2) * MP.pi / 48 * MP.cosh(t) for t, u in zip(steps, nodes, strict=True)]
    low, half = MP.mpf(low), (MP.mpf(high) - low) / 2
    xs = [low + half * (1 + node) for node in nodes]
    masses = [half * w * f for w, f in zip(weights, law.pdf(xs, digits=15), strict=True)]
    return [MP.fsum(mass * x**k for mass, x in zip(masses, xs, strict=True)) for k in powers]


def pieces(law):
    """The support, cut where a gap may be about to open and the density has a sharp feature."""
    coefficients = [MP.mpf(ks.evaluate(c, 125)) for c in law.edge_polynomial().all_coeffs()]
    companion = MP.matrix(len(coefficients) - 1)
    for k in range(companion.rows):
        companion[0, k] = -coefficients[k + 1] / coefficients[0]
        companion[k, k - 1] += k > 0
    cuts = [root.real for root in MP.eig(companion, right=False)]
    for low, high in law.support(digits=70):
        ends = [low, *sorted({cut for cut in cuts if low < cut < high}), high]
        yield from ((a, b) for a, b in pairwise(ends) if b - a > 1e-60)


def test_the_density_has_mass_one_the_exact_moments_and_the_cdf(law):
    totals = [MP.fsum(MP.mpf(w) * MP.mpf(x) ** k for x, w in law.atoms(30)) for k in range(4)]
    for low, high in pieces(law):
        parts = integrate(law, low, high, range(4))
        totals = [total + part for total, part in zip(totals, parts, strict=True)]
        before, after = law.cdf([low, high], digits=30)
        assert abs(MP.mpf(after) - before - parts[0]) < 1e-9
    scale = max(abs(edge) for ends in law.support() for edge in ends)
    for order, total in enumerate(totals):
        assert abs(total - ks.evaluate(law.moment(order), 30)) < 1e-9 * scale**order


def test_digits_agree_with_twice_as_many(law):
    xs = points_in(law, ["-0.1", "1e-20", "0.37", "0.999999"])
    zs = xs + [MP.mpc(x, "1e-12") for x in xs]
    for function, points in ((law.pdf, xs), (law.cdf, xs), (law.stieltjes, zs)):
        for short, long in zip(function(points, 25), function(points, 50), strict=True):
            assert_digits(short, long, 25)


def test_icdf_inverts_cdf(law):
    for x in points_in(law, ["1e-9", "0.61"]):
        assert_digits(law.icdf(law.cdf(x, 70), 25), x, 25)
    levels = np.linspace(0, 1, 23)
    xs = law.icdf(levels)
    step = 1e-12 * abs(xs).max()
    assert (law.cdf(xs - step) <= levels + 1e-13).all()
    assert (levels - 1e-13 <= law.cdf(xs + step)).all()


def test_floats_agree_with_digits(law):
    rng = np.random.default_rng(0)
    shares = [*rng.random(250), *10.0 ** rng.uniform(-15, 0, 6), *1 + rng.normal(0, 1e-6, 4)]
    xs = np.array([float(x) for x in points_in(law, shares)])
    checked = np.r_[0 : len(xs) : 20, -10:0]
    zs = xs + 1j * 10.0 ** rng.uniform(-20, 2, len(xs))
    for function, points in ((law.pdf, xs), (law.cdf, xs), (law.stieltjes, zs)):
        values = function(points)
        exact = np.array(function([MP.mpmathify(p) for p in points[checked]], 20), values.dtype)
        assert not np.isnan(values).any()
        assert values[checked] == pytest.approx(exact, rel=2e-13, abs=0)
        assert values[checked].imag == pytest.approx(exact.imag, rel=2e-13, abs=0)


def test_samples_follow_the_law():
    law = ks.kernel_law("-1/2", 1, 0, 3)
    draws = law.sample((100, 200), rng=0)
    assert draws.shape == (100, 200) and (draws == law.sample((100, 200), rng=0)).all()
    assert np.mean(draws == -0.5) == pytest.approx(1 / 3, abs=0.01)
    assert draws.var() == pytest.approx(float(law.variance()), rel=0.04)
