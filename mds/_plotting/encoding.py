"""The mapping from sample variables to colors and marker shapes, with its legend entries."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, is_color_like, to_rgba, to_rgba_array
from matplotlib.typing import ColorType

from mds._exceptions import ApiName, ParameterError
from mds._plotting.groups import Groups, convert_continuous, factorize_groups
from mds._plotting.palette import (
    BLUE,
    DARK_GRAY,
    DEFAULT_PALETTE,
    LIGHT_GRAY,
    get_colormap,
    get_group_colors,
)
from mds._plotting.records import EmbeddingData, PlotOptions
from mds._typing import Array, BoolArray, IndexArray
from mds._validation.variables import check_sample_vector

_MARKERS, _MISSING_MARKER = "os^DvP<>p*", "X"
# More default colors than this are hard to distinguish, so the marker shape varies as well.
_COLORS_PER_MARKER = 6
#: The arguments of `Axes.scatter` that configure the color scale, which all points share.
COLOR_SCALE_KEYWORDS = ("cmap", "norm", "vmin", "vmax")


class LegendEntry(NamedTuple):
    label: Hashable
    #: Properties of `Line2D`; None for a heading.
    style: dict[str, Any] | None = None


class ColorEncoding(NamedTuple):
    """One color, or one value per sample on a discrete or continuous scale."""

    #: The color of each group code; without groups, all colors that samples can have.
    colors: list[ColorType]
    scale: ScalarMappable | None = None
    values: Array = np.empty(0)
    groups: Groups | None = None
    title: Hashable = ""
    is_date: bool = False

    @property
    def is_continuous(self) -> bool:
        return self.scale is not None and self.groups is None

    def find_missing(self, n_samples: int) -> BoolArray:
        """Return which samples have no position on a continuous scale."""
        return ~np.isfinite(self.values) if self.is_continuous else np.zeros(n_samples, bool)

    def get_scatter_style(self, rows: IndexArray) -> dict[str, Any]:
        """Return the color keywords for `rows`, of which all or none are missing."""
        if self.scale is None:
            return {"color": self.colors[0]}
        if not np.isfinite(self.values[rows[0]]):  # Axes3D.scatter would drop them
            return {"color": self.scale.cmap.get_bad()}
        scale = {"cmap": self.scale.cmap, "norm": self.scale.norm}
        return {"c": self.values[rows], "plotnonfinite": True, **scale}


class MarkerEncoding(NamedTuple):
    #: The marker of each code, and the code of each sample.
    markers: list[Any]
    codes: IndexArray
    #: None unless the markers show a variable of their own.
    groups: Groups | None = None
    title: Hashable = ""


def encode_colors(data: EmbeddingData, options: PlotOptions) -> ColorEncoding:
    color, palette, style = options.color, options.palette, options.style
    if palette is not None and "cmap" in style:
        raise ParameterError("palette", t"cannot be combined with {ApiName('cmap')}")
    # An RGB or RGBA tuple is one color, unless it has a value per sample.
    is_rgb = (
        isinstance(color, tuple) and len(color) != len(data.coordinates) and is_color_like(color)
    )
    if is_rgb or isinstance(color, str) or not isinstance(color, Iterable):
        if color is not None and not is_color_like(color):
            problem = "must be a matplotlib color or have one value per sample"
            raise ParameterError("color", problem, color)
        if palette is not None:
            raise ParameterError("palette", t"requires a {ApiName('color')} value per sample")
        return ColorEncoding(colors=[cast("ColorType", color or BLUE)])

    vector = check_sample_vector(color, "color", len(data.coordinates), data.labels)
    title = vector.name if options.color_title is None else options.color_title
    values: Array
    is_date = False
    if continuous := convert_continuous(vector):
        groups, (values, is_date) = None, continuous
        scale = ScalarMappable(cmap=get_colormap("viridis" if palette is None else palette))
    else:
        groups = factorize_groups(vector, len(DEFAULT_PALETTE) if palette is None else None)
        values = groups.codes
        colors = [*get_group_colors(palette, groups.names), DARK_GRAY, LIGHT_GRAY]
        scale = ScalarMappable(cmap=ListedColormap(to_rgba_array(colors)))
        scale.set_clim(-0.5, len(colors) - 0.5)
    _configure_scale(scale, values, style)

    if groups is None:
        rgba = scale.cmap(np.linspace(0, 1, 16))
    else:
        rgba = scale.to_rgba(np.arange(groups.missing_code + 1))
    colors = [to_rgba(row) for row in rgba]
    return ColorEncoding(colors, scale, values, groups, title, is_date)


def _configure_scale(scale: ScalarMappable, values: Array, style: dict[str, Any]) -> None:
    if style.get("cmap") is not None:
        scale.set_cmap(style["cmap"])
    if not scale.cmap.get_bad()[3]:  # missing values would be transparent
        scale.set_cmap(scale.cmap.with_extremes(bad=LIGHT_GRAY))
    if style.get("norm") is not None:
        scale.set_norm(style["norm"])
    scale.set_array(values)
    scale.set_clim(style.get("vmin"), style.get("vmax"))
    scale.autoscale_None()


def encode_markers(
    data: EmbeddingData, options: PlotOptions, colors: ColorEncoding
) -> MarkerEncoding:
    n_samples, style = len(data.coordinates), options.style
    if options.markers is None:
        if colors.groups is None or options.palette is not None or "marker" in style:
            return MarkerEncoding([style.get("marker") or "o"], np.zeros(n_samples, np.intp))
        codes = colors.groups.codes
        codes = np.where(codes < colors.groups.other_code, codes // _COLORS_PER_MARKER, 0)
        return MarkerEncoding(markers=list(_MARKERS), codes=codes)

    if "marker" in style:
        raise ParameterError("markers", t"cannot be combined with {ApiName('marker')}")
    if isinstance(options.markers, str):
        hint = t"For one shape, use {ApiName('marker')}."
        raise ParameterError(
            "markers", "must have one value per sample", options.markers, hint=hint
        )
    vector = check_sample_vector(options.markers, "markers", n_samples, data.labels)
    groups = factorize_groups(vector)
    if (group_count := len(groups.names)) > len(_MARKERS):
        raise ParameterError("markers", f"must have at most {len(_MARKERS)} groups", group_count)
    title = vector.name if options.marker_title is None else options.marker_title
    shapes = [*_MARKERS[:group_count], None, _MISSING_MARKER]  # no group is merged into "(other)"
    return MarkerEncoding(shapes, groups.codes, groups, title)


def make_legend_entries(colors: ColorEncoding, markers: MarkerEncoding) -> list[LegendEntry]:
    """Return a section for the colors and one for the markers, or one for both if they agree."""
    entries = []
    # Without a variable of their own, the markers are constant within each color group.
    is_merged = markers.groups is None or (
        colors.groups is not None
        and colors.groups.names == markers.groups.names
        and np.array_equal(colors.groups.codes, markers.codes)
    )
    if colors.groups is not None:
        entries.append(LegendEntry(colors.title))
        for code, name in colors.groups.get_present_groups().items():
            first_row = np.argmax(colors.groups.codes == code)
            marker = markers.markers[markers.codes[first_row] if is_merged else 0]
            entries.append(LegendEntry(name, {"color": colors.colors[code], "marker": marker}))
    elif colors.scale is not None and not np.isfinite(colors.values).all():
        style = {"color": colors.scale.cmap.get_bad(), "marker": markers.markers[0]}
        entries.append(LegendEntry("(missing)", style))
    if markers.groups is not None and not is_merged:
        color = colors.colors[0] if colors.scale is None else DARK_GRAY
        entries.append(LegendEntry(markers.title))
        for code, name in markers.groups.get_present_groups().items():
            entries.append(LegendEntry(name, {"color": color, "marker": markers.markers[code]}))
    return entries
