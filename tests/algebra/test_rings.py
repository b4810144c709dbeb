import random

import pytest
import sympy as sp

import kspec_sym as ks
from kspec_sym.algebra import sign
from kspec_sym.algebra.elimination import discriminant
from kspec_sym.algebra.real_roots import Roots
from kspec_sym.algebra.rings import Ring, in_lowest_terms


@pytest.mark.parametrize("root", ["sqrt(pi)", "sqrt(2) + sqrt(3)", "(2 - 4/pi)^(1/3)", "exp(-1/2)"])
def test_a_double_root_is_seen_through_related_constants(root):
    t, value = sp.Symbol("t"), ks.parse(root)
    expanded = sp.expand((t + value) ** 2 * (t - 1))
    roots = Roots([expanded.coeff(t, power) for power in range(4)])
    assert [float(roots.real_root(k, 60)) for k in range(roots.count)] == [-float(value), 1]


@pytest.mark.parametrize("seed", range(8))
def test_the_interpolated_discriminant_is_the_eliminated_one(seed):
    rng, ring = random.Random(seed), Ring(2, [])
    m, z = ring.variables
    powers = [(i, rng.randint(0, 2) + i * (seed % 2)) for i in [*range(8), *range(8)]]
    polynomial = sum(rng.randint(1, 9) * m**i * z**j for i, j in powers) / 3
    assert (discriminant(polynomial) / polynomial.discriminant(0)).is_constant()


def test_lowest_terms():
    assert in_lowest_terms(ks.parse("(pi - 1)/(sqrt(pi) - 1)")) == sp.sqrt(sp.pi) + 1


def test_signs_are_exact():
    assert sign(ks.parse("sqrt(5 + 2*sqrt(6)) - sqrt(2) - sqrt(3)")) == 0
    assert sign(ks.parse("sqrt(5 + 2*sqrt(6)) - sqrt(2) - sqrt(3) - 1e-500")) == -1
