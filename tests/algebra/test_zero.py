import random

import pytest
import sympy as sp

from kspec_sym.algebra import proves_zero
from kspec_sym.notation import assume_positive, parse, x

IDENTITIES = [
    "(a + b)^3/(a - b) = (a^3 + 3a^2 b + 3a b^2 + b^3)/(a - b)",
    "1/(1 + 2a) - 1/(1 + a)^2 = a^2/((1 + 2a)(1 + a)^2)",
    "(m + sqrt(pi))^2 = m^2 + 2 sqrt(pi) m + pi",
    "sqrt(2) + sqrt(3) = sqrt(5 + 2 sqrt(6))",
    "(2 + sqrt(5))^(1/3) = GoldenRatio",
    "(2^(1/3) - 1)^(1/3) = (1/9)^(1/3) - (2/9)^(1/3) + (4/9)^(1/3)",
    "sqrt(2 + 4a) sqrt(pi) = sqrt(2 pi a + pi) sqrt(2)",
    "sqrt(a^2 + 2a + 1) = a + 1",
    "sqrt(a^2 - 2a + 1) = |a - 1|",
    "sqrt(a + b + 2 sqrt(a b)) = sqrt(a) + sqrt(b)",
    "sqrt(2 + a + 2 sqrt(1 + a)) = 1 + sqrt(1 + a)",
    "1/(sqrt(1 + a) - 1) = (sqrt(1 + a) + 1)/a",
    "(1 + a)^(3/2) = (1 + a) sqrt(1 + a)",
    "sqrt(1/(1 - 2a))^2 (1 - 2a) = 1",
    "(sqrt(x/(3 - 2a)) + 1)(sqrt(x/(3 - 2a)) - 1) = x/(3 - 2a) - 1",
    "(exp(1/(3 + 2a)) + 1)^2 = exp(2/(3 + 2a)) + 2 exp(1/(3 + 2a)) + 1",
    "sqrt(-a - 1) = I sqrt(a + 1)",
    "sqrt(2I) = 1 + I",
    "CRootOf(2x^3 - x - 2, 0)^3 = 1 + CRootOf(2x^3 - x - 2, 0)/2",
    "pi RealRoot(pi t^3 - t - 2, 0)^3 = 2 + RealRoot(pi t^3 - t - 2, 0)",
    "exp(a/(1 + a)) exp(1/(1 + a)) = e",
    "(exp(a/2) + 1)(exp(a/2) - 1) = exp(a) - 1",
    "4^a (1 + a)^b = 2^(2a) (1 + a)^(b - 1) (1 + a)",
    "log(6) = log(2) + log(3)",
    "log(a^2 + a) = log(a) + log(1 + a)",
    "log(1 + exp(x)) = x + log(1 + exp(-x))",
    "asinh(1) = -log(sqrt(2) - 1)",
    "asinh(x) = -log(sqrt(x^2 + 1) - x)",
    "atanh(1/3) = log(2)/2",
    "log(x^2) = 2 log|x|",
    "sin(x)^2 + cos(x)^2 = 1",
    "tan(2x) = 2 tan(x)/(1 - tan(x)^2)",
    "sin(3z) = 3 sin(z) - 4 sin(z)^3",
    "tanh(x/2) = 2 sigmoid(x) - 1",
    "cos(pi/7) - cos(2pi/7) + cos(3pi/7) = 1/2",
    "cos(pi/9) cos(2pi/9) cos(4pi/9) = 1/8",
    "atan(gamma) + atan(1/gamma) = pi/2",
    "atan(x) + atan(1/x) = pi sign(x)/2",
    "4 atan(1/5) - atan(1/239) = pi/4",
    "asin(2/3) = atan(2/sqrt(5))",
    "asin(2a^2/(1 + 2a^2)) = 2 atan(sqrt(1 + 4a^2)) - pi/2",
    "acos(1/3) = 2 asin(1/sqrt(3))",
    "sin(2 atan(a)) = 2a/(1 + a^2)",
    "arg(1 + a I) = atan(a)",
    "erfc(a/sqrt(2)) = 2 - 2 Phi(a)",
    "erf((a^2 - 1)/(a + 1)) = -erf(1 - a)",
    "Gamma(1/4) Gamma(3/4) = pi sqrt(2)",
    "Gamma(7/4) = 3 Gamma(3/4)/4",
    "Gamma(1/6) = Gamma(1/3)^2 sqrt(3/pi)/2^(1/3)",
    "Gamma(a + 2) = a (a + 1) Gamma(a)",
    "Gamma(2a) = 2^(2a - 1) Gamma(a) Gamma(a + 1/2)/sqrt(pi)",
    "expint(2, a) = exp(-a) + a Ei(-a)",
    "uppergamma(4/3, a) = uppergamma(1/3, a)/3 + a^(1/3) exp(-a)",
    "I_2(1/2) = I_0(1/2) - 4 I_1(1/2)",
    "|z|^2 = z z^*",
    "|1 + z|^2 = 1 + 2 re(z) + |z|^2",
    "|exp(z)| = exp(re(z))",
    "max(x, 0) = (x + |x|)/2",
    "max(x, y) + min(x, y) = x + y",
    "x sign(x) = |x|",
    "Heaviside(x) = (1 + sign(x))/2",
    "soft_threshold(x, t) = relu(x - t) - relu(-x - t)",
    "clip(x, t) = x - soft_threshold(x, t)",
    "hard_threshold(x, t) = x (|x| > t)",
    "|x y| = |x| |y|",
    "sign(x y) = sign(x) sign(y)",
    "|a - b| = Piecewise((a - b, a > b), (b - a, True))",
    "|exp(x) - 1| = sign(x)(exp(x) - 1)",
    "Piecewise((sqrt((1 - 4a)(1 - 2a)) - sqrt(1 - 4a) sqrt(1 - 2a), a < 1/4), (0, True)) = 0",
    "|sin(x)| = sign(sin(x)) sin(x)",
    "max(cos(x), 0) = Piecewise((cos(x), cos(x) > 0), (0, True))",
    "max(cos(x), a) = Piecewise((cos(x), cos(x) > a), (a, True))",
    "floor(x) + frac(x) = x",
    "E[sech(x)^2] = 1 - E[tanh(x)^2]",
    "E[tanh(x)^2]^2 = E[(2 sigmoid(2x) - 1)^2]^2",
    "E[tanh(x)] = 0",
    "E[tanh(y)^2] = E[tanh(x/sqrt(2))^2]",
]
# Each of these holds on part of its domain, or to many digits.
NEAR_MISSES = [
    "max(x, -10) = x",
    "max(a, 1e-90) = a",
    "sqrt(x^2) = x",
    "sqrt(a^2 - 4a + 4) = 2 - a",
    "sqrt(x) sqrt(y) = sqrt(x y)",
    "sqrt(a - 5) sqrt(a - 7) = -sqrt((a - 5)(a - 7))",
    "sqrt(1/(2 - a)) = 1/sqrt(2 - a)",
    "sqrt(z^2) = z",
    "|log(x)| = sign(x - 1) log(x)",
    "|sqrt(a - 5) + 1| = sqrt(a - 5) + 1",
    "(x^3)^(1/3) = x",
    "sqrt(5 + a - 4 sqrt(1 + a)) = 2 - sqrt(1 + a)",
    "log(x^2) = 2 log(x)",
    "log(exp(z)) = z",
    "log(z^2) = 2 log(z)",
    "log((2 - a)(3 - a)) = log(2 - a) + log(3 - a)",
    "atan(x) + atan(1/x) = pi/2",
    "atan(a) + atan(1/9) = atan((9a + 1)/(9 - a))",
    "atan(tan(a)) = a",
    "asin(sin(a)) = a",
    "asin(2a/(1 + a^2)) = 2 atan(a)",
    "acos(cos(a)) = a",
    "sqrt(1 - sin(a)^2) = cos(a)",
    "sqrt(exp(2 I a)) = exp(I a)",
    "sign(x)^2 = 1",
    "sign(sin(x))^2 = 1",
    "Piecewise((sin(x)/x, x != 0), (2, True)) = sinc(x)",
    "sign(a - b)^2 = 1",
    "sign((a - 3)^2) = 1",
    "sign(x^2 + y^2) = 1",
    "Heaviside(x) = (x > 0)",
    "hard_threshold(x, t) = x (|x| >= t)",
    "ceiling(x) = floor(x) + 1",
    "floor(a/1000) = 0",
    "|cos(a/9)| = cos(a/9)",
    "acot(x) = pi/2 - atan(x)",
    "sqrt(2) + sqrt(3) = sqrt(5 + 2 sqrt(6) + 1e-400)",
    "erf(40) = 1",
    "tanh(1000) = 1",
    "atan(10^200) = pi/2",
    "log(1 + 1e-200) = 0",
    "exp(1e-200) = 1",
    "E[tanh(x)^2] = E[tanh(y)^2]",
    "E[tanh(x)^2]^2 = E[tanh(x)^4]",
    "(log(6) - log(2) - log(3))/(sin(1)^2 + cos(1)^2 - 1) = 0",
]


def difference(text):
    equation = parse(text)
    return assume_positive(equation.lhs - equation.rhs)


@pytest.mark.parametrize("text", IDENTITIES)
def test_an_identity_is_proved_and_a_tiny_change_is_not(text):
    assert proves_zero(difference(text))
    assert not proves_zero(difference(text) + sp.Rational(1, 10**300))


@pytest.mark.parametrize("text", NEAR_MISSES)
def test_a_near_miss_is_not_proved(text):
    assert not proves_zero(difference(text))


def test_a_real_symbol_is_not_taken_as_positive():
    equation = parse("log(a^2 + a) = log(a) + log(1 + a)")
    assert not proves_zero(equation.lhs - equation.rhs)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice([x, x, x - 2, x + 1, sp.Integer(2), sp.S.Half, -x])
    first, second = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    function = rng.choice([sp.sqrt, sp.log, sp.exp, sp.atan, sp.Abs, lambda w: w**2, sp.cbrt])
    return rng.choice([first + second, first * second, function(first), function(first * second)])


@pytest.mark.parametrize("seed", range(40))
def test_careless_simplification_is_proved_only_where_it_is_right(seed):
    """Simplifying for x > 2 gives a formula that is often wrong further left."""
    formula, right = random_formula(random.Random(seed), 3), sp.Dummy(positive=True)
    careless = sp.expand(formula.subs(x, right + 2), force=True).subs(right, x - 2)
    if proves_zero(formula - careless):
        for point in (-7, -1.5, -0.5, 0.5, 1.5, 3):
            assert (
                abs((formula - careless).subs(x, sp.Rational(point)).evalf(30, chop=True)) < 1e-20
            )


@pytest.mark.parametrize(
    "text",
    [
        "(a + b + x + y + 1)^400 - (a + b + x + y)^400 (1 + 1/(a + b + x + y))^400 + 1e-900",
        " + ".join(f"sqrt({n} + sqrt({n + 1} + a))" for n in range(1, 12))
        + " = "
        + " + ".join(f"sqrt({n} + sqrt({n + 1} + a + 1e-900))" for n in range(1, 12)),
    ],
)
def test_a_huge_formula_is_given_up(text):
    assert not proves_zero(difference(text if "=" in text else f"{text} = 0"))
