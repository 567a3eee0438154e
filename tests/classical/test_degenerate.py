"""Tied and zero eigenvalues, outliers and extreme scales."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from support import (
    SOLVERS,
    assert_exact,
    assert_same_components,
    compute_gram,
    make_distances,
    make_points,
)

import mds

pytestmark = pytest.mark.parametrize("solver", SOLVERS)


def make_grid(side, dimensions):
    return np.array(list(itertools.product(range(side), repeat=dimensions)), float)


def assert_eigenvectors(result, matrix):
    coordinates = result.coordinates
    assert_allclose(
        coordinates.T @ coordinates, np.diag(result.eigenvalues), atol=1e-9 * result.eigenvalues[0]
    )
    assert_allclose(
        compute_gram(matrix) @ coordinates,
        coordinates * result.eigenvalues,
        atol=1e-7 * result.eigenvalues[0] ** 1.5,
    )


def test_all_eigenvalues_tied(solver):
    for n in [*range(4, 130), 200, 350, 401]:
        with pytest.warns(mds.MDSWarning, match="tied"):
            result = mds.classical(1 - np.eye(n), solver=solver)
        assert_allclose(result.eigenvalues, 0.5, rtol=1e-11)
        assert_eigenvectors(result, 1 - np.eye(n))


@pytest.mark.parametrize("n", [5, 40, 150])
def test_complete_tied_eigenspace_preserves_distances(solver, n):
    result = mds.classical(1 - np.eye(n), n - 1, solver=solver)
    assert_allclose(pdist(result.coordinates), 1, rtol=1e-9)


@pytest.mark.parametrize(("side", "dimensions"), [(20, 2), (8, 3), (3, 5), (2, 9)])
def test_repeated_eigenvalue_has_full_multiplicity(solver, side, dimensions):
    matrix = squareform(np.sqrt(pdist(make_grid(side, dimensions))))
    result = mds.classical(matrix, dimensions, solver=solver)
    assert_exact(result, matrix)
    assert_eigenvectors(result, matrix)
    with pytest.warns(mds.MDSWarning, match="tied"):
        assert_exact(mds.classical(matrix, dimensions - 1, solver=solver), matrix)


@pytest.mark.filterwarnings("ignore:The last retained", "ignore:The most negative")
def test_star_tree_matches_dense_reference(solver):
    for n in range(10, 200, 7):
        branch_lengths = np.repeat([1.0, 2, 3], n)[::3]
        matrix = (branch_lengths + branch_lengths[:, None]) * (1 - np.eye(n))
        result = mds.classical(matrix, 6, solver=solver)
        assert_exact(result, matrix)
        assert_eigenvectors(result, matrix)


@pytest.mark.parametrize("n", [5, 60, 500])
def test_null_components_are_exactly_zero(solver, n):
    with pytest.warns(mds.MDSWarning, match=r"n_components=4 exceeds .* \(2\)") as caught:
        result = mds.classical(pdist(make_points(n, 2)), 4, solver=solver)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert "Object" not in str(caught[0].message)
    assert not result.coordinates[:, 2:].any()
    assert not result.eigenvalues[2:].any()
    assert not result.explained[2:].any()
    assert result.min_eigenvalue_bound == 0


def test_single_positive_eigenvalue_warns(solver):
    matrix = squareform(pdist(make_points(200, 1)) ** 1.5)
    with pytest.warns(mds.MDSWarning, match=r"n_components=3 exceeds .* \(1\)"):
        assert_exact(mds.classical(matrix, 3, solver=solver), matrix)


@pytest.mark.parametrize("n", [1, 2, 9, 200])
def test_zero_matrix_gives_zero_embedding(solver, n):
    with pytest.warns(mds.MDSWarning, match=r"positive eigenvalues \(0\)"):
        result = mds.classical(np.zeros((n, n)), 1, solver=solver)
    assert result.coordinates.tolist() == [[0]] * n
    assert result.explained.tolist() == [0]


def test_two_samples(solver):
    assert_allclose(mds.classical([6], 1, solver=solver).coordinates, [[3], [-3]])


def test_duplicate_samples_have_equal_coordinates(solver):
    coordinates = mds.classical(
        pdist(np.tile(make_points(60), (3, 1)), "cityblock"), solver=solver
    ).coordinates
    assert_allclose(coordinates[:60], coordinates[120:], atol=1e-7)


def test_second_component_accuracy_with_outlier(solver):
    points = make_points(300)
    points[7] = 1e6 * np.eye(8)[5]
    left_vectors, singular_values, _ = np.linalg.svd(
        points - points.mean(axis=0), full_matrices=False
    )
    result = mds.classical(pdist(points), solver=solver)
    assert_same_components(result.coordinates, (left_vectors * singular_values)[:, :2], 1e-4)


def test_warning_names_dominant_outlier(solver):
    points = make_points(26)
    points[7] = 1e12
    with pytest.warns(mds.MDSWarning, match=r"eigenvalues \(1\).* Sample 'h'"):
        mds.classical(pdist(points), solver=solver, labels="abcdefghijklmnopqrstuvwxyz")


def test_similarities_with_zero_diagonal_warn(solver):
    similarities = squareform(np.exp(-pdist(make_points(80, 2))))
    with pytest.warns(mds.MDSWarning, match="most negative eigenvalue exceeds"):
        mds.classical(similarities, solver=solver)


def test_sign_convention(solver):
    coordinates = mds.classical(make_distances(150), 5, solver=solver).coordinates
    assert (coordinates[np.abs(coordinates).argmax(axis=0), range(5)] > 0).all()
    for n in range(2, 40):  # the endpoints tie in magnitude, so the first determines the sign
        assert mds.classical(pdist(make_grid(n, 1)), 1, solver=solver).coordinates[0, 0] > 0


@pytest.mark.parametrize("scale", [1e-200, 1e-150, 1e-31, 1e-29, 1e29, 1e31, 1e150, 1e200])
@pytest.mark.parametrize("n", [12, 130])
def test_embedding_is_equivariant_at_extreme_scales(solver, scale, n, recwarn):
    matrix = make_distances(n)
    expected, result = mds.classical(matrix), mds.classical(scale * matrix, solver=solver)
    assert_allclose(result.coordinates / scale, expected.coordinates, atol=1e-6)
    assert_allclose(result.explained, expected.explained)
    assert_allclose(result.transform(scale * matrix) / scale, expected.coordinates, atol=1e-6)
    assert result.pairs(scale * matrix).relative_error == pytest.approx(
        expected.pairs(matrix).relative_error
    )
    if 1e-151 < scale < 1e151:
        assert not recwarn
        assert_allclose(result.eigenvalues, scale**2 * expected.eigenvalues)
        assert_allclose(
            mds.double_center(scale * matrix) / scale**2, compute_gram(matrix), atol=1e-10
        )
        squared = mds.classical((scale * matrix) ** 2, squared=True, solver=solver)
        assert_allclose(squared.coordinates / scale, expected.coordinates, atol=1e-6)
    else:
        assert "underflow float64" in str(recwarn.pop(mds.MDSWarning).message)


@pytest.mark.filterwarnings("ignore:The last retained")
@pytest.mark.parametrize("gap", [3e-10, 1e-9, 1e-8, 1e-7])
@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_truncation_within_nearly_tied_eigenvalues(solver, gap, k):
    values = np.concatenate([1 - gap * np.arange(6), 0.6 / np.arange(1, 200)])
    noise = np.random.default_rng(0).standard_normal((300, len(values)))
    points = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(values)
    result = mds.classical(pdist(points), k, solver=solver)
    assert_allclose(result.eigenvalues, values[:k], rtol=0, atol=1e-10)
