"""The atoms of a law, from those of its operands.

The rules for free sums and products are those of Bercovici and Voiculescu, and of Belinschi.
"""

from collections.abc import Iterable, Iterator
from functools import cmp_to_key
from itertools import product
from typing import TYPE_CHECKING

import sympy as sp

from ...algebra import sign, vanishes
from ...limits import Limit

if TYPE_CHECKING:
    from .measure import Measure

Atom = tuple[sp.Expr, sp.Expr]

ATOMS = Limit("the number of atoms", 200)


def atoms_of(measure: "Measure") -> list[Atom]:
    found = measure.poles.atoms if measure.poles else merged(_candidates(measure))
    kept = [(location, mass) for location, mass in found if sign(mass, "an atom's mass") > 0]
    return sorted(kept, key=cmp_to_key(_compare))


def _compare(first: Atom, second: Atom) -> int:
    return sign(first[0] - second[0])


def merged(atoms: Iterable[Atom]) -> list[Atom]:
    """The atoms, with the masses at one location added up."""
    masses: dict[sp.Expr, sp.Expr] = {}
    for location, mass in atoms:
        if not (location.is_Rational and all(other.is_Rational for other in masses)):
            location = next((other for other in masses if vanishes(location - other)), location)
        masses[location] = masses.get(location, sp.S.Zero) + mass
    return list(masses.items())


def mass_at(atoms: Iterable[Atom], point: sp.Expr) -> sp.Expr:
    return sp.Add(*(mass for location, mass in atoms if vanishes(location - point)))


def _candidates(measure: "Measure") -> Iterable[Atom]:
    values = measure.parameters
    match measure.operation, *(operand.atoms for operand in measure.operands):
        case ("discrete",):
            return zip(values[::2], values[1::2], strict=True)
        case "free_sum", list(first), list(second):
            return [(a + b, mass) for a, b, mass in _overlaps(first, second)]
        case "free_product", list(first), list(second):
            one, other = (mass_at(atoms, sp.S.Zero) for atoms in (first, second))
            at_zero = one if sign(one - other) >= 0 else other
            others = [(a * b, mass) for a, b, mass in _overlaps(first, second)]
            return [(sp.S.Zero, at_zero), *(atom for atom in others if not vanishes(atom[0]))]
        case "direct_sum", list(first), list(second):
            return [*_scaled(first, values[0]), *_scaled(second, 1 - values[0])]
        case "mobius", list(atoms):
            p, q, r, s = values
            return [((p * a + q) / (r * a + s), mass) for a, mass in atoms]
        case "square", list(atoms):
            return [(a**2, mass) for a, mass in atoms]
        case "compress", list(atoms):
            return [(a, 1 - (1 - mass) / values[0]) for a, mass in atoms]
        case "companion", list(atoms):
            return [*_scaled(atoms, values[0]), (sp.S.Zero, 1 - values[0])]
        case "information_plus_noise", list(atoms):
            return atoms if vanishes(values[1]) else [(sp.S.Zero, 1 - 1 / values[0])]
    raise AssertionError(measure.operation)


def _overlaps(first: list[Atom], second: list[Atom]) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
    """Two eigenspaces in general position meet only if their dimensions exceed the whole."""
    for (a, mass_a), (b, mass_b) in product(first, second):
        if sign(mass_a + mass_b - 1, "an atom's mass") > 0:
            yield a, b, mass_a + mass_b - 1


def _scaled(atoms: list[Atom], weight: sp.Expr) -> list[Atom]:
    return [(location, weight * mass) for location, mass in atoms]
