"""The planar view of a curved space: the Poincaré disk, or an equal-area projection."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from mds._analysis.spaces import Space, split_polar
from mds._plotting.palette import DARK_GRAY, LIGHT_GRAY
from mds._typing import Float64Array

# If the samples fill less than this proportion of the radius, the plot shows only their region.
_MIN_FILLED_PROPORTION = 0.4
_SPHERE_GRID_DEGREES = (30, 60, 90, 120, 150)
_MARGIN = 1.04


def project_to_ball(coordinates: Float64Array, space: Space) -> Float64Array:
    """Return coordinates in the unit ball. For a sphere, the projection is Lambert's azimuthal."""
    if space.sign <= 0:
        return coordinates
    angles, directions = split_polar(space.to_normal(coordinates) / space.radius)
    projected: Float64Array = np.sin(angles / 2) * directions
    return projected


def describe_projection(space: Space) -> str:
    name = "Equal-area projection" if space.sign > 0 else "Poincaré disk"
    return f"{name}, curvature " + f"{space.curvature:.3g}".replace("-", "\N{MINUS SIGN}")


def draw_boundary(ax: Axes, points: Float64Array, space: Space, hides_frame: bool) -> None:
    """Draw the unit circle and, for a sphere, circles of equal distance from the center."""
    style: dict[str, Any] = {"fill": False, "zorder": 0.5, "in_layout": False}
    ax.add_artist(Circle((0, 0), 1, color=DARK_GRAY, linewidth=0.8, **style))
    for degrees in _SPHERE_GRID_DEGREES * (space.sign > 0):
        radius = np.sin(np.radians(degrees) / 2)
        ax.add_artist(Circle((0, 0), radius, color=LIGHT_GRAY, linewidth=0.4, **style))
    if np.hypot(*points.T).max() >= _MIN_FILLED_PROPORTION:
        ax.update_datalim([[-1, -1], [1, 1]])
        ax.margins((_MARGIN - 1) / 2)
        if hides_frame:
            ax.set_axis_off()
