"""One pass over Dask arrays, as a task graph for the active scheduler."""

import math
import sys
import uuid
from collections.abc import Callable
from itertools import batched, islice
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.base import get_scheduler
from dask.callbacks import Callback
from dask.optimization import cull
from dask.task_spec import List, Task, TaskRef

from _cymds import ThreadPool
from mds._backends.dask.arrays import DaskArray
from mds._typing import Float64Array

__all__ = ["TaskRef"]

# Partial results per node of a reduction tree. A node holds all of them in memory.
_FAN_IN = 8
# A distributed scheduler sends this many bytes faster than it runs another layer of tasks.
_MAX_INLINE_BYTES = 2**22
# An array up to this proportion of the workers' memory is persisted between passes.
_MAX_PERSISTED_PROPORTION = 0.25


class Reduction[T](NamedTuple):
    """Tasks, and the function that combines their results in the calling process."""

    combine: Callable[[list[Any]], T]
    tasks: list[TaskRef]


class TaskGraph:
    """Collects tasks on the chunks of `arrays`. Methods return references for use as arguments."""

    def __init__(self, *arrays: DaskArray) -> None:
        self.scheduler = get_scheduler(collections=arrays)
        self.name = f"mds-{uuid.uuid4().hex}"
        self.graph: dict[Any, Any] = {}
        for array in arrays:
            self.graph.update(array.__dask_graph__())
        self.progress_units: dict[Any, int] = {}

    def share(self, value: object, inline_bytes: float = math.inf) -> TaskRef:
        """Send a value that many tasks need once, unless all copies total few `inline_bytes`."""
        if inline_bytes < _MAX_INLINE_BYTES:
            return value
        # A task in its own group. A cluster would queue plain data behind the tasks that produce
        # lazy chunks, all of which would then wait in memory.
        key = f"shared-{self.name}-{len(self.graph)}", 0
        self.graph[key] = Task(key, _return_value, value)
        return TaskRef(key)

    def add_task(
        self, function: Callable[..., object], *arguments: object, progress_units: int = 0
    ) -> TaskRef:
        key = f"{function.__name__.strip('_')}-{self.name}", len(self.graph)
        nested = (List(*each) if type(each) is list else each for each in arguments)
        self.graph[key] = Task(key, function, *nested)
        if progress_units:
            self.progress_units[key] = progress_units
        return TaskRef(key)

    def add_tree[T](self, combine: Callable[[list[T]], T], tasks: list[TaskRef]) -> Reduction[T]:
        """Combine neighbors in a tree, whose fixed shape makes the rounding reproducible."""
        while len(tasks) > _FAN_IN:
            groups = batched(tasks, _FAN_IN, strict=False)
            tasks = [self.add_task(combine, list(group)) for group in groups]
        return Reduction(combine, tasks)

    def compute[T](self, pool: ThreadPool, *reductions: Reduction[T]) -> list[T]:
        """Return the result of each reduction, from one call of the scheduler."""
        results = iter(self._run([task.key for each in reductions for task in each.tasks], pool))
        return [each.combine(list(islice(results, len(each.tasks)))) for each in reductions]

    def _run(self, keys: list[Any], pool: ThreadPool) -> list[Any]:
        graph = cull(self.graph, keys)[0]
        reports_progress = pool.progress is not None and self.progress_units
        if reports_progress:
            pool.begin_stage(sum(self.progress_units.values()))
        if client := _get_client(self.scheduler):
            # The graph holds the vectors on purpose: scattered data is lost with its worker.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
                if reports_progress:
                    return self._run_with_progress(client, graph, keys, pool)
                return list(self.scheduler(graph, keys))
        if not reports_progress:
            return list(self.scheduler(graph, keys))

        def report(key: object, *_: object) -> None:
            pool.advance(0, self.progress_units.get(key, 0))

        # Passed explicitly, as a registered callback would also see other threads' graphs.
        hooks = None, None, None, report, None  # start, start_state, pretask, posttask, finish
        return list(self.scheduler(graph, keys, callbacks=[*Callback.active, hooks]))

    def _run_with_progress(
        self, client: Any, graph: object, keys: list[Any], pool: ThreadPool
    ) -> list[Any]:
        from distributed import as_completed

        requested, tracked = client.get(graph, [keys, list(self.progress_units)], sync=False)
        try:
            for future in as_completed(tracked):
                if future.status != "finished":
                    break
                pool.advance(0, self.progress_units[future.key])
                if future.key not in keys:
                    future.release()  # or its result would outlive the sum that consumes it
            return list(client.gather(requested))
        finally:
            for future in (*requested, *tracked):
                future.release()


def add_arrays(arrays: list[Float64Array]) -> Float64Array:
    with np.errstate(all="ignore"):  # validation detects NaN and overflow in the sum
        return sum(arrays[1:], arrays[0])


def get_chunk(array: DaskArray, *index: int) -> TaskRef:
    return TaskRef((array.name, *index))


def prepare_for_passes(array: DaskArray) -> DaskArray:
    """Optimize the graph once, or persist the array on a cluster that has the memory."""
    if client := _get_client(get_scheduler(collections=[array])):
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        memory = sum(worker["memory_limit"] or 0 for worker in workers)
        if array.nbytes <= _MAX_PERSISTED_PROPORTION * memory:
            return array.persist()
    return dask.optimize(array)[0]


def _return_value[T](value: T) -> T:
    return value


def _get_client(scheduler: object) -> Any:
    """Return the `distributed.Client` whose bound method `scheduler` is, or None."""
    module, owner = sys.modules.get("distributed"), getattr(scheduler, "__self__", None)
    return owner if module and isinstance(owner, module.Client) else None
