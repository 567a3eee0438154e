"""The iteration on a float32 copy: its results must have the accuracy of float64."""

import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import mds

N = 451


def make_distances(n=N, seed=0):
    points = np.random.default_rng(seed).standard_normal((n, 30)) / np.sqrt(np.arange(1, 31))
    return squareform(pdist(points, "cityblock"))


def make_gram(matrix, weights=None):
    weights = np.ones(len(matrix)) if weights is None else weights
    centering = np.sqrt(weights)[:, None] * (np.eye(len(matrix)) - weights / weights.sum())
    return -0.5 * centering @ matrix**2 @ centering.T


def make_from_spectrum(values):
    """Return Euclidean distances whose Gram matrix has these non-zero eigenvalues."""
    points = np.random.default_rng(1).standard_normal((N, len(values)))
    return squareform(pdist(np.linalg.qr(points - points.mean(axis=0))[0] * np.sqrt(values)))


def assert_exact(result, matrix, weights=None):
    gram, k = make_gram(matrix, weights), len(result.eigenvalues)
    expected = np.linalg.eigvalsh(gram)[::-1]
    assert result.report.solver == "lanczos"
    # The error is at most residual² / gap, which is 3e-13 for the closest separated pair here.
    assert_allclose(result.eigenvalues, expected[:k], rtol=0, atol=1e-12 * expected[0])
    vectors = result.coordinates / np.sqrt(result.eigenvalues)
    vectors = vectors if weights is None else vectors * np.sqrt(weights)[:, None]
    residuals = np.linalg.norm(gram @ vectors - vectors * result.eigenvalues, axis=0)
    assert (residuals <= 1.001e-8 * result.eigenvalues + 1e-13 * expected[0]).all()
    assert_allclose(result.report.residuals, residuals, rtol=0, atol=1e-12 * expected[0])
    assert result.min_eigenvalue_bound >= min(expected[-1], 0) - 1e-13 * expected[0]


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize(("n", "k"), [(150, 1), (208, 2), (257, 3), (N, 10), (1000, 25)])
def test_reported_residuals_are_those_of_float64(n, k, n_threads):
    matrix = make_distances(n)
    assert_exact(mds.classical(matrix, k, n_threads=n_threads), matrix)


@pytest.mark.parametrize("layout", ["condensed", "float32", "strided", "big-endian"])
def test_copy_reads_any_storage(layout):
    matrix = make_distances().astype(np.float32).astype(float)
    data = {
        "condensed": squareform(matrix),
        "float32": matrix.astype(np.float32),
        "strided": np.repeat(matrix, 2, axis=1)[:, ::2],
        "big-endian": matrix.astype(">f8"),
    }[layout]
    assert_exact(mds.classical(data, 3), matrix)


@pytest.mark.parametrize("scale", [1e-120, 1e-25, 1e25, 1e120])
def test_scale_beyond_float32_range(scale):
    matrix = make_distances()
    expected = mds.classical(matrix, solver="syevr").eigenvalues * scale**2
    assert_allclose(mds.classical(matrix * scale).eigenvalues, expected, rtol=1e-13)


@pytest.mark.parametrize("spread", [10, 1e3, 1e12])
def test_weights(spread):
    matrix, weights = make_distances(), spread ** -np.random.default_rng(2).random(N)
    assert_exact(mds.classical(matrix, 3, weights=weights), matrix, weights)


@pytest.mark.parametrize(
    "leading",
    [
        [1, 1, 1, 0.5],
        [1, 1 - 1e-7, 1 - 2e-7, 0.5],
        [1, 0.5, 0.3, 0.3 - 3e-8],
        [1, 0.5, 0.3, 0.3 - 3e-5],
        [1e2, 1, 0.5, 0.3],
        [1e9, 1, 0.5, 0.3],
    ],
    ids=str,
)
def test_spectrum_below_float32_resolution(leading):
    matrix = make_from_spectrum([*leading, *0.2 * 0.9 ** np.arange(60)])
    with warnings.catch_warnings(action="ignore"):
        assert_exact(mds.classical(matrix, 3), matrix)


def test_exact_tie_warns():
    matrix = make_from_spectrum([1, 0.5, 0.5, *0.2 * 0.9 ** np.arange(60)])
    with pytest.warns(mds.MDSWarning, match="tied"):
        mds.classical(matrix)


def test_rounding_errors_give_no_component_and_no_negative_eigenvalue():
    matrix = make_from_spectrum([2, 1])
    assert mds.classical(matrix).min_eigenvalue_bound == 0
    with pytest.warns(mds.MDSWarning, match="positive eigenvalues"):
        assert not mds.classical(matrix, 3).coordinates[:, 2].any()


@pytest.mark.parametrize(
    "options",
    [
        {"correction": "lingoes"},
        {"correction": "cailliez"},
        {"correction": "sqrt"},
        {"covariates": np.arange(N) % 7.0},
        {"compute_min_eigenvalue": True},
    ],
    ids=lambda options: str(*options),
)
def test_options_match_dense_solver(options):
    matrix = make_distances()
    result, expected = (mds.classical(matrix, solver=name, **options) for name in ("auto", "syevr"))
    assert_allclose(result.eigenvalues, expected.eigenvalues, rtol=1e-11)
    assert_allclose(result.coordinates, expected.coordinates, atol=1e-6)
    if result.min_eigenvalue is not None:
        assert_allclose(result.min_eigenvalue, expected.min_eigenvalue, rtol=1e-11)


@pytest.mark.parametrize("separation", [10, 20, 30, 50])
def test_covariates_that_remove_most_variance(separation):
    groups = np.arange(300) % 3
    for seed in range(12):
        rng = np.random.default_rng(seed)
        points = rng.standard_normal((300, 30)) / np.sqrt(np.arange(1, 31))
        matrix = pdist(points + separation * rng.standard_normal((3, 30))[groups])
        result = mds.classical(matrix, covariates=groups.astype(str))
        assert result.min_eigenvalue_bound == 0


def test_batch_writes_a_copy_per_item():
    stack = [make_distances(200, seed) for seed in range(3)]
    expected = [mds.classical(matrix, n_threads=1).coordinates for matrix in stack]
    assert_array_equal(mds.classical_batch(stack, n_threads=1).coordinates, expected)


@pytest.mark.parametrize(("solver", "low", "high"), [("auto", 0.25, 0.45), ("lanczos", 0, 0.15)])
def test_only_auto_makes_a_copy(solver, low, high):
    matrix = make_distances(1400)
    tracemalloc.start()
    try:
        mds.classical(matrix, solver=solver)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert low <= peak / matrix.nbytes < high
