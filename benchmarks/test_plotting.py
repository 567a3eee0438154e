"""Plots, rendered to PNG."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from workloads import make_counts, make_labelled_result, make_points

import mds


def render_png(draw):
    figure = Figure(layout="constrained")
    draw(figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


@pytest.mark.parametrize("n", [30, 100_000])
def test_plot_embedding(compare_timings, n):
    """The baseline has no legend, and does not prevent overlapping labels at n = 30."""
    result, groups = make_labelled_result(n), np.arange(n) % 5

    def draw_scatter(ax):
        ax.scatter(*result.coordinates.T, c=groups)
        for name, point in zip(result.labels[: n * (n <= 50)], result.coordinates, strict=False):
            ax.annotate(name, point)

    compare_timings(
        lambda: render_png(lambda ax: result.plot(color=groups, ax=ax)),
        {"scatter": (lambda: render_png(draw_scatter), None)},
    )


@pytest.mark.parametrize("n", [30, 100_000])
def test_plot_shepard(compare_timings, n):
    pairs = make_labelled_result(n).pairs(make_points(n, 10))
    compare_timings(
        lambda: render_png(lambda ax: pairs.plot(ax=ax)),
        {
            "scatter": (
                lambda: render_png(lambda ax: ax.scatter(pairs.original, pairs.fitted)),
                None,
            )
        },
    )


def test_plot_scree(compare_timings):
    """The baseline has no legend, running sum or second axis."""
    result = mds.classical(make_counts(300), 5, metric="braycurtis")
    compare_timings(
        lambda: render_png(lambda ax: result.plot_scree(ax=ax)),
        {"bar": (lambda: render_png(lambda ax: ax.bar(range(5), result.explained)), None)},
    )


def test_plot_biplot(compare_timings):
    """The baseline has its arrows precomputed, and does not prevent overlapping labels."""
    table = make_counts(300, 10)
    result = mds.classical(table, metric="braycurtis")
    tips = result.arrows(table).values / 2

    def draw_biplot(ax):
        ax.scatter(*result.coordinates.T)
        for index, tip in enumerate(tips):
            ax.annotate(str(index), (0, 0), tip, arrowprops={"arrowstyle": "<-"})

    compare_timings(
        lambda: render_png(lambda ax: result.plot(arrows=table, ax=ax)),
        {"annotate": (lambda: render_png(draw_biplot), None)},
    )
