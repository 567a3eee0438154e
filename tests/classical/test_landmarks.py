"""The landmark approximation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from support import assert_same_components, load_atlas, make_counts, make_points, needs_data

import mds


@pytest.mark.parametrize(
    "options", [{}, {"correction": "sqrt"}, {"weights": np.arange(900) % 4 + 1}]
)
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "minkowski"])
def test_landmarks_approximate_exact_fit(metric, options):
    table = make_points(900)
    exact = mds.classical(table, metric=metric, **options)
    result = mds.classical(table, metric=metric, landmarks=200, **options)
    assert mds.align(result, exact).disparity < 0.002
    assert_allclose(result.eigenvalues, exact.eigenvalues, rtol=0.03)
    assert_allclose(result.explained, exact.explained, rtol=0.04)
    assert_allclose(result.transform(table), result.coordinates, atol=1e-9)
    assert result.report.relative_error == pytest.approx(result.pairs(table).relative_error, 0.03)
    assert result.approximate
    assert not exact.approximate
    assert "approximate, with 200 landmarks" in str(result)


def test_landmarks_are_exact_for_low_rank_euclidean_input():
    table = make_points(400, 5)
    result = mds.classical(pdist(table), landmarks=[3, 399, 50, 7, 100, 200, 8])
    assert_same_components(result.coordinates, mds.classical(table, metric="euclidean"))


def test_landmarks_agree_across_input_types():
    table, new = make_counts(300, 12), make_counts(7, 12)
    matrix = squareform(pdist(table, "braycurtis"))
    expected = mds.classical(table, metric="braycurtis", landmarks=60)
    for data, options in [
        (sparse.csr_array(table), {"metric": "braycurtis"}),
        (matrix**2, {"squared": True}),
        (squareform(matrix), {}),
    ]:
        result = mds.classical(data, landmarks=60, **options)
        assert_allclose(result.coordinates, expected.coordinates, atol=1e-7)
    for columns in (table, table[result.landmarks]):
        projected = result.transform(cdist(new, columns, "braycurtis"))
        assert_allclose(projected, expected.transform(new), atol=1e-7)


def test_entries_outside_landmarks_are_validated():
    table, landmark_indices = make_counts(100, 8), range(20)
    matrix = squareform(pdist(table))
    matrix[70, 80] = np.nan
    with pytest.raises(ValueError, match=r"entry \(70, 80\)"):
        mds.classical(matrix, landmarks=landmark_indices)
    table[[70, 80]] = 0
    with pytest.raises(ValueError, match="Drop row 70, 80"):
        mds.classical(table, metric="braycurtis", landmarks=landmark_indices)


@pytest.mark.parametrize(
    "landmarks", [0, 2, 2.5, True, [1, 1, 2], [0, 1, 30], [-1, 2, 3], [[1, 2, 3]]]
)
def test_invalid_landmarks_raise(landmarks):
    with pytest.raises((TypeError, ValueError), match="andmarks"):
        mds.classical(make_points(30), metric="cityblock", landmarks=landmarks)


@needs_data
def test_landmark_accuracy_on_microbiome_data():
    table = load_atlas()
    exact = mds.classical(table, metric="braycurtis")
    for seed in range(20):
        result = mds.classical(table, metric="braycurtis", landmarks=300, random_state=seed)
        assert mds.align(result, exact).disparity < 0.001
