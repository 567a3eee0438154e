"""Biplot arrows, labeled by name or, where names do not fit, by number with a key."""

from functools import partial
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.mplot3d import Axes3D

from mds._analysis.biplot import compute_arrows
from mds._exceptions import ApiName, warn
from mds._plotting.canvas import POINTS_PER_INCH, update_layout
from mds._plotting.labels import LabelLayer
from mds._plotting.records import EmbeddingData
from mds._plotting.text import LITERAL_TEXT, format_short_text
from mds._typing import DenseOrSparse, Float64Array
from mds._utils.text import format_label, format_list
from mds._validation.parameters import check_integer
from mds._validation.variables import check_variables

_NAME_LINE_LENGTH = 20
# In points.
_KEY_GAP, _LINE_WIDTH = 6, 0.8


class ArrowVariables(NamedTuple):
    names: list[str]
    values: DenseOrSparse


def select_variables(
    data: EmbeddingData, components: list[int], table: object, max_arrows: int
) -> ArrowVariables:
    """Return the `max_arrows` columns that `components` fit best, in descending order of fit."""
    n_samples = len(data.coordinates)
    if table is None:
        return ArrowVariables([], np.empty((n_samples, 0)))
    max_arrows = check_integer("max_arrows", max_arrows)
    variables = check_variables(table, "arrows", n_samples, data.labels)
    arrows = compute_arrows(variables.values, data.coordinates[:, components], data.weights)
    lengths = np.linalg.norm(arrows, axis=1)
    if names := [format_label(i, variables.columns) for i in np.flatnonzero(np.isnan(lengths))]:
        warn(
            t"Columns of {ApiName('arrows')} with too few values are omitted: {format_list(names)}."
        )
    columns = np.argsort(-lengths, kind="stable")[: min(max_arrows, (lengths > 0).sum())]
    names = [format_short_text(variables.columns[i] if variables.columns else i) for i in columns]
    return ArrowVariables(names, variables.values[:, columns])


def draw_arrows(ax: Axes, tips: Float64Array, color: str) -> None:
    arguments = *np.zeros_like(tips.T), *tips.T
    if isinstance(ax, Axes3D):
        ax.quiver(*arguments, color=color, linewidth=_LINE_WIDTH, arrow_length_ratio=0.08)
        ax.auto_scale_xyz(*tips.T, had_data=True)
        return
    style: dict[str, Any] = {"color": color, "zorder": 2.7, "minlength": 0}
    style |= {"units": "inches", "width": _LINE_WIDTH / POINTS_PER_INCH}
    style |= {"headwidth": 4.5, "headlength": 6, "headaxislength": 5}
    ax.quiver(*arguments, angles="xy", scale_units="xy", scale=1, **style)
    ax.update_datalim(1.15 * tips)  # with space for the labels


def label_arrows(axes: list[Axes], layers: list[LabelLayer], names: list[str], color: str) -> None:
    """Label the same arrows in each of `axes`. A key goes below the lower left one."""

    def set_texts(texts: list[str]) -> None:
        for layer in layers:
            for annotation, text in zip(layer.arrow_annotations, texts, strict=True):
                annotation.set_text(text)

    set_texts([fill(name, _NAME_LINE_LENGTH, break_long_words=False) for name in names])
    update_layout(axes)
    if any(layer.has_arrow_conflict() for layer in layers):
        set_texts([str(number) for number in range(1, len(names) + 1)])
        _draw_key(axes, names, color)


def _draw_key(axes: list[Axes], names: list[str], color: str) -> None:
    """Draw the numbered `names` below the axis labels, as a paragraph, which leaves most height."""
    key = "  ".join(f"({i})\N{NO-BREAK SPACE}{name}" for i, name in enumerate(names, 1))
    ax = min(axes, key=lambda ax: (round(ax.bbox.y0), ax.bbox.x0))
    left = ax if isinstance(ax, Axes3D) or not ax.get_ylabel() else ax.yaxis.label
    bottom, gap = (ax, 3 * _KEY_GAP) if isinstance(ax, Axes3D) else (ax.xaxis.label, _KEY_GAP)
    parts = [*axes, *filter(None, (each.get_legend() for each in axes))]
    max_width = max(part.get_window_extent().x1 for part in parts) - left.get_window_extent().x0
    annotate = partial(
        Axes.annotate, ax, xy=(0, 0), xycoords=(left, bottom), xytext=(0, -gap), va="top"
    )
    style = {"textcoords": "offset points", "fontsize": "x-small", **LITERAL_TEXT}
    text = annotate(key, color=color, style="italic", in_layout=False, **style)
    line_length = len(key)
    while (width := text.get_window_extent().width) > max_width and line_length > _NAME_LINE_LENGTH:
        line_length = int(line_length * min(max_width / width, 0.97))
        text.set_text(fill(key, max(line_length, _NAME_LINE_LENGTH), break_on_hyphens=False))
    # The layout reserves the height of these blank lines, but not the width of the key.
    annotate(" " + "\n " * text.get_text().count("\n"), **style)
