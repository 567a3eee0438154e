"""The Shepard diagram: embedded distances against original distances."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from mds._plotting.canvas import MAX_VECTOR_POINTS, create_axes
from mds._plotting.palette import BLACK, BLUE, RED
from mds._typing import Float64Array

_BIN_COUNT = 160
_MARGIN = 0.03

type Limits = tuple[float, float]


def draw_shepard(
    original: Float64Array,
    fitted: Float64Array,
    disparities: Float64Array | None,
    title: str,
    ax: Axes | None,
) -> Axes:
    if disparities is None:
        upper = (1 + _MARGIN) * max(original.max(initial=0), fitted.max(initial=0)) or 1
        x_limits = y_limits = (0.0, float(upper))
    else:  # only the order of the original distances matters, so the units are unrelated
        x_limits, y_limits = _get_limits(original), _get_limits(fitted)

    ax = ax or create_axes()
    if len(original) <= MAX_VECTOR_POINTS:
        density = max(len(original), 1) ** 0.25
        size, alpha = min(50 / density, 24), min(3 / density, 1)
        ax.scatter(original, fitted, size, color=BLUE, alpha=alpha, linewidths=0)
    else:
        _draw_histogram(ax, original, fitted, x_limits, y_limits)
    if disparities is None:
        ax.axline((0, 0), slope=1, color=BLACK, linewidth=0.8, linestyle="--")
    else:
        # The disparities are monotone in the original distances, so sorting keeps them paired.
        x, y = np.sort(original), np.sort(disparities)
        corners = np.diff(y, prepend=-1) > 0
        corners[-1:] = True
        x, y = x[corners], y[corners]
        ax.step(x, y, where="post", color=RED, linewidth=1.2, label="Monotone regression")
        ax.legend(loc="upper left", frameon=False, fontsize="small", handlelength=1.2)
    ax.set(xlabel="Original distance", ylabel="Embedded distance", xlim=x_limits, ylim=y_limits)
    ax.set_aspect("equal" if disparities is None else "auto")
    ax.set_title(title, fontsize="medium")
    ax.tick_params(labelsize="small")
    return ax


def _get_limits(values: Float64Array) -> Limits:
    lower, upper = (values.min(), values.max()) if len(values) else (0, 0)
    margin = _MARGIN * ((upper - lower) or upper or 1)
    return lower - margin, upper + margin


def _draw_histogram(
    ax: Axes, x: Float64Array, y: Float64Array, x_limits: Limits, y_limits: Limits
) -> None:
    # Several times as fast as np.histogram2d, which searches for each bin.
    columns, rows = (
        ((values - lower) / (upper - lower) * _BIN_COUNT).astype(np.intp).clip(0, _BIN_COUNT - 1)
        for values, (lower, upper) in ((x, x_limits), (y, y_limits))
    )
    counts = np.bincount(rows * _BIN_COUNT + columns, minlength=_BIN_COUNT**2)
    image = ax.imshow(
        np.ma.masked_equal(counts.reshape(_BIN_COUNT, _BIN_COUNT), 0),
        origin="lower",
        extent=(*x_limits, *y_limits),
        norm=LogNorm(1, int(counts.max(initial=10))),
        cmap="viridis_r",
        interpolation="nearest",
    )
    ax.figure.colorbar(image, ax=ax, shrink=0.7, label="Pairs").ax.tick_params(labelsize="small")
