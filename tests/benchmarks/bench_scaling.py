"""Each kind of job at a usual size and at ten times that, through Python and the command."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import best_time

import kspec_sym as ks

KERNEL = "sign(x) + I*sign(y)"


def composed():
    return ks.marchenko_pastur("2/7") * ks.discrete({1: "1/3", 4: "2/3"}) + ks.semicircle()


def kspec(*arguments):
    command = [sys.executable, "-m", "kspec_sym", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def check(count):
    claim = '[[claim]]\nname = "{0}"\nkernel = "{0}x^2 + x"\nformula = "omega = 2*{0}^2"\n'
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "claims.toml")
        path.write_text("".join(map(claim.format, range(1, count + 1))))
        kspec("check", path)


JOBS = {
    "kernel law's cdf, points": (
        10**5,
        lambda n: ks.Kernel(KERNEL).law(3).cdf(np.linspace(-4, 8, n)),
    ),
    "composed law's cdf, points": (10**5, lambda n: composed().cdf(np.linspace(-2, 12, n))),
    "composed law's cdf, digits": (30, lambda d: composed().cdf(3, digits=d)),
    "composed law's moment, order": (20, lambda n: composed().moment(n)),
    "Hermite coefficient, order": (20, lambda n: ks.Kernel("relu(x - t)").hermite(n)),
    "kspec derive --digits": (100, lambda d: kspec("derive", KERNEL, "--gamma", 3, "--digits", d)),
    "kspec derive --moments": (10, lambda n: kspec("derive", KERNEL, "--gamma", 3, "--moments", n)),
    "kspec reference --digits": (
        50,
        lambda d: kspec("reference", KERNEL, "--gamma", 3, "--digits", d),
    ),
    "kspec check, claims": (25, check),
}

if __name__ == "__main__":
    composed().cdf(1)
    for job, (size, work) in JOBS.items():
        usual, large = (
            best_time(lambda n=n, work=work: work(n), 1, clock=time.perf_counter)
            for n in (size, 10 * size)
        )
        print(f"{job:<32} {size:>7}: {usual:6.2f} s   ten times: {large:6.2f} s", flush=True)
