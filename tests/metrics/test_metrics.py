"""Feature tables under each metric agree with SciPy's distances."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from support import (
    DATA,
    SOLVERS,
    assert_exact,
    assert_same_components,
    compute_gram,
    load_atlas,
    load_genotypes,
    load_reference,
    make_counts,
    make_points,
    needs_data,
)

import mds
from mds._metrics.metric import FittedMetric
from mds._metrics.registry import METRICS

NATIVE_METRICS = [
    *("euclidean", "sqeuclidean", "cityblock", "braycurtis", "chebyshev"),
    *("canberra", "cosine", "correlation", "hamming", "minkowski", "jensenshannon"),
    *("jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"),
]
parametrize_storage = pytest.mark.parametrize("to_storage", [np.array, sparse.csc_matrix])


@pytest.fixture(autouse=True)
def keep_sparse_storage(monkeypatch):
    """These tables have so few zeros that they would not reach the sparse kernel."""
    monkeypatch.setattr(FittedMetric, "select_storage", lambda metric, values: values)


def compute_scipy_distances(table, metric, **params):
    is_boolean = metric in METRICS and METRICS[metric].is_boolean
    return squareform(pdist(table != 0 if is_boolean else table, metric, **params))


@parametrize_storage
@pytest.mark.parametrize("metric", NATIVE_METRICS)
@pytest.mark.parametrize("signed", [False, True])
def test_distances_match_scipy_at_tile_boundaries(to_storage, metric, signed):
    minimum = 0 if metric in ("braycurtis", "jensenshannon") else -0.3
    for n, d in [(2, 2), (7, 3), (9, 64), (26, 65), (67, 9), (201, 17), (11, 1030)]:
        table = make_counts(n, d) * (
            np.random.default_rng(0).uniform(minimum, 1, (n, d)) if signed else 1
        )
        expected = compute_gram(compute_scipy_distances(table, metric))
        actual = mds.double_center(to_storage(table), metric=metric)
        assert_allclose(actual, expected, atol=1e-12 * max(np.abs(expected).max(), 1))


@parametrize_storage
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("metric", [*NATIVE_METRICS, "seuclidean", "mahalanobis"])
def test_embedding_matches_scipy_distances(to_storage, metric, solver, recwarn):
    table = make_counts(430, 21)
    matrix = compute_scipy_distances(table, metric)
    result = mds.classical(to_storage(table), 3, metric=metric, solver=solver, n_threads=3)
    assert_exact(result, matrix)
    assert all("tied" in str(warning.message) and metric == "mahalanobis" for warning in recwarn)
    if metric != "russellrao":  # which is positive for equal rows
        projected = result.transform(to_storage(table[:5]))
        assert_allclose(projected, result.coordinates[:5], atol=1e-7 * matrix.max())
    for max_pairs in (50, None):
        pairs = result.pairs(to_storage(table), max_pairs=max_pairs)
        assert_allclose(pairs.original, matrix[pairs.i, pairs.j], atol=1e-12)


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", "f4", ">f8"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", lambda u, v: np.abs(u - v).sum()])
def test_dtypes_and_metric_aliases(dtype, metric):
    table = make_counts(40, 12)
    result = mds.classical(np.asfortranarray(table, dtype), metric=metric)
    assert_exact(
        result, compute_scipy_distances(table, metric if metric == "euclidean" else "cityblock")
    )


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        *[("minkowski", {"p": p}) for p in (1, 2, 3, np.inf)],
        ("minkowski", {"p": 1, "w": np.arange(8.0)}),
        ("seuclidean", {"V": np.arange(1, 9)}),
        ("mahalanobis", {"VI": np.eye(8) + np.triu(np.full((8, 8), 0.3))}),
        ("mahalanobis", {"VI": np.diag(np.arange(8.0))}),
        ("euclidean", {"w": np.arange(8.0)}),
        (lambda u, v, power: np.abs(u - v).sum() ** power, {"power": 0.7}),
    ],
)
def test_metric_params_are_forwarded(metric, params):
    result = mds.classical(make_points(30), metric=metric, metric_params=params)
    assert_exact(result, compute_scipy_distances(make_points(30), metric, **params))
    assert_allclose(result.transform(make_points(30)[3:9]), result.coordinates[3:9], atol=1e-12)


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("mahalanobis", {"VI": np.eye(3)}),
        ("mahalanobis", {"VI": "x"}),
        ("seuclidean", {"V": np.ones(1)}),
        ("euclidean", {"w": np.ones(1)}),
        ("euclidean", {"w": -np.ones(8)}),
        ("minkowski", {"p": 0}),
        ("cosine", {"p": 2}),
    ],
)
def test_invalid_metric_params_raise(metric, params):
    with pytest.raises(mds.ParameterError) as error:
        mds.classical(make_points(30), metric=metric, metric_params=params)
    assert error.value.parameter == "metric"


def test_jensenshannon_is_accurate_for_similar_rows():
    """To second order, the divergence of p·(1 ± δ) is Σp·δ² / 2."""
    deviations = 2.0**-20 * np.array([1, -1, 3, -3])
    table = 0.25 * np.array([1 + deviations, 1 - deviations, 1 + deviations])
    pairs = mds.classical(table, 1, metric="jensenshannon").pairs(table)
    distance = np.sqrt(np.mean(deviations**2) / 2)
    assert_allclose(pairs.original, [distance, 0, distance], rtol=1e-9)


def test_russellrao_correction_reproduces_fitted_samples():
    table = make_counts(30, 12)
    result = mds.classical(table, metric="russellrao", correction="lingoes")
    expected = mds.classical(table, metric=lambda u, v: np.mean(u * v == 0), correction="lingoes")
    assert_allclose(result.transform(table), expected.transform(table), atol=1e-9)


def test_callable_metric_exception_propagates():
    with pytest.raises(ZeroDivisionError):
        mds.classical(make_points(30), metric=lambda u, v: 1 / 0)


@parametrize_storage
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "seuclidean"])
@pytest.mark.parametrize("solver", SOLVERS)
def test_accuracy_with_large_offset(to_storage, metric, solver):
    shifted = make_points(220) + 1e9
    result = mds.classical(to_storage(shifted), metric=metric, solver=solver)
    assert_exact(result, compute_scipy_distances(shifted - shifted[0], metric))


@parametrize_storage
@pytest.mark.filterwarnings("ignore:The eigenvalues overflow")
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "correlation"])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_accuracy_at_extreme_scales(to_storage, metric, solver, scale):
    table = make_counts(210, 9)
    result = mds.classical(to_storage(table * scale), metric=metric, solver=solver)
    unit = scale if metric in ("euclidean", "cityblock") else 1
    expected = mds.classical(table, metric=metric)
    assert_same_components(result.coordinates / unit, expected)
    assert_same_components(result.transform(to_storage(table * scale)) / unit, expected)


@parametrize_storage
@pytest.mark.parametrize(
    ("metric", "rows", "value", "message"),
    [
        *[(name, [4], np.nan, r"entry \('e', 0\) is nan") for name in NATIVE_METRICS],
        ("chebyshev", [4], np.inf, r"entry \('e', 0\) is inf"),
        ("braycurtis", [1, 4], 0, "two all-zero rows. Drop row 'b', 'e'"),
        ("cosine", [4], 0, "an all-zero row. Drop row 'e'"),
        ("correlation", [4], 0.1, "a constant row. Drop row 'e'"),
        ("jensenshannon", [4], 0, "an all-zero row. Drop row 'e'"),
        ("jensenshannon", [4], -1, r"entry \('e', 0\) is -1"),
        ("sokalsneath", [1, 4], 0, "between row 'b' and row 'e' is nan"),
        (lambda u, v: min(u[0], v[0]) - 1, [4], 0, "is -1, but it must be finite and non-negative"),
        ("sqeuclidean", [4], 1e200, "between row 'a' and row 'e' is inf"),
        ("nearness", [], 0, "metric .*'nearness'"),
    ],
)
def test_invalid_row_error_names_labels(to_storage, metric, rows, value, message):
    table = make_counts(8, 5) + 1
    table[rows] = value
    with pytest.raises(ValueError, match=message):
        mds.classical(to_storage(table), metric=metric, labels="abcdefgh")


def test_braycurtis_accepts_one_zero_row():
    table = make_counts(20, 6)
    table[3] = 0
    assert_exact(
        mds.classical(table, metric="braycurtis"), compute_scipy_distances(table, "braycurtis")
    )


def test_degenerate_columns_raise():
    frame = pd.DataFrame(make_points(20, 3), columns=["x", "y", "z"])
    with pytest.raises(ValueError, match="column 'y' is constant"):
        mds.classical(frame.assign(y=0.1), metric="seuclidean")
    with pytest.raises(ValueError, match="singular"):
        mds.classical(frame.assign(y=frame.x + frame.z), metric="mahalanobis")


@pytest.mark.parametrize("metric", ["braycurtis", "euclidean", "jaccard"])
def test_sparse_table_is_not_densified(metric):
    narrow = make_counts(300, 20)
    wide = sparse.hstack([narrow, sparse.csr_array((300, 200_000))])
    tracemalloc.start()
    result = mds.classical(wide, metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_exact(result, compute_scipy_distances(narrow, metric))
    assert peak < 0.1 * 300 * 200_000 * 8


@needs_data
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", ["dune", "iris", "varespec"])
def test_metrics_match_r(name, solver):
    table, r_results = load_reference(name, "features.csv")
    result = mds.classical(table, 3, metric=r_results["metric"], solver=solver)
    assert_allclose(result.eigenvalues, r_results["classical"]["eigenvalues"][:3], rtol=1e-10)
    assert_same_components(result.coordinates, r_results["classical"]["points"])


@needs_data
@pytest.mark.parametrize(
    ("file", "load", "metric", "unit"),
    [
        ("atlas1006.csv.gz", load_atlas, "braycurtis", 1),
        ("kg_phase1.bed.gz", load_genotypes, "cityblock", 28158),
    ],
)
def test_large_tables_match_r(file, load, metric, unit):
    expected = json.loads((DATA / "large/expected.json").read_bytes())[file]
    result = mds.classical(load(), 3, metric=metric)
    assert_allclose(result.eigenvalues / unit**2, expected["top3_eigenvalues"], rtol=1e-12)
    assert_allclose(result.eigenvalues / result.explained / unit**2, expected["trace"], rtol=1e-12)
