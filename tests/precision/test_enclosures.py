import random

import mpmath
import pytest
import sympy as sp
from flint import acb, acb_poly, arb

import kspec_sym as ks
from kspec_sym.precision import BALL_FUNCTIONS, ball_precision, enclose, isolate, midpoint, tighten

THIRD = sp.Rational(1, 3)
TWO_ARGUMENTS = "expint polygamma polylog uppergamma lowergamma besseli besselj besselk bessely"
SKIPPED = "Add Mul Pi Exp1 EulerGamma Catalan GoldenRatio ImaginaryUnit Max Min Mod atan2 binomial"


@pytest.mark.parametrize("name", sorted(set(BALL_FUNCTIONS) - set(SKIPPED.split())))
def test_each_function_agrees_with_sympy(name):
    order = (2,) if name in TWO_ARGUMENTS.split() else ()
    points = [THIRD] if name in ("erfinv", "erfcinv") else [THIRD, 7 * THIRD / 2]
    for point in points:
        formula = getattr(sp, name)(*order, point, evaluate=False)
        expected = complex(
            formula.func(*formula.args).replace(sp.erfcinv, lambda v: sp.erfinv(1 - v))
        )
        assert complex(enclose(formula, 100)) == pytest.approx(expected, rel=1e-14)


def test_a_comparison_that_cannot_be_settled_gives_no_value():
    hidden_zero = (1 + sp.sqrt(2)) ** 2 - 3 - 2 * sp.sqrt(2)
    condition = sp.Gt(hidden_zero, 0, evaluate=False)
    assert not enclose(sp.Piecewise((1, condition), (0, True), evaluate=False), 100).is_finite()


def test_digits_survive_cancellation_and_the_callers_precision():
    with mpmath.workdps(5):
        value = ks.evaluate("exp(1e-300) - 1", digits=40)
    with mpmath.workdps(60):
        assert abs(value / mpmath.mpf("1e-300") - 1) < 1e-40


@pytest.mark.parametrize("seed", range(10))
def test_close_roots_are_isolated_and_refined(seed):
    rng = random.Random(seed)
    with ball_precision(1200):
        centre, gap = arb(rng.randint(1, 9)).sqrt(), arb(10) ** -rng.randint(1, 60)
        roots = [acb(centre, gap), acb(centre, -gap), acb(centre + 3 * gap), acb(-1)]
        polynomial = acb_poly.from_roots(roots)
        balls = isolate(polynomial, 1200)
        assert all(sum(ball.overlaps(root) for ball in balls) == 1 for root in roots)
        tight = tighten(polynomial, roots[0] + acb(arb(0, gap / 100), gap / 500).union(0), 1200)
        assert tight.overlaps(roots[0]) and tight.rel_accuracy_bits() > 300


def test_a_ball_with_two_roots_is_not_tightened():
    with ball_precision(100):
        assert tighten(acb_poly.from_roots([1, 2]), acb(arb(1.1, 1)), 100) is None


def test_a_midpoint_keeps_all_its_bits():
    assert midpoint(arb(3**200)) == 3**200


def test_a_sum_of_conjugates_is_real():
    value = ks.evaluate("((1 + I)*erfc(1/2 + I/2) + (1 - I)*erfc(1/2 - I/2))^4", digits=20)
    assert isinstance(value, mpmath.mpf)
    assert value == pytest.approx((2 * ((1 + 1j) * mpmath.erfc(0.5 + 0.5j)).real) ** 4)
