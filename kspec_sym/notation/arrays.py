"""The one place where a formula becomes a NumPy function."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import sympy as sp

from ..errors import InputError


def vectorize(formula: sp.Expr, symbols: Sequence[sp.Symbol]) -> Callable[..., Any]:
    """A function of `symbols`, matched by name, that returns an array of its input's shape.

    No name reaches the generated code, so a parameter may be called anything.

    >>> vectorize(sp.S.One, [sp.Symbol("lambda")])([1, 2])
    array([1., 1.])
    """
    import numpy as np

    slots = {symbol.name: sp.Symbol(f"v{n}") for n, symbol in enumerate(symbols)}
    if missing := sorted({free.name for free in formula.free_symbols} - set(slots)):
        raise InputError(f"a number is needed here, so give {', '.join(missing)} a value")
    # Only printing renames the symbols: a substitution would make SymPy evaluate all over again.
    printer = _printer_class()({name: slot.name for name, slot in slots.items()})
    function = sp.lambdify(
        list(slots.values()), formula, [{}], printer=printer, use_imps=False, docstring_limit=0
    )

    def on_arrays(*arguments: Any) -> Any:
        arrays = [np.asarray(a, complex if np.iscomplexobj(a) else float) for a in arguments]
        with np.errstate(all="ignore"):  # a piece is also computed where it isn't chosen
            result = np.asarray(function(*arrays))
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
        is_own = result.base is None and not any(result is array for array in arrays)
        if is_own and result.shape == shape and result.dtype.kind in "fc":
            return result
        return np.broadcast_to(result, shape).astype(np.result_type(result, float))

    return on_arrays


_SPECIAL = {
    "erfi": "erfi", "erfinv": "erfinv", "erfcinv": "erfcinv", "Ei": "expi", "zeta": "zeta",
    "elliptic_k": "ellipk",
}  # fmt: skip


@cache
def _printer_class() -> type:
    from sympy.printing.numpy import SciPyPrinter

    class Printer(SciPyPrinter):
        def __init__(self, slots: dict[str, str]) -> None:
            super().__init__({"fully_qualified_modules": False, "inline": True, "strict": False})
            self.slots = slots

        def _print(self, part: Any, **options: Any) -> str:
            name = type(part).__name__
            if isinstance(part, sp.Symbol):
                return self.slots[part.name]
            is_node = hasattr(part, "enclosure") and part.is_number
            if is_node or isinstance(part, sp.CRootOf | sp.NumberSymbol):
                return self._constant(part)
            if isinstance(part, sp.Rational) and max(abs(part.p), part.q) > 2**53:
                return self._constant(part)
            if name in _SPECIAL:
                return self._call(f"scipy.special.{_SPECIAL[name]}", *part.args)
            return super()._print(part, **options)

        def _call(self, function: str, *arguments: sp.Expr) -> str:
            return f"{self._module_format(function)}({', '.join(map(self._print, arguments))})"

        def _constant(self, number: sp.Expr) -> str:
            value = complex(number)
            return f"complex('{value!r}')" if value.imag else f"float('{value.real!r}')"

        def _print_conjugate(self, call: sp.Expr) -> str:
            return self._call("numpy.conj", *call.args)

        def _print_Shi(self, call: sp.Expr) -> str:
            return f"{self._call('scipy.special.shichi', *call.args)}[{int(call.func is sp.Chi)}]"

        _print_Chi = _print_Shi

        def _print_Heaviside(self, step: sp.Expr) -> str:
            return self._call("numpy.heaviside", *step.args)

        def _print_expint(self, call: sp.Expr) -> str:
            if call.args[0] == 1:
                return self._call("scipy.special.exp1", call.args[1])
            if not (call.args[0].is_Integer and call.args[0] >= 0):
                return self._print(call.rewrite(sp.uppergamma))
            return self._call("scipy.special.expn", *call.args)

        def _print_hyper(self, call: sp.hyper) -> str:
            shape = len(call.ap), len(call.bq)
            if shape not in ((0, 1), (1, 1), (2, 1)):
                return self._print_not_supported(call)
            name = "scipy.special.hyp{}f{}".format(*shape)
            return self._call(name, *call.ap, *call.bq, call.argument)

        def _print_not_supported(self, part: sp.Basic) -> str:
            raise InputError(f"{type(part).__name__} can't be evaluated on arrays")

    return Printer
