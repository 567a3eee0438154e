"""The legend and the color bar, to the right of the axes."""

from math import ceil

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateFormatter, AutoDateLocator
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from mds._plotting.canvas import get_axes_size
from mds._plotting.encoding import ColorEncoding, LegendEntry
from mds._plotting.text import LITERAL_TEXT, format_short_text

# The height of a legend row, in multiples of the default font size.
_ROW_HEIGHT = 1.15


def draw_legend(
    ax: Axes, colors: ColorEncoding, entries: list[LegendEntry], reserve_space: bool
) -> None:
    """Draw the color bar, if any, with `entries` below it.

    With `reserve_space`, `ax` shrinks; without, the space to its right must be empty.
    """
    row_capacity = max(get_axes_size(ax)[1] / (_ROW_HEIGHT * rcParams["font.size"]), 4)
    parent, anchor = ax, (1.12 if ax.name == "3d" else 1.02, 1.0)
    if colors.is_continuous:
        bar_height = max(min(0.7, 1 - (len(entries) + 1) / row_capacity), 0.35)
        parent, anchor = _draw_colorbar(ax, colors, bar_height, reserve_space), (0, -0.06)
        row_capacity *= 1 - bar_height
    if entries:
        column_count = ceil(len(entries) / max(row_capacity, 1))
        _draw_entries(parent, entries, anchor, column_count).set_in_layout(reserve_space)


def _draw_colorbar(ax: Axes, colors: ColorEncoding, height: float, reserve_space: bool) -> Axes:
    assert colors.scale is not None
    if reserve_space:
        pad = 0.12 if ax.name == "3d" else 0.03
        bar = ax.figure.colorbar(colors.scale, ax=ax, shrink=height, anchor=(0, 1), pad=pad)
    else:
        inset = ax.inset_axes((1.1, 1 - height, 0.05, height), in_layout=False)
        bar = ax.figure.colorbar(colors.scale, cax=inset)
    if colors.is_date:
        bar.locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        bar.formatter = AutoDateFormatter(bar.locator)  # type: ignore[no-untyped-call]
    bar.ax.tick_params(labelsize="small")
    if colors.title is not None:
        bar.set_label(format_short_text(colors.title), **LITERAL_TEXT)
    return bar.ax


def _draw_entries(
    ax: Axes, entries: list[LegendEntry], anchor: tuple[float, float], column_count: int
) -> Legend:
    title = None
    if entries[0].style is None:
        title, entries = entries[0].label, entries[1:]
    legend = ax.legend(
        [Line2D([], [], linestyle="", **entry.style or {}) for entry in entries],
        [" "] * len(entries),  # the texts are set below, where they are not parsed
        loc="upper left",
        bbox_to_anchor=anchor,
        ncols=column_count,
        frameon=False,
        fontsize="small",
        markerscale=0.85,
        alignment="left",
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.35,
        handlelength=1,
        handletextpad=0.4,
        columnspacing=0.8,
    )
    heading = {"fontsize": "small", "fontweight": "bold"}
    if title is not None:
        legend.get_title().set(**heading, **LITERAL_TEXT)
        legend.set_title(format_short_text(title))
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        is_blank = entry.label is None
        text.set(text=" " if is_blank else format_short_text(entry.label), **LITERAL_TEXT)
        if entry.style is None:
            text.set(**heading)
    return legend
