"""The plot of INDSCAL: the common embedding, and the weights of the subjects."""

from matplotlib.axes import Axes

from mds._exceptions import ParameterError
from mds._plotting.canvas import WIDE_FIGURE_SIZE, create_axes, create_figure
from mds._plotting.embedding import check_panel_components, draw_embedding
from mds._plotting.palette import DARK_GRAY, RED
from mds._plotting.records import EmbeddingData, PlotOptions

_WIDTH_RATIOS = (3, 2)


def draw_indscal(
    data: EmbeddingData,
    subjects: EmbeddingData,
    options: PlotOptions,
    ax: Axes | None,
    weights_ax: Axes | None,
) -> Axes:
    """The coordinates of `subjects` are their weights."""
    components = check_panel_components(options.axes, data, ax)
    if ax is None:
        ax = create_axes(len(components) == 3, create_figure(WIDE_FIGURE_SIZE))
    if weights_ax is None:
        if (cell := ax.get_subplotspec()) is None:
            raise ParameterError("weights_ax", "is required if ax is not a subplot")
        grid = cell.subgridspec(1, 2, width_ratios=_WIDTH_RATIOS)
        ax.set_subplotspec(grid[0])
        weights_ax = ax.figure.add_subplot(grid[1])
        weights_ax.spines[["top", "right"]].set_visible(False)
    draw_embedding(data, options, ax)

    numbers = [index + 1 for index in components[:2]]
    draw_embedding(subjects, PlotOptions(axes=numbers, color=RED, style={}), weights_ax)
    weights_ax.set_xlabel(f"Weight of {weights_ax.get_xlabel()}")
    if len(numbers) == 2:
        weights_ax.set_ylabel(f"Weight of {weights_ax.get_ylabel()}")
        limits = (0, 1.15 * subjects.coordinates[:, components[:2]].max())
        weights_ax.set_aspect("equal", adjustable="box")
        weights_ax.set(xlim=limits, ylim=limits)
        weights_ax.axline((0, 0), slope=1, color=DARK_GRAY, lw=0.6, linestyle="--", zorder=0.5)
    return ax
