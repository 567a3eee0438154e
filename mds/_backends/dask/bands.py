"""Passes over a table in chunks of whole rows, with one task per band."""

from collections.abc import Callable

import numpy as np

from _cymds import ThreadPool
from mds._backends.dask.arrays import DaskArray, convert_chunk, get_chunk_ranges
from mds._backends.dask.graph import Reduction, TaskGraph, TaskRef, add_arrays, get_chunk
from mds._typing import Array, Float64Array

#: The arrays that every task of a pass receives.
type Request = dict[str, Float64Array]
type BandFunction = Callable[..., Float64Array]


class BandPasses:
    """Implements the `BandCallbacks` of `CallbackPoints`."""

    def __init__(self, array: DaskArray, pool: ThreadPool) -> None:
        self.array, self.pool, self.bands = array, pool, get_chunk_ranges(array.chunks[0])

    def concatenate(self, function: BandFunction, request: Request) -> Float64Array:
        graph = TaskGraph(self.array)
        tasks = self._add_tasks(graph, function, request)
        return graph.compute(self.pool, Reduction[Float64Array](np.concatenate, tasks))[0]

    def sum(
        self, function: BandFunction, request: Request, weights: Float64Array | None
    ) -> Float64Array:
        graph = TaskGraph(self.array)
        tasks = self._add_tasks(graph, function, request, weights)
        return graph.compute(self.pool, graph.add_tree(add_arrays, tasks))[0]

    def _add_tasks(
        self,
        graph: TaskGraph,
        function: BandFunction,
        request: Request,
        *row_arrays: Float64Array | None,
    ) -> list[TaskRef]:
        shared = graph.share(request, 8 * sum(map(np.size, request.values())) * len(self.bands))
        return [
            graph.add_task(
                _call_on_band,
                function,
                (len(rows), self.array.shape[1]),
                get_chunk(self.array, index, 0),
                shared,
                *(each if each is None else each[rows.start : rows.stop] for each in row_arrays),
                progress_units=len(rows),
            )
            for index, rows in enumerate(self.bands)
        ]


def _call_on_band(
    function: BandFunction, shape: tuple[int, int], chunk: Array, *arguments: object
) -> Float64Array:
    return function(convert_chunk(chunk, shape), *arguments)
