"""Coefficients of the reference kernels: our rules against `sympy.integrate`.

The peer takes about five minutes. `--ours` leaves it out.
"""

import functools
import gc
import json
import signal
import statistics
import sys
from pathlib import Path

import sympy as sp
from timing import best_time, report

import kspec_sym as ks
from kspec_sym.notation import assume_positive

CASES = json.loads((Path(__file__).parents[1] / "data/kernels.json").read_text())["cases"]
SECONDS_AN_ATTEMPT = 20
r, theta = sp.Symbol("r", positive=True), sp.Symbol("theta", real=True)


class Stopped(BaseException):
    pass


def stop(*_):
    raise Stopped


def clear_caches():
    sp.core.cache.clear_cache()
    for item in gc.get_objects():
        is_cache = isinstance(item, functools._lru_cache_wrapper)
        # The grammar is built once, like an import.
        if (
            is_cache
            and item.__module__.startswith("kspec_sym.")
            and "notation" not in item.__module__
        ):
            item.cache_clear()


def cold_time(work):
    return best_time(lambda _: work(), repeats=1, setup=clear_caches)


def attempts(case):
    """The kernel, its argument, the weight and the ranges: Cartesian first, then polar."""
    x, y, z = ks.x, ks.y, ks.z
    kernel, line = assume_positive(ks.parse(case["kernel"])), (-sp.oo, sp.oo)
    if case["data"] == "real":
        yield kernel, x, sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi), [(x, *line)]
        return
    point = x + sp.I * y
    yield kernel.subs(z, point), point, sp.exp(-(x**2) - y**2) / sp.pi, [(x, *line), (y, *line)]
    point = r * sp.exp(sp.I * theta)
    polar = kernel.subs({z: point, x: r * sp.cos(theta), y: r * sp.sin(theta)})
    yield polar, point, r * sp.exp(-(r**2)) / sp.pi, [(theta, -sp.pi, sp.pi), (r, 0, sp.oo)]


def integrate(case):
    for kernel, point, weight, ranges in attempts(case):
        factors = dict.fromkeys([1, point, sp.conjugate(point), sp.conjugate(kernel)])
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_AN_ATTEMPT)
        try:
            values = [sp.integrate(kernel * factor * weight, *ranges) for factor in factors]
        except (Stopped, Exception):
            continue
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if not any(value.has(sp.Integral) for value in values):
            return


def main():
    signal.signal(signal.SIGVTALRM, stop)
    ks.Kernel("x^2")
    ours = [cold_time(lambda c=c: ks.Kernel(c["kernel"], c["data"]).omega) for c in CASES]
    median = statistics.median(ours) * 1e3
    print(f"{len(CASES)} kernels: {sum(ours):.2f} s in all, median {median:.1f} ms (target 50 ms)")
    for text in (case["kernel"] for case in CASES if not case["closed_form"]):
        seconds = cold_time(lambda text=text: ks.evaluate(ks.Kernel(text).omega, digits=50))
        print(f"50 digits of omega for {text}: {seconds:.2f} s (target 1 s)")
    if "--ours" not in sys.argv:
        peer = sum(cold_time(lambda case=case: integrate(case)) for case in CASES)
        report("coefficients of the reference kernels", sum(ours), peer, target=100)


if __name__ == "__main__":
    main()
