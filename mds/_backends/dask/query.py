"""New samples in a Dask array. Each band of rows is projected in its own task."""

from collections.abc import Callable

import numpy as np

from _cymds import ThreadPool
from mds._backends.base import Projector, Query, QueryDistances, make_materialization_error
from mds._backends.dask.arrays import DaskArray, convert_chunk, get_chunk_ranges, rechunk_to_bands
from mds._backends.dask.graph import Reduction, TaskGraph, get_chunk, prepare_for_passes
from mds._exceptions import ApiName
from mds._table import Table
from mds._typing import Array, Float64Array
from mds._utils.costs import MAX_TASK_NS

type QueryFactory = Callable[[Table], QueryDistances]


class DaskQuery(Query):
    def __init__(self, array: DaskArray, make_query: QueryFactory) -> None:
        sample_cost_ns = make_query(Table(np.empty((0, array.shape[1])))).sample_cost_ns
        self.array = rechunk_to_bands(array, MAX_TASK_NS / (sample_cost_ns + 1))
        self.make_query, self.n_samples = make_query, len(array)
        self.sample_cost_ns = 0  # the scheduler has the threads

    def apply(self, project: Projector, pool: ThreadPool) -> Float64Array:
        array = prepare_for_passes(self.array)
        graph = TaskGraph(array)
        model = graph.share((self.make_query, project, array.shape[1]))
        tasks = [
            graph.add_task(
                _project_band, model, rows, get_chunk(array, index, 0), progress_units=len(rows)
            )
            for index, rows in enumerate(get_chunk_ranges(array.chunks[0]))
        ]
        return graph.compute(pool, Reduction[Float64Array](np.concatenate, tasks))[0]


def check_landmark_count(landmark_count: int, n_samples: int) -> None:
    if landmark_count == n_samples:
        purpose = "making every sample a landmark"
        raise make_materialization_error(purpose, t"Omit {ApiName('landmarks')}.")


def _project_band(
    model: tuple[QueryFactory, Projector, int], rows: range, chunk: Array
) -> Float64Array:
    make_query, project, n_columns = model
    # The labels are the row indices in the whole array, for error messages.
    table = Table(convert_chunk(chunk, (len(rows), n_columns)), tuple(rows))
    return project(make_query(table), ThreadPool(1))
