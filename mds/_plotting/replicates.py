"""The layer of aligned embeddings, behind their consensus."""

import numpy as np
from matplotlib.axes import Axes

from mds._plotting.canvas import MAX_VECTOR_POINTS
from mds._plotting.palette import DARK_GRAY, LIGHT_BLUE
from mds._typing import Float64Array

# Beyond this many points, the lines would hide them.
_MAX_LINE_COUNT = 1000


def draw_replicates(ax: Axes, replicates: Float64Array, consensus: Float64Array) -> None:
    """Draw m × n points, each joined to its sample in the consensus if there are few."""
    points = replicates.reshape(-1, consensus.shape[1])
    if len(points) <= _MAX_LINE_COUNT:
        ends = np.tile(consensus, (len(replicates), 1))
        lines = np.stack([points, ends, np.full_like(points, np.nan)], axis=1)
        ax.plot(*lines.reshape(-1, points.shape[1]).T, color=LIGHT_BLUE, linewidth=0.4, zorder=0.6)
    (markers,) = ax.plot(*points.T, "o", color=DARK_GRAY, markersize=2, markeredgewidth=0)
    alpha = np.clip(3 / len(points) ** 0.25, 0.1, 0.7)
    markers.set(alpha=alpha, rasterized=len(points) > MAX_VECTOR_POINTS, zorder=0.7)
