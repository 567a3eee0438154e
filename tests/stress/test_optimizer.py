"""The compiled isotonic regression and optimizer, against SciPy."""

import numpy as np
import pytest
from planted import compute_geodesics, make_distances, make_points
from scipy.optimize import isotonic_regression, minimize
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import pdist, squareform

from _cymds import (
    ArraySource,
    EuclideanGeometry,
    MetricStress,
    OrdinalStress,
    ThreadPool,
    TilePasses,
    fill_missing_distances,
    minimize_stress,
    summarize_distances,
)
from mds._analysis.spaces import SPACES

NO_EXTRAS = np.empty(0)


def make_stress(stress_class, distances, weights, pool):
    source = ArraySource(distances, len(squareform(distances)))
    return stress_class(
        source, summarize_distances(TilePasses(source, pool).make_scanner()), weights, pool
    )


def compute_reference_disparities(distances, fitted, weights):
    order, disparities = np.lexsort((fitted, distances)), np.empty(len(fitted))
    disparities[order] = isotonic_regression(fitted[order], weights=weights[order]).x
    return disparities


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("decimals", [15, 2, 0], ids=["no ties", "short ties", "long ties"])
@pytest.mark.parametrize("n", [5, 60, 150])
def test_isotonic_regression_matches_scipy(n, decimals, is_weighted, n_threads):
    rng = np.random.default_rng(n)
    points = rng.standard_normal((n, 3))
    distances = pdist(points).round(decimals)
    weights = rng.lognormal(size=len(distances)) if is_weighted else np.ones(len(distances))
    with ThreadPool(n_threads) as pool:
        stress = make_stress(OrdinalStress, distances, weights if is_weighted else None, pool)
        geometry = EuclideanGeometry(stress, 2)
        # Each regression reuses the blocks and the order of the previous one.
        for step_size in (0, 1e-3, 0.1, 1e-6, 2):
            points = points[:, :2] + step_size * rng.standard_normal((n, 2))
            fitted = pdist(points)
            expected = compute_reference_disparities(distances, fitted, weights)
            np.testing.assert_allclose(
                geometry.sum_residuals(points, NO_EXTRAS),
                squareform(weights * (fitted - expected) ** 2).sum(axis=1),
                rtol=1e-9,
                atol=1e-20,
            )
            for distance, lowest, highest in stress.get_disparity_table()[0][::17]:
                tie = expected[distances == distance]
                assert (lowest, highest) == pytest.approx((tie.min(), tie.max()), rel=1e-11)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("stress_class", [MetricStress, OrdinalStress])
@pytest.mark.parametrize("name", SPACES)
def test_minimum_matches_scipy(name, stress_class, is_weighted):
    n, space = 12, SPACES[name](1.0)
    distances = make_distances(name, n, noise=0.1)
    weights = np.random.default_rng(0).uniform(0.2, 1, len(distances)) ** is_weighted
    with ThreadPool(1) as pool:
        stress = make_stress(stress_class, distances, weights if is_weighted else None, pool)
        start = space.to_normal(make_points(name, n))
        geometry = space.make_geometry(stress, 2, fits_scale=False)
        scaled = SPACES[name](1 / stress.unit)
        *_, actual, _, converged = minimize_stress(
            geometry, scaled.to_points(start / stress.unit), np.array([scaled.radius]), 500, 1e-10
        )

    def compute_stress(flat):
        fitted = compute_geodesics(space.to_coordinates(flat.reshape(n, 2)), name)
        targets, norm = distances, weights @ distances**2
        if stress_class is OrdinalStress:
            targets = compute_reference_disparities(distances, fitted, weights)
            targets *= np.sqrt(norm / (weights @ targets**2))
        return weights @ (fitted - targets) ** 2 / norm

    expected = minimize(compute_stress, start.ravel(), method="BFGS", options={"gtol": 1e-7})
    assert converged
    assert actual == pytest.approx(np.sqrt(expected.fun), rel=1e-5)


@pytest.mark.parametrize("name", ["spherical", "hyperbolic"])
def test_geodesic_kernel_is_accurate(name):
    """Sample 0 is at the origin, so its distances are the norms of the others."""
    space = SPACES[name](1.0)
    for norm in np.geomspace(1e-9, 3.14 if name == "spherical" else 24, 200):
        with ThreadPool(1) as pool:
            geometry = space.make_geometry(
                make_stress(MetricStress, np.array([2 * norm]), None, pool), 1, False
            )
            residuals = geometry.sum_residuals(space.to_points(np.array([[0], [norm]])), np.ones(1))
        assert np.sqrt(residuals[0]) == pytest.approx(norm, rel=1e-12, abs=0)


def test_filled_distances_match_scipy():
    distances = make_distances("euclidean", 70)
    distances[np.random.default_rng(0).random(len(distances)) < 0.8] = np.inf
    graph = squareform(distances)
    actual = fill_missing_distances(graph, np.arange(70), ThreadPool(1))
    np.testing.assert_allclose(actual, dijkstra(graph), rtol=1e-14)
