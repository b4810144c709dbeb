"""Text and LaTeX in and out, and the symbols that the whole package shares."""

from sympy import latex as to_latex
from sympy import sstr as to_text

from .expectation import Expectation
from .numbers import exact, exact_real
from .symbols import Data, assume_positive, m, parameter, read_values, substitute, x, y, z
