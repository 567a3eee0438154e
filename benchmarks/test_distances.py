"""`classical` and `double_center` on distances."""

from functools import partial

import baselines
import numpy as np
import pytest
from scipy.spatial.distance import squareform
from workloads import KINDS, make_distances

import mds


def make_scipy_calls(matrix, k):
    return [partial(solve, matrix, k) for solve in baselines.select_scipy_solvers(len(matrix), k)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "k"), [(6, 2), (13, 2), (13, 10), (32, 2), (32, 10)])
def test_small_matrix(compare_timings, kind, n, k):
    matrix = make_distances(kind, n)
    baseline_calls = {
        "NumPy": (partial(baselines.solve_numpy_eigh, matrix, k), 1),
        "Libraries": (baselines.make_library_calls(matrix, k), 5),
    }
    compare_timings(
        partial(mds.classical, matrix, k),
        baseline_calls,
        error=baselines.make_error_function(matrix, k),
    )


@pytest.mark.parametrize("k", [2, 10])
@pytest.mark.parametrize("kind", [*KINDS, "noise"])
@pytest.mark.parametrize("n", [100, 317, 1000])
def test_medium_matrix(compare_timings, kind, n, k):
    matrix = make_distances(kind, n)
    compare_all_baselines = n == 1000 and k == 2 and kind != "noise"
    target = 3 if k == 2 and n < 500 else 2
    baseline_calls = {"tuned SciPy": (make_scipy_calls(matrix, k), target)}
    if compare_all_baselines:
        baseline_calls["NumPy"] = (partial(baselines.solve_numpy_eigh, matrix, k), 75)
        baseline_calls["Libraries"] = (baselines.make_library_calls(matrix, k), 8)
    compare_timings(
        partial(mds.classical, matrix, k),
        baseline_calls,
        error=baselines.make_error_function(matrix, k),
    )


@pytest.mark.parametrize("k", [2, 10])
@pytest.mark.parametrize(
    ("n", "kind"), [(4000, "noise"), *((n, kind) for n in (4000, 10_007, 20_000) for kind in KINDS)]
)
def test_large_matrix(compare_timings, kind, n, k):
    matrix = make_distances(kind, n)
    baseline_calls = {"tuned SciPy": (make_scipy_calls(matrix, k), 3 if k == 2 else 2)}
    if k == 2 and kind != "noise":
        baseline_calls["Libraries"] = (baselines.make_library_calls(matrix, k), 15)
        baseline_calls["FSVD"] = (baselines.make_fsvd_call(matrix, k), 5)
        if n == 4000 and kind == "braycurtis":  # its time does not depend on the data
            baseline_calls["NumPy"] = (partial(baselines.solve_numpy_eigh, matrix, k), 200)
    max_bytes = 0.03 * matrix.nbytes if n == 20_000 and k == 2 else None
    compare_timings(
        partial(mds.classical, matrix, k),
        baseline_calls,
        error=baselines.make_error_function(matrix, k),
        max_bytes=max_bytes,
    )


def test_fit_against_memory_bandwidth(compare_timings):
    """Compare a fit that is too large for a float32 copy to reading one triangle once per pass."""
    matrix = make_distances("braycurtis", 12_000)
    fit = partial(mds.classical, squareform(matrix, checks=False), 10)
    passes = range(fit().report.passes)
    reads = [
        lambda read=read: [read() for _ in passes]
        for read in baselines.make_read_calls(matrix, 0.5)
    ]
    compare_timings(fit, {"memory read": (reads, 1 / 1.3)})


def test_double_center(compare_timings):
    center_distance_matrix = pytest.importorskip(
        "skbio.stats.ordination._utils"
    ).center_distance_matrix
    matrix = make_distances("braycurtis", 4000)
    baseline_calls = {"scikit-bio": (partial(center_distance_matrix, matrix), 1.5)}
    compare_timings(partial(mds.double_center, matrix), baseline_calls)


def test_double_center_in_place(compare_timings):
    center_distance_matrix = pytest.importorskip(
        "skbio.stats.ordination._utils"
    ).center_distance_matrix
    matrix = make_distances("braycurtis", 4000)
    buffer = matrix.copy()
    baseline_calls = {
        "NumPy": (partial(baselines.center_in_place, buffer), 3),
        "scikit-bio": (partial(center_distance_matrix, buffer, inplace=True), 1.5),
    }
    compare_timings(
        partial(mds.double_center, buffer, overwrite=True),
        baseline_calls,
        setup=partial(np.copyto, buffer, matrix),
    )


@pytest.mark.parametrize("kind", KINDS)
def test_many_components(compare_timings, kind):
    matrix, k = make_distances(kind, 1000), 250
    baseline_calls = {
        "NumPy": (partial(baselines.solve_numpy_eigh, matrix, k), 1),
        "tuned SciPy": (make_scipy_calls(matrix, k), 1),
    }
    compare_timings(
        partial(mds.classical, matrix, k),
        baseline_calls,
        error=baselines.make_error_function(matrix, k),
    )
