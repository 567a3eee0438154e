import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import CITIES, make_distances

import mds


def test_few_pairs_are_scattered_with_equal_limits(cities, ax):
    pairs = cities.pairs(CITIES)
    assert pairs.plot(ax=ax) is ax
    assert_array_equal(ax.collections[0].get_offsets().T, [pairs.original, pairs.fitted])
    assert ax.get_xlim() == ax.get_ylim()


@pytest.mark.parametrize("ordinal", [False, True])
def test_many_pairs_are_binned(ax, ordinal):
    distances = make_distances(110)
    result = mds.smacof(distances, ordinal=True) if ordinal else mds.classical(distances)
    pairs = result.pairs(distances)
    (image,) = pairs.plot(ax=ax).images
    limits = np.reshape(image.get_extent(), (2, 2))
    expected, _, _ = np.histogram2d(pairs.original, pairs.fitted, image.get_array().shape, limits)
    assert_array_equal(image.get_array().filled(0), expected.T)
    assert expected.sum() == len(pairs)


def test_ordinal_diagram_has_independent_limits_and_names_step_line(ax):
    distances = make_distances(10) + 1000 * (1 - np.eye(10))
    pairs = mds.smacof(distances, ordinal=True).pairs(distances)
    pairs.plot(ax=ax)
    assert 1000 < ax.get_xlim()[0] < pairs.original.min()
    assert ax.get_xlim() != ax.get_ylim()
    assert ax.get_aspect() == "auto"
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Monotone regression"]


@pytest.mark.parametrize("pair_weights", [None, np.arange(190) % 4 * 1e300])
def test_ordinal_pairs_report_stress(ax, pair_weights):
    distances = make_distances(20)
    result = mds.smacof(distances, ordinal=True, pair_weights=pair_weights)
    pairs = result.pairs(distances, pair_weights=pair_weights)
    assert pairs.stress == pytest.approx(result.stress)
    assert pairs.plot(ax=ax).get_title() == f"Stress-1 {result.stress:.3g}"
    assert repr(pairs).endswith(f"Stress-1 {result.stress:.4g} over {len(pairs)} pairs")
