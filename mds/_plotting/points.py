"""The scatter layers: fitted samples and new samples."""

from difflib import get_close_matches
from inspect import signature
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PathCollection
from matplotlib.colors import is_color_like
from matplotlib.markers import MarkerStyle

from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._plotting.canvas import MAX_VECTOR_POINTS, get_axes_size
from mds._plotting.encoding import COLOR_SCALE_KEYWORDS, ColorEncoding, LegendEntry, MarkerEncoding
from mds._plotting.palette import BLACK
from mds._plotting.records import EmbeddingData, PlotOptions
from mds._typing import Float64Array, IndexArray

_SCATTER_KEYWORDS = {
    *signature(Axes.scatter).parameters,
    *(name.removeprefix("set_") for name in dir(PathCollection) if name.startswith("set_")),
    *("depthshade", "depthshade_minalpha", "zdir", "axlim_clip"),  # those of Axes3D.scatter
} - {"self", "x", "y", "c", "kwargs"}
_PER_SAMPLE_KEYWORDS = {"s", "sizes", "alpha", "linewidth", "linestyle", "edgecolor", "facecolor"}
# The area of the axes in a default figure, in square points.
_REFERENCE_AREA = 357 * 266
# Samples without stress remain visible, and one with all of it does not cover the plot.
_MIN_AREA, _MAX_RELATIVE_AREA = 1, 25

NEW_SAMPLES_ENTRY = LegendEntry(
    "New samples", {"marker": "D", "color": BLACK, "markerfacecolor": "white"}
)


def check_style(style: dict[str, Any], parameters: list[str]) -> None:
    """Raise unless each key is a keyword of `Axes.scatter`. `parameters` are suggested too."""
    for name in style:
        if name not in _SCATTER_KEYWORDS:
            matches = ["color"] if name == "c" else get_close_matches(name, parameters, n=1)
            matches = matches or get_close_matches(name, sorted(_SCATTER_KEYWORDS), n=1)
            raise ParameterTypeError(
                name,
                "is not a parameter of this plot or a supported keyword of Axes.scatter",
                hint=t"Did you mean {ApiName(matches[0])}?" if matches else "",
            )


def check_size_by_stress(data: EmbeddingData, options: PlotOptions) -> Float64Array | None:
    """Return the factor on the area of each marker, if `size_by_stress` is set."""
    if not options.size_by_stress:
        return None
    if (proportions := data.object_stress) is None:
        problem = t"requires the object_stress of a result of {ApiName('mds.smacof')}"
        raise ParameterError("size_by_stress", problem)
    return proportions * min(len(proportions), _MAX_RELATIVE_AREA / float(proportions.max()))


def draw_samples(
    ax: Axes,
    points: Float64Array,
    colors: ColorEncoding,
    markers: MarkerEncoding,
    style: dict[str, Any],
    relative_areas: Float64Array | None,
) -> float:
    """Draw one collection per marker shape, and return the largest marker radius in points."""
    style = normalize_kwargs(style, PathCollection)
    has_outline = "edgecolor" in style or not MarkerStyle(markers.markers[0]).is_filled()
    style = _get_default_style(ax, len(points)) | {"linewidth": 0.8 * has_outline} | style
    if relative_areas is not None:
        style["s"] = np.maximum(style["s"] * relative_areas, _MIN_AREA)
    for name in ("marker", *COLOR_SCALE_KEYWORDS):
        style.pop(name, None)
    # A random order keeps one color group from covering another. Rare shapes are drawn last.
    order = np.random.default_rng(0).permutation(len(points))
    counts = np.bincount(markers.codes)
    codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    is_missing = colors.find_missing(len(points))[order]
    max_area = 0.0
    for subset, code in product((order[is_missing], order[~is_missing]), codes):
        if not len(rows := subset[markers.codes[subset] == code]):
            continue
        keywords = colors.get_scatter_style(rows) | _select_rows(style, rows, len(points))
        collection = ax.scatter(*points[rows].T, marker=markers.markers[code], **keywords)
        max_area = max(max_area, np.nanmax(collection.get_sizes(), initial=0))
        style.pop("label", None)  # one entry in the caller's own legend
    return float(np.sqrt(max_area) / 2)


def draw_new_samples(ax: Axes, points: Float64Array) -> float:
    """Draw hollow diamonds above the fitted samples, and return their radius in points."""
    style = _get_default_style(ax, len(points))
    style |= {"s": 0.7 * style["s"], "marker": "D", "linewidth": 0.9, "zorder": 2.5}
    ax.scatter(*points.T, facecolor="white", edgecolor=BLACK, **style)
    return float(np.sqrt(style["s"] / 2))


def _get_default_style(ax: Axes, n_samples: int) -> dict[str, Any]:
    """Markers shrink and fade with the number of samples, so that density remains visible."""
    width, height = get_axes_size(ax)
    scale = np.clip(width * height / _REFERENCE_AREA, 0.1, 1) ** 0.5
    style = {
        "s": np.clip(700 / n_samples**0.55, 1, 36) * scale,
        "alpha": np.clip(3.5 / n_samples**0.2, 0.3, 1),
        "rasterized": n_samples > MAX_VECTOR_POINTS,
    }
    return style | {"depthshade": False} if ax.name == "3d" else style


def _select_rows(style: dict[str, Any], rows: IndexArray, n_samples: int) -> dict[str, Any]:
    """Index the properties that have one value per sample."""
    selected = dict(style)
    for name in _PER_SAMPLE_KEYWORDS & style.keys():
        is_one_color = name.endswith("color") and is_color_like(style[name])
        if not is_one_color and np.asarray(style[name], object).shape[:1] == (n_samples,):
            values = list(style[name])
            selected[name] = [values[row] for row in rows.tolist()]
    return selected
