"""Cosine, correlation and squared Euclidean distances through the moments of the rows."""

import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from support import assert_exact, assert_same_components, make_counts, make_points

import mds
from mds._backends.features import LocalMetricDistances
from mds._backends.quadratic import QUADRATIC_METRICS, QuadraticReader
from mds._metrics.metric import FittedMetric
from mds._utils import costs

each_metric = pytest.mark.parametrize("metric", QUADRATIC_METRICS)


@pytest.fixture(autouse=True)
def keep_sparse_storage(monkeypatch):
    monkeypatch.setattr(FittedMetric, "select_storage", lambda metric, values: values)


@pytest.fixture
def scanned_readers(monkeypatch):
    """The `QuadraticReader` of each fit that has used one."""
    readers, make_scanner = [], QuadraticReader.make_scanner

    def record_reader(reader):
        readers.append(reader)
        return make_scanner(reader)

    monkeypatch.setattr(QuadraticReader, "make_scanner", record_reader)
    return readers


@pytest.fixture
def fit_moments(monkeypatch, scanned_readers):
    """`classical` on the route of the moments, whatever its cost."""

    def fit(table, *arguments, expects_tiles=False, **options):
        scanned_readers.clear()
        with monkeypatch.context() as patch:
            patch.setattr(costs, "prefers_moments", lambda *_: True)
            result = mds.classical(table, *arguments, **options)
        assert len(scanned_readers) == (not expects_tiles)
        return result

    return fit


def compute_distances(table, metric):
    """Unlike SciPy's 1 − u·v, differences of unit rows are accurate for similar rows."""
    rows = np.array(table, float)
    if metric == "correlation":
        rows -= rows.mean(axis=1, keepdims=True)
    if metric != "sqeuclidean":
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return squareform(pdist(rows, "sqeuclidean")) / (1 if metric == "sqeuclidean" else 2)


def to_dask(table):
    return pytest.importorskip("dask.array").from_array(table, chunks=(130, 7))


STORAGES = {
    "dense": np.asarray,
    "strided": lambda table: np.asfortranarray(table, ">f4"),
    "integer": lambda table: table.astype(np.int32),
    "sparse": sparse.csr_array,
    "dask": to_dask,
}


@each_metric
@pytest.mark.parametrize("storage", STORAGES)
def test_moments_match_dense_solution(fit_moments, metric, storage):
    table = make_counts(301, 13)
    result = fit_moments(STORAGES[storage](table), 3, metric=metric)
    assert_exact(result, squareform(pdist(table, metric)))


def make_difficult_table(case):
    table = make_points(300, 6) + 1
    if case == "similar rows":
        return np.arange(1, 7) + 1e-5 * table
    if case == "far outlier":
        table[0] *= 1e6
    elif case == "similar rows and an outlier":
        table[1:] = np.arange(1, 7) + 1e-2 * table[1:]
    elif case == "two tight clusters":
        table = np.eye(2, 6).repeat(150, axis=0) + 1e-2 * table
    elif case == "sorted rows":
        table = table[table[:, 0].argsort()]
    return table


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@each_metric
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(
    "case",
    [
        "similar rows",
        "far outlier",
        "similar rows and an outlier",
        "two tight clusters",
        "sorted rows",
    ],
)
def test_moments_are_accurate_despite_cancellation(fit_moments, metric, storage, case):
    table = make_difficult_table(case)
    result = fit_moments(STORAGES[storage](table), metric=metric)
    assert_exact(result, compute_distances(table, metric))


def test_sqeuclidean_ignores_large_offset(fit_moments):
    table = make_counts(300, 6)
    result = fit_moments(table + 2.0**50, metric="sqeuclidean")
    assert_exact(result, compute_distances(table, "sqeuclidean"))


@pytest.mark.parametrize(
    ("scale", "expects_tiles"), [(1e-30, False), (1e30, False), (1e-60, True), (1e60, True)]
)
def test_sqeuclidean_extreme_scale(fit_moments, scale, expects_tiles):
    table = make_points(200, 5)
    result = fit_moments(table * scale, metric="sqeuclidean", expects_tiles=expects_tiles)
    expected = mds.classical(compute_distances(table, "sqeuclidean"))
    assert_same_components(result.coordinates / scale**2, expected.coordinates)


def test_cosine_row_that_needs_rescaling_uses_tiles(fit_moments):
    table = make_points(200, 5)
    distances = compute_distances(table, "cosine")
    table[7] *= 1e-160
    assert_exact(fit_moments(table, metric="cosine", expects_tiles=True), distances)


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@each_metric
@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("case", ["moderate", "one dominant", "heavy cluster"])
def test_moments_with_weights(fit_moments, metric, storage, case):
    table, weights = make_points(200, 6), np.random.default_rng(0).uniform(0.5, 2, 200)
    if case == "one dominant":
        weights[3] = 1e9
    elif case == "heavy cluster":
        table[:20], weights[:20] = np.arange(6) + 1e-3 * table[:20], 1e16
    result = fit_moments(STORAGES[storage](table), metric=metric, weights=weights)
    expected = mds.classical(compute_distances(table, metric), weights=weights)
    np.testing.assert_allclose(
        result.eigenvalues, expected.eigenvalues, rtol=0, atol=1e-10 * expected.eigenvalues[0]
    )
    assert_same_components(result.coordinates, expected.coordinates)


@each_metric
@pytest.mark.parametrize("correction", ["sqrt", "lingoes", "cailliez"])
@pytest.mark.parametrize("weights", [None, np.linspace(1, 3, 200)])
def test_moments_with_correction(fit_moments, metric, correction, weights):
    table, options = make_counts(200, 9), {"correction": correction, "weights": weights}
    result = fit_moments(table, metric=metric, **options)
    expected = mds.classical(compute_distances(table, metric), **options)
    if correction != "sqrt":
        assert result.correction_constant == pytest.approx(expected.correction_constant, rel=1e-9)
    np.testing.assert_allclose(result.eigenvalues, expected.eigenvalues, rtol=1e-9)
    assert_same_components(result.coordinates, expected.coordinates)
    assert_same_components(result.transform(table), result.coordinates)


def test_correction_with_extreme_weights_uses_tiles(fit_moments):
    options = {"correction": "lingoes", "weights": np.geomspace(1, 1e9, 100)}
    fit_moments(make_points(100, 5), metric="cosine", expects_tiles=True, **options)


@pytest.mark.parametrize("options", [{"solver": "syevr"}, {"total": "positive"}])
def test_dense_form_uses_tiles(fit_moments, options):
    fit_moments(make_points(100, 5), metric="cosine", expects_tiles=True, **options)


def test_moments_with_proportion(fit_moments):
    table = make_counts(200, 9)
    result = fit_moments(table, 0.9, metric="cosine")
    expected = mds.classical(compute_distances(table, "cosine"), 0.9)
    np.testing.assert_allclose(result.explained, expected.explained)


@pytest.mark.parametrize(("metric", "n_features"), [("sqeuclidean", 1), ("cosine", 2)])
def test_components_beyond_rank_are_zero(fit_moments, metric, n_features):
    table = make_points(300, n_features)
    with pytest.warns(mds.MDSWarning):
        result = fit_moments(table, 4, metric=metric)
    assert_exact(result, compute_distances(table, metric))
    assert not result.coordinates[:, 2:].any()


def test_leading_component_orthogonal_to_principal_components(fit_moments):
    """A few distant samples on the third axis lead B, but have the least variance."""
    table = np.zeros((402, 3))
    table[:400, :2] = np.vstack([points := make_points(200, 2), -points])
    table[400:, 2] = np.array([0.8, -0.8]) * np.linalg.norm(points, axis=0).min()
    assert_exact(fit_moments(table, metric="sqeuclidean"), compute_distances(table, "sqeuclidean"))


def test_repeated_eigenvalue_has_full_multiplicity(fit_moments):
    table = np.tile(np.vstack([np.eye(4), -np.eye(4)]), (30, 1))
    with warnings.catch_warnings(action="ignore"):
        result = fit_moments(table, 5, metric="cosine")
    np.testing.assert_allclose(result.eigenvalues, [60, 60, 60, 60, 0], atol=1e-9)


@pytest.mark.parametrize("storage", ["dense", "sparse", "dask"])
@pytest.mark.parametrize(
    ("metric", "value", "index"),
    [
        ("cosine", 0, 150),
        ("correlation", 0.1, 150),
        ("cosine", np.nan, (150, 0)),
        ("sqeuclidean", np.inf, (150, 0)),
    ],
)
def test_invalid_row_raises(fit_moments, storage, metric, value, index):
    table = make_points(200, 9)
    table[150] = value
    with pytest.raises(mds.InvalidFeaturesError) as error:
        fit_moments(STORAGES[storage](table), metric=metric)
    assert error.value.index == index


@each_metric
def test_threads_give_repeatable_results(fit_moments, metric):
    table = make_counts(1500, 9)
    first, second, serial = (
        fit_moments(table, metric=metric, n_threads=count).coordinates for count in (3, 3, 1)
    )
    np.testing.assert_array_equal(first, second)
    assert_same_components(first, serial, 1e-9)


@pytest.mark.parametrize("storage", ["dense", "sparse", "dask"])
@pytest.mark.parametrize(("shape", "expected"), [((4000, 8), 1), ((300, 100), 0)])
def test_route_depends_on_shape(scanned_readers, storage, shape, expected):
    table = make_points(*shape)
    table = to_dask(table).rechunk(-1) if storage == "dask" else STORAGES[storage](table)
    mds.classical(table, metric="cosine")
    assert len(scanned_readers) == expected


def test_fit_copies_table_once(monkeypatch):
    monkeypatch.delattr(LocalMetricDistances, "make_source")
    table = make_points(20_000, 64)
    tracemalloc.start()
    try:
        mds.classical(table, metric="cosine", n_threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * table.nbytes
