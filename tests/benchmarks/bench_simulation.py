"""One trial against the bare Gram product and `eigvalsh`, in time and in memory.

Run `python tests/benchmarks/bench_simulation.py [n ...]`. The data for the bare work is drawn
beforehand and not timed, and the solver gets a ready kernel matrix. A second line gives it the
Gram matrix instead, which is an easier problem when p < n, since most of its spectrum is zero.
"""

import subprocess
import sys

import numpy as np
from timing import best_time, report

import kspec_sym as ks

KERNELS = ["sign(x)", "tanh(x)", "gelu(x)", "exp(-2*|z|^2)", "sign(x) + I*sign(y)"]
PEAK = """
import resource, sys, kspec_sym as ks
kernel, n, p = ks.Kernel(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
ks.simulate(kernel, 150, 150)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
ks.simulate(kernel, n, p)
print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before))
"""


def compare_time(text, n, p):
    kernel = ks.Kernel(text)
    rng = np.random.default_rng(0)
    data = rng.standard_normal((n, p))
    if kernel.data == "complex":
        data = data + 1j * rng.standard_normal((n, p))

    matrix = ks.random_matrix(kernel, n, p, rng=0)

    def bare():
        return data @ data.conj().T, np.linalg.eigvalsh(matrix)

    def gram_only():
        np.linalg.eigvalsh(data @ data.conj().T)

    repeats = max(1, 10**7 // n**2)
    ours = best_time(lambda: ks.simulate(kernel, n, p, rng=0), repeats)
    report(f"{text}, n = {n}, p = {p}", ours, best_time(bare, repeats), target=1 / 1.2)
    if kernel.data == "real":
        report("  against the Gram matrix's own", ours, best_time(gram_only, repeats), 1 / 1.2)


def matrices_held(text, n, p):
    """The rise in a new process's resident memory, which counts LAPACK's workspace too."""
    rise = int(subprocess.check_output([sys.executable, "-c", PEAK, text, str(n), str(p)]))
    return rise / (n * n * (8 if ks.Kernel(text).is_real_valued else 16))


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [500, 5000]
    # A child starts from its parent's peak, so memory is measured while this process is small.
    for n in sizes:
        for text in ("sign(x)", "exp(-2*|z|^2)"):
            print(
                f"{text}, n = {n}, p = {2 * n}: {matrices_held(text, n, 2 * n):.2f} matrices of 3"
            )
    for n in sizes:
        for text in KERNELS:
            for p in (n // 2, 2 * n) if n < 2000 else (n // 2,):
                compare_time(text, n, p)
