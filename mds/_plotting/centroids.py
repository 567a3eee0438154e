"""The centroids of the levels of factors, from ``fit_variables``."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from mds._exceptions import ParameterError
from mds._plotting.palette import BLACK
from mds._plotting.text import format_short_text
from mds._table import Table
from mds._typing import Float64Array

_MARKER_AREA = 60
_MAX_CENTROIDS = 100


class Centroids(NamedTuple):
    names: list[str]
    coordinates: Float64Array


def check_centroids(table: object, n_components: int) -> Centroids:
    if table is None:
        return Centroids([], np.empty((0, n_components)))
    if not isinstance(table, Table) or table.values.shape[1:] != (n_components,):
        raise ParameterError("centroids", "must be the centroids of this result's fit_variables")
    if (count := len(table.values)) > _MAX_CENTROIDS:
        raise ParameterError("centroids", f"must have at most {_MAX_CENTROIDS} rows", count)
    keys = [key if isinstance(key, tuple) else (key,) for key in table.labels or range(count)]
    start = -1 if len({key[:-1] for key in keys}) == 1 else 0  # one factor needs no name
    names = [format_short_text(": ".join(map(str, key[start:]))) for key in keys]
    return Centroids(names, np.asarray(table, np.float64))


def draw_centroids(ax: Axes, points: Float64Array) -> float:
    """Draw crosses above the samples, and return their radius in points."""
    style = {"marker": "P", "s": _MARKER_AREA, "linewidth": 0.7, "alpha": 1, "zorder": 2.6}
    ax.scatter(*points.T, facecolor=BLACK, edgecolor="white", **style)  # type: ignore[arg-type]
    return float(np.sqrt(_MARKER_AREA) / 2)
