"""Sample weights and corrections, in the fit and in `transform`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from support import (
    CITIES,
    REFERENCE_SETS,
    SOLVERS,
    assert_exact,
    assert_same_components,
    compute_gram,
    load_reference,
    make_distances,
    make_points,
    needs_data,
)

import mds

pytestmark = pytest.mark.parametrize("solver", SOLVERS)


def apply_correction(matrix, correction):
    """Return the corrected distances and the additive constant, computed densely."""
    n, off_diagonal = len(matrix), 1 - np.eye(len(matrix))
    if correction == "lingoes":
        constant = -np.linalg.eigvalsh(compute_gram(matrix))[0]
        return np.sqrt(matrix**2 + 2 * constant * off_diagonal), constant
    if correction == "cailliez":
        blocks = [
            [np.zeros((n, n)), 2 * compute_gram(matrix)],
            [-np.eye(n), -4 * compute_gram(np.sqrt(matrix))],
        ]
        constant = np.linalg.eigvals(np.block(blocks)).real.max()
        return matrix + constant * off_diagonal, constant
    return (np.sqrt(matrix) if correction else matrix), None


@pytest.mark.parametrize("correction", [None, "lingoes", "cailliez", "sqrt"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n", [13, 170])
def test_correction_matches_dense_reference(solver, correction, weighted, n):
    matrix = make_distances(n)
    weights = np.random.default_rng(0).lognormal(0, 2, n) if weighted else None
    expected, constant = apply_correction(matrix, correction)
    for data, options in [
        (matrix, {}),
        (matrix**2, {"squared": True}),
        (make_points(n), {"metric": "cityblock"}),
    ]:
        result = mds.classical(
            data.copy(),
            3,
            correction=correction,
            weights=weights,
            solver=solver,
            overwrite=True,
            **options,
        )
        assert_exact(result, expected, weights)
        assert result.correction_constant == (constant and pytest.approx(constant, rel=1e-9))
        assert_allclose(
            result.eigenvalues / result.explained, np.trace(compute_gram(expected, weights))
        )
        assert_allclose(result.transform(data), result.coordinates, atol=1e-6 * expected.max())
        assert_allclose(result.pairs(data).original, squareform(matrix))
    values = np.linalg.eigvalsh(compute_gram(expected, weights))[::-1]
    spectrum = mds.spectrum(matrix, correction=correction, weights=weights)
    assert_allclose(spectrum, values, atol=1e-10 * values[0])


@pytest.mark.parametrize(("correction", "power"), [("cailliez", 1), ("lingoes", 1), ("sqrt", 0.5)])
def test_correction_at_extreme_scale(solver, correction, power):
    expected = mds.classical(CITIES, correction=correction).coordinates * 1e-90**power
    result = mds.classical(CITIES * 1e-90, correction=correction, solver=solver)
    assert_same_components(result.coordinates, expected)
    assert_same_components(result.transform(CITIES * 1e-90), expected)


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_correction_constant_is_zero_for_euclidean_input(solver, correction):
    for data, metric in [
        (pdist(make_points(300)), "precomputed"),
        (np.sqrt(make_distances(300)), "precomputed"),
        (make_points(300), "euclidean"),
    ]:
        result = mds.classical(data, metric=metric, correction=correction, solver=solver)
        assert result.correction_constant == 0


def test_transform_corrects_all_but_first_zero_per_row(solver):
    result = mds.classical(CITIES, correction="cailliez", solver=solver)
    precorrected = mds.classical(apply_correction(CITIES, "cailliez")[0])
    new = np.array([[90, 0, 70, 0, 30, 50.0], [1, 2, 3, 4, 5, 6]])
    shifted = new + result.correction_constant
    shifted[0, 1] = 0
    assert_allclose(result.transform(new), precorrected.transform(shifted))


def test_integer_weights_equal_repeated_samples(solver):
    points, repeat_counts = make_points(30), np.arange(30) % 3 + 1
    weighted = mds.classical(pdist(points, "cityblock"), weights=repeat_counts, solver=solver)
    repeated = mds.classical(pdist(points.repeat(repeat_counts, axis=0), "cityblock"))
    assert_allclose(
        weighted.coordinates.repeat(repeat_counts, axis=0), repeated.coordinates, atol=1e-6
    )


def test_weights_are_aligned_by_label(solver):
    weights = pd.Series([1, 2, 3, 4, 5, 6], list("ABCDEF"))
    result = mds.classical(CITIES, labels="ABCDEF", weights=weights[::-1], solver=solver)
    assert_exact(result, CITIES, weights.to_numpy())


@needs_data
@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_corrections_weights_and_transform_match_r(solver, name):
    matrix, r_results = load_reference(name)
    for key in ("cailliez", "lingoes", "weighted"):
        expected = r_results[key]
        options = {"weights": expected["weights"]} if key == "weighted" else {"correction": key}
        result = mds.classical(matrix, 3, solver=solver, **options)
        tolerance = 1e-7 if name == "iris" else 1e-10  # R's constant for iris is rounding error
        assert_allclose(result.eigenvalues, expected["eigenvalues"][:3], rtol=tolerance)
        assert_same_components(result.coordinates, expected["points"])
        if key != "weighted":
            constant = 0 if name == "iris" else expected["constant"]
            assert result.correction_constant == pytest.approx(constant, rel=1e-10, abs=0)

    expected = r_results["out_of_sample"]
    result = mds.classical(matrix[:-3, :-3], 3, solver=solver)
    assert_same_components(
        np.vstack([result.coordinates, result.transform(matrix[-3:, :-3])]),
        expected["train_points"] + expected["points"],
    )


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "weights",
    [
        np.r_[1e12, np.ones(29)],
        np.r_[np.ones(29), 1e18],
        np.r_[np.ones(27), 1e-24, 1e-40, 1e-80],
        np.r_[np.full(29, 1e100), 1e-300],
        10 ** np.random.default_rng(0).uniform(-30, 0, 30),
    ],
)
def test_extreme_weight_ratios_match_weighted_pca(solver, weights, overwrite):
    """The reference is weighted PCA, which never divides by a weight."""
    points = make_points(30)
    matrix = np.linalg.norm(points[:, None] - points, axis=2)
    centered = points - points[weights.argmax()]
    centered -= weights / weights.sum() @ centered
    expected = centered @ np.linalg.eigh(centered.T * weights @ centered)[1][:, :-3:-1]
    for result, new in [
        (mds.classical(matrix.copy(), weights=weights, solver=solver, overwrite=overwrite), matrix),
        (mds.classical(points, metric="euclidean", weights=weights, solver=solver), points),
        (mds.classical(csr_array(points), metric="l2", weights=weights, solver=solver), points),
    ]:
        assert_same_components(result.coordinates, expected)
        assert_same_components(result.transform(new), expected)


@pytest.mark.parametrize("ratio", [1e-7, 1e-8, 1e-9])
def test_small_negative_eigenvalue_is_found(solver, ratio):
    n, values = 300, np.array([1, 0.5, 0.2, *ratio * np.linspace(3, -1, 20)])
    points = np.random.default_rng(0).standard_normal((n, len(values)))
    vectors = np.linalg.qr(points - points.mean(axis=0))[0]
    squared = ((vectors[:, None] - vectors) ** 2) @ values
    for seed in range(5):
        options = {"squared": True, "solver": solver, "random_state": seed}
        corrected = mds.classical(squared, correction="lingoes", **options)
        assert_allclose(corrected.correction_constant, ratio, rtol=1e-4)
        result = mds.classical(squared, compute_min_eigenvalue=True, **options)
        assert_allclose(result.min_eigenvalue, -ratio, rtol=1e-4)
