"""Accuracy of `classical` against a dense reference, a worked example and R."""

import json
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from support import (
    CITIES,
    DATA,
    REFERENCE_SETS,
    SOLVERS,
    assert_exact,
    assert_same_components,
    compute_gram,
    load_atlas,
    load_reference,
    make_distances,
    needs_data,
)

import mds


@pytest.mark.parametrize("solver", SOLVERS)
def test_cities_match_worked_example(solver):
    result = mds.classical(CITIES, solver=solver)
    assert_allclose(result.eigenvalues, [112095.336, 16587.9516])
    assert_allclose(result.min_eigenvalue_bound, -2174.36195)
    assert_allclose(
        result.pairs(CITIES).fitted[[0, 1, 7, 14]],
        [411.073, 213.3703, 132.0087, 113.5375],
        atol=1e-4,
    )


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("total", "proportion"), [("trace", 1.0052), ("positive", 0.9866), ("absolute", 0.9688)]
)
def test_total_sets_explained_denominator(solver, total, proportion):
    result = mds.classical(CITIES, total=total, solver=solver)
    assert result.explained.sum() == pytest.approx(proportion, abs=5e-5)
    assert mds.classical(CITIES, 1, total=total).explained[0] == pytest.approx(result.explained[0])


def test_spectrum_matches_worked_example():
    expected = [112095.336, 16587.9516, 1742.08581, 0, -231.511752, -2174.36195]
    assert_allclose(mds.spectrum(CITIES), expected)


@pytest.mark.filterwarnings("ignore:n_components.* exceeds")
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_small_sizes_match_dense_reference(solver, dtype):
    for n in range(1, 71):
        matrix = make_distances(n).astype(dtype)
        for k in {1, min(3, n), min(9, n), n}:
            assert_exact(mds.classical(matrix, k, solver=solver), matrix)
            assert_exact(mds.classical(squareform(matrix), k, solver=solver), matrix)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("n", "k"), [(257, 2), (333, 40), (701, 7)])
def test_large_sizes_match_dense_reference(solver, n, k):
    matrix = make_distances(n)
    result = mds.classical(matrix, k, solver=solver)
    assert_exact(result, matrix)
    min_eigenvalue = np.linalg.eigvalsh(compute_gram(matrix))[0]
    assert (
        min_eigenvalue * (1 + 1e-9)
        <= result.min_eigenvalue_bound
        <= min_eigenvalue + 0.01 * result.eigenvalues[0]
    )


def test_rows_longer_than_tile_width():
    positions = np.linspace(0, 1, 4203) ** 2
    result = mds.classical(np.abs(positions - positions[:, None]), 1)
    assert_same_components(result.coordinates, (positions - positions.mean())[:, None])


@pytest.mark.parametrize(
    ("solver", "expected_solver"),
    [("auto", "bisection"), ("syevr", "syevr"), ("lanczos", "lanczos")],
)
def test_flat_spectrum_matches_dense_reference(solver, expected_solver):
    noise = squareform(np.random.default_rng(0).random(180 * 179 // 2))
    result = mds.classical(noise, 10, solver=solver, n_threads=1)
    assert_exact(result, noise)
    assert result.report.solver == expected_solver


def test_double_center_and_spectrum_match_dense_reference():
    for n in [*range(1, 40), 300, 1100]:
        matrix = make_distances(n)
        expected = compute_gram(matrix)
        for data in (matrix, squareform(matrix)):
            centered = mds.double_center(data)
            assert_allclose(centered, expected, atol=1e-12 * expected.max())
            assert (centered == centered.T).all()
        values = np.linalg.eigvalsh(expected)[::-1]
        assert_allclose(mds.spectrum(matrix), values, atol=1e-12 * values[0])


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("total", ["trace", "positive", "absolute"])
@pytest.mark.parametrize("proportion", [0.1, 0.5, 0.7])
def test_proportion_selects_fewest_components(solver, total, proportion):
    result = mds.classical(make_distances(300), proportion, total=total, solver=solver)
    assert result.explained[:-1].sum() < proportion <= result.explained.sum()
    assert_exact(result, make_distances(300))


def test_proportion_requiring_many_components():
    matrix = squareform(pdist(np.random.default_rng(0).random((600, 30))))
    result = mds.classical(matrix, 0.9)
    assert result.explained[:-1].sum() < 0.9 <= result.explained.sum()


def test_unreachable_proportion_raises_and_preserves_input():
    matrix = CITIES.copy()
    with pytest.raises(ValueError, match=r"at most 0\.981888"):
        mds.classical(matrix, 0.99, total="absolute", overwrite=True)
    assert (matrix == CITIES).all()


@needs_data
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_classical_matches_r(name, solver):
    matrix, r_results = load_reference(name)
    expected = r_results["classical"]
    values = np.array(expected["eigenvalues"])
    result = mds.classical(matrix, 3, solver=solver, compute_min_eigenvalue=True)
    assert_allclose(result.eigenvalues, values[:3], atol=1e-10 * values[0], rtol=0)
    assert_same_components(result.coordinates, expected["points"])
    assert_allclose(result.explained, r_results["ape"]["relative_eigenvalues"][:3])
    assert result.min_eigenvalue == pytest.approx(values[-1], abs=1e-10 * values[0])
    assert_allclose(mds.spectrum(matrix), values, atol=1e-10 * values[0], rtol=0)
    for total, goodness_of_fit in zip(["absolute", "positive"], expected["gof"], strict=True):
        proportions = mds.classical(matrix, 3, total=total, solver=solver).explained
        assert proportions.sum() == pytest.approx(goodness_of_fit)


@needs_data
def test_microbiome_data_uses_lanczos_and_matches_r():
    expected = json.loads((DATA / "large/expected.json").read_bytes())["atlas1006.csv.gz"]
    condensed = pdist(load_atlas(), "braycurtis")
    with warnings.catch_warnings(action="error"):
        result = mds.classical(squareform(condensed), 3)
    assert result.report.solver == "lanczos"
    assert_allclose(result.eigenvalues, expected["top3_eigenvalues"], rtol=1e-12)
    assert_allclose(result.eigenvalues / result.explained, expected["trace"], rtol=1e-12)
    min_eigenvalue = mds.spectrum(condensed)[-1]
    for solver in SOLVERS:
        result = mds.classical(condensed, solver=solver, compute_min_eigenvalue=True)
        assert result.min_eigenvalue == pytest.approx(min_eigenvalue, 1e-10)
