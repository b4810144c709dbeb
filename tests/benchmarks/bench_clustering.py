"""Clustering against its time budgets, and against drawing the matrix whose spikes it predicts."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_time, report

import kspec_sym as ks

CASES = json.loads((Path(__file__).parents[1] / "data" / "clustering.json").read_text())["cases"]


def solve(build, kernel, digits=None):
    result = ks.spectral_clustering(build(), kernel)
    return result.support(digits), result.atoms(digits), result.spikes(digits)


def stored_model(case):
    if case["model"] == "FreeMixture":
        law = ks.marchenko_pastur(case["covariance_ratio"])
        return ks.FreeMixture(case["gamma"], law, case["squared_mean_distance"])
    keys = ("gamma", "proportions", "blocks", "variances", "mean_grams")
    return ks.BlockMixture(*(case[key] for key in keys))


def many_classes(k, blocks):
    rng = np.random.default_rng(0)
    rows = (rng.integers(1, 30, (k, blocks)) ** 2).tolist()
    variances = [[f"{blocks * entry}/{sum(row)}" for entry in row] for row in rows]
    means = rng.integers(-3, 4, (blocks, k, 2))
    grams = means @ means.transpose(0, 2, 1)
    return ks.BlockMixture(5, [f"1/{k}"] * k, [f"1/{blocks}"] * blocks, variances, grams)


def three_arrays(levels):
    """Each class has these covariance eigenvalues, in a random basis of its own."""
    rng, p = np.random.default_rng(0), len(levels)
    frames = np.linalg.qr(rng.standard_normal((3, p, p)))[0]
    means = rng.standard_normal((3, p)) * 2.5 / np.sqrt(p)
    return ks.ExplicitMixture(3, None, means, frames * levels @ frames.transpose(0, 2, 1))


def main():
    for case in CASES:
        time = best_time(partial(solve, partial(stored_model, case), case["kernel"], 30))
        report(f"{case['name']}, 30 digits, against 2 s", time, 2, 1)

    build = partial(stored_model, CASES[0])
    result = ks.spectral_clustering(build(), CASES[0]["kernel"])
    ours = best_time(partial(solve, build, CASES[0]["kernel"], 30))
    draw = best_time(lambda: np.linalg.eigh(ks.clustering_matrices(result, 3000, rng=0)[1]), 1)
    report("fig1 against one draw at n = 3000", ours, draw, 2)

    spectra = {"even": np.linspace(0.2, 1.8, 500), "spiked": np.r_[40, 10, np.ones(498)]}
    spectra["power-law"] = 1 / np.arange(1, 501) / np.mean(1 / np.arange(1, 501))
    for name, levels in spectra.items():
        time = best_time(partial(solve, partial(three_arrays, levels), "1 + x - 4x^2"), 1)
        report(f"arrays, p = 500, {name} spectra, against 30 s", time, 30, 1)

    for k, blocks in ((4, 100), (10, 10), (20, 20)):
        time = best_time(partial(solve, partial(many_classes, k, blocks), "1 + x + 30x^2", 30), 1)
        print(f"{k} classes, {blocks} blocks, 30 digits: {time:.2f} s")


if __name__ == "__main__":
    main()
