"""`classical` and `transform` on feature tables."""

import timeit
from functools import partial

import baselines
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from workloads import (
    DATA,
    load_atlas,
    load_genotypes,
    make_abundances,
    make_counts,
    make_points,
    make_presence,
)

import mds
from mds._metrics.registry import METRICS

# Target speedups for (small, large) tables.
TARGETS = {
    **dict.fromkeys(["braycurtis", "cityblock", "chebyshev", "hamming"], (4, 10)),
    "jaccard": (4, 40),
    "canberra": (4, 4),
    "cosine": (3, 3),
    "correlation": (3, 3),
    "sqeuclidean": (3, 3),
}
# Under mahalanobis, all eigenvalues are tied. SciPy has no matching.
SCIPY_METRICS = [
    name
    for name, spec in METRICS.items()
    if not spec.preprocessor and name not in ("mahalanobis", "matching")
]


def compare_on_table(compare_timings, table, metric, target):
    from sklearn.metrics import pairwise_distances

    def compute_distances():
        if metric == "sqeuclidean":
            return pairwise_distances(table, metric="euclidean", squared=True)
        if metric in ("cosine", "correlation"):
            return pairwise_distances(table, metric=metric)
        return squareform(pdist(table, metric))

    matrix = compute_distances()
    # Large tables omit the dense solver: it is much slower, and each call recomputes the distances.
    solvers = (
        baselines.select_scipy_solvers(len(matrix), 2)
        if len(matrix) < 1000
        else [baselines.solve_scipy_arpack]
    )
    calls = [lambda solve=solve: solve(compute_distances(), 2) for solve in solvers]
    baseline_calls = {"distances, then tuned SciPy": (calls, target)}
    compare_timings(
        partial(mds.classical, table, metric=metric),
        baseline_calls,
        error=baselines.make_error_function(matrix, 2),
    )


@pytest.mark.parametrize("metric", TARGETS)
@pytest.mark.parametrize(("n", "d"), [(300, 20), (4000, 500)])
def test_native_metric(compare_timings, metric, n, d):
    table = make_presence(n, d).astype(float) if metric == "jaccard" else make_counts(n, d)
    compare_on_table(compare_timings, table, metric, TARGETS[metric][n > 300])


@pytest.mark.skipif(not DATA.is_dir(), reason="the external data is not available")
@pytest.mark.parametrize(
    ("load", "metric"), [(load_atlas, "braycurtis"), (load_genotypes, "cityblock")]
)
def test_real_table(compare_timings, load, metric):
    compare_on_table(compare_timings, np.ascontiguousarray(load()), metric, 10)


@pytest.mark.parametrize(("n", "d"), [(300, 20), (1_000_000, 50), (20_000, 784), (2000, 20_000)])
def test_euclidean(compare_timings, n, d):
    from sklearn.decomposition import PCA

    table = make_points(n, d)
    solvers = ["arpack", "randomized"] + ["covariance_eigh"] * (d < n) + ["full"] * (n < 1000)
    calls = [
        partial(PCA(2, svd_solver=solver, random_state=0).fit_transform, table)
        for solver in solvers
    ]
    exact = PCA(2, svd_solver="arpack", random_state=0).fit(table).singular_values_ ** 2
    compare_timings(
        partial(mds.classical, table, metric="euclidean"),
        {"PCA": (calls, 2)},
        error=lambda result: np.abs(result.eigenvalues - exact).max() / exact[0],
    )


@pytest.mark.parametrize("metric", ["braycurtis", "cosine", "euclidean"])
def test_sparse(compare_timings, metric):
    from sklearn.decomposition import PCA
    from sklearn.metrics import pairwise_distances

    table = make_counts(2000, 5000) * (np.random.default_rng(0).random((2000, 5000)) < 0.1)
    table[:, 0] += 1
    stored = sparse.csr_array(table)
    baseline_calls = {
        "braycurtis": lambda: baselines.solve_scipy_arpack(squareform(pdist(table, metric)), 2),
        "cosine": lambda: baselines.solve_scipy_arpack(
            pairwise_distances(stored, metric=metric), 2
        ),
        "euclidean": lambda: PCA(2, svd_solver="arpack").fit_transform(stored),
    }
    compare_timings(
        partial(mds.classical, stored, metric=metric),
        {"SciPy or scikit-learn": (baseline_calls[metric], 1)},
    )


@pytest.mark.parametrize("metric", ["cosine", "correlation", "sqeuclidean"])
@pytest.mark.parametrize("make_table", [make_counts, make_points])
@pytest.mark.parametrize(("n", "d"), [(1000, 50), (3500, 430)])
def test_inner_product_metric(compare_timings, n, d, make_table, metric):
    compare_on_table(compare_timings, make_table(n, d), metric, 3)


@pytest.mark.parametrize("metric", SCIPY_METRICS)
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(
    ("n", "d", "density"), [(60, 25, 0.5), (1100, 230, 0.3), (2300, 2900, 0.03)]
)
def test_every_metric(compare_timings, n, d, density, storage, metric):
    """The whole fit, against the distances alone. The time of `pdist` is extrapolated."""
    from sklearn.metrics import pairwise_distances

    table = make_abundances(n, d, density)
    stored = sparse.csr_array(table) if storage == "sparse" else table
    rows = table[:150] != 0 if METRICS[metric].is_boolean else table[:150]
    seconds = min(timeit.repeat(partial(pdist, rows, metric), number=1, repeat=2))
    baseline_calls = {"pdist": (seconds * (n / len(rows)) ** 2, None)}
    if metric in ("cosine", "euclidean") or (metric, storage) == ("cityblock", "sparse"):
        baseline_calls["scikit-learn"] = partial(pairwise_distances, stored, metric=metric), None
    compare_timings(partial(mds.classical, stored, metric=metric), baseline_calls)


@pytest.mark.parametrize("m", [1, 10_000])
def test_transform(compare_timings, m):
    table = make_counts(2000 + m, 200)
    training, new = table[:2000], table[2000:]
    result = mds.classical(training, metric="braycurtis")
    means = (squareform(pdist(training, "braycurtis")) ** 2).mean(axis=0)
    loadings = result.coordinates / (2 * result.eigenvalues)

    def apply_gower_formula():
        return (means - cdist(new, training, "braycurtis") ** 2) @ loadings

    compare_timings(
        partial(result.transform, new),
        {"cdist and formula": (apply_gower_formula, 10 if m > 1 else 1)},
        error=lambda projected: np.abs(projected - apply_gower_formula()).max(),
    )
