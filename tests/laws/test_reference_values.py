import json
from pathlib import Path

import pytest

import kspec_sym as ks
from tests.laws.accuracy import assert_digits

CASES = json.loads((Path(__file__).parents[1] / "data" / "laws.json").read_text())["cases"]


def kernel_law(case):
    return ks.kernel_law(case["alpha"], case["alpha_tilde"], case["omega"], case["gamma"])


def followed_from_infinity(case):
    """The same law as a whole corner of a direct sum of copies, which has no fast path."""
    return ks.direct_sum([kernel_law(case)] * 2, ["1/3", "2/3"]).compress(1)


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
    yield from ((law.cdf(row["x"], digits), row["value"]) for row in case["cdf"])


@pytest.mark.parametrize("build", [kernel_law, followed_from_infinity])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
class TestStoredValues:
    def test_to_48_digits(self, case, build):
        for value, stored in pairs(case, build(case), 50):
            assert_digits(value, stored, 48)

    def test_without_digits(self, case, build):
        for value, stored in pairs(case, build(case), None):
            assert_digits(value, stored, 15)

    def test_quantiles(self, case, build):
        law = build(case)
        for row in case["cdf"]:
            assert_digits(law.icdf(row["value"], 45), ks.evaluate(row["x"], 60), 45)
