"""Confidence ellipses of the color groups."""

from numbers import Real

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from mds._exceptions import ApiName, ParameterError, warn
from mds._plotting.encoding import ColorEncoding
from mds._typing import Float64Array
from mds._utils.text import format_list

_DEFAULT_LEVEL = 0.95
_MIN_GROUP_SIZE = 3


def check_level(ellipses: object, colors: ColorEncoding, dimension: int) -> float | None:
    """Return the confidence level, or None for no ellipses."""
    if ellipses is None or isinstance(ellipses, bool | np.bool_):
        if not ellipses:
            return None
        ellipses = _DEFAULT_LEVEL
    if not isinstance(ellipses, Real) or not 0 < (level := float(ellipses)) < 1:
        raise ParameterError("ellipses", "must be a confidence level in (0, 1)", ellipses)
    if colors.is_continuous:
        raise ParameterError("ellipses", t"requires groups, but {ApiName('color')} is continuous")
    if dimension != 2:
        raise ParameterError("ellipses", f"requires a plot of 2 components, not {dimension}")
    if colors.groups is not None:
        names, sizes = colors.groups.names, np.bincount(colors.groups.codes)
        small = [repr(name) for code, name in enumerate(names) if sizes[code] < _MIN_GROUP_SIZE]
        if small:
            listing = format_list(small)
            warn(f"Groups of fewer than {_MIN_GROUP_SIZE} samples have no ellipse: {listing}.")
    return level


def draw_ellipses(
    ax: Axes,
    points: Float64Array,
    weights: Float64Array | None,
    colors: ColorEncoding,
    level: float,
) -> None:
    """Draw the region that holds `level` of a normal distribution fitted to each group."""
    # The square root of the chi-squared quantile with 2 degrees of freedom.
    radius = np.sqrt(-2 * np.log1p(-level))
    groups = colors.groups
    for code in range(1 if groups is None else len(groups.names)):
        rows = np.arange(len(points)) if groups is None else np.flatnonzero(groups.codes == code)
        if len(rows) < _MIN_GROUP_SIZE:
            continue
        group_weights = None if weights is None else weights[rows]
        variances, directions = np.linalg.eigh(np.cov(points[rows].T, aweights=group_weights))
        width, height = 2 * radius * np.sqrt(np.maximum(variances, 0))
        x, y = np.average(points[rows], axis=0, weights=group_weights)
        angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        ellipse = Ellipse((x, y), width, height, angle=angle, fill=False, linewidth=0.9, zorder=1.5)
        ax.add_patch(ellipse).set_edgecolor(colors.colors[code])
