"""Euclidean features: PCA gives the same embedding as their distance matrix."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from support import SOLVERS, assert_exact, assert_same_components, make_points

import mds


def compute_svd_embedding(table, k):
    shifted = table - table[1]
    left_vectors, values, _ = np.linalg.svd(shifted - shifted.mean(axis=0), full_matrices=False)
    return (left_vectors * values)[:, :k]


@pytest.mark.filterwarnings("ignore:n_components.* exceeds")
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "shape", [(1, 1), (3, 1), (5, 5), (40, 3), (70, 66), (20, 300), (400, 500)]
)
def test_pca_matches_distance_matrix_fit(solver, weighted, shape):
    table = np.random.default_rng(0).standard_normal(shape) / np.arange(1, shape[1] + 1) + 0.05
    weights = np.arange(1.0, len(table) + 1) if weighted else None
    matrix, k = squareform(pdist(table)), min(3, len(table))
    result = mds.classical(table, k, metric="euclidean", solver=solver, weights=weights)
    assert_exact(result, matrix, weights)
    expected = mds.classical(matrix, k, weights=weights)
    assert_allclose(result.coordinates, expected.coordinates, atol=1e-6)
    assert_allclose(result.explained, expected.explained, atol=1e-10)
    assert_allclose(result.transform(table), result.coordinates, atol=1e-7)
    assert result.min_eigenvalue == 0
    spectrum = mds.spectrum(table, metric="euclidean", weights=weights)
    assert_allclose(spectrum, mds.spectrum(matrix, weights=weights), atol=1e-10 * spectrum[0])


@pytest.mark.parametrize("solver", ["auto", "lanczos"])
@pytest.mark.parametrize("row", [0, 7])
def test_pca_accuracy_with_dominant_outlier(solver, row):
    table = make_points(400, 20)
    table[row] = 1e6 * np.random.default_rng(0).standard_normal(20)
    result = mds.classical(table, 3, metric="euclidean", solver=solver)
    assert result.eigenvalues[1] < 1e-10 * result.eigenvalues[0]
    assert_same_components(result.coordinates, compute_svd_embedding(table, 3))
    assert_same_components(result.transform(table), compute_svd_embedding(table, 3))


@pytest.mark.parametrize("solver", ["auto", "lanczos"])
def test_pca_accuracy_with_rapidly_decaying_spectrum(solver):
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.standard_normal((6, 6)))[0]
    table = rng.standard_normal((300, 6)) * 1e-3 ** np.arange(6) @ rotation
    result = mds.classical(table, 3, metric="euclidean", solver=solver)
    assert_same_components(result.coordinates, compute_svd_embedding(table, 3), 1e-8)


def test_pca_accuracy_with_poor_initial_shift():
    table = make_points(5001)
    table[[0, 2500, 5000]] += 3000
    assert_same_components(
        mds.classical(table, metric="euclidean").coordinates, compute_svd_embedding(table, 2)
    )


def test_pca_accuracy_with_large_float32_offset():
    table = (make_points(300, 2) * 50 + [5e5, 6e6]).astype(np.float32)
    assert_same_components(
        mds.classical(table, metric="euclidean").coordinates,
        compute_svd_embedding(table.astype(float), 2),
    )


def test_pca_proportion_matches_distance_matrix_fit():
    for total in ("trace", "positive", "absolute"):
        result = mds.classical(make_points(500), 0.9, metric="euclidean", total=total)
        assert_allclose(result.explained, mds.classical(pdist(make_points(500)), 0.9).explained)


def test_pca_allocates_no_distance_matrix_or_copy():
    table = make_points(200_000, 16)
    tracemalloc.start()
    result = mds.classical(table, metric="euclidean")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.3 * table.nbytes
    assert_same_components(result.coordinates, compute_svd_embedding(table, 2))


@pytest.mark.parametrize("n_features", [5, 300])
def test_small_eigenvalue_in_a_rotated_subspace_matches_svd(n_features):
    rng = np.random.default_rng(0)
    basis = np.linalg.qr(rng.standard_normal((n_features, 3)))[0]
    points = (rng.standard_normal((1000, 3)) * [1, 0.7, 2e-6]) @ basis.T
    expected = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[:3] ** 2
    actual = mds.classical(points, 3, metric="euclidean").eigenvalues
    np.testing.assert_allclose(actual, expected, rtol=1e-10)
