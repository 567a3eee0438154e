"""Errors for distances between rows of features, and the search for the invalid pair."""

import numpy as np

from _cymds import ThreadPool, is_negative_beyond_rounding, to_array
from mds._exceptions import InvalidFeaturesError
from mds._metrics.domains import make_range_error
from mds._metrics.metric import FittedMetric
from mds._typing import DenseOrSparse, Labels
from mds._utils.text import format_label

type InvalidPair = tuple[int, int, float]

_BLOCK_SIZE = 2**20


def find_invalid_pair(
    metric: FittedMetric,
    table: DenseOrSparse,
    others: DenseOrSparse | None = None,
    rows: slice = slice(0, None),
) -> InvalidPair | None:
    """Return a pair of prepared rows whose distance is not finite, or negative beyond rounding."""
    columns = table if others is None else others
    start, stop, _ = rows.indices(table.shape[0])
    height = 1 + _BLOCK_SIZE // columns.shape[0]
    for top in range(start, stop, height):
        source = metric.make_source(table[top : min(top + height, stop)], columns)
        block = to_array(source, ThreadPool(1))
        if others is None:
            block = np.triu(block, top + 1)
        is_finite = np.isfinite(block)
        if not is_finite.all() or is_negative_beyond_rounding(block.min(), block, False):
            i, j = divmod(int((block if is_finite.all() else is_finite).argmin()), block.shape[1])
            return top + i, j, float(block[i, j])
    return None


def make_pair_error(
    metric: FittedMetric,
    pair: InvalidPair | None,
    labels: Labels,
    column_labels: Labels,
    column_noun: str = "row",
) -> InvalidFeaturesError:
    """If no single distance is invalid, the features must be out of range."""
    if pair is None:
        return make_range_error()
    i, j, value = pair
    problem = f"is {value:g}, but it must be finite and non-negative"
    if metric.spec.allows_missing and metric.kernel and np.isnan(value):
        problem = "is undefined, because no feature is observed in both"
    return InvalidFeaturesError(
        f"The {metric.name} distance between row {format_label(i, labels)} and {column_noun} "
        f"{format_label(j, column_labels)} {problem}. "
        "Drop a row, or use another metric.",
        value=value,
        index=(i, j),
    )
