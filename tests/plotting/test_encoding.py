from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from support import CITIES, make_distances

import mds

pl = pytest.importorskip("polars")

GROUPS = dict(zip("ABCDEF", "xxyyzz", strict=True))
MISSING_COLOR = "#c8c8c8"
# Linear RGB as seen with normal, protan, deutan and tritan vision (Machado et al. 2009).
VISION_MATRICES = [
    np.eye(3),
    [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.052],
    ],
    [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.01182, 0.04294, 0.968881],
    ],
    [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.3039],
    ],
]


def get_sample_styles(ax, result):
    """Return the color, marker vertex count and size of each sample, in the order of `result`."""
    styles = {}
    for collection in ax.collections:
        collection.update_scalarmappable()
        colors, sizes = collection.get_facecolors(), collection.get_sizes()
        for index, point in enumerate(collection.get_offsets().tolist()):
            color, size = to_hex(colors[index % len(colors)]), sizes[index % len(sizes)]
            styles[tuple(point)] = (color, len(collection.get_paths()[0]), size)
    return tuple(zip(*(styles[tuple(point)] for point in result.coordinates.tolist()), strict=True))


def get_legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_legend_colors(ax):
    return [to_hex(handle.get_color()) for handle in ax.get_legend().legend_handles]


def convert_to_lab(colors, vision_matrix):
    rgb = to_rgba_array(colors)[:, :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = (linear @ np.transpose(vision_matrix)).clip(0, 1) @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize(
    "color",
    [
        list("xxyyzz"),
        np.array([5, 5, 7, 7, 9, 9]),
        dict(reversed(GROUPS.items())) | {"unused": "w"},
        pd.Series(GROUPS).sample(frac=1, random_state=1),
        pd.Series(list("xxyyzz"), dtype="category"),
        pl.Series(list("xxyyzz")),
        pl.Series(list("xxyyzz"), dtype=pl.Enum(list("xyz"))),
        pl.Series(list("xxyyzz"), dtype=pl.Categorical),
        mds.Metadata({"site": np.array(list("zzyyxx"), object)}, tuple("FEDCBA"))["site"],
    ],
)
def test_groups_are_aligned_with_samples(cities, ax, color):
    colors, _, _ = get_sample_styles(cities.plot(color=color, ax=ax), cities)
    assert list(colors[::2]) == list(colors[1::2]) == get_legend_colors(ax)
    assert len(set(colors)) == 3


@pytest.mark.parametrize(
    ("color", "expected"),
    [
        (["day 10", "day 2", None] * 2, ["day 2", "day 10", "(missing)"]),
        (pd.array([2, 1, None] * 2), ["1", "2", "(missing)"]),
        (pd.Categorical(["low", "high"] * 3, ["low", "high"]), ["low", "high"]),
        ([np.nan] * 6, ["(missing)"]),
    ],
)
def test_legend_order(cities, ax, color, expected):
    assert get_legend_texts(cities.plot(color=color, ax=ax)) == expected


def test_many_groups_vary_in_shape_and_separate_other_from_missing(ax):
    result = mds.classical(make_distances(39))
    result.plot(color=[*range(18), *range(18), "rare 1", "rare 2", None], ax=ax)
    colors, shapes, _ = get_sample_styles(ax, result)
    assert get_legend_texts(ax)[-3:] == ["17", "(other)", "(missing)"]
    assert get_legend_colors(ax) == [*colors[:18], *colors[-2:]]
    assert (len(set(colors)), len(set(shapes))) == (20, 3)


@pytest.mark.parametrize("vision_matrix", VISION_MATRICES)
def test_default_palette_is_distinguishable_with_color_blindness(ax, vision_matrix):
    mds.classical(make_distances(19)).plot(color=[*map(str, range(18)), None], ax=ax)
    colors = convert_to_lab([*get_legend_colors(ax), "#1a1a1a", "white"], vision_matrix)
    assert min(np.linalg.norm(first - second) for first, second in combinations(colors, 2)) > 14


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"palette": ["red", "lime", "blue", "k"]}, ["#ff0000", "#00ff00", "#0000ff"]),
        ({"palette": {"z": "r", "w": "k", "y": "k", "x": "b"}}, ["#0000ff", "#000000", "#ff0000"]),
        ({"palette": "Set1"}, list(map(to_hex, colormaps["Set1"].colors[:3]))),
        ({"palette": "gray"}, ["#000000", "#808080", "#ffffff"]),
        ({"cmap": "gray"}, ["#191919", "#4c4c4c", "#808080"]),
    ],
)
def test_palette_sets_colors_of_samples_and_legend(cities, ax, options, expected):
    colors, _, _ = get_sample_styles(cities.plot(color=GROUPS, ax=ax, **options), cities)
    assert list(colors[::2]) == get_legend_colors(ax) == expected


def test_continuous_color_has_colorbar_with_missing_entry_below(cities, ax):
    depth = pd.Series([np.nan, 4.5, 3, 2, 1, 0], list("FEDCBA"), name="depth")
    colors, _, _ = get_sample_styles(cities.plot(color=depth, ax=ax), cities)
    ax.figure.draw_without_rendering()
    colorbar = ax.figure.axes[1]
    assert colorbar.get_ylabel() == "depth"
    assert colors[0] == to_hex(colormaps["viridis"](0.0))
    assert get_legend_texts(colorbar) == ["(missing)"]
    assert get_legend_colors(colorbar) == [colors[5]] == [MISSING_COLOR]
    assert 0 < colorbar.get_legend().get_window_extent().y1 < colorbar.bbox.y0


def test_missing_color_is_drawn_in_three_dimensions():
    ax = Figure().add_subplot(projection="3d")
    mds.classical(CITIES, 3).plot(color=[0.1, 0.2, None, 0.3, 0.4, 0.5], ax=ax)
    assert [np.ma.count(each.get_offsets()[:, 0]) for each in ax.collections] == [1, 5]


@pytest.mark.parametrize("scale", [{}, {"norm": "log"}, {"vmin": 0, "vmax": 9, "cmap": "magma"}])
def test_markers_do_not_change_color_scale(cities, scale):
    options = {"color": np.arange(6) + 0.5, **scale}
    expected, _, _ = get_sample_styles(cities.plot(**options), cities)
    colors, _, _ = get_sample_styles(cities.plot(markers=GROUPS, **options), cities)
    assert colors == expected
    assert len(set(colors)) == 6


def test_markers_have_their_own_legend_section(cities, ax):
    sex = pd.Series(["m", "f", "m", "f", "m", None], list("ABCDEF"), name="sex")[::-1]
    _, shapes, _ = get_sample_styles(cities.plot(color=GROUPS, markers=sex, ax=ax), cities)
    assert get_legend_texts(ax) == ["x", "y", "z", "sex", "f", "m", "(missing)"]
    handles = ax.get_legend().legend_handles[-3:]
    female, male, missing = (len(MarkerStyle(each.get_marker()).get_path()) for each in handles)
    assert shapes == (male, female, male, female, male, missing)
    assert len(set(shapes)) == 3


def test_legend_merges_equal_color_and_marker_groups(cities, ax):
    cities.plot(color=GROUPS, markers=GROUPS, ax=ax)
    assert [handle.get_marker() for handle in ax.get_legend().legend_handles] == list("os^")


def test_too_many_marker_groups_raise():
    with pytest.raises(mds.ParameterError) as raised:
        mds.classical(make_distances(11)).plot(markers=range(11))
    assert (raised.value.parameter, raised.value.value) == ("markers", 11)


@pytest.mark.parametrize("color", [GROUPS, np.linspace(0, 1, 6)])
def test_legend_false_omits_legend_and_colorbar(cities, ax, color):
    cities.plot(color=color, markers=GROUPS, legend=False, ax=ax)
    assert (ax.get_legend(), ax.figure.axes) == (None, [ax])


def test_style_arrays_stay_aligned_with_samples(cities, ax):
    expected = (10, 20, 30, 40, 50, 60)
    cities.plot(s=np.array(expected), color=list("xyxyxy"), markers=GROUPS, ax=ax)
    colors, _, sizes = get_sample_styles(ax, cities)
    assert (sizes, colors) == (expected, colors[:2] * 3)


@pytest.mark.parametrize("color", ["red", (1, 0, 0), (1.0, 0.0, 0.0, 1.0)])
def test_single_color_applies_to_all_samples(cities, ax, color):
    assert get_sample_styles(cities.plot(color=color, ax=ax), cities)[0] == ("#ff0000",) * 6


def test_many_dates_have_colorbar_with_date_labels(ax):
    result = mds.classical(make_distances(25))
    dates = pd.Series([*pd.date_range("2020", periods=24, freq="MS"), pd.NaT])
    colors, _, _ = get_sample_styles(result.plot(color=dates, ax=ax), result)
    assert colors[:24] == tuple(
        map(to_hex, colormaps["viridis"]((dates[:24] - dates[0]) / (dates[23] - dates[0])))
    )
    assert colors[24] == MISSING_COLOR
    ax.figure.draw_without_rendering()
    assert "2021-01" in [text.get_text() for text in ax.figure.axes[1].get_yticklabels()]
