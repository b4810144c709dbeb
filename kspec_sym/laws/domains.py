"""What each operation needs of its parameters and operands, with the reason when it is missing."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import TYPE_CHECKING

import sympy as sp

from ..algebra import is_zero, sign
from ..errors import InputError, KspecError
from ..notation import VARIABLES, assume_positive, m, substitute, to_text
from .exact.atoms import mass_at
from .exact.measure import Measure
from .recipe import Recipe

if TYPE_CHECKING:
    from .law import Law

_TRIAL_VALUES = (sp.Rational(1, 1009), sp.Rational(2, 3), sp.Rational(1009))


def check(recipe: Recipe) -> tuple[str, ...]:
    """Raise if the operation isn't defined. Returns what its symbols must satisfy, in words."""
    for value in recipe.parameters:
        if taken := sorted(map(str, value.free_symbols & (VARIABLES | {m}))):
            raise InputError(f"{taken[0]} is a variable, so it can't be a parameter of a law")
    return tuple(note for note in _conditions(recipe) if note)


def _conditions(recipe: Recipe) -> Iterator[str | None]:
    values, operands = recipe.parameters, recipe.operands
    match recipe.operation:
        case "semicircle":
            yield _at_least_zero(values[0], "the variance")
        case "marchenko_pastur":
            yield _positive(values[0], "the ratio")
        case "kernel_law":
            yield _positive(values[3], "gamma")
            yield None if recipe.source else _at_least_zero(values[2], "omega")
        case "discrete":
            yield from _shares(values[1::2], "mass", "masses")
        case "direct_sum":
            yield from _shares(values, "weight", "weights")
        case "compress":
            yield _positive(values[0], "the fraction")
            yield _signed(
                1 - values[0], 0, f"the fraction must be at most 1; got {to_text(values[0])}"
            )
        case "mobius":
            yield _pole_is_clear(operands[0], *values[2:])
        case "free_product":
            need = "a free product needs one non-negative factor: two signed ones give no real law"
            yield _one_is_nonnegative(operands, need)
        case "sample_covariance" | "companion" | "information_plus_noise":
            yield _positive(values[0], "the ratio")
            yield from (_at_least_zero(variance, "the variance") for variance in values[1:])
            yield _one_is_nonnegative(
                operands, f"{recipe.operation} needs a law with no negative values"
            )
            if recipe.operation != "sample_covariance":
                yield _fits_the_rank(operands[0], values[0])


def _positive(value: sp.Expr, name: str) -> str | None:
    return _signed(value, 1, f"{name} must be positive; got {to_text(value)}")


def _at_least_zero(value: sp.Expr, name: str) -> str | None:
    return _signed(value, 0, f"{name} must be zero or more; got {to_text(value)}")


def _signed(value: sp.Expr, least: int, refusal: str) -> str | None:
    general = assume_positive(value)
    if general.free_symbols:
        holds = general.is_positive if least else general.is_nonnegative
    else:
        holds = sign(general) >= least
    if holds is False:
        raise InputError(refusal)
    return None if holds else f"This needs {to_text(value)} {'>' if least else '>='} 0."


def _shares(values: tuple[sp.Expr, ...], one: str, many: str) -> Iterator[str | None]:
    yield from (_at_least_zero(value, f"each {one}") for value in values)
    if is_zero(assume_positive(sp.Add(*values)) - 1) is not True:
        raise InputError(f"the {many} must sum to 1; they sum to {to_text(sp.Add(*values))}")


def _pole_is_clear(law: "Law", r: sp.Expr, s: sp.Expr) -> str | None:
    if is_zero(assume_positive(r)):
        if is_zero(assume_positive(s)):
            raise InputError("the map's denominator is zero")
        return None
    need = f"inverting needs the pole {to_text(-s / r)} to lie outside the law's support"
    return _holds(Recipe("", (law,), (-s / r,)), _avoids, need)


def _avoids(law: "Law", point: sp.Expr) -> bool:
    spectrum = law.measure.spectrum
    touches = spectrum.layout.touches_support(spectrum.layout.locate(point))
    return not touches and mass_at(spectrum.atoms, point) == 0


def _one_is_nonnegative(laws: tuple["Law", ...], need: str) -> str | None:
    if any(_is_nonnegative_by_form(law.measure) for law in laws):
        return None
    return _holds(
        Recipe("", laws), lambda *laws: any(is_nonnegative(law.measure) for law in laws), need
    )


def _fits_the_rank(law: "Law", ratio: sp.Expr) -> str | None:
    def has_null_space(law: "Law", ratio: sp.Expr) -> bool:
        return (
            sign(ratio - 1) <= 0 or sign(mass_at(law.measure.atoms, sp.S.Zero) - 1 + 1 / ratio) >= 0
        )

    if ratio.is_number and sign(ratio - 1) <= 0:
        return None
    need = "with a ratio above 1, X X^T must have an atom at 0 of mass at least 1 - 1/ratio"
    return _holds(Recipe("", (law,), (ratio,)), has_null_space, need)


def _holds(recipe: Recipe, test: Callable[..., bool], need: str) -> str | None:
    """Apply `test` to the operands and parameters. With symbols, some trial values must pass."""
    names = sorted(recipe.names)
    for values in product(_TRIAL_VALUES, repeat=min(len(names), 3)):
        given = {name: values[k % len(values)] for k, name in enumerate(names)}
        try:
            laws = [law.subs({n: given[n] for n in law.recipe.names}) for law in recipe.operands]
        except KspecError:
            continue
        if test(*laws, *(substitute(value, given) for value in recipe.parameters)):
            return f"{need[0].upper()}{need[1:]}." if names else None
    raise InputError(need)


def is_nonnegative(measure: Measure) -> bool:
    """Whether a law with no symbols lies in [0, infinity)."""
    if _is_nonnegative_by_form(measure):
        return True
    region = measure.spectrum.layout.locate(sp.S.Zero).region
    no_density = not any(measure.spectrum.layout.filled[: region + 1])
    return no_density and all(sign(location) >= 0 for location, _ in measure.atoms)


def _is_nonnegative_by_form(measure: Measure) -> bool:
    if measure.operation in ("marchenko_pastur", "square", "companion", "information_plus_noise"):
        return True
    if measure.operation in ("semicircle", "kernel_law"):
        return False
    positive = all(value.is_nonnegative for value in measure.parameters)
    return positive and all(map(_is_nonnegative_by_form, measure.operands))
