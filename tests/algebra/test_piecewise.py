"""The piecewise normal form, with and without parameters."""

import random

import pytest
import sympy as sp

from kspec_sym.algebra.piecewise import SWITCHES, Case, by_cases, joint_region, pieces
from kspec_sym.notation import parse, x

a, b = sp.symbols("a b", positive=True)


def normal_form(text):
    return [(low, high, sp.expand(f)) for low, high, f in pieces(parse(text), x, Case())]


@pytest.mark.parametrize(
    "spelling",
    ["(x + |x|)/2", "x*Heaviside(x)", "-min(-x, 0)", "x*(1 + sign(x^3))/2", "(x + sqrt(x^2))/2"],
)
def test_spellings_share_one_form(spelling):
    assert normal_form(spelling) == [(-sp.oo, 0, 0), (0, sp.oo, x)]


@pytest.mark.parametrize(
    "text",
    [
        "|x^4 - 6x^2 + 3|",
        "min(max(floor(2x + 1/3), -2), 3)",
        "floor(3 tanh(x))",
        "ceiling(min(|x|, 2)) * sign(exp(x) - 2 - exp(-x))",
        "Heaviside(4 - x^2) * sign(2 cos(3x) + sin(3x) - 1)",
        "Piecewise((Mod(x, 2/3), |x - 1| < 2), (max(cosh(x), 99), x > 5), (1, True))",
    ],
)
def test_pieces_agree_with_the_formula(text):
    formula, draws = parse(text), random.Random(0)
    for low, high, smooth in pieces(formula, x, Case()):
        assert not smooth.has(*SWITCHES)
        point = sp.Rational(draws.uniform(float(max(low, -9)), float(min(high, 9))))
        assert float(smooth.subs(x, point)) == pytest.approx(float(formula.subs(x, point)))


def test_a_switch_with_no_closed_breakpoints_stays():
    assert [f for _, _, f in normal_form("floor(x)")] == [sp.floor(x)]
    assert normal_form("|x - cos(x)|")[0][2].has(sp.Abs)


def test_each_order_of_the_parameters_is_a_case():
    found = by_cases(lambda case: pieces(sp.Min(sp.Max(x, a), b), x, case), most=4)
    assert {one.region(): len(one.result) for one in found} == {a <= b: 3, a >= b: 1}
    assert joint_region(found) == sp.true


def test_impossible_orders_are_not_cases():
    steps = sp.sign(x - a) + sp.sign(x - 1) + sp.sign(x - 2) + sp.sign(x - 2 * a - 2)
    assert len(by_cases(lambda case: pieces(steps, x, case), most=9)) == 3


def test_a_slope_that_may_vanish_is_a_condition():
    found = by_cases(lambda case: pieces(sp.sign(a * x - x), x, case), most=4)
    assert all(sp.Ne(a, 1) in one.case.needs for one in found)
