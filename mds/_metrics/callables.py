"""Distances from a Python function of two rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from _cymds import ASYMMETRY_RTOL
from mds._exceptions import InvalidFeaturesError
from mds._typing import DenseOrSparse, Float64Array
from mds._utils.bands import Bands
from mds._utils.sparse import to_dense
from mds._utils.text import format_label

type DistanceFunction = Callable[[Any, Any], float]

# The symmetry test reads about this many values, and at least 64 rows.
_SAMPLE_SIZE = 2**20


@dataclass(frozen=True)
class Item:
    """A sample that is one object, such as a string. It is the only entry of its row."""

    value: object


def compute_block(
    function: DistanceFunction, rows: DenseOrSparse, columns: DenseOrSparse, offset: float
) -> Float64Array:
    """Return the distances of the entries (i, j) with j > i + `offset`. The others are 0."""
    arguments = _to_arguments(columns)
    block = np.zeros((rows.shape[0], len(arguments)))
    for i, u in enumerate(_to_arguments(rows)):
        row = block[i]
        for j in range(int(max(0, i + offset + 1)), len(arguments)):
            row[j] = function(u, arguments[j])
    return block


def check_symmetry(function: DistanceFunction, name: str, table: Bands) -> None:
    """Compare both orders of two pairs per row. Testing every pair would double the time."""
    n, n_features = table.values.shape
    step = 1 + n // (64 + _SAMPLE_SIZE // n_features)
    rows = _to_arguments(np.asarray(to_dense(table.values[::step])))
    count = len(rows)
    pairs = sorted({(i, j) for i in range(count) for j in (i + 1, i + count // 2) if i < j < count})
    values = np.empty((len(pairs), 2))
    for index, (i, j) in enumerate(pairs):
        values[index, 0], values[index, 1] = function(rows[i], rows[j]), function(rows[j], rows[i])
    # The validation of all distances reports a value that is not finite, but reads only (i, j).
    values[~np.isfinite(values[:, 0])] = 0
    tolerance = ASYMMETRY_RTOL * np.abs(values[:, 0]).max(initial=0)
    for (i, j), (forward, backward) in zip(pairs, values.tolist(), strict=True):
        if not math.isclose(forward, backward, abs_tol=tolerance):
            first, second = (format_label(step * row, table.labels) for row in (i, j))
            raise InvalidFeaturesError(
                f"The metric {name} is not symmetric: it is {forward:g} from row {first} to row "
                f"{second}, and {backward:g} in the other direction. Use the mean of both.",
                parameter="metric",
                index=(step * i, step * j),
            )


def _to_arguments(values: DenseOrSparse) -> list[Any]:
    if values.dtype != object:  # in a narrow integer type, u − v would wrap around
        return list(to_dense(values).astype(np.float64))
    return [row[0].value if isinstance(row[0], Item) else row for row in to_dense(values).copy()]
