import numpy as np
import pytest

import kspec_sym as ks

mp = ks.marchenko_pastur


def coin():
    return ks.discrete({-1: "1/2", 1: "1/2"})


def sign_law():
    return ks.Kernel("sign(x)").law(gamma=2)


LAWS = {
    "semicircle": lambda: ks.semicircle(3),
    "thin Wishart": lambda: mp("1/1000"),
    "singular Wishart": lambda: mp(3),
    "discrete": lambda: ks.discrete({"1/3": "1/4", "sqrt(2)": "3/4"}),
    "kernel law with no kernel": lambda: ks.kernel_law("-1/2", 1, "1/4", 4),
    "kernel inside a sum": lambda: sign_law() + ks.semicircle(),
    "two copies are free": lambda: coin() + coin(),
    "difference": lambda: mp("1/2") - mp("1/2"),
    "product": lambda: mp(1) * mp(1),
    "signed factor first": lambda: ks.semicircle() * mp("1/2"),
    "signed factor last": lambda: mp("1/2") * coin(),
    "negative factor": lambda: -mp("1/2") * coin(),
    "affine": lambda: 1 - 2 * mp("1/2"),
    "inverse": lambda: mp("1/4").inverse(),
    "square": lambda: (ks.semicircle() + 1).square(),
    "compression": lambda: coin().compress("3/4"),
    "direct sum": lambda: ks.direct_sum([mp("1/2"), ks.semicircle()], ["1/3", "2/3"]),
    "sample covariance": lambda: ks.discrete({1: "1/2", 5: "1/2"}).sample_covariance("1/5"),
    "singular sample covariance": lambda: mp("1/2").sample_covariance(2),
    "noise, wide": lambda: ks.discrete({4: 1}).information_plus_noise("1/3", 2),
    "noise, tall": lambda: ks.discrete({0: "3/4", 4: "1/4"}).information_plus_noise(2, "1/2"),
    "companion, larger": lambda: mp("1/2").companion("1/2"),
    "companion, smaller": lambda: mp(2).companion(2),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_matrix_follows_the_law(name):
    run = ks.simulate(LAWS[name](), n=240, trials=2, rng=0)
    assert run.eigenvalues.shape == (2, 240)
    assert (np.diff(run.eigenvalues) >= 0).all()
    assert run.ks_distance < 0.02


def test_a_kernels_law_simulates_that_kernel():
    law = ks.Kernel("relu(x - t)").law().subs({"t": 0, "gamma": 2})
    by_law, by_kernel = (
        ks.simulate(law, 60, rng=1),
        ks.simulate(ks.Kernel("relu(x)"), 60, 30, rng=1),
    )
    assert (by_law.eigenvalues == by_kernel.eigenvalues).all()
    assert (by_law.p, by_law.outliers) == (30, by_kernel.outliers)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_tiny_sizes_keep_their_shape(n):
    law = ks.direct_sum([sign_law(), mp("1/2").companion("1/2"), coin()], ["1/9", "7/9", "1/9"])
    assert ks.simulate(law, n, rng=0).eigenvalues.shape == (1, n)


@pytest.mark.parametrize(
    ("make", "arguments", "cause"),
    [
        (lambda: mp("c"), {}, "give c a value"),
        (lambda: mp(10**6), {}, "can't have the ratio"),
        (lambda: mp(1), {"p": 10}, "no kernel"),
        (lambda: mp(1), {"centre": True}, "no kernel"),
        (sign_law, {"n": 100, "p": 100}, "p = 50"),
        (lambda: ks.semicircle().compress("1/10^5"), {}, "memory"),
        (lambda: "sign(x)", {}, "a Kernel or a Law"),
    ],
)
def test_bad_arguments_are_named(make, arguments, cause):
    with pytest.raises(ks.InputError, match=cause):
        ks.simulate(make(), **arguments)
