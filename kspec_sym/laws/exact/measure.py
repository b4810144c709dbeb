"""A law reduced to a few basic operations, with what has been derived about it so far."""

from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import sympy as sp

from ...algebra import vanishes
from ...algebra.rings import Terms
from ...caching import cached_property
from ...notation import assume_positive
from ..recipe import Recipe
from .atoms import ATOMS, Atom, atoms_of, merged
from .moments import Moments
from .poles import Pole, PoleForm
from .polynomials import EXPLICIT_OPERATIONS, check_degree, polynomial_of

if TYPE_CHECKING:
    from ..numeric.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Measure:
    """One operation on other measures. Symbols in `parameters` are positive."""

    operation: str
    operands: tuple["Measure", ...] = ()
    parameters: tuple[sp.Expr, ...] = ()

    @classmethod
    def of(cls, recipe: Recipe) -> "Measure":
        operands = tuple(law.measure for law in recipe.operands)
        parameters = tuple(map(assume_positive, recipe.parameters))
        if recipe.operation == "sample_covariance":
            return cls("free_product", (*operands, cls("marchenko_pastur", (), parameters)))
        if recipe.operation == "discrete":
            ATOMS.check(len(parameters) // 2)
            atoms = merged(zip(parameters[::2], parameters[1::2], strict=True))
            parameters = tuple(part for atom in atoms if not vanishes(atom[1]) for part in atom)
        if recipe.operation == "mobius":
            p, q, r, s = parameters
            if vanishes(p * s - q * r):
                return cls("discrete", (), (q / s if vanishes(r) else p / r, sp.S.One))
        if recipe.operation == "direct_sum":
            blocks = zip(operands, parameters, strict=True)
            return reduce(_join, (block for block in blocks if not vanishes(block[1])))[0]
        return cls(recipe.operation, operands, parameters)

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        parts = (*self.operands, *self.parameters)
        return frozenset().union(*(part.free_symbols for part in parts))

    @cached_property
    def constants(self) -> frozenset[sp.Expr]:
        """The parameters of this operation and of all those under it."""
        return frozenset(self.parameters).union(*(part.constants for part in self.operands))

    @cached_property
    def poles(self) -> PoleForm | None:
        """The rational inverse of the Stieltjes transform, if the operations keep one."""
        values, forms = self.parameters, [operand.poles for operand in self.operands]
        if None in forms:
            return None
        match self.operation, *forms:
            case ("semicircle",):
                return PoleForm.merging(sp.S.Zero, [Pole(sp.S.Zero, values[0])])
            case ("marchenko_pastur",):
                return PoleForm.merging(sp.S.One, [Pole(values[0], values[0])])
            case ("kernel_law",):
                return PoleForm.of_kernel(*values)
            case ("discrete",) if len(values) == 2:
                return PoleForm(values[0])
            case "free_sum", PoleForm() as first, PoleForm() as second:
                return first + second
            case "mobius", PoleForm() as form if self.is_affine:
                return form.affine(values[0] / values[3], values[1] / values[3])
            case "compress", PoleForm() as form:
                return form.compress(values[0])
        return None

    @cached_property
    def is_affine(self) -> bool:
        return self.operation == "mobius" and vanishes(self.parameters[2])

    @cached_property
    def polynomial(self) -> Terms:
        """The coefficient of each m^i z^j in the minimal polynomial of m."""
        return self.poles.polynomial if self.poles else polynomial_of(self)

    @property
    def degree(self) -> int:
        return max(i for i, _ in self.polynomial)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self)

    @cached_property
    def atoms(self) -> list[Atom]:
        """Each atom's location and mass, from left to right."""
        return atoms_of(self)

    @cached_property
    def spectrum(self) -> "Spectrum":
        """What gives this measure's numbers. It loads on first use, to keep start-up short."""
        if self.poles:
            from ..numeric.pole_spectrum import PoleSpectrum

            return PoleSpectrum(self)
        from ..numeric.curve_spectrum import CurveSpectrum
        from ..numeric.mapped_spectrum import MappedSpectrum

        return (MappedSpectrum if self.operation in EXPLICIT_OPERATIONS else CurveSpectrum)(self)


def _join(
    first: tuple[Measure, sp.Expr], second: tuple[Measure, sp.Expr]
) -> tuple[Measure, sp.Expr]:
    """Two weighted blocks of a direct sum, as one block."""
    total = first[1] + second[1]
    joined = Measure("direct_sum", (first[0], second[0]), (first[1] / total,))
    check_degree(joined)
    return joined, total
