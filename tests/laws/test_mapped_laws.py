"""Changes of variable and mixtures, whose values come from their operands'."""

import math

import numpy as np
import pytest
import sympy as sp

import kspec_sym as ks
from tests.laws.accuracy import MP, assert_digits

COIN = ks.discrete({-1: "1/2", 1: "1/2"})
HALVES = ["1/2", "1/2"]


def semicircle_cdf(x):
    x = MP.mpf(min(max(x, -2), 2))
    return 0.5 + (x * MP.sqrt(4 - x * x) / 4 + MP.asin(x / 2)) / MP.pi


@pytest.mark.parametrize("p", [-3, 0, 2])
@pytest.mark.parametrize("r", [-1, 2])
def test_a_mobius_map_with_its_pole_in_a_gap(p, r):
    law = ks.direct_sum([ks.semicircle() - 4, ks.semicircle() + 3], ["1/4", "3/4"])
    mapped = law.mobius(p, 1, r, 0)
    # The map is p/r + 1/(r y): it keeps the order of each half only if r < 0.
    for y in (-5, -3, 2, 4):
        below = (semicircle_cdf(y + 4) + 3 * semicircle_cdf(y - 3)) / 4
        expected = (below - 0.25) % 1 if r < 0 else (0.25 - below) % 1
        x = sp.Rational(p * y + 1, r * y)
        assert_digits(mapped.cdf(x, 30), expected, 30)
        assert mapped.cdf(float(x)) == pytest.approx(float(expected), rel=1e-12)
    assert mapped.cdf(sp.Rational(p, r), 30) == (0.75 if r < 0 else 0.25)


def test_a_shift_that_brings_an_edge_to_zero_keeps_the_digits():
    law, x = COIN + COIN + 2, np.array([1e-6, 1e-12, 1e-20])
    assert law.pdf(x) == pytest.approx(1 / (np.pi * np.sqrt(x * (4 - x))), rel=1e-13)
    assert law.cdf(x) == pytest.approx(2 / np.pi * np.arcsin(np.sqrt(x) / 2), rel=1e-13, abs=0)


def test_centring_a_narrow_law_keeps_the_digits():
    law = ks.marchenko_pastur("1e-12") * ks.marchenko_pastur("1e-12") - 1
    assert law.pdf(1e-6) == pytest.approx(float(law.pdf(sp.Rational(1e-6), 20)), rel=1e-13)


@pytest.mark.parametrize("scale", [3, 7, 10])
def test_a_point_that_maps_onto_the_float_nearest_an_atom(scale):
    law = ks.direct_sum([ks.semicircle(), ks.discrete({"1/3": 1})], ["9/10", "1/10"])
    moved = scale * law + "1/10"
    ((atom, _),) = moved.atoms()
    xs = atom + np.spacing(atom) * np.array([-3, -2, -1, 1, 2, 3])
    assert moved.cdf(xs) == pytest.approx(0.9 * float(semicircle_cdf(1 / 3)) + 0.1 * (xs > atom))


def test_a_quantile_at_the_top_of_an_atom_inside_the_support():
    law = ks.direct_sum([ks.semicircle(), ks.discrete({0: "1/2", 1: "1/2"})], HALVES)
    assert law.icdf(["1/4", "1/2"], 20) == [0, 0]


def test_a_quantile_at_a_gap_with_an_irrational_level():
    law = ks.direct_sum([ks.semicircle(), ks.semicircle() + 5], ["1/pi", "1 - 1/pi"])
    assert law.icdf("1/pi", 20) == 2


def test_the_density_on_the_edge_of_one_block():
    law = ks.direct_sum([ks.semicircle(), ks.marchenko_pastur(1)], HALVES)
    assert law.pdf(0) == math.inf
    assert_digits(law.pdf(2, 30), 1 / (4 * MP.pi), 30)
    assert_digits((-2 * law).pdf(-4, 30), 1 / (8 * MP.pi), 30)


def test_a_long_chain_of_maps():
    law = first = COIN + ks.semicircle()
    for _ in range(20):
        law = 1 - law
    assert_digits(law.cdf("1/2", 20), first.cdf("1/2", 30), 20)


def test_a_map_whose_inverse_overflows():
    law = COIN + ks.semicircle()
    assert (law * "1e-310").cdf(2.5e-310) == pytest.approx(law.cdf(2.5))
