import math
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Rational

from kspec_sym.errors import InputError
from kspec_sym.notation import Expectation, exact, exact_real, parameter, read_values, substitute, x


@pytest.mark.parametrize(
    ("value", "read"),
    [
        (0.1, Rational(1, 10)),
        (-1 / 3, Rational(-1, 3)),
        (math.pi, Rational(3141592653589793, 10**15)),
        (1e-30, Rational(1, 10**30)),
        (1e23, 10**23),
        (1e10 + 0.1, 10**10 + Rational(1, 10)),
        (np.float32(0.1), Rational(1, 10)),
        (np.float64(2 / 7), Rational(2, 7)),
        (np.int8(3), 3),
        (np.array(0.5), Rational(1, 2)),
        (np.complex128(0.5 + 0.1j), Rational(1, 2) + sp.I / 10),
        (Decimal("1.10"), Rational(11, 10)),
        (Fraction(2, 6), Rational(1, 3)),
        (mpmath.mpf(3) / 2**70, Rational(3, 2**70)),
        (mpmath.mpf(0), 0),
        (mpmath.mpc(1, -2), 1 - 2 * sp.I),
        (sp.Float(1 / 3) * sp.pi, sp.pi / 3),
        (sp.Float("0.1", 50), Rational(1, 10)),
        (sp.Symbol("λ", positive=True), parameter("lambda")),
        ("0.1000000000000000000001", Rational(10**21 + 1, 10**22)),
    ],
)
def test_a_number_is_read_exactly(value, read):
    assert exact(value) == read


def test_a_float_is_the_simplest_fraction_that_rounds_to_it():
    rng = random.Random(0)
    for _ in range(500):
        fraction = Fraction(rng.randint(-(10**7), 10**7), rng.randint(1, 10**6))
        assert exact(float(fraction)) == fraction


@pytest.mark.parametrize(
    "value",
    [
        *[True, np.True_, None, [1], np.ones(2), b"1", math.nan, math.inf, mpmath.inf, mpmath.nan],
        *[
            sp.oo,
            sp.zoo,
            sp.nan,
            Decimal("NaN"),
            "inf",
            "nan",
            "x > 0",
            1j,
            "sqrt(-2)",
            "1 + I*a^2 + I",
        ],
        *[Decimal("1e999999999"), mpmath.mpf("1e-999999999"), sp.Float("1e99999"), sp.eye(2)],
    ],
    ids=repr,
)
def test_what_is_no_finite_real_number_is_refused(value):
    with pytest.raises(InputError):
        exact_real(value)


@pytest.mark.parametrize("key", ["lambda", "λ", r"\lambda", sp.Symbol("lambda", positive=True)])
def test_values_are_matched_by_name(key):
    values = read_values({key: 0.5}, ["lambda"])
    assert substitute(sp.Symbol("lambda", negative=True), values) == Rational(1, 2)


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"q": 1}, "parameters are lambda"), ({"λ": 1, "lambda": 2}, "twice"), ([1], "mapping")],
)
def test_a_bad_mapping_is_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        read_values(values, ["lambda"])


@pytest.mark.parametrize("text", ["2^n", "exp(n log(3))", "n!", "max(sqrt(-n), 0)"])
def test_a_value_that_makes_a_formula_huge_or_undefined_is_refused(text):
    with pytest.raises(InputError):
        substitute(exact(text), {"n": sp.Integer(10) ** 11})


def test_a_value_for_x_stays_out_of_an_expectation():
    t = parameter("t")
    formula = pickle.loads(pickle.dumps(x * Expectation(sp.tanh(t * x) ** 2)))
    assert substitute(formula, {"x": sp.S(3), "t": sp.S(2)}) == 3 * Expectation(sp.tanh(2 * x) ** 2)
    assert formula.subs(x, 3) == 3 * Expectation(sp.tanh(t * x) ** 2)
