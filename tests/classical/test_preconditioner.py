"""The preconditioned solver on matrices whose structure a sample of rows can miss."""

import warnings
from functools import partial

import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import pdist, squareform

import _cymds
import mds

N = 1600
# At this size, "auto" iterates on a float32 copy and needs no preconditioner.
embed = partial(mds.classical, solver="lanczos")


def make_points(n=N, n_features=30, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, n_features)) * 0.8 ** np.arange(n_features)


def make_distances(points):
    return squareform(pdist(points, "cityblock"))


def assert_leading_pairs(result, distances, weights=None):
    """Compare the eigenvalues with ARPACK's, and check the residuals of the vectors."""
    n, k = result.coordinates.shape
    weights = np.ones(n) if weights is None else weights
    scales, squares = np.sqrt(weights), distances**2

    def center(x):
        return x - scales * (scales @ x) / weights.sum()

    def multiply(x):
        return -0.5 * center(scales * (squares @ (scales * center(x))))

    start = np.random.default_rng(0).standard_normal(n)
    expected = eigsh(LinearOperator((n, n), multiply), k, which="LA", v0=start)[0][::-1]
    np.testing.assert_allclose(result.eigenvalues, expected, rtol=1e-11)
    for value, column in zip(expected, result.coordinates.T, strict=True):
        vector = scales * column / np.sqrt(value)
        assert np.linalg.norm(multiply(vector) - value * vector) < 1.1e-8 * value


@pytest.fixture(scope="module")
def distances():
    return make_distances(make_points())


@pytest.mark.parametrize("k", [1, 2, 3, 4])
@pytest.mark.parametrize("storage", ["square", "condensed", "squared", "float32", "big-endian"])
def test_every_storage_is_exact(distances, storage, k):
    expected = distances.astype(np.float32).astype(float)
    stored = {
        "square": lambda: expected,
        "condensed": lambda: squareform(expected),
        "squared": lambda: expected**2,
        "float32": lambda: expected.astype(np.float32),
        "big-endian": lambda: expected.astype(">f8"),
    }[storage]()
    result = embed(stored, k, squared=storage == "squared")
    assert_leading_pairs(result, expected)
    assert result.report.passes <= 11


def test_three_distant_samples_among_5000():
    points = np.hstack([make_points(5000, 8), np.zeros((5000, 3))])
    points[[17, 2503, 4998]] = 300 * np.eye(11)[8:] * [[1], [1.1], [1.2]]
    distances = make_distances(points)
    assert_leading_pairs(embed(distances, 4), distances)


@pytest.mark.parametrize("seed", range(4))
def test_repeated_eigenvalue_outside_the_sample(seed):
    """Four symmetric outliers give a threefold leading eigenvalue."""
    points = np.hstack([make_points(), np.zeros((N, 4))])
    points[100:104] = 70 * np.eye(34)[30:]
    distances = squareform(pdist(points))
    result = embed(distances, 4, random_state=seed)
    np.testing.assert_allclose(result.eigenvalues[:3], 4900, rtol=1e-11)


@pytest.mark.parametrize("n", [300, N])
@pytest.mark.parametrize("k", [1, 2, 3])
def test_equal_clusters_warn_of_a_tie_for_every_seed(n, k):
    clusters = np.arange(n) % 5
    distances = np.where(clusters[:, None] == clusters, 1.0, 3.0) - np.eye(n)
    for seed in range(30 if n == 300 else 4):
        with pytest.warns(mds.MDSWarning, match="equal|tie"):
            result = embed(distances, k, random_state=seed)
        np.testing.assert_allclose(result.eigenvalues, (8 * n / 5 + 1) / 2, rtol=1e-11)


def test_strongly_negative_eigenvalue(distances):
    signs = np.resize([1, -1], N)
    distances = np.sqrt(distances**2 + 400 * (np.outer(signs, signs) + 1) - 800 * np.eye(N))
    with pytest.warns(mds.MDSWarning, match="negative"):
        result = embed(distances)
    assert_leading_pairs(result, distances)


@pytest.mark.parametrize("decades", [1, 3, 12])
def test_weights(distances, decades):
    weights = 10 ** np.random.default_rng(1).uniform(-decades, 0, N)
    assert_leading_pairs(embed(distances, weights=weights), distances, weights)


def test_sorted_rows():
    points = make_points()
    distances = make_distances(points[np.argsort(points[:, 0])])
    result = embed(squareform(distances))
    assert_leading_pairs(result, distances)
    assert result.report.passes <= 10


@pytest.mark.parametrize("correction", ["sqrt", "lingoes", "cailliez"])
def test_corrections(distances, correction):
    result = embed(distances, correction=correction)
    constant = result.correction_constant or 0
    corrected = {
        "sqrt": np.sqrt(distances),
        "lingoes": np.sqrt(distances**2 + 2 * constant),
        "cailliez": distances + constant,
    }[correction]
    np.fill_diagonal(corrected, 0)
    assert_leading_pairs(result, corrected)


@pytest.mark.parametrize("metric", ["cityblock", "minkowski"])
def test_recomputed_distances(monkeypatch, metric):
    points = make_points()
    monkeypatch.setattr("mds._backends.features.fits_in_memory", lambda n_bytes: False)
    parameters = {"p": 1, "w": None} if metric == "minkowski" else None
    result = embed(points, metric=metric, metric_params=parameters)
    assert_leading_pairs(result, make_distances(points))
    assert result.report.passes <= 7


def test_rank_below_n_components():
    line = np.linspace(0, 1, N)[:, None]
    with pytest.warns(mds.MDSWarning):
        result = embed(pdist(line))
    np.testing.assert_allclose(result.eigenvalues, [N * line.var(), 0], rtol=1e-11)


def test_batch_item_equals_a_single_fit(distances):
    expected = mds.classical(distances, n_threads=1).coordinates
    np.testing.assert_array_equal(mds.classical_batch([distances] * 2).coordinates[1], expected)


@pytest.mark.parametrize("quality", ["exact", "lacks the leading vector", "unrelated"])
def test_approximation_affects_only_the_iteration_count(quality):
    rng = np.random.default_rng(2)
    vectors, values = np.linalg.qr(rng.standard_normal((400, 400)))[0], 0.8 ** np.arange(400)
    matrix, factor = vectors * values @ vectors.T, (vectors * np.sqrt(values)).T
    factor = {
        "exact": factor[:20],
        "lacks the leading vector": factor[1:21],
        "unrelated": rng.permuted(factor[:20], axis=1),
    }[quality]
    operator = _cymds.CallbackOperator(400, lambda x: x @ matrix)
    with warnings.catch_warnings(action="error"):
        approximation = _cymds.LowRankApproximation(factor)
        pairs = _cymds.eigsh(_cymds.Eigenproblem(operator, approximation=approximation), 2)
    np.testing.assert_allclose(pairs.eigenvalues, values[:2], rtol=1e-12)
