"""Auxiliary functions against direct NumPy or SciPy implementations."""

import baselines
import numpy as np
import pytest
from scipy.spatial.distance import squareform
from workloads import make_distances, make_points

import mds


def make_baseline_and_call(name, n):
    matrix = make_distances("braycurtis", n, seed=1)
    condensed, similarities, features = squareform(matrix), 1 - matrix, make_points(n, 30)

    def convert_similarities():
        diagonal = similarities.diagonal()
        return np.sqrt(np.maximum(diagonal + diagonal[:, None] - 2 * similarities, 0))

    def compute_spectrum():
        return np.linalg.eigvalsh(baselines.center_in_place(matrix.copy()))

    def compute_gram():
        centered = features - features.mean(axis=0)
        return centered @ centered.T

    return {
        "spectrum": (compute_spectrum, lambda: mds.spectrum(matrix)),
        "positive total": (
            lambda: baselines.solve_numpy_eigh(matrix, 2),
            lambda: mds.classical(matrix, total="positive"),
        ),
        "proportion": (
            lambda: baselines.solve_numpy_eigh(matrix, 2),
            lambda: mds.classical(matrix, 0.9),
        ),
        "center condensed": (
            lambda: baselines.center_in_place(squareform(condensed)),
            lambda: mds.double_center(condensed),
        ),
        "center points": (compute_gram, lambda: mds.double_center(features, metric="euclidean")),
        "from_similarity": (
            convert_similarities,
            lambda: mds.from_similarity(similarities, "gower"),
        ),
    }[name]


@pytest.mark.parametrize(
    "name",
    [
        *("spectrum", "positive total", "proportion", "center condensed", "center points"),
        "from_similarity",
    ],
)
@pytest.mark.parametrize("n", [61, 2048])
def test_function(compare_timings, n, name):
    baseline, call = make_baseline_and_call(name, n)
    compare_timings(call, {"NumPy": (baseline, 1)})
