"""Reference implementation of Stress-1, and inputs shared by the `smacof` tests."""

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform
from support import make_distances

_LABELS = [f"o{index}" for index in range(20)]
TIED_DISTANCES = pd.DataFrame(make_distances(20).round(1), _LABELS, _LABELS)
# The 10 pairs on the antidiagonal are missing.
INCOMPLETE = TIED_DISTANCES.mask(np.add.outer(range(20), range(20)) == 19)


def to_condensed(matrix):
    matrix = np.asarray(matrix, float)
    return matrix if matrix.ndim == 1 else squareform(matrix, checks=False)


def compute_stress_1(coordinates, distances, ordinal=False, weights=None):
    original, fitted = to_condensed(distances), pdist(np.asarray(coordinates))
    weights = np.ones_like(original) if weights is None else to_condensed(weights)
    observed_mask = (weights > 0) & ~np.isnan(original)
    original, fitted, weights = (
        original[observed_mask],
        fitted[observed_mask],
        weights[observed_mask],
    )
    if ordinal:
        order = np.lexsort((fitted, original))
        fitted, weights = fitted[order], weights[order]
        disparities = isotonic_regression(fitted, weights=weights).x
    else:
        disparities = original * (weights * original @ fitted) / (weights * original @ original)
    return np.sqrt(weights @ (fitted - disparities) ** 2 / (weights @ fitted**2))
