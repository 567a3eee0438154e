"""Spherical and hyperbolic fits."""

import itertools
import pickle

import numpy as np
import pytest
from planted import (
    compute_fitted,
    compute_geodesics,
    make_ball_points,
    make_distances,
    make_sphere_points,
    make_tree_distances,
)
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import mds

SIGNS = {"spherical": 1, "hyperbolic": -1}
parametrize_geometry = pytest.mark.parametrize("geometry", SIGNS)
PLANTED = {
    "whole sphere": ("spherical", make_sphere_points(130)),
    "hemisphere": ("spherical", make_sphere_points(40, max_angle=np.pi / 2)),
    "cap": ("spherical", make_sphere_points(130, max_angle=0.05)),
    "circle": ("spherical", make_sphere_points(30, 1)),
    "4-sphere": ("spherical", make_sphere_points(60, 4)),
    "small disk": ("hyperbolic", make_ball_points(130, max_norm=0.1)),
    "disk": ("hyperbolic", make_ball_points(40)),
    "large disk": ("hyperbolic", make_ball_points(130, max_norm=10)),
    "3-ball": ("hyperbolic", make_ball_points(130, 3)),
}


def compute_relative_error(fitted, original):
    unit = original.max()
    return np.linalg.norm(fitted / unit - original / unit) / np.linalg.norm(original / unit)


@pytest.mark.parametrize("radius", [1e-60, 1, 6371, 1e60])
@pytest.mark.parametrize("name", PLANTED)
def test_planted_configuration_and_curvature_are_recovered(name, radius):
    geometry, points = PLANTED[name]
    distances = compute_geodesics(points, geometry) * radius
    result = mds.smacof(distances, points.shape[1] - (geometry == "spherical"), geometry=geometry)
    assert result.coordinates.shape == points.shape
    assert compute_relative_error(compute_fitted(result), distances) < 1e-6
    assert result.curvature * radius**2 == pytest.approx(SIGNS[geometry], rel=1e-4)


@parametrize_geometry
@pytest.mark.parametrize("n", [40, 300])
@pytest.mark.parametrize("is_fixed", [False, True])
def test_missing_distances_are_recovered(geometry, n, is_fixed):
    distances = make_distances(geometry, n)
    incomplete = np.where(np.random.default_rng(0).random(len(distances)) < 0.4, np.nan, distances)
    curvature = SIGNS[geometry] if is_fixed else None
    result = mds.smacof(incomplete, geometry=geometry, curvature=curvature)
    assert compute_relative_error(compute_fitted(result), distances) < 1e-6


@parametrize_geometry
def test_ordinal_fit_inverts_monotone_distortion(geometry):
    distances = make_distances(geometry, 60)
    result = mds.smacof(distances**1.5 + 1, geometry=geometry, ordinal=True, n_init=1)
    assert result.stress < 1e-4
    assert np.corrcoef(compute_fitted(result), distances)[0, 1] > 0.9999


def test_ordinal_fit_does_not_make_samples_equidistant():
    """With unbounded negative curvature, that would reduce stress-1."""
    distances = make_distances("hyperbolic", 100, noise=0.1)
    result = mds.smacof(distances, geometry="hyperbolic", ordinal=True, n_init=2)
    fitted, planted = compute_fitted(result), make_distances("hyperbolic", 100)
    assert fitted.std() / fitted.mean() == pytest.approx(planted.std() / planted.mean(), rel=0.3)
    assert spearmanr(fitted, planted).statistic > 0.99


@parametrize_geometry
@pytest.mark.parametrize("noise", [0, 1e-3])
def test_euclidean_data_has_curvature_near_zero(geometry, noise):
    distances = make_distances("euclidean", 80, noise=noise)
    result = mds.smacof(distances, geometry=geometry)
    assert 0 < SIGNS[geometry] * result.curvature < 1e-6 + 3 * noise
    assert compute_relative_error(compute_fitted(result), distances) < 1e-6 + 1.1 * noise


@parametrize_geometry
def test_collinear_data_has_curvature_near_zero(geometry):
    result = mds.smacof(pdist(np.linspace(0, 1, 20)[:, None]), geometry=geometry)
    assert abs(result.curvature) < 1e-5


def test_outlier_stays_inside_poincare_ball():
    distances = pdist(np.vstack([np.random.default_rng(0).random((120, 2)), [1e7, 0]]))
    result = mds.smacof(distances, geometry="hyperbolic", n_init=2)
    assert compute_relative_error(compute_fitted(result), distances) < 1e-5


@pytest.mark.parametrize("depth", [3, 5, 7])
def test_binary_tree_has_half_the_euclidean_error(depth):
    distances = make_tree_distances(depth)
    result = mds.smacof(distances, geometry="hyperbolic")
    error = compute_relative_error(compute_fitted(result), distances)
    assert error == pytest.approx(result.stress, rel=1e-4)
    assert error < 0.5 * mds.smacof(distances).stress


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@parametrize_geometry
@pytest.mark.parametrize("ordinal", [False, True])
@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_reported_stress_matches_embedding(geometry, ordinal, k):
    for n, is_weighted in itertools.product([5, 8, 9, 17, 70], [False, True]):
        distances = make_distances(geometry, n, noise=0.2).round(1)
        weights = np.random.default_rng(n).uniform(0.1, 1, len(distances)) ** is_weighted
        options = {"ordinal": ordinal, "pair_weights": weights if is_weighted else None}
        result = mds.smacof(distances, k, geometry=geometry, n_init=1, max_iter=8, **options)
        fitted, targets = compute_fitted(result), distances.copy()
        if ordinal:
            order = np.lexsort((fitted, distances))
            targets[order] = isotonic_regression(fitted[order], weights=weights[order]).x
        norm = weights @ (fitted if ordinal else distances) ** 2
        expected = np.sqrt(weights @ (fitted - targets) ** 2 / norm)
        assert result.stress == pytest.approx(expected, abs=1e-7)


@parametrize_geometry
def test_fitted_curvature_minimizes_stress(geometry):
    distances = make_distances(geometry, 50, noise=0.1)
    result = mds.smacof(distances, geometry=geometry, n_init=1)
    for factor in (0.98, 1.02):
        curvature = factor * result.curvature
        fixed = mds.smacof(distances, geometry=geometry, curvature=curvature, init=result)
        assert fixed.curvature == curvature
        assert fixed.stress == pytest.approx(
            compute_relative_error(compute_fitted(fixed), distances)
        )
        assert fixed.stress > result.stress


@parametrize_geometry
def test_result_as_init_is_a_minimum(geometry):
    distances = make_distances(geometry, 50, noise=0.1)
    result = mds.smacof(distances, geometry=geometry, n_init=1, tol=1e-10)
    again = mds.smacof(distances, geometry=geometry, init=result)
    assert again.n_iter <= 3
    np.testing.assert_allclose(again, result, atol=1e-4)


def test_spherical_coordinates_are_centered_on_last_axis():
    points = make_sphere_points(40, max_angle=1)
    result = mds.smacof(5 * compute_geodesics(points, "spherical"), geometry="spherical")
    np.testing.assert_allclose(np.linalg.norm(result, axis=1), result.curvature**-0.5)
    mean = result.coordinates.mean(axis=0)
    np.testing.assert_allclose(mean, [0, 0, 5 * np.linalg.norm(points.mean(axis=0))], atol=1e-6)


def test_antipodal_samples_are_fitted():
    octahedron = np.vstack([np.eye(3), -np.eye(3)])
    distances = compute_geodesics(octahedron, "spherical")
    result = mds.smacof(distances, geometry="spherical")
    np.testing.assert_allclose(result.pairs(distances).fitted, distances, atol=1e-6)


@parametrize_geometry
@pytest.mark.parametrize("distances", [[4], [1, 1, 1], [0, 2, 2], np.zeros(6)])
def test_trivial_inputs_are_fitted_exactly(geometry, distances):
    k = 1 if len(distances) == 1 else 2
    result = mds.smacof(distances, k, geometry=geometry)
    np.testing.assert_allclose(result.pairs(distances).fitted, distances, atol=1e-6)


@parametrize_geometry
@pytest.mark.parametrize("ordinal", [False, True])
def test_thread_count_changes_only_rounding(geometry, ordinal):
    distances = make_distances(geometry, 260, noise=0.1).round(1)
    serial, parallel = (
        mds.smacof(distances, geometry=geometry, ordinal=ordinal, n_threads=count)
        for count in (1, 3)
    )
    assert parallel.stress == pytest.approx(serial.stress, rel=1e-3)


@parametrize_geometry
@pytest.mark.parametrize("ordinal", [False, True])
def test_saved_and_pickled_models_are_identical(geometry, ordinal, tmp_path):
    distances = make_distances(geometry, 20, noise=0.1)
    result = mds.smacof(distances, geometry=geometry, ordinal=ordinal, n_init=3)
    np.testing.assert_allclose(result.pairs(distances).fitted, compute_fitted(result))
    assert f"{geometry.capitalize()} geometry with curvature" in repr(result)
    result.save(tmp_path / "model.npz")
    new = [distances[:20]]
    for copy in mds.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(result)):
        assert (repr(copy), copy.curvature) == (repr(result), result.curvature)
        np.testing.assert_array_equal(copy.object_stress, result.object_stress)
        np.testing.assert_array_equal(copy.transform(new), result.transform(new))


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"geometry": "toroidal"}, "geometry"),
        ({"curvature": 1}, "curvature"),
        ({"geometry": "spherical", "curvature": -1}, "curvature"),
        ({"geometry": "spherical", "curvature": 100}, "curvature"),
        ({"geometry": "spherical", "n_components": 10}, "n_components"),
        ({"geometry": "spherical", "init": np.eye(10, 2)}, "init"),
        ({"geometry": "spherical", "init": np.eye(10, 3)}, "init"),
        ({"geometry": "hyperbolic", "curvature": 0}, "curvature"),
        ({"geometry": "hyperbolic", "curvature": -1e6}, "curvature"),
        ({"geometry": "hyperbolic", "curvature": -1e-300}, "curvature"),
        ({"geometry": "hyperbolic", "curvature": np.nan}, "curvature"),
        ({"geometry": "hyperbolic", "init": np.eye(10, 2)}, "init"),
    ],
)
def test_invalid_parameter_raises(options, parameter):
    with pytest.raises(mds.ParameterError) as error:
        mds.smacof(make_distances("euclidean", 10), **options)
    assert error.value.parameter == parameter


@parametrize_geometry
def test_unrepresentable_curvature_raises(geometry):
    with pytest.raises(mds.ParameterError, match="Rescale"):
        mds.smacof(1e200 * make_distances(geometry, 10), geometry=geometry)


@parametrize_geometry
def test_linear_methods_raise(geometry):
    result = mds.smacof(make_distances(geometry, 10), geometry=geometry)
    values = np.arange(10.0)
    for call in (
        lambda: result.arrows(values),
        lambda: result.fit_variables(values),
        lambda: result.plot(arrows=values),
        lambda: result.plot(ellipses=0.9),
        lambda: mds.align([result, result]),
        lambda: mds.align(result.coordinates, result),
    ):
        with pytest.raises(mds.ParameterError, match="requires Euclidean coordinates"):
            call()
