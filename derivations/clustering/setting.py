"""The model behind the paper's figures: n = 3000, p = 1000, and Wishart covariances."""

from functools import cache

import kspec_sym as ks

N = 3000
FIGURES = {1: ("1 + 2x + 20x^2", "1/2"), 2: ("1 + 2x - 15x^2", "1/2"), 3: ("1 + 2x - 20x^2", 0)}


def wishart_classes(squared_mean_distance, scale=1):
    return ks.FreeMixture(3, scale * ks.marchenko_pastur("1/2"), squared_mean_distance)


@cache
def figure(number):
    kernel, squared_mean_distance = FIGURES[number]
    return ks.spectral_clustering(wishart_classes(squared_mean_distance), kernel)
