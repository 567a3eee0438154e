"""Passes over an n × n matrix in blocks, each of which is read by one task."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from _cymds import (
    CallbackCosts,
    CallbackOperator,
    CallbackScanner,
    DistanceScanner,
    LinearOperator,
    LowRankApproximation,
    OperatorCosts,
    Region,
    Solver,
    Source,
    ThreadPool,
    multiply_block,
)
from mds._backends.base import DistanceReader
from mds._backends.dask.arrays import DaskArray
from mds._backends.dask.graph import Reduction, TaskGraph, TaskRef
from mds._backends.dask.nystrom import compute_approximation, select_landmarks
from mds._typing import Array, Float64Array, IndexArray

if TYPE_CHECKING:
    from _cymds import ElementTransform, ScanOutput

#: ``make_source(rows, columns, *chunks)`` runs in a task and returns the source of one block.
type SourceFactory = Callable[..., Source]


class Block(NamedTuple):
    rows: range
    columns: range
    #: The chunks from which its distances are read or computed.
    chunks: list[TaskRef]

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.columns)

    def intersects(self, region: int) -> bool:
        upper, lower = self.columns[-1] > self.rows[0], self.columns[0] < self.rows[-1]
        return bool((region & Region.UPPER and upper) or (region & Region.LOWER and lower))


class Product(NamedTuple):
    vectors: Float64Array
    minimum: float
    maximum: float


class PartialProduct(NamedTuple):
    #: Segments of the vectors, by the index of their first sample.
    segments: dict[int, Float64Array]
    minimum: float
    maximum: float


class BlockReader(DistanceReader):
    """Reads the upper triangle."""

    #: The samples for a preconditioner, and their rows of the matrix.
    landmarks: IndexArray | None = None
    landmark_rows: Float64Array | None = None

    def __init__(
        self,
        array: DaskArray,
        blocks: Iterable[Block],
        make_source: SourceFactory,
        pool: ThreadPool,
        *,
        squared: bool,
        block_size: int,
    ) -> None:
        self.array, self.make_source, self.pool = array, make_source, pool
        self.squared, self.block_size = squared, block_size
        self.blocks = list(blocks)
        stops = {span.stop for block in self.blocks for span in (block.rows, block.columns)}
        #: Vectors are sent in segments, which are split wherever a block ends.
        self.boundaries = sorted({0} | stops)
        self.n_samples = self.boundaries[-1]
        self.blocks.sort(key=self._get_z_order)

    def make_scanner(self) -> DistanceScanner:
        return CallbackScanner(self.n_samples, self.squared, self._scan, self.read_entries)

    def make_operator(self, transform: ElementTransform, symmetrize: bool) -> LinearOperator:
        return CallbackOperator(self.n_samples, partial(self._multiply, transform, symmetrize))

    def make_costs(self, symmetrize: bool) -> OperatorCosts:
        return CallbackCosts(self.block_size)

    def sample_landmarks(self, n_components: int) -> None:
        """Enable the preconditioner, which needs a vector per component."""
        self.landmarks = select_landmarks(self.n_samples, n_components)
        if self.landmarks is not None and n_components > self.block_size:
            self.block_size *= 2

    def make_approximation(self, transform: ElementTransform) -> LowRankApproximation | None:
        if self.landmarks is None or self.landmark_rows is None:
            return None
        return compute_approximation(self.landmarks, self.landmark_rows, transform, self.block_size)

    def count_probes(self, n: int, k: int, solver: Solver) -> int:
        return super().count_probes(n, k, solver) if self.landmarks is None else 2

    def compute_scan(self, graph: TaskGraph, *reductions: Reduction[Any]) -> list[Any]:
        """Run the tasks of a validation pass."""
        return graph.compute(self.pool, *reductions)

    def read_entries(self, i: IndexArray, j: IndexArray) -> Float64Array:
        """Return these entries, as stored. Only the blocks that contain one are read."""
        graph = TaskGraph(self.array)
        return graph.compute(self.pool, self.add_entries(graph, i, j))[0]

    def add_product(
        self, graph: TaskGraph, region: int, transform: ElementTransform, x: Float64Array
    ) -> Reduction[Product]:
        blocks = [block for block in self.blocks if block.intersects(region)]
        inline_bytes = 8 * len(x) * sum(len(block.rows) + len(block.columns) for block in blocks)
        segments = [
            graph.share(x[:, start:stop].copy(), inline_bytes)
            for start, stop in pairwise(self.boundaries)
        ]
        tasks = [
            graph.add_task(
                _multiply_block,
                (self.make_source, int(region), transform, self.squared),
                *block,
                segments[self._get_segments(block.rows)],
                segments[self._get_segments(block.columns)],
                progress_units=block.size,
            )
            for block in blocks
        ]

        def combine(partials: list[PartialProduct]) -> Product:
            vectors, total = np.zeros_like(x), _add_partials([PartialProduct({}, 0, 0), *partials])
            for start, segment in total.segments.items():
                vectors[:, start : start + segment.shape[1]] = segment
            return Product(vectors, total.minimum, total.maximum)

        return Reduction(combine, graph.add_tree(_add_partials, tasks).tasks)

    def add_entries(
        self, graph: TaskGraph, i: IndexArray, j: IndexArray
    ) -> Reduction[Float64Array]:
        order = np.argsort(i, kind="stable")
        sorted_rows, tasks, selections = i[order], [], []
        for block in self.blocks:
            band = order[slice(*np.searchsorted(sorted_rows, [block.rows.start, block.rows.stop]))]
            selection = band[(block.columns.start <= j[band]) & (j[band] < block.columns.stop)]
            if selection.size:
                local = i[selection] - block.rows.start, j[selection] - block.columns.start
                arguments = self.make_source, self.squared, *block, *local
                tasks.append(graph.add_task(_read_block_entries, *arguments))
                selections.append(selection)

        def combine(results: list[Float64Array]) -> Float64Array:
            entries = np.zeros(len(i))
            for selection, values in zip(selections, results, strict=True):
                entries[selection] = values
            return entries

        return Reduction(combine, tasks)

    def _scan(
        self, transform: ElementTransform, probes: Float64Array, i: IndexArray, j: IndexArray
    ) -> ScanOutput:
        graph = TaskGraph(self.array)
        [upper] = self.compute_scan(graph, self.add_product(graph, Region.UPPER, transform, probes))
        return upper.vectors, None, upper.minimum, upper.maximum, None

    def _multiply(
        self, transform: ElementTransform, symmetrize: bool, x: Float64Array
    ) -> Float64Array:
        graph, region = TaskGraph(self.array), Region.OFF_DIAGONAL if symmetrize else Region.UPPER
        [product] = graph.compute(self.pool, self.add_product(graph, region, transform, x))
        return product.vectors / 2 if symmetrize else product.vectors

    def _get_segments(self, span: range) -> slice:
        return slice(*(bisect_left(self.boundaries, end) for end in (span.start, span.stop)))

    def _get_z_order(self, block: Block) -> int:
        """In Z-order, neighbors share rows and columns, so their partial sums are small."""
        row, column = (self._get_segments(span).start for span in (block.rows, block.columns))
        return 2 * int(f"{row:b}", 4) + int(f"{column:b}", 4)


def _multiply_block(
    settings: tuple[SourceFactory, int, ElementTransform, bool],
    rows: range,
    columns: range,
    chunks: list[Array],
    x_rows: list[Float64Array],
    x_columns: list[Float64Array],
) -> PartialProduct:
    make_source, region, transform, squared = settings
    source = make_source(rows, columns, *chunks)
    y_rows, y_columns, minimum, maximum = multiply_block(
        source, region, transform, squared, np.hstack(x_rows), np.hstack(x_columns)
    )
    sides = (
        _split_like(y_rows, rows.start, x_rows),
        _split_like(y_columns, columns.start, x_columns),
    )
    return _add_partials([PartialProduct(segments, minimum, maximum) for segments in sides])


def _split_like(
    vectors: Float64Array, start: int, template: list[Float64Array]
) -> dict[int, Float64Array]:
    segments, offset = {}, 0
    for segment in template:
        segments[start + offset] = vectors[:, offset : offset + segment.shape[1]].copy()
        offset += segment.shape[1]
    return segments


def _add_partials(partials: list[PartialProduct]) -> PartialProduct:
    total: dict[int, Float64Array] = {}
    with np.errstate(all="ignore"):  # validation detects NaN and overflow in the sum
        for product in partials:
            for start, segment in product.segments.items():
                total[start] = total[start] + segment if start in total else segment
    minimum = min(product.minimum for product in partials)
    return PartialProduct(total, minimum, max(product.maximum for product in partials))


def _read_block_entries(
    make_source: SourceFactory,
    squared: bool,
    rows: range,
    columns: range,
    chunks: list[Any],
    i: IndexArray,
    j: IndexArray,
) -> Float64Array:
    return make_source(rows, columns, *chunks).read_entries(i, j, squared)
