"""The plot of an embedding, on one set of axes or as a grid of pairs of components."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._plotting.arrows import draw_arrows, label_arrows, select_variables
from mds._plotting.canvas import GRID_FIGURE_SIZE, create_axes, create_figure, get_root_figure
from mds._plotting.centroids import check_centroids, draw_centroids
from mds._plotting.curved import describe_projection, draw_boundary
from mds._plotting.ellipses import check_level, draw_ellipses
from mds._plotting.encoding import encode_colors, encode_markers, make_legend_entries
from mds._plotting.labels import LabelLayer, select_labels
from mds._plotting.legend import draw_legend
from mds._plotting.palette import select_arrow_color
from mds._plotting.panel import draw_frame, make_panel
from mds._plotting.points import (
    NEW_SAMPLES_ENTRY,
    check_size_by_stress,
    check_style,
    draw_new_samples,
    draw_samples,
)
from mds._plotting.records import EmbeddingData, PlotOptions
from mds._plotting.replicates import draw_replicates
from mds._plotting.text import LITERAL_TEXT, format_title
from mds._typing import Float64Array
from mds._validation.parameters import check_integer

_MAX_DEFAULT_LABELS, _MAX_DEFAULT_GRID_LABELS = 50, 10
_DEFAULT_GRID_COMPONENTS, _MAX_GRID_COMPONENTS = 4, 10
_TITLE_PAD_ABOVE_STRESS = 18
_MARGIN, _LABELED_MARGIN = 0.04, 0.1


def draw_embedding(data: EmbeddingData, options: PlotOptions, ax: Axes | None) -> Axes:
    components = check_panel_components(options.axes, data, ax)
    plot = _EmbeddingPlot(data, options, [components], _MAX_DEFAULT_LABELS)
    ax = ax or create_axes(is_3d=len(components) == 3)
    plot.draw_panels([ax])
    if options.title is not None:
        pad = None if data.stress is None else _TITLE_PAD_ABOVE_STRESS
        ax.set_title(format_title(options.title), pad=pad, **LITERAL_TEXT)
    plot.draw_annotations([ax])
    return ax


def draw_axis_grid(
    data: EmbeddingData, options: PlotOptions, figure: FigureBase | None
) -> FigureBase:
    """Draw each pair of components in the lower triangle of a grid."""
    lengths = range(2, _MAX_GRID_COMPONENTS + 1)
    components = _check_components(options.axes, data, _DEFAULT_GRID_COMPONENTS, lengths)
    size = len(components) - 1
    positions = [(row - 1, column) for column, row in combinations(range(size + 1), 2)]
    pairs = [[components[column], components[row + 1]] for row, column in positions]
    plot = _EmbeddingPlot(data, options, pairs, _MAX_DEFAULT_GRID_LABELS)

    figure = figure or create_figure(GRID_FIGURE_SIZE)
    if get_root_figure(figure).get_layout_engine() is None:
        get_root_figure(figure).set_layout_engine("constrained")
    grid = figure.add_gridspec(size, size)
    axes: list[Axes] = []
    for position in positions:
        first = axes[0] if axes else None
        axes.append(figure.add_subplot(grid[position], sharex=first, sharey=first))
    plot.draw_panels(axes)
    corners = np.vstack([ax.dataLim.get_points() for ax in axes])
    for ax in axes:
        ax.update_datalim([[corners.min()] * 2, [corners.max()] * 2])  # equal x and y limits
        ax.autoscale_view()
        ax.spines[["top", "right"]].set_visible(False)
        ax.label_outer()
    if options.title is not None:
        figure.suptitle(format_title(options.title), **LITERAL_TEXT)
    plot.draw_annotations(axes)
    return figure


class _EmbeddingPlot:
    """The layers of a plot. The constructor validates, so an error leaves no partial figure."""

    def __init__(
        self,
        data: EmbeddingData,
        options: PlotOptions,
        panel_components: list[list[int]],
        max_default_labels: int,
    ) -> None:
        check_style(options.style, [*options._fields[1:], "new"])
        for name in ("legend", "size_by_stress"):
            if not isinstance(value := getattr(options, name), bool | np.bool_):
                raise ParameterTypeError(name, "must be True or False", value)
        for name in ("arrows", "centroids", "ellipses"):
            if (value := getattr(options, name)) is not None and value is not False:
                data.space.check_euclidean(name)
        self.data, self.options = data, options
        self.relative_areas = check_size_by_stress(data, options)
        self.colors = encode_colors(data, options)
        self.markers = encode_markers(data, options, self.colors)
        self.sample_labels = select_labels(data, options.labels, max_default_labels)
        self.level = check_level(options.ellipses, self.colors, len(panel_components[0]))
        components = sorted({index for panel in panel_components for index in panel})
        self.variables = select_variables(data, components, options.arrows, options.max_arrows)
        self.arrow_color = select_arrow_color(self.colors.colors)
        names, centroids = check_centroids(options.centroids, data.coordinates.shape[1])
        self.sample_labels |= enumerate(names, len(data.coordinates) + len(data.new_coordinates))
        self.panels = [
            make_panel(data, panel, self.variables, centroids) for panel in panel_components
        ]
        self.label_layers: list[LabelLayer] = []

    def draw_panels(self, axes: list[Axes]) -> None:
        has_labels = bool(self.sample_labels or self.variables.names)
        # The longest arrow reaches the farthest sample, so that most tips are outside the samples.
        arrow_scale = 1.0
        if self.variables.names:
            arrow_scale = max(_get_max_norm(panel.points) for panel in self.panels)
            arrow_scale /= max(_get_max_norm(panel.arrows) for panel in self.panels) or 1
        for ax, panel in zip(axes, self.panels, strict=True):
            if panel.replicates is not None:
                draw_replicates(ax, panel.replicates, panel.points)
            radius = draw_samples(
                ax, panel.points, self.colors, self.markers, self.options.style, self.relative_areas
            )
            if len(panel.new_points):
                radius = max(radius, draw_new_samples(ax, panel.new_points))
            if len(panel.centroids):
                radius = max(radius, draw_centroids(ax, panel.centroids))
            if self.level is not None:
                draw_ellipses(ax, panel.points, self.data.weights, self.colors, self.level)
            tips = arrow_scale * panel.arrows
            if len(tips):
                draw_arrows(ax, tips, self.arrow_color)
            draw_frame(ax, panel, _LABELED_MARGIN if has_labels else _MARGIN)
            if self.data.space.sign and ax.name != "3d":
                draw_boundary(ax, panel.points, self.data.space, hides_frame=len(axes) == 1)
            if has_labels:
                points = np.vstack([panel.points, panel.new_points, panel.centroids])
                layer = LabelLayer(ax, points, radius, self.sample_labels, tips, self.arrow_color)
                self.label_layers.append(layer)

    def draw_annotations(self, axes: list[Axes]) -> None:
        """Draw the stress and the legend at the first axes, then the labels of the arrows."""
        if self.data.stress is not None:
            notes = [describe_projection(self.data.space)] if self.data.space.sign else []
            notes.append(f"Stress-1 {self.data.stress:.3g}")
            if self.relative_areas is not None:
                notes[-1] += ", shown as marker area"
            _draw_note(axes[0], ("; " if len(axes) == 1 else "\n").join(notes))
        if self.options.legend:
            entries = make_legend_entries(self.colors, self.markers)
            if len(self.data.new_coordinates):
                entries.append(NEW_SAMPLES_ENTRY)
            draw_legend(axes[0], self.colors, entries, reserve_space=len(axes) == 1)
        if self.variables.names:
            label_arrows(axes, self.label_layers, self.variables.names, self.arrow_color)


def _get_max_norm(vectors: Float64Array) -> float:
    return float(np.hypot.reduce(vectors, axis=1).max())


def _draw_note(ax: Axes, text: str) -> None:
    """Draw above the right corner, where the text covers no sample and `set_title` keeps it."""
    note = Axes.annotate(ax, text, (1, 1), (0, 3), "axes fraction", "offset points")
    note.set(fontsize="small", ha="right", va="bottom")


def check_panel_components(
    axes: Sequence[int] | None, data: EmbeddingData, ax: Axes | None
) -> list[int]:
    is_3d = ax is not None and ax.name == "3d"
    components = _check_components(axes, data, 3 if is_3d else 2, range(1, 4))
    if ax is not None and is_3d != (len(components) == 3):
        raise ParameterError(
            "ax", t"must have projection='3d' if and only if {ApiName('axes')} has length 3"
        )
    return components


def _check_components(
    axes: Sequence[int] | None, data: EmbeddingData, default_count: int, valid_lengths: range
) -> list[int]:
    """Convert `axes`, which counts from 1, to column indices."""
    n_components = data.coordinates.shape[1]
    if n_components < valid_lengths[0]:
        raise ParameterError("n_components", f"must be at least {valid_lengths[0]}", n_components)
    if axes is None:
        axes = range(1, min(n_components, default_count) + 1)
    elif not isinstance(axes, Iterable):
        raise ParameterTypeError("axes", "must be a sequence of component numbers", axes)
    numbers = tuple(check_integer("axes", number) for number in axes)
    if len(numbers) not in valid_lengths or len(set(numbers)) < len(numbers):
        problem = f"must have {valid_lengths[0]} to {valid_lengths[-1]} distinct component numbers"
        raise ParameterError("axes", problem, numbers)
    if max(numbers) > n_components:
        raise ParameterError(
            "axes", t"must not exceed {ApiName('n_components', n_components)}", numbers
        )
    return [number - 1 for number in numbers]
