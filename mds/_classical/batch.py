"""`mds.classical_batch`."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np

from _cymds import (
    BatchWorker,
    DistanceBatchWorker,
    PointBatchWorker,
    ThreadPool,
    WarningFlag,
    solve_batch,
)
from mds._backends.base import DistanceMatrix
from mds._classical.driver import fit_exact
from mds._classical.options import Options
from mds._classical.warnings import warn_for_batch
from mds._exceptions import MDSError, ParameterError
from mds._results.batch import BatchEmbedding
from mds._typing import Metric
from mds._utils.costs import estimate_batch_item_ns
from mds._utils.resources import get_effective_n_threads, open_pool
from mds._validation.parameters import (
    check_integer,
    check_n_components,
    check_n_threads,
    check_option,
)
from mds._validation.stack import Stack


def classical_batch(
    stack: object,
    n_components: int = 2,
    *,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    preprocess: Literal["relative", "standardize"] | None = None,
    squared: bool = False,
    on_error: Literal["raise", "nan"] = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> BatchEmbedding:
    """Embed each item of a stack. Item i equals ``mds.classical(stack[i], n_threads=1)`` exactly.

    Parameters
    ----------
    stack : array_like
        m × n × n distances, m condensed rows, m × n × d features with a `metric`, or a list of
        items of one shape.
    n_components : int, default=2
    metric, metric_params, preprocess, squared, n_threads, progress
        As in `mds.classical`. Each thread fits whole items.
    on_error : {"raise", "nan"}, default="raise"
        Whether an invalid item raises an error, or gets NaN and is marked in ``failed``.

    Returns
    -------
    BatchEmbedding

    Raises
    ------
    ValueError, TypeError
        For invalid input, as in `mds.classical`. The error's ``item`` is the index of the item.

    Examples
    --------
    >>> import mds
    >>> mds.classical_batch([[3, 4, 5], [6, 8, 10]]).eigenvalues.round(2)
    array([[12.96,  3.7 ],
           [51.86, 14.81]])
    """
    raises = check_option("on_error", on_error, {"raise": True, "nan": False})
    items = Stack(stack, metric, squared, metric_params, preprocess)
    m, n = len(items), items.n_samples
    k = (
        check_n_components(n_components, n)
        if m or n
        else check_integer("n_components", n_components)
    )
    arrays = coordinates, eigenvalues, explained = np.empty((m, n, k)), *np.empty((2, m, k))
    flags = np.zeros(m, np.uint8)
    cost_ns = m * estimate_batch_item_ns(math.prod(items.item_shape))
    n_threads = min(get_effective_n_threads(check_n_threads(n_threads), cost_ns), m or 1)

    with open_pool(n_threads, cost_ns, progress, "items") as pool:
        pool.begin_stage(m)
        item_pools = [ThreadPool(1, None, pool, index) for index in range(pool.size)]
        for chunk, stacked in items.iter_chunks():
            remaining = np.arange(chunk.start, chunk.stop)
            if stacked is not None:
                workers = [_make_worker(stacked, k, item_pool) for item_pool in item_pools]
                solve_batch(
                    pool,
                    workers,
                    raises,
                    coordinates[chunk],
                    eigenvalues[chunk],
                    explained[chunk],
                    flags[chunk],
                )
                # Fitting an invalid item again gives its full error message.
                remaining = remaining[(flags[chunk] == np.uint8(WarningFlag.FAILED)) & raises]
            for index in remaining.tolist():
                try:
                    distances = items.check_item(index)
                    fit = fit_exact(distances, k, Options(), item_pools[0])
                    result, flags[index] = fit.embedding, fit.warning_flags
                    coordinates[index], eigenvalues[index] = result.coordinates, result.eigenvalues
                    explained[index] = result.explained
                except ValueError as error:
                    if raises or _is_option_error(error):
                        _set_item(error, index)
                        raise
                    for array in arrays:
                        array[index] = np.nan
                    flags[index] = WarningFlag.FAILED
                pool.advance(0, 1)

    warn_for_batch(flags)
    item_labels = tuple(map(items.labels.get, range(m))) if items.labels else (None,)
    are_equal = item_labels.count(item_labels[0]) == len(item_labels)
    return BatchEmbedding(
        coordinates=coordinates,
        labels=item_labels[0] if are_equal else None,
        eigenvalues=eigenvalues,
        explained=explained,
        failed=flags == np.uint8(WarningFlag.FAILED),
        item_labels=None if are_equal else item_labels,
    )


def _make_worker(stacked: DistanceMatrix, k: int, pool: ThreadPool) -> BatchWorker:
    if points := stacked.make_point_reduction(k, pool):
        return PointBatchWorker(points)
    return DistanceBatchWorker(stacked.open(pool), k)


def _is_option_error(error: ValueError) -> bool:
    """Return whether the error is caused by an option, and not by the values of one item."""
    options = "metric", "metric_params", "preprocess", "tree", "taxa"
    return isinstance(error, ParameterError) and error.parameter in options


def _set_item(error: ValueError, index: int) -> None:
    if isinstance(error, MDSError):
        error.item = index
    else:  # raised by a callable metric
        error.add_note(f"Raised for item {index} of the stack.")
