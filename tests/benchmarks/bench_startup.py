"""Whole `kspec` commands, from a new process: `--help`, and `derive` against a bare import."""

import subprocess
import sys
import time

from timing import best_time, report

KERNELS = [
    ["sign(x) + I*sign(y)", "--gamma", "2"],
    ["sign(x)", "--gamma", "1/2"],
    ["exp(-lambda*|z|^2)"],
    ["exp(-lambda*|z|^2)", "--set", "lambda=2", "--gamma", "4"],
    ["exp(-lambda*x^2)", "--latex"],
    ["lambda*|z|^2", "--json"],
]


def elapsed(*arguments):
    def call():
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)

    return best_time(call, repeats=7, clock=time.perf_counter)


if __name__ == "__main__":
    report("kspec --help, against 0.3 s", elapsed("-m", "kspec_sym", "--help"), 0.3, target=1)
    for arguments in KERNELS:
        ours = elapsed("-m", "kspec_sym", "derive", *arguments)
        report(" ".join(arguments), ours, elapsed("-c", "import sympy, numpy"), target=0.5)
