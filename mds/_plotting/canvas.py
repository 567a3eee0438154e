"""Creation and measurement of figures and axes."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

#: Beyond this number of points, vector formats store a raster image.
MAX_VECTOR_POINTS = 5000
POINTS_PER_INCH = 72
# In inches. A grid has the width of a journal page, 170 mm.
GRID_FIGURE_SIZE, WIDE_FIGURE_SIZE = (6.7, 6.7), (9.6, 4.8)


def create_figure(size: tuple[float, float] | None = None) -> Figure:
    """Return a new pyplot figure. Nothing else imports pyplot."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=size)


def create_axes(is_3d: bool = False, figure: Figure | None = None) -> Axes:
    """Add axes that fill `figure`, by default a new pyplot figure."""
    figure = figure or create_figure()
    figure.set_layout_engine("constrained")
    ax: Axes = figure.add_subplot(projection="3d" if is_3d else None)
    if not is_3d:
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def get_root_figure(figure: FigureBase) -> Figure:
    root = figure.get_figure(root=True)
    assert root is not None
    return root


def update_layout(axes: list[Axes]) -> None:
    """Give the axes of one figure their final size and limits, without rendering."""
    figure = get_root_figure(axes[0].figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    for ax in axes:
        ax.apply_aspect()


def get_axes_size(ax: Axes) -> tuple[float, float]:
    """Return the width and height in points."""
    scale = POINTS_PER_INCH / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale
