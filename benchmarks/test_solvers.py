"""Solver selection, the dense solver and single-threaded fits."""

from functools import partial

import baselines
import pytest
from threadpoolctl import threadpool_limits
from workloads import make_distances

import mds


@pytest.mark.parametrize("k", [1, 5, 30, 100])
@pytest.mark.parametrize("kind", ["jaccard", "noise"])
@pytest.mark.parametrize("n", [128, 601, 2048])
def test_automatic_solver_selection(compare_timings, n, kind, k):
    matrix = make_distances(kind, n, seed=1)
    baseline_calls = {
        "best explicit solver": (
            [partial(mds.classical, matrix, k, solver=solver) for solver in ("syevr", "lanczos")],
            1 / 1.2,
        ),
        "tuned SciPy": (
            [partial(solve, matrix, k) for solve in baselines.select_scipy_solvers(n, k)],
            1,
        ),
    }
    compare_timings(partial(mds.classical, matrix, k), baseline_calls)


@pytest.mark.parametrize("k", [2, 10])
@pytest.mark.parametrize("n", [511, 4096])
def test_single_thread(compare_timings, n, k):
    matrix = make_distances("braycurtis", n, seed=1)
    with threadpool_limits(1):
        baseline_calls = {"tuned SciPy": (partial(baselines.solve_scipy_arpack, matrix, k), 1)}
        compare_timings(partial(mds.classical, matrix, k, n_threads=1), baseline_calls)


@pytest.mark.parametrize("n", [100, 1000, 4000])
def test_syevr(compare_timings, n):
    matrix = make_distances("braycurtis", n)
    baseline_calls = {"NumPy": (partial(baselines.solve_numpy_eigh, matrix, 2), 2)}
    compare_timings(
        partial(mds.classical, matrix, solver="syevr"),
        baseline_calls,
        error=baselines.make_error_function(matrix, 2),
    )
