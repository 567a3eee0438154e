"""Plots of curved spaces, stress diagnostics, INDSCAL and batches."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from planted import compute_geodesics, make_distances, make_sphere_points
from scipy.spatial.distance import pdist, squareform

import mds


def create_axes(**options):
    return Figure().add_subplot(**options)


def get_sorted_points(ax, index=0):
    return np.sort(np.asarray(ax.collections[index].get_offsets()), axis=0)


def test_hyperbolic_plot_is_poincare_disk():
    matrix = squareform(make_distances("hyperbolic", 20))
    result = mds.smacof(matrix, geometry="hyperbolic")
    ax = result.plot(new=matrix[:3], ax=create_axes())
    np.testing.assert_array_equal(get_sorted_points(ax), np.sort(result.coordinates, axis=0))
    np.testing.assert_allclose(get_sorted_points(ax, 1), np.sort(result.coordinates[:3], 0), 1e-6)
    assert [patch.radius for patch in ax.patches] == [1]
    assert "Poincaré disk, curvature \N{MINUS SIGN}1;" in ax.texts[-1].get_text()


@pytest.mark.parametrize("max_angle", [0.1, np.pi])
def test_spherical_plot_preserves_area(max_angle):
    distances = compute_geodesics(make_sphere_points(30, max_angle=max_angle), "spherical")
    result = mds.smacof(3 * distances, geometry="spherical")
    ax = result.plot(ax=create_axes())
    # The proportion of the sphere above a height is linear in that height.
    expected = np.sort((1 - result.coordinates[:, 2] / 3) / 2)
    actual = np.sort((np.asarray(ax.collections[0].get_offsets()) ** 2).sum(axis=1))
    np.testing.assert_allclose(actual, expected, atol=1e-6)
    assert (ax.get_ylim()[1] < 0.2) == (max_angle == 0.1)


@pytest.mark.parametrize("geometry", ["spherical", "hyperbolic"])
def test_curved_plots_support_other_dimensions(geometry):
    distances = make_distances(geometry, 12, 3)
    result = mds.smacof(distances, 3, geometry=geometry)
    assert len(result.plot_axis_grid(figure=Figure()).axes) == 3
    assert result.plot(ax=create_axes(projection="3d")).get_zlabel() == "MDS3"
    line = mds.smacof(distances, 1, geometry=geometry, n_init=1).plot(ax=create_axes())
    assert not get_sorted_points(line)[:, 1].any()


def test_marker_area_is_proportional_to_stress():
    result = mds.smacof(make_distances("euclidean", 15, 4))
    (collection,) = result.plot(size_by_stress=True, ax=create_axes()).collections
    order = np.argsort(collection.get_offsets()[:, 0])
    ratios = (
        collection.get_sizes()[order] / result.object_stress[result.coordinates[:, 0].argsort()]
    )
    np.testing.assert_allclose(ratios, ratios[0])
    with pytest.raises(mds.ParameterError) as error:
        mds.classical([3, 4, 5]).plot(size_by_stress=True)
    assert error.value.parameter == "size_by_stress"


def test_stress_curve_plot_has_one_point_per_dimension():
    curve = mds.compute_stress_curve(make_distances("euclidean", 10, 4), 3)
    (line,) = curve.plot(ax=create_axes()).lines
    np.testing.assert_array_equal(line.get_xydata().T, [curve.n_components, curve.stress])


@pytest.mark.parametrize("k", [1, 2, 3])
def test_indscal_plot_shows_embedding_and_weights(k):
    points = np.random.default_rng(0).standard_normal((10, 3))
    result = mds.fit_indscal({"a": pdist(points), "$b$": pdist(points * [3, 1, 2])}, k, n_init=1)
    embedding_ax, weights_ax = result.plot(ax=create_axes()).figure.axes
    weights_ax.figure.draw_without_rendering()
    for ax, values in (embedding_ax, result.coordinates), (weights_ax, result.subject_weights):
        np.testing.assert_array_equal(get_sorted_points(ax)[:, :k], np.sort(values[:, :2], axis=0))
    assert {text.get_text() for text in weights_ax.texts} == {"a", "$b$"}


def test_batch_plot_shows_aligned_items_and_consensus():
    stack = [make_distances("euclidean", 8, noise=noise) for noise in (0, 0.1, 0.2)]
    batch = mds.classical_batch([*stack, -stack[0]], on_error="nan")
    aligned = mds.align(batch)
    for ax in batch.plot(ax=create_axes()), aligned.plot(ax=create_axes()):
        np.testing.assert_allclose(get_sorted_points(ax), np.sort(aligned.consensus, axis=0))
        replicates = ax.lines[-1].get_xydata()[:24]
        np.testing.assert_allclose(replicates, aligned.coordinates[:3].reshape(-1, 2))
    assert (
        batch[1].plot(ax=create_axes()).get_xlabel() == mds.classical(stack[1]).plot().get_xlabel()
    )
    with pytest.raises(mds.ParameterError, match="failed"):
        batch[3].plot()
