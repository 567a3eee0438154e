"""The stress curve."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mds._plotting.canvas import create_axes
from mds._plotting.palette import BLUE
from mds._typing import Float64Array, IndexArray


def draw_stress_curve(n_components: IndexArray, stress: Float64Array, ax: Axes | None) -> Axes:
    ax = ax or create_axes()
    ax.plot(n_components, stress, "o-", color=BLUE, markersize=5, linewidth=1.2, clip_on=False)
    ax.set(xlabel="Number of components", ylabel="Stress-1")
    ax.set(xlim=(0.5, n_components[-1] + 0.5), ylim=(0, max(1.08 * stress.max(), 0.01)))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.tick_params(labelsize="small")
    return ax
