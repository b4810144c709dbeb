import json
from pathlib import Path

import mpmath
import pytest

import kspec_sym as ks

CASES = json.loads((Path(__file__).parents[1] / "data" / "laws.json").read_text())["cases"]
MP = mpmath.MPContext()
MP.dps = 60


def kernel_law(case):
    return ks.kernel_law(case["alpha"], case["alpha_tilde"], case["omega"], case["gamma"])


def followed_from_infinity(case):
    """The same law as a direct sum of two copies, which has no fast path."""
    return ks.direct_sum([kernel_law(case)] * 2, ["1/3", "2/3"])


def pairs(case, law, digits):
    """Each computed value, beside the stored one."""
    for ends, stored in zip(law.support(digits), case["support"], strict=True):
        yield from zip(ends, stored, strict=True)
    for (location, mass), stored in zip(law.atoms(digits), case["atoms"], strict=True):
        yield from ((location, stored["x"]), (mass, stored["mass"]))
    for row in case["stieltjes"]:
        m = law.stieltjes(f"{row['z_re']} + ({row['z_im']})*I", digits)
        yield from ((m.real, row["re"]), (m.imag, row["im"]))
    yield from ((law.pdf(row["x"], digits), row["value"]) for row in case["density"])
    for row in case["cdf"]:
        yield law.cdf(row["x"], digits), row["value"]
        yield law.icdf(row["value"], digits and 40), ks.evaluate(row["x"], 60), 39


@pytest.mark.parametrize("build", [kernel_law, followed_from_infinity])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_stored_values_to_48_digits(case, build):
    for value, stored, *digits in pairs(case, build(case), 50):
        error = abs(MP.mpf(value) - MP.mpf(stored))
        assert error <= abs(MP.mpf(stored)) * MP.mpf(10) ** -min([48, *digits])
