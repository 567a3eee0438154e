import io
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from support import CITIES, load_atlas, make_distances, needs_data

import mds


def get_arrow_tips(ax):
    return np.column_stack([ax.collections[-1].U, ax.collections[-1].V])


def get_labels(ax):
    return [text for text in ax.texts if text.get_ha() == "center" and text.get_visible()]


def assert_labels_are_clear(ax, points):
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in get_labels(ax)]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert not any(box.count_contains(ax.transData.transform(points)) for box in boxes)
    assert all(ax.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_labels_stay_clear_after_resizing(ax):
    result = mds.classical(make_distances(40), labels=[f"site {i}" for i in range(40)])
    result.plot(ax=ax)
    for size in (9, 7), (5, 4):
        ax.figure.set_size_inches(size)
        assert_labels_are_clear(ax, result.coordinates)
        assert len(get_labels(ax)) == 40


def test_omitted_labels_warn_once_and_return_in_larger_figure():
    result = mds.classical(make_distances(30), labels=[f"a long name {i}" for i in range(30)])
    ax = result.plot(ax=Figure((2, 2)).add_subplot())
    with pytest.warns(mds.MDSWarning, match="of 30 labels"):
        ax.figure.savefig(io.BytesIO())
    ax.figure.savefig(io.BytesIO())
    assert 0 < len(get_labels(ax)) < 30
    ax.figure.set_size_inches(10, 10)
    ax.figure.draw_without_rendering()
    assert len(get_labels(ax)) == 30


def test_labels_respect_zoom_and_user_edits(cities, ax):
    cities.plot(ax=ax)
    ax.texts[5].remove()
    ax.texts[4].set_visible(False)
    x = cities.coordinates[:, 0]
    ax.set_aspect("auto")
    ax.set_xlim(x[1:].min() - 30, x[1:].max() + 30)  # excludes A
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in get_labels(ax)] == list("BCD")


def test_arrows_point_along_gradient_of_best_variables(ax):
    result = mds.classical(make_distances(30), 3)
    x, y, z = result.coordinates.T
    table = pd.DataFrame({"weak": y + 0.1 * x, "up": z, "left": -x, "constant": 1.0})
    result.plot(axes=(1, 3), arrows=table, max_arrows=2, ax=ax)
    tips = {text.get_text(): np.divide(text.xy, np.hypot(*text.xy)) for text in get_labels(ax)}
    assert tips.keys() == {"up", "left"}
    assert_allclose([tips["up"], tips["left"]], [[0, 1], [-1, 0]], atol=1e-9)
    assert_allclose(get_arrow_tips(ax), [text.xy for text in get_labels(ax)])


def test_undetermined_arrow_is_omitted_with_warning(cities, ax):
    table = pd.DataFrame({"complete": CITIES[0], "sparse": [1, 2, 4, None, None, None]})
    with pytest.warns(mds.MDSWarning, match="'sparse'"):
        cities.plot(arrows=table, labels=False, ax=ax)
    assert [text.get_text() for text in get_labels(ax)] == ["complete"]


@pytest.mark.parametrize("palette", [None, ["black", "red", "#c00000"]])
def test_arrow_color_differs_from_groups(cities, ax, palette):
    cities.plot(color=list("xxyyzz"), palette=palette, arrows=CITIES[0], ax=ax)
    arrow_color = to_rgb(ax.collections[-1].get_facecolor()[0])
    group_colors = [to_rgb(handle.get_color()) for handle in ax.get_legend().legend_handles]
    assert np.linalg.norm(np.subtract(group_colors, arrow_color), axis=1).min() > 0.25


@needs_data
@pytest.mark.parametrize("millimeters", [(85, 100), (170, 120)])
def test_arrow_labels_of_dense_plot_are_clear_and_identified(millimeters):
    table = pd.DataFrame(load_atlas()).rename(columns="Genus species {} et rel.".format)
    result = mds.classical(table, metric="braycurtis")
    ax = Figure(np.divide(millimeters, 25.4), layout="constrained").add_subplot()
    assert_labels_are_clear(result.plot(arrows=table, ax=ax), result.coordinates)

    labels = get_labels(ax)
    key_text = " ".join(word for text in ax.texts[10:] for word in text.get_text().split())
    key = dict(re.findall(r"\((\d+)\) (.*?rel\.)", key_text))
    names = [key.get(text.get_text(), " ".join(text.get_text().split())) for text in labels]
    assert len(names) == 10
    assert key or millimeters[0] > 85
    expected, tips = result.arrows(table).to_frame().loc[names].to_numpy(), get_arrow_tips(ax)
    assert_allclose(tips / np.abs(tips).max(), expected / np.abs(expected).max())
    assert all(
        ax.figure.bbox.count_contains(t.get_window_extent().corners()) == 4 for t in ax.texts[10:]
    )


def test_label_of_short_arrow_is_outside_dense_samples(ax):
    points = np.random.default_rng(0).normal(size=(20_000, 3))
    result = mds.classical(points[:, :2], metric="euclidean")
    result.plot(arrows=points[:, 1:], ax=ax)  # the second variable is noise
    assert_labels_are_clear(ax, result.coordinates)
    assert len(get_labels(ax)) == 2
