"""Distances from sums of products or minima: packed counts, and the expanded forms of floats."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform
from support import assert_exact, assert_same_components, make_counts, make_points

import mds
from _cymds import ExpandedMetricSource, SparseMetricSource, ThreadPool, to_array
from mds._backends.features import LocalMetricDistances
from mds._metrics.metric import FittedMetric
from mds._utils import costs

COUNT_METRICS = ["cityblock", "braycurtis", "sqeuclidean", "euclidean"]
EXPANDED_METRICS = ["cityblock", "braycurtis", "sqeuclidean", "cosine", "correlation"]


def compute_distances(table, metric, others=None):
    return to_array(FittedMetric(metric).make_source(table, others), ThreadPool(1))


def compute_accurate_distances(table, metric):
    """Unlike SciPy's 1 − u·v, differences of unit rows are accurate for similar rows."""
    if metric not in ("cosine", "correlation"):
        return pdist(table, metric)
    rows = table - table.mean(axis=1, keepdims=True) * (metric == "correlation")
    return pdist(rows / np.linalg.norm(rows, axis=1, keepdims=True), "sqeuclidean") / 2


@pytest.mark.parametrize("metric", COUNT_METRICS)
@pytest.mark.parametrize("d", [8, 11, 13, 2047, 2051, 4200])
@pytest.mark.parametrize("value", [1, 127, 128, 5957, 19_700, 2**15 - 1, 2**15, 2**16, 2**32])
def test_counts_are_exact_near_overflow(metric, d, value):
    table = np.random.default_rng(0).integers(0, 3, (11, d)).astype(float)
    table[2, -1] = table[3, -1] = value
    assert_array_equal(compute_distances(table, metric), pdist(table, metric))
    table[4:6] = value
    table[5, 0] -= 1
    assert_allclose(compute_distances(table, metric), pdist(table, metric), rtol=1e-13)


@pytest.mark.parametrize("metric", ["cityblock", "sqeuclidean", "euclidean"])
@pytest.mark.parametrize("value", [-1, -0.0, -1e-300, 0.5, 3 + 1e-15, 2.0**52, 2.0**52 + 2, 1e100])
def test_last_entry_is_not_a_count(metric, value):
    table = make_counts(19, 9)
    table[-1, -1] = value
    assert_allclose(compute_distances(table, metric), pdist(table, metric), rtol=1e-15)


@pytest.mark.parametrize("metric", COUNT_METRICS)
@pytest.mark.parametrize(("row_scale", "column_scale"), [(1, 1), (0.3, 1), (1, 0.3), (1e5, 1)])
def test_counts_against_other_values(metric, row_scale, column_scale):
    rows, columns = make_counts(13, 21) * row_scale, make_counts(205, 21) * column_scale
    expected = cdist(rows, columns, metric)
    assert_allclose(compute_distances(rows, metric, columns), expected, rtol=1e-14)


def test_batch_of_counts_and_floats():
    stack = make_counts(20, 9) * np.array([1, 0.3, 2, 1e5])[:, None, None]
    batch = mds.classical_batch(stack, metric="braycurtis", n_threads=1)
    for coordinates in batch.coordinates:
        assert_same_components(coordinates, mds.classical(pdist(stack[0], "braycurtis")))


@pytest.mark.parametrize("metric", EXPANDED_METRICS)
@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize("offset", [0, 20, 5000, 1e9])
def test_expanded_error_is_relative_to_typical_distance(metric, scale, offset):
    table = (make_counts(70, 13) + offset * (1 + np.arange(13) % 2)) * scale
    source = ExpandedMetricSource(FittedMetric(metric).kernel, table)
    is_normalized = metric in ("cosine", "correlation")  # which rounds similar rows in any form
    expected = compute_accurate_distances(table, metric)
    tolerance = 2e-14 * np.median(expected) ** (0.5 if is_normalized else 1)
    assert_allclose(to_array(source, ThreadPool(1)), expected, rtol=1e-14, atol=tolerance)


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@pytest.mark.parametrize("metric", EXPANDED_METRICS)
@pytest.mark.parametrize("case", ["similar rows", "far outlier", "two clusters", "tiny rows"])
def test_expanded_fit_is_accurate_despite_cancellation(monkeypatch, metric, case):
    monkeypatch.setattr(costs, "prefers_expanded_term", lambda *_: True)
    monkeypatch.delattr(LocalMetricDistances, "make_source")
    table = np.abs(make_points(300, 6) + 1)
    match case:
        case "similar rows":
            table = np.arange(1, 7) + 1e-5 * table
        case "far outlier":
            table[0] *= 1e6
        case "two clusters":
            table = np.eye(2, 6).repeat(150, axis=0) + 1e-2 * table
        case "tiny rows":
            table[::3] *= 1e-12
    expected = squareform(compute_accurate_distances(table, metric))
    assert_exact(mds.classical(table, metric=metric), expected)


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock"])
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_expanded_fit_at_extreme_scales(monkeypatch, metric, scale):
    monkeypatch.setattr(costs, "prefers_expanded_term", lambda *_: True)
    table = make_points(41, 5)
    result = mds.classical(table * scale, metric=metric)
    unit = scale**2 if metric == "sqeuclidean" else scale
    assert_same_components(result.coordinates / unit, mds.classical(pdist(table, metric)))


@pytest.mark.parametrize("make_table", [make_points, make_counts])
@pytest.mark.parametrize(("metric", "value"), [("cosine", 0), ("correlation", 3)])
def test_expanded_fit_validates_rows(make_table, metric, value):
    table = make_table(501, 49)
    table[77] = value
    with pytest.raises(mds.InvalidFeaturesError) as error:
        mds.classical(table, metric=metric)
    assert error.value.index == 77


@pytest.mark.parametrize(
    ("metric", "has_similar_rows"),
    [
        *product([*EXPANDED_METRICS, "minkowski", "jensenshannon"], [False, True]),
        *product(["canberra", "hamming"], [False]),
    ],
)
def test_array_of_mostly_zeros_uses_sparse_kernel(monkeypatch, metric, has_similar_rows):
    table = np.abs(make_points(520, 50)) * (np.random.default_rng(0).random((520, 50)) < 0.1)
    table[np.arange(520), np.arange(520) % 50] += 1
    if has_similar_rows:
        table[:, :2] += [100, 300]
        table[0, :2] = 0
    sources, open_source = [], LocalMetricDistances._open_source

    def record_source(distances, source, pool):
        sources.append(source)
        return open_source(distances, source, pool)

    monkeypatch.setattr(LocalMetricDistances, "_open_source", record_source)
    monkeypatch.setattr(costs, "prefers_csr", lambda *_: True)
    expected = squareform(compute_accurate_distances(table, metric))
    assert_exact(mds.classical(table, metric=metric), expected)
    assert isinstance(sources[0], SparseMetricSource) != has_similar_rows


@pytest.mark.parametrize("metric", ["euclidean", "jensenshannon"])
@pytest.mark.parametrize("convert", [np.asarray, csr_array])
def test_sqrt_correction_is_accurate_for_nearly_equal_rows(monkeypatch, metric, convert):
    monkeypatch.setattr(costs, "prefers_csr", lambda *_: True)
    generator = np.random.default_rng(0)
    distinct_rows = generator.random((8, 60)) * (generator.random((8, 60)) < 0.2)
    table = np.tile(distinct_rows, (65, 1)) * (1 + 1e-9 * generator.random((520, 60)))
    expected = np.sqrt(squareform(compute_distances(table, metric)))
    assert_exact(mds.classical(convert(table), metric=metric, correction="sqrt"), expected)


@pytest.mark.parametrize(
    "metric", ["braycurtis", "jaccard", "chebyshev", "seuclidean", "euclidean"]
)
def test_sparse_table_without_many_zeros_becomes_dense(metric):
    table = make_counts(120, 200)
    fitted = FittedMetric(metric, {"V": np.ones(200)} if metric == "seuclidean" else None)
    assert isinstance(fitted.select_storage(sparse.csr_array(table)), np.ndarray)
    assert sparse.issparse(fitted.select_storage(sparse.eye_array(900, 2000, format="csr")))
    expected = pdist(table != 0 if metric == "jaccard" else table, metric)
    assert_exact(mds.classical(sparse.csr_array(table), metric=metric), squareform(expected))
