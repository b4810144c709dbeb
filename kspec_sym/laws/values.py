"""The numerical face of a law: floats on arrays, or proven digits at exact points."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..algebra import ball_of, sign
from ..algebra.real_roots import identify_root
from ..caching import cached_property
from ..errors import InputError, PrecisionError
from ..limits import Limit, whole_number
from ..notation import to_text
from ..precision import (
    Ball,
    Enclosure,
    Status,
    is_estimated,
    read_digits,
    to_number,
)
from ..randomness import generator
from .exact.measure import Measure
from .numeric.points import Point
from .numeric.quantiles import Quantiles
from .numeric.spectrum import Spectrum
from .recipe import Recipe

SAMPLES = Limit("the number of samples", 10**9)


class Values:
    """The methods of `Law` that return numbers.

    Without `digits` they take arrays of any shape and return float64. With `digits=d` they take a
    number or a list, and return mpmath numbers with a relative error below 10^-d, in the real and
    imaginary parts separately. `enclosure=True` returns each with its bounds.
    """

    recipe: Recipe
    measure: Measure

    @property
    def status(self) -> Status:
        """ "proven", or "estimated" if a coefficient rests on quadrature."""
        from_floats = any(source.float_only for source in self.recipe.sources)
        return "estimated" if from_floats or is_estimated(*self.measure.constants) else "proven"

    def require_numbers(self) -> None:
        """Raise if a parameter still has no value."""
        if self.measure.free_symbols:
            names = sorted(symbol.name for symbol in self.measure.free_symbols)
            example = ", ".join(f'"{name}": 1' for name in names)
            raise InputError(
                f"a number is needed here, so give {', '.join(names)} a value: subs({{{example}}})"
            )

    @property
    def _spectrum(self) -> Spectrum:
        self.require_numbers()
        return self.measure.spectrum

    @cached_property
    def _quantiles(self) -> Quantiles:
        return Quantiles(self._spectrum)

    def stieltjes(self, z: Any, digits: int | None = None, *, enclosure: bool = False) -> Any:
        """m(z), the integral of 1/(s - z). A real z stands for z + i0.

        >>> import kspec_sym as ks
        >>> ks.semicircle().stieltjes(2, digits=50)
        mpc(real='-1.0', imag='0.0')
        """
        spectrum = self._spectrum
        return self._at(
            z, complex, spectrum.bridge.stieltjes, spectrum.stieltjes, digits, enclosure
        )

    def pdf(self, x: Any, digits: int | None = None, *, enclosure: bool = False) -> Any:
        """The density of the continuous part; `atoms` gives the rest.

        >>> import kspec_sym as ks
        >>> ks.marchenko_pastur(1).pdf([0, 1, 5]).round(6)
        array([     inf, 0.275664, 0.      ])
        """
        spectrum = self._spectrum
        return self._at(x, float, spectrum.bridge.pdf, spectrum.pdf, digits, enclosure)

    def cdf(self, x: Any, digits: int | None = None, *, enclosure: bool = False) -> Any:
        """The mass of (-infinity, x], atoms included."""
        spectrum = self._spectrum
        spectrum.cdf_digits.check(read_digits(digits))
        return self._at(x, float, spectrum.bridge.cdf, spectrum.cdf, digits, enclosure)

    def icdf(self, q: Any, digits: int | None = None, *, enclosure: bool = False) -> Any:
        """The least x with cdf(x) >= q. At q = 0 it is the left end of the law."""

        def floats(array: np.ndarray) -> np.ndarray:
            if (outside := (array < 0) | (array > 1)).any():
                raise _not_a_probability(array[outside].flat[0])
            return self._quantiles.floats(array.ravel()).reshape(array.shape)

        def proven(points: Sequence[Point], digits: int) -> list[Ball]:
            self._spectrum.cdf_digits.check(digits)
            for point in points:
                if sign(point.real) < 0 or sign(point.real - 1) > 0:
                    raise _not_a_probability(to_text(point.real))
            return [self._quantiles.proven(point.real, digits) for point in points]

        return self._at(q, float, floats, proven, digits, enclosure)

    def sample(self, size: Any = (), *, rng: Any = None) -> Any:
        """Independent draws from the law, in an array of shape `size`."""
        sizes = size if isinstance(size, tuple | list) else [size]
        shape = [whole_number(length, "the size") for length in sizes]
        SAMPLES.check(math.prod(shape))
        return self.icdf(generator(rng).random(shape))

    def support(
        self, digits: int | None = None, *, enclosure: bool = False, exact: bool = False
    ) -> list[tuple[Any, Any]]:
        """The intervals (low, high) that hold the continuous part, from left to right.

        `exact=True` gives SymPy numbers.
        """
        spectrum, layout = self._spectrum, self._spectrum.layout
        if exact:
            marks = (layout.breaks[index] for index in layout.edges)
            edges = [identify_root(mark.polynomial(), mark.ball) for mark in marks]
        else:
            balls = spectrum.edges(self._read_digits(digits))
            edges = [self._present(ball, digits, enclosure) for ball in balls]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def atoms(
        self, digits: int | None = None, *, enclosure: bool = False, exact: bool = False
    ) -> list[tuple[Any, Any]]:
        """Each atom's (location, mass), from left to right. `exact=True` gives SymPy numbers."""
        self.require_numbers()
        if exact:
            return list(self.measure.atoms)
        wanted = self._read_digits(digits)
        balls = ([ball_of(part, wanted).real for part in atom] for atom in self.measure.atoms)
        return [tuple(self._present(ball, digits, enclosure) for ball in atom) for atom in balls]

    def curve(self, points: int = 400) -> tuple[np.ndarray, np.ndarray]:
        """Points on the density's graph, closer together near the edges, where it drops to 0."""
        shares = np.sin(np.linspace(0, np.pi / 2, whole_number(points, "points", 3))) ** 2
        xs = np.array([low + (high - low) * shares for low, high in self.support()])
        ys = np.zeros(xs.shape)
        ys[..., 1:-1] = self.pdf(xs[..., 1:-1])
        return xs.ravel(), ys.ravel()

    def plot(self, ax: Any = None) -> Any:
        """Draw the density and the atoms, and return the axes."""
        from ..plotting import draw_spectrum

        return draw_spectrum(curve=self.curve(), atoms=self.atoms(), ax=ax)

    def _read_digits(self, digits: int | None) -> int:
        if digits is not None and any(source.float_only for source in self.recipe.sources):
            raise PrecisionError("this law comes from a Python function, which gives only floats")
        return read_digits(digits)

    def _present(self, ball: Ball, digits: int | None, enclosure: bool) -> Any:
        return Enclosure.of(ball, self.status) if enclosure else to_number(ball, digits)

    def _at(
        self,
        points: Any,
        kind: type,
        floats: Callable[[np.ndarray], np.ndarray],
        proven: Callable[[Sequence[Point], int], Sequence[Ball]],
        digits: int | None,
        enclosure: bool,
    ) -> Any:
        """Send floats to the bridge, and whatever must stay exact to the proven path."""
        wants_floats = digits is None and not enclosure
        array = _as_array(points, None if wants_floats else object)
        if array.dtype.kind == "c" and kind is float:
            if array.imag.any():
                raise InputError("the point must be real")
            array = array.real
        if wants_floats and array.dtype.kind in "iufc":
            return floats(array)[()]
        # NumPy turns a list that mixes numbers and text into text, so read that afresh.
        objects = array if array.dtype == object else _as_array(points, object)
        exact = [Point.read(point) for point in objects.flat]
        if kind is float and not all(point.is_real for point in exact):
            raise InputError("the point must be real")
        balls = proven(exact, self._read_digits(digits))
        numbers = (self._present(ball, digits, enclosure) for ball in balls)
        if wants_floats:
            return np.fromiter(numbers, kind).reshape(array.shape)[()]
        return np.fromiter(numbers, object).reshape(array.shape).tolist()


def _as_array(points: Any, dtype: Any) -> np.ndarray:
    try:
        return np.asarray(points, dtype)
    except ValueError as error:
        raise InputError("the points must form a list or a rectangular array") from error


def _not_a_probability(value: Any) -> InputError:
    return InputError(f"a probability must lie between 0 and 1; got {value}")
