"""The default colors, and validation of the `palette` parameter."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import (
    Colormap,
    LinearSegmentedColormap,
    is_color_like,
    to_rgba_array,
)
from matplotlib.typing import ColorType

from mds._exceptions import ParameterError, ParameterTypeError
from mds._validation.variables import check_sample_vector

# The first six are from Okabe and Ito. Each later one maximizes the least CIELAB distance to its
# predecessors and the grays, under normal vision and simulated protan, deutan and tritan vision.
DEFAULT_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#773322", "#ddbb77", "#4433aa", "#9988ff", "#663377", "#aaddaa"),
    *("#997744", "#992200", "#00ddee", "#88aa44", "#446644", "#881155"),
)
BLUE, LIGHT_BLUE, RED = "#0072b2", "#9ccbea", "#d55e00"
BLACK, DARK_GRAY, LIGHT_GRAY = "#1a1a1a", "#707070", "#c8c8c8"

_ARROW_COLORS = (BLACK, "#c00000", "#0000c0", "#008000", "#c000c0")
_MIN_ARROW_RGB_DISTANCE = 0.25
# matplotlib's qualitative colormaps have at most 20 colors, and its continuous ones 256 or more.
_MAX_QUALITATIVE_SIZE = 32


def get_group_colors(palette: object, groups: Sequence[Hashable]) -> list[ColorType]:
    """Return one color per group from a mapping, a sequence or a colormap."""
    if palette is None:
        return list(DEFAULT_PALETTE[: len(groups)])
    if isinstance(palette, Mapping):
        return _check_colors(
            check_sample_vector(palette, "palette", len(groups), tuple(groups)).values
        )
    if isinstance(palette, str | Colormap):
        colormap = get_colormap(palette)
        if colormap.N > _MAX_QUALITATIVE_SIZE:
            return _check_colors(colormap(np.linspace(0, 1, len(groups))).tolist())
        palette = colormap(np.arange(colormap.N)).tolist()
    colors = _check_colors(palette)
    if len(colors) < len(groups):
        raise ParameterError("palette", f"has {len(colors)} colors for {len(groups)} groups")
    return colors[: len(groups)]


def get_colormap(palette: object) -> Colormap:
    """Return a colormap by name, or one that interpolates a sequence of colors."""
    if isinstance(palette, Colormap):
        return palette
    if isinstance(palette, str):
        if palette not in colormaps:
            raise ParameterError("palette", "is not the name of a matplotlib colormap", palette)
        return colormaps[palette]
    if isinstance(palette, Mapping):
        raise ParameterTypeError("palette", "cannot be a mapping if color is continuous")
    if len(colors := _check_colors(palette)) < 2:
        raise ParameterError("palette", "must have at least 2 colors if color is continuous")
    return LinearSegmentedColormap.from_list("palette", to_rgba_array(colors))


def select_arrow_color(sample_colors: Sequence[ColorType]) -> str:
    """Return black, unless samples have a similar color."""
    offsets = to_rgba_array(_ARROW_COLORS)[:, None, :3] - to_rgba_array(sample_colors)[:, :3]
    distances = np.linalg.norm(offsets, axis=2).min(axis=1)
    return _ARROW_COLORS[np.argmax(np.minimum(distances, _MIN_ARROW_RGB_DISTANCE))]


def _check_colors(palette: object) -> list[ColorType]:
    if not isinstance(palette, Iterable):
        problem = "must be a colormap, a sequence of colors or a mapping"
        raise ParameterTypeError("palette", problem, palette)
    colors = list(palette)
    for index, color in enumerate(colors):
        if not is_color_like(color):
            raise ParameterError("palette", "must contain matplotlib colors", color, index=index)
    return colors
