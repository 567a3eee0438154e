"""Methods for large n, at sizes that differ tenfold in work."""

import timeit
from functools import partial

import baselines
import numpy as np
import pytest
from scipy.spatial.distance import cdist, squareform
from workloads import make_counts, make_distances, make_points

import mds
from _cymds import limits


def estimate_cdist_seconds(table, n_pairs):
    """Extrapolate the time for `n_pairs` from a block of 2,000 × 1,000 pairs."""
    call = partial(cdist, table[:2000], table[-1000:], "braycurtis")
    return min(timeit.repeat(call, number=1, repeat=3)) * n_pairs / 2e6


@pytest.mark.parametrize("layout", ["float64 square", "float32 condensed", "int16 square"])
@pytest.mark.parametrize("n", [4000, 12_649])
def test_memory_mapped_input(compare_timings, tmp_path, n, layout):
    dtype, storage = layout.split()
    matrix = (make_distances("braycurtis", n) * 30_000).astype(dtype)
    path = tmp_path / "distances.npy"
    np.save(path, matrix if storage == "square" else squareform(matrix, checks=False))
    baseline_calls = {"in memory": (partial(mds.classical, np.load(path)), None)}
    compare_timings(partial(mds.classical, np.load(path, mmap_mode="r")), baseline_calls)
    path.unlink()


@pytest.mark.parametrize("n", [31_623, 100_000])
def test_recomputed_distances(compare_timings, monkeypatch, n):
    monkeypatch.setattr(limits, "get_available_memory", lambda: 2 * 10**9)
    table = make_counts(n, 100)
    baseline_calls = {"cdist once, one triangle": (estimate_cdist_seconds(table, n * n / 2), 1)}
    compare_timings(
        partial(mds.classical, table, metric="braycurtis"), baseline_calls, max_bytes=1e9
    )


@pytest.mark.parametrize("metric", ["cosine", "correlation", "sqeuclidean"])
@pytest.mark.parametrize("make_table", [make_counts, make_points])
@pytest.mark.parametrize(("n", "d"), [(50_000, 100), (1_000_000, 128)])
def test_linear_time_metric(compare_timings, n, d, make_table, metric):
    table, exact = make_table(n, d), []

    def solve_recipe():
        exact[:] = baselines.solve_cosine_recipe(table, metric, 2)[0]

    compare_timings(
        partial(mds.classical, table, metric=metric),
        {"cosine recipe": (solve_recipe, 2)},
        error=lambda result: np.abs(result.eigenvalues - exact).max() / exact[0],
        max_bytes=table.nbytes + 250 * n,
    )


@pytest.mark.parametrize("n", [100_000, 1_000_000])
def test_landmarks(compare_timings, n):
    table = make_counts(n, 90)
    baseline_calls = {"cdist to the landmarks": (estimate_cdist_seconds(table, n * 1000), 12)}
    compare_timings(
        partial(mds.classical, table, metric="braycurtis", landmarks=1000),
        baseline_calls,
        max_bytes=1e9,
    )
