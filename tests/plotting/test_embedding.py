import io
import pickle
from copy import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from support import CITIES, make_distances, make_points, run_python

import mds


def test_plot_has_equal_units_proportions_and_labels(cities):
    ax = cities.plot(title="Cities")
    ax.figure.draw_without_rendering()
    x_unit, y_unit = np.diff(ax.transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert x_unit == pytest.approx(y_unit, rel=0.01)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("MDS1 (87.6 %)", "MDS2 (13.0 %)")
    assert [text.get_text() for text in ax.texts] == list("ABCDEF")
    assert ax.get_title() == "Cities"


def test_stress_plot_states_stress_below_title(ax):
    result = mds.smacof(make_distances(20), ordinal=True)
    result.plot(title="A title that spans the whole width of the axes", ax=ax)
    ax.figure.draw_without_rendering()
    (text,) = ax.texts
    assert text.get_text() == f"Stress-1 {result.stress:.3g}"
    assert not text.get_window_extent().overlaps(ax.title.get_window_extent())


def test_plot_of_three_components_has_equal_units():
    ax = mds.classical(CITIES, 3, labels="ABCDEF").plot(axes=(1, 2, 3), arrows=CITIES)
    ax.figure.draw_without_rendering()
    assert ax.get_zlabel() == "MDS3 (1.4 %)"
    spans = np.diff([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()]).ravel() / ax.get_box_aspect()
    assert_allclose(spans, spans[0])


def test_plot_of_one_component_is_horizontal():
    assert not mds.classical(CITIES, 1).plot().collections[0].get_offsets()[:, 1].any()


@pytest.mark.parametrize("shared", [{"sharex": True}, {"sharex": True, "sharey": True}])
def test_plot_supports_shared_axes(cities, shared):
    for ax in Figure().subplots(1, 2, **shared):
        assert cities.plot(ax=ax) is ax
    ax.figure.draw_without_rendering()


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@pytest.mark.parametrize("matrix", [[[0]], np.zeros((3, 3))])
def test_plots_of_degenerate_embedding_have_finite_limits(matrix):
    result = mds.classical(matrix, 1)
    embedding_ax = result.plot(labels=True, arrows=np.arange(len(matrix)))
    for ax in embedding_ax, result.plot_scree(), result.pairs(matrix).plot():
        ax.figure.draw_without_rendering()
        assert np.isfinite(ax.get_xlim()).all()


def test_plot_rasterizes_large_scatter(cities, ax):
    result = replace(cities, coordinates=make_points(20_000, 2), labels=None)
    result.plot(labels=[7], ax=ax)
    assert ax.collections[0].get_rasterized()
    assert len(ax.collections[0].get_offsets()) == 20_000
    assert [text.get_text() for text in ax.texts] == ["7"]
    with pytest.raises(mds.ParameterError) as raised:
        result.plot(labels=True)
    assert (raised.value.parameter, raised.value.value) == ("labels", 20_000)


@pytest.mark.parametrize("n_samples", [6, 60])
def test_new_samples_are_projected_labeled_and_in_view(ax, n_samples):
    frame = pd.DataFrame(make_points(n_samples, 3)).rename(index="sample {}".format)
    new = pd.DataFrame([[0.0, 1, 2], [40, 40, 40]], index=["near", "far"])
    result = mds.classical(frame, metric="euclidean")
    result.plot(new=new, ax=ax).figure.draw_without_rendering()
    assert_allclose(ax.collections[-1].get_offsets(), result.transform(new))
    assert all(ax.viewLim.contains(*point) for point in result.transform(new))
    expected = [*frame.index[: 6 if n_samples == 6 else 0], "near", "far"]
    assert [text.get_text() for text in ax.texts] == expected
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["New samples"]


@pytest.mark.parametrize("text", [r"$\invalid$", "_a", "<b>&", "a\x00b\x0b\x1b", "\udc80\uffff"])
@pytest.mark.parametrize("font_type", ["path", "none"])
def test_user_text_is_literal_and_gives_valid_svg(text, font_type):
    names = [text + suffix for suffix in "1234"]
    result = mds.classical([3, 4, 5, 5, 6, 6], 3, labels=names)
    table = mds.Table(np.eye(4)[:, :2], columns=(text, text + "x" * 50))
    options = {"color_title": text, "marker_title": text, "title": text, "arrows": table}
    figures = [
        result.plot(color=names, markers=names[::-1], **options).figure,
        result.plot_axis_grid(color=[0.1, 0.2, 0.3, 0.4], **options),
    ]
    for figure in figures:
        with pyplot.rc_context({"svg.fonttype": font_type}):
            figure.savefig(buffer := io.BytesIO(), format="svg")
        content = list(ElementTree.fromstring(buffer.getvalue()).itertext())
        if font_type == "none" and text.isprintable():
            assert text in content


@pytest.mark.parametrize(
    ("parameter", "options"),
    [
        ("axes", {"axes": (0, 1)}),
        ("axes", {"axes": (1, 3)}),
        ("axes", {"axes": (1, 1)}),
        ("axes", {"axes": 2}),
        ("color", {"color": "species"}),
        ("color", {"color": 5}),
        ("color", {"color": [1, 2]}),
        ("color", {"color": {"A": 1}}),
        ("color", {"color": dict(enumerate("xxyyzz"))}),
        ("color", {"color": pd.Series(range(7), list("ABCDEFA"))}),
        ("color", {"color": np.eye(6)}),
        ("palette", {"palette": "tab10"}),
        ("palette", {"color": list("xxyyzz"), "palette": ["red", "blue"]}),
        ("palette", {"color": list("xxyyzz"), "palette": {"x": "red", "y": "blue"}}),
        ("palette", {"color": list("xxyyzz"), "palette": ["red", "blue", "gren"]}),
        ("palette", {"color": list("xxyyzz"), "palette": "unknown"}),
        ("markers", {"markers": "o"}),
        ("markers", {"markers": list("xxyyzz"), "marker": "s"}),
        ("ellipses", {"ellipses": 95}),
        ("ellipses", {"ellipses": 0.9, "color": np.linspace(0, 1, 6)}),
        ("ellipses", {"ellipses": 0.9, "axes": (1,)}),
        ("labels", {"labels": ["Z"]}),
        ("arrows", {"arrows": np.eye(5)}),
        ("max_arrows", {"arrows": CITIES, "max_arrows": 0}),
        ("legend", {"legend": "upper left"}),
    ],
)
def test_invalid_argument_raises_before_figure_is_created(cities, parameter, options):
    with pytest.raises(mds.MDSError) as raised:
        cities.plot(**options)
    assert raised.value.parameter == parameter
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("method", ["plot", "plot_axis_grid"])
@pytest.mark.parametrize(
    ("keyword", "suggestion"),
    [("colour", "color"), ("c", "color"), ("elipses", "ellipses"), ("alpah", "alpha")],
)
def test_unknown_keyword_raises_with_suggestion(cities, method, keyword, suggestion):
    with pytest.raises(mds.ParameterTypeError, match=f"mean {suggestion}") as raised:
        getattr(cities, method)(**{keyword: 1})
    assert raised.value.parameter == keyword


def test_scatter_keywords_are_forwarded(cities, ax):
    cities.plot(lw=2, edgecolors="k", zorder=7, label="cities", marker="s", alpha=0.5, ax=ax)
    (collection,) = ax.collections
    assert (list(collection.get_linewidth()), collection.get_zorder()) == ([2], 7)
    assert collection.get_edgecolor().tolist() == [[0, 0, 0, 0.5]]
    assert len(collection.get_paths()[0]) == 5
    assert ax.get_legend_handles_labels()[1] == ["cities"]


def test_figure_can_be_pickled(cities, ax):
    figure = pickle.loads(pickle.dumps(cities.plot(arrows=CITIES[:, :2], ax=ax).figure))
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.axes[0].texts][-6:] == list("ABCDEF")


def test_grid_has_all_pairs_shared_limits_and_one_legend():
    result = mds.classical(make_distances(40), 5)
    figure = result.plot_axis_grid(color=list("xy") * 20, ellipses=0.95, title="Grid")
    figure.draw_without_rendering()
    pairs = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    for ax, pair in zip(figure.axes, pairs, strict=True):
        points = ax.collections[0].get_offsets()
        assert_array_equal(np.sort(points, axis=0), np.sort(result.coordinates[:, pair], axis=0))
        assert ax.get_xlim() == ax.get_ylim() == figure.axes[0].get_xlim()
        assert all(ax.viewLim.contains(*point) for point in points)
        assert len(ax.patches) == 2
    (legend,) = [ax.get_legend() for ax in figure.axes if ax.get_legend()]
    assert not any(legend.get_window_extent().overlaps(ax.bbox) for ax in figure.axes)
    assert [ax.get_xlabel()[:4] for ax in figure.axes] == ["", "", "MDS1", "", "MDS2", "MDS3"]
    assert figure.get_suptitle() == "Grid"


def test_grid_requires_two_components():
    with pytest.raises(mds.ParameterError) as raised:
        mds.classical(CITIES, 1).plot_axis_grid()
    assert raised.value.parameter == "n_components"


def test_grid_on_given_figure_does_not_import_pyplot():
    code = """
import io, sys, mds
from matplotlib.figure import Figure
result = mds.classical([3, 4, 5, 5, 6, 6], 3, labels="ABCD")
figure = result.plot_axis_grid(color=[0.1, 0.2, 0.3, None], arrows=[1, 2, 3, 5], figure=Figure())
figure.savefig(io.BytesIO())
print("matplotlib.pyplot" in sys.modules)
"""
    assert run_python(code).strip() == "False"
