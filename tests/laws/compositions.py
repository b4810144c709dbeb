"""Seeded random compositions of laws."""

import random
from fractions import Fraction

import kspec_sym as ks


def random_law(seed, depth=3):
    """A law made by up to `depth` operations in a row, with new leaves as second operands."""
    rng = random.Random(seed)
    law = _leaf(rng)
    for _ in range(depth):
        try:
            law = rng.choice(_OPERATIONS)(law, rng)
        except ks.InputError:
            continue  # undefined for this operand, or past the limit on the degree
    return law


def _ratio(rng):
    return Fraction(rng.randint(1, 6), rng.choice([2, 3, 4]))


def _share(rng):
    return Fraction(rng.randint(1, 4), 5)


def _leaf(rng):
    share = _share(rng)
    return rng.choice(
        [
            ks.semicircle(_ratio(rng)) + rng.choice([0, 4]),
            ks.marchenko_pastur(_ratio(rng)),
            ks.marchenko_pastur(_share(rng)),
            ks.discrete({rng.randint(-2, 1): share, rng.randint(2, 4): 1 - share}),
            ks.kernel_law(rng.choice([0, -1]), 1, rng.choice([0, "1/4"]), _ratio(rng)),
        ]
    )


_OPERATIONS = [
    lambda law, rng: law + _leaf(rng),
    lambda law, rng: law - _leaf(rng),
    lambda law, rng: law * _leaf(rng),
    lambda law, rng: law * _leaf(rng),
    lambda law, rng: _ratio(rng) * law + rng.randint(-2, 2),
    lambda law, rng: law.inverse(),
    lambda law, rng: law.mobius(1, -1, 1, 20),
    lambda law, rng: law.square(),
    lambda law, rng: law.compress(_share(rng)),
    lambda law, rng: ks.direct_sum([law, _leaf(rng)], ["1/3", "2/3"]),
    lambda law, rng: law.sample_covariance(_ratio(rng)),
    lambda law, rng: law.information_plus_noise(_share(rng), _ratio(rng)),
    lambda law, rng: law.companion(_share(rng)),
]
