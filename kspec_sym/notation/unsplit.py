"""Real and imaginary parts of special functions, which stay as they are written."""

import sympy as sp


class _Unsplit:
    """SymPy would turn re(erf(w)) into a sum of conjugates, which no longer evaluates as real."""

    @classmethod
    def eval(cls, argument: sp.Expr) -> sp.Expr | None:
        return None if argument.has(sp.I) else super().eval(argument)  # type: ignore[misc]


class re(_Unsplit, sp.re):
    pass


class im(_Unsplit, sp.im):
    pass
