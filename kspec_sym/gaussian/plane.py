"""Expectations for complex data, reduced to one dimension by the first chart that serves."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp

from ..algebra.parts import multiplied_out, real_and_imaginary
from ..algebra.piecewise import Case, by_cases
from ..algebra.tidy import tidy
from ..errors import InputError
from ..notation import Expectation, x, y
from .axes import ANGLE, PART, RADIUS, Axis
from .charts import angle, centre_of, direction_of, polar, radius, shifted, turned
from .integrability import require_integrable
from .line import NoClosedForm, line_expectation
from .quadrature import Divergence
from .separation import Product, separate
from .symmetry import folded, moved, simplicity, split_content
from .terms import families, u

_MOST_INNER_CASES = 24
_REFLECTIONS = ({x: -x}, {y: -y}, {x: -x, y: -y})
_SQUARE_SYMMETRIES = (
    {},
    *_REFLECTIONS,
    *({x: a * y, y: b * x} for a in (1, -1) for b in (1, -1)),
)


def plane_expectation(formula: sp.Expr, case: Case) -> sp.Expr:
    """The mean of a formula in x and y, which are independent and N(0, 1/2)."""
    try:
        return _by_terms(formula, case)
    except Divergence:
        if len(separate(formula, x, y)) == 1 or len(separate(polar(formula), radius, angle)) == 1:
            raise
        # The divergences of single terms may cancel.
        return _node(formula, case)


def _by_terms(formula: sp.Expr, case: Case) -> sp.Expr:
    groups = defaultdict(list)
    for product in separate(formula, x, y):
        groups[product.mixed].append(product)
    if groups.keys() <= {sp.S.One}:
        return _sum_of_products(groups[sp.S.One], (x, PART), (y, PART), case)
    with suppress(NoClosedForm):
        return _in_polar(formula, case, with_bessel=False)
    values = [_sum_of_products(groups.pop(sp.S.One, []), (x, PART), (y, PART), case)]
    for mixed, products in groups.items():
        values.append(_mixed(mixed * sp.Add(*(p.first * p.second for p in products)), case))
    return sp.Add(*values)


def _sum_of_products(
    products: list[Product],
    first: tuple[sp.Symbol, Axis],
    second: tuple[sp.Symbol, Axis],
    case: Case,
) -> sp.Expr:
    def mean(factor: sp.Expr, variable: sp.Symbol, axis: Axis) -> sp.Expr:
        scale, rest = factor.as_independent(variable, as_Add=False)
        return scale * line_expectation(rest.xreplace({variable: u}), axis, case)

    return sp.Add(*(mean(p.first, *first) * mean(p.second, *second) for p in products))


def _mixed(formula: sp.Expr, case: Case) -> sp.Expr:
    """The first closed form that a chart gives, else the first value with nodes in one variable."""
    with_nodes = []
    for attempt in _attempts(formula, case):
        with suppress(NoClosedForm):
            value = attempt()
            if not value.has(Expectation):
                return value
            with_nodes.append(value)
    if with_nodes:
        return sp.S.Zero if _is_odd(formula) else with_nodes[0]
    return _node(formula, case)


def _attempts(formula: sp.Expr, case: Case) -> Iterator[Callable[[], sp.Expr]]:
    direction, centre = direction_of(formula), centre_of(formula)
    if direction:
        along = turned(formula, *direction)
        yield lambda: _in_cartesian(along, case)
    if centre and any(centre):
        yield lambda: _in_polar(shifted(formula, *centre), case)
    yield lambda: _in_polar(formula, case)
    if direction:
        yield lambda: _in_polar(along, case)
    yield lambda: _iterated(formula, y, x, case)
    yield lambda: _iterated(formula, x, y, case)
    if direction:
        yield lambda: _iterated(along, y, x, case)


def _in_cartesian(formula: sp.Expr, case: Case) -> sp.Expr:
    products = list(separate(formula, x, y))
    if any(product.mixed != 1 for product in products):
        raise NoClosedForm
    return _sum_of_products(products, (x, PART), (y, PART), case)


def _in_polar(formula: sp.Expr, case: Case, with_bessel: bool = True) -> sp.Expr:
    products = separate(polar(formula), radius, angle)
    split, mixed = sp.sift(products, lambda product: product.mixed == 1, binary=True)
    if mixed and not with_bessel:
        raise NoClosedForm
    radial = sp.Add(*(product.first * _angular_mean(product, case) for product in mixed))
    return _sum_of_products([*split, Product(radial)], (radius, RADIUS), (angle, ANGLE), case)


def _angular_mean(product: Product, case: Case) -> sp.Expr:
    """The mean over the angle of waves times exp(r (p w + q/w)), where w = exp(i angle)."""
    factors = sp.Mul.make_args(product.mixed)
    if not all(isinstance(factor, sp.exp) for factor in factors):
        raise NoClosedForm
    rates = _waves(multiplied_out(sp.Add(*(factor.exp for factor in factors)) / radius))
    if not rates.keys() <= {1, -1} or any(rate.has(radius) for rate in rates.values()):
        raise NoClosedForm
    p, q = (rates.get(n, sp.S.Zero) for n in (1, -1))
    square, terms = tidy(p * q), []
    for n, coefficient in _waves(product.second).items():
        scale, n = coefficient * (q if n > 0 else p) ** abs(n), abs(n)
        if square == 0:
            terms.append(scale * radius**n / sp.factorial(n))
            continue
        oscillates = not square.has(sp.I) and case.sign(square) < 0
        root, bessel = (
            (sp.sqrt(-square), sp.besselj) if oscillates else (sp.sqrt(square), sp.besseli)
        )
        terms.append(scale / root**n * bessel(n, 2 * root * radius))
    return sp.Add(*terms)


def _waves(formula: sp.Expr) -> dict[int, sp.Expr]:
    """The coefficient of each exp(i n angle) in a trigonometric polynomial."""
    waves = {}
    for (width, drift, rest), polynomial in families(formula.xreplace({angle: u})).items():
        if width != 0 or rest != 1 or polynomial.keys() != {0} or not (drift / sp.I).is_Integer:
            raise NoClosedForm
        waves[int(drift / sp.I)] = polynomial[0]
    return waves


def _iterated(formula: sp.Expr, inner: sp.Symbol, outer: sp.Symbol, case: Case) -> sp.Expr:
    """Integrate over `inner` in closed form, with `outer` as one more parameter."""
    body = formula.xreplace({inner: u})
    found = by_cases(
        lambda within: line_expectation(body, PART, within, nodes=False),
        _MOST_INNER_CASES,
        Case(case.facts, bound=frozenset({outer})),
    )
    if found is None or any(isinstance(one.result, InputError) for one in found):
        raise NoClosedForm
    branches = [(tidy(one.result), one.region()) for one in found]
    profile = sp.Piecewise(*branches[:-1], (branches[-1][0], True))
    for one in found:
        case.needs += one.case.needs
    try:
        return line_expectation(profile.xreplace({outer: u}), PART, case)
    except Divergence as error:
        # The inner closed form may divide by the outer variable, so this settles nothing.
        raise NoClosedForm from error


def _is_odd(formula: sp.Expr) -> bool:
    own = moved(formula, {})
    sums = (own + moved(formula, reflection) for reflection in _REFLECTIONS)
    return any(multiplied_out(folded(total, x, y)) == 0 for total in sums)


def _node(formula: sp.Expr, case: Case) -> sp.Expr:
    require_integrable(formula, None, case)
    real, imaginary = (_real_node(part) for part in real_and_imaginary(formula))
    return real + sp.I * imaginary


def _real_node(formula: sp.Expr) -> sp.Expr:
    """A node in a standard form, which its images under the symmetries of a square share."""
    if formula == 0 or _is_odd(formula):
        return sp.S.Zero
    images = [split_content(moved(formula, change), x, y) for change in _SQUARE_SYMMETRIES]
    _, body = min(images, key=lambda image: simplicity(image[1]))
    scales = [scale for scale, image in images if image == body]
    return sp.Add(*scales) / len(scales) * Expectation(body, "complex")
