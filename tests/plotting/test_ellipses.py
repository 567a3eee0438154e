from copy import replace

import numpy as np
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from scipy.stats import chi2
from support import make_points

import mds


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("ellipses", "level"), [(0.5, 0.5), (True, 0.95)])
def test_ellipse_is_contour_of_mahalanobis_distance(ax, ellipses, level, is_weighted):
    weights = np.arange(1.0, 41) if is_weighted else None
    result = mds.classical(make_points(40, 4), 3, metric="euclidean", weights=weights)
    result.plot(axes=(3, 1), color=list("xy") * 20, ellipses=ellipses, ax=ax)
    angles = np.linspace(0, 6, 9)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    assert len(ax.patches) == 2
    for code, patch in enumerate(ax.patches):
        points = result.coordinates[code::2, [2, 0]]
        group_weights = weights[code::2] if is_weighted else None
        outline = patch.get_patch_transform().transform(circle)
        offsets = outline - np.average(points, axis=0, weights=group_weights)
        precision = np.linalg.inv(np.cov(points.T, aweights=group_weights))
        assert_allclose(((offsets @ precision) * offsets).sum(axis=1), chi2.ppf(level, 2))
        assert all(ax.viewLim.contains(*point) for point in outline)
        legend_color = ax.get_legend().legend_handles[code].get_color()
        assert to_hex(patch.get_edgecolor()) == to_hex(legend_color)


def test_ellipse_holds_level_of_normal_sample(cities, ax):
    points = np.random.default_rng(0).multivariate_normal([3, -1], [[4, 1.5], [1.5, 1]], 4000)
    (patch,) = replace(cities, coordinates=points, labels=None).plot(ellipses=0.8, ax=ax).patches
    radii = np.linalg.norm(patch.get_patch_transform().inverted().transform(points), axis=1)
    assert (radii < 1).mean() == pytest.approx(0.8, abs=0.02)


def test_small_and_missing_groups_have_no_ellipse(cities, ax):
    with pytest.warns(mds.MDSWarning, match="no ellipse: 'y'"):
        cities.plot(color=["x", "x", "x", "y", "y", None], ellipses=0.95, ax=ax)
    assert len(ax.patches) == 1
