"""One set of axes: the projection of an embedding onto it, and its frame."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.mplot3d import Axes3D

from mds._analysis.biplot import compute_arrows
from mds._plotting.arrows import ArrowVariables
from mds._plotting.records import EmbeddingData
from mds._plotting.text import LITERAL_TEXT
from mds._typing import Float64Array
from mds._utils.text import get_component_names


class Panel(NamedTuple):
    """Everything in data coordinates of the axes, with 2 or 3 columns."""

    points: Float64Array
    new_points: Float64Array
    centroids: Float64Array
    #: Not yet scaled: the length of an arrow is a correlation.
    arrows: Float64Array
    #: One per component; a single component is drawn on a horizontal line.
    axis_labels: list[str]
    replicates: Float64Array | None


def make_panel(
    data: EmbeddingData, components: list[int], variables: ArrowVariables, centroids: Float64Array
) -> Panel:
    """Project the embedding onto `components`. No layer reads the coordinates in another way."""
    points, new_points = data.coordinates[:, components], data.new_coordinates[:, components]
    arrows = (
        compute_arrows(variables.values, points, data.weights) if variables.names else points[:0]
    )
    arrays = [points, new_points, centroids[:, components], arrows]
    if data.replicates is not None:
        arrays.append(data.replicates[..., components])
    if len(components) == 1:
        arrays = [np.concatenate([array, np.zeros_like(array)], axis=-1) for array in arrays]
    names = get_component_names(max(components) + 1)
    axis_labels = [
        names[index]
        + ("" if data.proportions is None else f" ({100 * data.proportions[index]:.1f} %)")
        for index in components
    ]
    replicates = None if data.replicates is None else arrays[4]
    return Panel(arrays[0], arrays[1], arrays[2], arrays[3], axis_labels, replicates)


def draw_frame(ax: Axes, panel: Panel, margin: float) -> None:
    """Label the axes and give them equal units, without which distances would be distorted."""
    for name, text in zip(("xlabel", "ylabel", "zlabel"), panel.axis_labels, strict=False):
        getattr(ax, f"set_{name}")(text, **LITERAL_TEXT)
    ax.locator_params(steps=[1, 2, 5, 10])  # multiples of 2.5 need a digit more
    if len(panel.axis_labels) == 1:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
    ax.margins(margin)
    ax.tick_params(labelsize="small")
    if isinstance(ax, Axes3D):
        ax.set_box_aspect((1, 1, 1), zoom=0.92)
        ax.locator_params(nbins=5)
        ax.tick_params(pad=0)
    siblings = ax.get_shared_x_axes().get_siblings(ax) + ax.get_shared_y_axes().get_siblings(ax)
    ax.set_aspect("equal", adjustable="box" if len(siblings) > 2 else "datalim")
