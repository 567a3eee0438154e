"""The scree plot: the proportion of each component, and the cumulative proportion."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mds._exceptions import ApiName, ParameterError
from mds._plotting.canvas import create_axes
from mds._plotting.palette import BLACK, BLUE, LIGHT_BLUE, RED
from mds._typing import Float64Array
from mds._validation.containers import to_numeric

# A spectrum longer than _MAX_COMPLETE_LENGTH is reduced to its two ends.
_MAX_COMPLETE_LENGTH, _HEAD_LENGTH, _TAIL_LENGTH = 30, 20, 3
_MAX_TICKS = 12


class ScreeData(NamedTuple):
    n_samples: int
    eigenvalues: Float64Array
    proportions: Float64Array
    #: An upper bound of the smallest eigenvalue, at most 0.
    min_eigenvalue_bound: float
    is_bound_exact: bool


def draw_scree(data: ScreeData, spectrum: object, ax: Axes | None) -> Axes:
    """Draw in units of eigenvalues, with the proportions on a secondary axis."""
    head, tail = _select_eigenvalues(data, spectrum)
    gap = [0.0] * bool(len(tail) and len(head) + len(tail) < data.n_samples)
    heights = np.concatenate([head, gap, tail])
    positions = np.arange(1, len(heights) + 1)
    is_retained = positions <= len(data.eigenvalues)
    is_exact = spectrum is not None or data.is_bound_exact

    ax = ax or create_axes()
    for label, color, is_selected in (
        ("Retained", BLUE, (heights > 0) & is_retained),
        ("Not retained", LIGHT_BLUE, (heights > 0) & ~is_retained),
        ("Negative" if is_exact else "Negative (bound)", RED, heights < 0),
    ):
        if is_selected.any():
            ax.bar(positions[is_selected], heights[is_selected], color=color, label=label)
    ax.axhline(0, color=BLACK, linewidth=0.8)
    ax.set(xlabel="Component", ylabel="Eigenvalue", xlim=(0.3, len(heights) + 0.7))
    _set_ticks(ax, len(head), len(heights), data.n_samples)
    ax.tick_params(labelsize="small")
    if data.proportions[0] > 0:
        _draw_proportions(ax, head[head > 0], float(data.eigenvalues[0] / data.proportions[0]))
        ax.legend(loc="best", fontsize="small", handlelength=1, labelspacing=0.3)
    return ax


def _select_eigenvalues(data: ScreeData, spectrum: object) -> tuple[Float64Array, Float64Array]:
    """Return the leading eigenvalues to draw, and the most negative of the others."""
    n_samples, n_components = data.n_samples, len(data.eigenvalues)
    if spectrum is None:
        tail = np.array([data.min_eigenvalue_bound])
        return data.eigenvalues, tail[(tail < 0) & (n_components < n_samples)]
    values = np.asarray(to_numeric(spectrum, "spectrum"), np.float64)
    if values.shape != (n_samples,) or not (np.diff(values) <= 0).all():
        problem = t"must be the {n_samples} descending eigenvalues from {ApiName('mds.spectrum')}"
        raise ParameterError("spectrum", problem)
    if n_samples <= _MAX_COMPLETE_LENGTH:
        return values, values[:0]
    head_length = max(_HEAD_LENGTH, n_components + _HEAD_LENGTH // 4)
    tail = values[head_length:][-_TAIL_LENGTH:]
    return values[:head_length], tail[tail < 0]


def _draw_proportions(ax: Axes, eigenvalues: Float64Array, total: float) -> None:
    cumulative = eigenvalues.cumsum()
    positions = np.arange(1, len(cumulative) + 1)
    ax.plot(positions, cumulative, "o-", color=BLACK, markersize=3, linewidth=1, label="Cumulative")
    if cumulative.max(initial=0) > total / 2:  # otherwise this line would flatten the bars
        ax.axhline(total, color=BLACK, linewidth=0.6, linestyle=":")
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    ax.spines["right"].set_visible(True)
    functions = (lambda value: value / total * 100, lambda percent: percent / 100 * total)
    axis = ax.secondary_yaxis("left", functions=functions)
    axis.set_ylabel("Proportion explained (%)")
    axis.tick_params(labelsize="small")
    # Ticks take most of the rendering time, also the invisible ones of the secondary x axis.
    axis.xaxis.set_visible(False)
    axis.spines[:].set_visible(False)
    axis.locator_params("y", nbins=7, steps=[1, 2, 5, 10])
    ax.locator_params("y", nbins=4)


def _set_ticks(ax: Axes, head_length: int, bar_count: int, n_samples: int) -> None:
    """Number the leading bars, and the last bar as the last component."""
    locator = MaxNLocator(
        _MAX_TICKS if head_length <= _MAX_TICKS else 5, integer=True, steps=[1, 2, 5, 10]
    )
    numbers = {1, *(int(tick) for tick in locator.tick_values(0, head_length))}
    ticks = {number: str(number) for number in numbers if 1 <= number <= head_length}
    if bar_count > head_length:
        ticks[bar_count] = str(n_samples)
        if bar_count < n_samples and bar_count <= _MAX_TICKS:
            ticks[head_length + 1] = "…"
    ax.set_xticks(sorted(ticks), [ticks[position] for position in sorted(ticks)])
