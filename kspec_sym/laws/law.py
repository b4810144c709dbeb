"""`Law`: the limiting spectrum of a random matrix, and the free calculus on it."""

from collections.abc import Mapping
from typing import Any, NoReturn

import sympy as sp

from ..algebra import evaluate
from ..caching import cached_property
from ..errors import InputError, LimitError
from ..limits import Limit
from ..notation import exact_real, read_values, substitute, z
from ..precision import read_digits
from . import domains
from .display import KERNEL_SYMBOLS, Equations, as_polynomial, in_decimals, shortest
from .exact.edges import edge_polynomial
from .exact.measure import Measure
from .exact.poles import PoleForm
from .exact.polynomials import check_degree
from .exact.splits import split_polynomial, split_values
from .recipe import Recipe
from .values import Values

# Everything that walks a recipe recurses, and must stay within Python's stack.
DEPTH = Limit("the number of operations in a row", 120)


class Law(Values):
    """A probability law whose Stieltjes transform m(z) is one branch of a polynomial in m and z.

    Operands are free copies of one another, so `a + a` is not `2 * a`.

    >>> import kspec_sym as ks
    >>> coin = ks.discrete({-1: "1/2", 1: "1/2"})
    >>> arcsine = coin + coin
    >>> arcsine.polynomial().as_expr()
    m**2*(z**2 - 4) - 1
    >>> arcsine.support(), arcsine.moment(4)
    ([(-2.0, 2.0)], 6)
    """

    # Keep NumPy from spreading `array * law` over the array.
    __array_ufunc__ = None

    def __init__(self, recipe: Recipe) -> None:
        self._depth: int = DEPTH.check(max((law._depth + 1 for law in recipe.operands), default=0))
        self._conditions = domains.check(recipe)
        self.recipe = recipe
        self.measure = Measure.of(recipe)
        check_degree(self.measure)

    def __reduce__(self) -> tuple[Any, ...]:
        return Law, (self.recipe,)

    def __eq__(self, other: object) -> bool:
        """Whether two laws were made in the same way."""
        return isinstance(other, Law) and self.recipe == other.recipe

    def __hash__(self) -> int:
        return hash((self.recipe.operation, self.recipe.operands, self.recipe.parameters))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.measure.free_symbols)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know to use the formulas: assumptions, conditions and renamings."""
        source = self.recipe.source
        inherited = [note for law in self.recipe.operands for note in law.notes]
        own = [*(source.notes if source else ()), *self._conditions]
        return tuple(dict.fromkeys([*inherited, *own]))

    def subs(self, values: Mapping[Any, Any]) -> "Law":
        """The law with values for some parameters, derived afresh. Keys are names or symbols."""
        return self._given(read_values(values, self.recipe.names))

    def _given(self, values: dict[str, sp.Expr]) -> "Law":
        recipe = self.recipe
        if not recipe.names & values.keys():
            return self
        if recipe.source:
            gamma = substitute(recipe.parameters[-1], values)
            return recipe.source.rebuild(recipe.values_for_source(values), gamma)
        operands = tuple(law._given(values) for law in recipe.operands)
        parameters = tuple(exact_real(substitute(value, values)) for value in recipe.parameters)
        return Law(Recipe(recipe.operation, operands, parameters))

    @property
    def degree(self) -> int:
        """The degree in m of the minimal polynomial."""
        return self.measure.degree

    def equation(self, transform: str = "stieltjes", *, general: bool = False) -> sp.Eq:
        """The equation for m(z), or for the "cauchy" G(z), "r" R(g) or "s" S(w) transform.

        For a kernel law, `general=True` keeps alpha, alpha_tilde, omega and gamma as symbols.
        """
        return Equations(self.measure, transform, general).equation()

    def polynomial(self, transform: str = "stieltjes", *, general: bool = False) -> sp.Poly:
        """The minimal polynomial in m, with coefficients in z. Options are as for `equation`."""
        return Equations(self.measure, transform, general).polynomial()

    def latex(self, transform: str = "stieltjes", *, general: bool = False) -> str:
        """`equation` in LaTeX, without dollar signs."""
        return Equations(self.measure, transform, general).latex()

    def latex_table(self, transform: str = "stieltjes", *, general: bool = False) -> str:
        """A LaTeX `tabular` of the polynomial's coefficients."""
        return Equations(self.measure, transform, general).latex_table()

    def evalf(self, digits: int = 15) -> sp.Eq:
        """`equation`, with its constants as decimals."""
        sides = (in_decimals(side, read_digits(digits)) for side in self.equation().args)
        return sp.Eq(*sides, evaluate=False)

    def mean(self) -> sp.Expr:
        return self.moment(1)

    def variance(self) -> sp.Expr:
        return self.free_cumulant(2)

    def moment(self, order: int) -> sp.Expr:
        """The exact mean of x^order."""
        moments = self.measure.moments
        return moments.moments([moments.limit.read(order)])[0]

    def moments(self, order: int) -> list[sp.Expr]:
        """The exact moments from the first to `order`."""
        moments = self.measure.moments
        return moments.up_to(moments.limit.read(order))[1:]

    def free_cumulant(self, order: int) -> sp.Expr:
        """The exact coefficient of g^(order - 1) in the R-transform."""
        moments = self.measure.moments
        return moments.cumulants([moments.limit.read(order, least=1)])[0]

    def edge_polynomial(self) -> sp.Poly:
        """A polynomial in z that vanishes at the edges.

        For a kernel law its real roots are just the edges, and any point where a gap is about to
        open. For a composed law, some may belong to other branches; `support` leaves those out.
        """
        return as_polynomial([shortest(c) for c in edge_polynomial(self.measure)], z)

    def split_gammas(self) -> list[sp.Expr]:
        """For a kernel law, each exact gamma above which the support has one more interval."""
        values = split_values(self._at_unit_gamma())
        return sorted(values, key=evaluate) if len(values) > 1 else values

    def split_polynomial(self) -> sp.Poly:
        """For a kernel law, a polynomial in gamma whose positive roots are `split_gammas`."""
        coefficients = split_polynomial(self._at_unit_gamma())
        return as_polynomial([shortest(c) for c in coefficients], KERNEL_SYMBOLS[3])

    def _at_unit_gamma(self) -> PoleForm:
        if self.recipe.operation != "kernel_law":
            raise InputError("only a kernel law has a gamma at which its support splits")
        alpha, alpha_tilde, omega, _ = self.measure.parameters
        return PoleForm.of_kernel(alpha, alpha_tilde, omega, sp.S.One)

    def __add__(self, other: Any) -> "Law":
        if isinstance(other, Law):
            return Law(Recipe("free_sum", (self, other)))
        return self.mobius(1, exact_real(other, "a shift"), 0, 1)

    def __mul__(self, other: Any) -> "Law":
        if not isinstance(other, Law):
            return self.mobius(exact_real(other, "a scale"), 0, 0, 1)
        try:
            return Law(Recipe("free_product", (self, other)))
        except LimitError:
            raise
        except InputError:
            # A factor that is never positive serves as well, once its sign is moved out.
            for signed, negative in ((self, other), (other, self)):
                if not negative.free_symbols and domains.is_nonnegative((-negative).measure):
                    return -(signed * -negative)
            raise

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Law":
        return self * -1

    def __sub__(self, other: Any) -> "Law":
        return self + -(other if isinstance(other, Law) else exact_real(other))

    def __rsub__(self, other: Any) -> "Law":
        return -self + other

    def __truediv__(self, other: Any) -> "Law":
        if isinstance(other, Law):
            return self * other.inverse()
        return self.mobius(1, 0, 0, exact_real(other, "a divisor"))

    def __rtruediv__(self, other: Any) -> "Law":
        return self.inverse() * other

    def __pow__(self, exponent: Any) -> NoReturn:
        raise InputError(
            "** is ambiguous for a law: use a.square() for the square of one matrix, a * a for "
            "the free product of two copies, or a.inverse()"
        )

    def _apply(self, operation: str, **parameters: Any) -> "Law":
        values = tuple(exact_real(value, name) for name, value in parameters.items())
        return Law(Recipe(operation, (self,), values))

    def mobius(self, p: Any, q: Any, r: Any, s: Any) -> "Law":
        """The law of (p X + q)/(r X + s). The pole must lie outside the support."""
        return self._apply("mobius", p=p, q=q, r=r, s=s)

    def inverse(self) -> "Law":
        """The law of the inverse matrix."""
        return self.mobius(0, 1, 1, 0)

    def square(self) -> "Law":
        """The law of the square of one matrix."""
        return self._apply("square")

    def compress(self, fraction: Any) -> "Law":
        """The law of a corner, in a random basis, whose side is `fraction` of the whole."""
        return self._apply("compress", fraction=fraction)

    def sample_covariance(self, ratio: Any) -> "Law":
        """The sample covariance of data with this covariance; `ratio` is dimension/samples."""
        return self._apply("sample_covariance", ratio=ratio)

    def information_plus_noise(self, ratio: Any, variance: Any = 1) -> "Law":
        """The law of Y Y^T for Y = R + noise, where R is n by N and R R^T has this law.

        `ratio` is n/N, and each entry of the noise has the variance `variance`/N.
        """
        return self._apply("information_plus_noise", ratio=ratio, variance=variance)

    def companion(self, ratio: Any) -> "Law":
        """The law of X^T X, where X is n by N, X X^T has this law, and `ratio` is n/N."""
        return self._apply("companion", ratio=ratio)

    def __repr__(self) -> str:
        return str(self.recipe)

    def _latex(self, printer: Any = None) -> str:
        return self.latex()

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex()}$"
