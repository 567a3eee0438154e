import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import CITIES, make_distances

import mds


def get_heights(ax):
    return [bar.get_height() for bar in ax.patches]


def convert_to_percent(ax, eigenvalues):
    """Read values off the proportion axis."""
    ax.figure.draw_without_rendering()
    (axis,) = ax.child_axes
    return np.interp(eigenvalues, ax.get_ylim(), axis.get_ylim())


@pytest.mark.parametrize("total", ["trace", "positive", "absolute"])
def test_scree_shows_proportions_and_cumulative_sum(ax, total):
    result = mds.classical(CITIES, total=total)
    result.plot_scree(mds.spectrum(CITIES), ax=ax)
    heights = get_heights(ax)
    assert_allclose(heights, [112095.336, 16587.9516, 1742.08581, -231.511752, -2174.36195])
    assert_allclose(convert_to_percent(ax, heights[:2]), 100 * result.explained)
    (line,) = [line for line in ax.lines if line.get_label() == "Cumulative"]
    assert_allclose(line.get_ydata(), np.cumsum(heights[:3]))


def test_long_spectrum_is_reduced_to_both_ends(ax):
    spectrum = mds.spectrum(make_distances(100))
    mds.classical(make_distances(100)).plot_scree(spectrum, ax=ax)
    assert get_heights(ax) == [*spectrum[:20], *spectrum[-3:]]
    assert ax.get_xticklabels()[-1].get_text() == "100"


@pytest.mark.parametrize("spectrum", [CITIES, np.arange(6), [3, 2, 1]])
def test_invalid_spectrum_raises(cities, spectrum):
    with pytest.raises(mds.ParameterError) as raised:
        cities.plot_scree(spectrum)
    assert raised.value.parameter == "spectrum"


@pytest.mark.parametrize(
    "options", [{}, {"weights": np.arange(1, 7)}, {"correction": "lingoes"}, {"squared": True}]
)
@pytest.mark.parametrize("scale", [1, 1e120])
def test_default_scree_uses_spectrum_of_fit(ax, options, scale):
    mds.classical(scale * CITIES, 1, total="positive", **options).plot_scree(ax=ax)
    spectrum = mds.spectrum(scale * CITIES, **options)
    assert_allclose(get_heights(ax), spectrum[spectrum != 0])


def test_default_scree_without_spectrum_shows_retained_components_and_bound(cities, ax):
    *retained, bound = get_heights(cities.plot_scree(ax=ax))
    assert retained == list(cities.eigenvalues)
    assert mds.spectrum(CITIES)[-1] * (1 + 1e-9) <= bound < 0
