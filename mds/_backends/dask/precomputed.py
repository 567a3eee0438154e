"""Precomputed distances in a Dask array: a square matrix or a condensed vector."""

from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from _cymds import (
    ArraySource,
    CallbackScanner,
    DistanceScanner,
    Region,
    Source,
    ThreadPool,
    ValidationFailure,
    find_block_asymmetry,
)
from mds._backends.base import DistanceMatrix, Query, make_materialization_error
from mds._backends.dask.arrays import (
    DaskArray,
    LazyBands,
    convert_chunk,
    drop_empty_chunks,
    get_chunk_ranges,
)
from mds._backends.dask.graph import Reduction, TaskGraph, get_chunk, prepare_for_passes
from mds._backends.dask.query import DaskQuery, check_landmark_count
from mds._backends.dask.reader import Block, BlockReader, SourceFactory
from mds._backends.distance_errors import make_distance_error
from mds._backends.precomputed import PrecomputedDistances, PrecomputedQuery, StoredDistances
from mds._backends.schema import InputSchema
from mds._exceptions import ApiName, MDSError
from mds._typing import Array, Float64Array, IndexArray, Labels
from mds._utils.condensed import get_condensed_index, get_pair

if TYPE_CHECKING:
    from _cymds import ElementTransform, Entry, ScanOutput

# Vectors per pass. At n = 10,000, twice as many save one pass in eight, but each takes 50 % longer.
_BLOCK_SIZE = 8


class DaskDistances(StoredDistances):
    is_local = False
    values: DaskArray

    def __init__(self, array: DaskArray, n_samples: int, labels: Labels, squared: bool) -> None:
        array = drop_empty_chunks(array)
        if array.ndim == 1 and array.size:
            array = _align_chunks_to_rows(array, n_samples)
        super().__init__(array, n_samples, labels, squared)

    @cached_property
    def prepared(self) -> DaskArray:
        return prepare_for_passes(self.values)

    def estimate_cost_ns(self) -> float:
        return 0  # the scheduler has the threads

    def open(self, pool: ThreadPool) -> BlockReader:
        array, is_square = self.prepared, self.values.ndim == 2
        blocks = _get_square_blocks(array) if is_square else _get_row_blocks(array, self.n_samples)
        make_source = partial(_make_source, self.squared, is_square)
        return (_SquareReader if is_square else _StoredReader)(
            array, blocks, make_source, pool, squared=self.squared, block_size=_BLOCK_SIZE
        )

    def open_quadratic(
        self, pool: ThreadPool, n_components: int, weights: Float64Array | None
    ) -> BlockReader:
        reader = self.open(pool)
        if weights is None:
            reader.sample_landmarks(n_components)
        return reader

    def make_error(self, failure: ValidationFailure) -> MDSError:
        return make_distance_error(failure, LazyBands(self.values, self.labels, self.labels))

    def read_entries(self, i: IndexArray, j: IndexArray) -> Array:
        return self.open(ThreadPool(1)).read_entries(i, j)

    def take(self, indices: IndexArray) -> DistanceMatrix:
        if self.values.ndim == 1:
            purpose = t"{ApiName('landmarks')} on a condensed vector"
            raise make_materialization_error(purpose, t"Omit {ApiName('landmarks')}.")
        check_landmark_count(len(indices), self.n_samples)
        block = np.asarray(LazyBands(self.prepared).values[indices][:, indices])
        return PrecomputedDistances(block, len(indices), None, self.squared)

    def get_landmark_distances(
        self, indices: IndexArray, landmark_schema: InputSchema
    ) -> tuple[InputSchema, Query]:
        # The distances are validated, so negative values are rounding errors.
        columns = np.maximum(LazyBands(self.prepared).values[:, indices], 0)
        query = DaskQuery(columns, partial(PrecomputedQuery, landmark_schema, None))
        return self.get_schema()._replace(landmarks=indices), query


class _StoredReader(BlockReader):
    def compute_scan(self, graph: TaskGraph, *reductions: Reduction[Any]) -> list[Any]:
        """Also read the rows of the landmarks, while the chunks are loaded."""
        if (landmarks := self.landmarks) is None:
            return super().compute_scan(graph, *reductions)
        is_square = self.array.ndim == 2
        tasks = [graph.add_task(_read_rows, is_square, *block, landmarks) for block in self.blocks]
        parts, *results = super().compute_scan(graph, Reduction[Any](list, tasks), *reductions)
        self.landmark_rows = np.zeros((len(landmarks), self.n_samples))
        for index, start, values in chain.from_iterable(parts):
            self.landmark_rows[index, start : start + len(values)] = values
        return results


class _SquareReader(_StoredReader):
    """Validates both triangles and the diagonal, in one call of the scheduler."""

    def make_scanner(self) -> DistanceScanner:
        return CallbackScanner(
            self.n_samples, self.squared, self._scan, self.read_entries, self._find_asymmetry
        )

    def _scan(
        self, transform: ElementTransform, probes: Float64Array, i: IndexArray, j: IndexArray
    ) -> ScanOutput:
        graph = TaskGraph(self.array)
        reductions: list[Reduction[Any]] = [
            self.add_product(graph, Region.UPPER, transform, probes),
            self.add_product(graph, Region.LOWER, transform, probes),
            self.add_entries(graph, i, j),
        ]
        upper, lower, entries = self.compute_scan(graph, *reductions)
        minimum, maximum = min(upper.minimum, lower.minimum), max(upper.maximum, lower.maximum)
        return upper.vectors, lower.vectors, minimum, maximum, entries

    def _find_asymmetry(self, transform: ElementTransform, median: float, worst: Entry) -> Entry:
        transposed = self.array.T.rechunk(self.array.chunks)
        graph, settings = TaskGraph(self.array, transposed), (self.make_source, transform, median)
        pairs = zip(_get_square_blocks(self.array), _get_square_blocks(transposed), strict=True)
        tasks = [
            graph.add_task(
                _find_asymmetry, (*settings, worst), *block, other.chunks, progress_units=block.size
            )
            for block, other in pairs
            if block.intersects(Region.UPPER)
        ]
        return graph.compute(self.pool, graph.add_tree(_select_worst, tasks))[0]


def _get_square_blocks(array: DaskArray) -> list[Block]:
    row_ranges, column_ranges = map(get_chunk_ranges, array.chunks)
    return [
        Block(rows, columns, [get_chunk(array, i, j)])
        for i, rows in enumerate(row_ranges)
        for j, columns in enumerate(column_ranges)
    ]


def _get_first_rows(vector: DaskArray, n: int) -> IndexArray:
    """Return the row of the matrix in which each chunk of a condensed vector starts."""
    return get_pair(n, np.array([span.start for span in get_chunk_ranges(vector.chunks[0])]))[0]


def _align_chunks_to_rows(vector: DaskArray, n: int) -> DaskArray:
    """Move the start of each chunk back to the start of its row."""
    rows = np.unique(_get_first_rows(vector, n))
    starts = get_condensed_index(n, rows, rows + 1)
    return vector.rechunk((tuple(np.diff(starts, append=len(vector)).tolist()),))


def _get_row_blocks(vector: DaskArray, n: int) -> list[Block]:
    """The rows from `top` on are the condensed vector of the samples from `top` on."""
    if not vector.size:
        return [Block(range(1), range(1), [get_chunk(vector, 0)])]
    tops = _get_first_rows(vector, n).tolist()
    return [
        Block(range(top, bottom), range(top, n), [get_chunk(vector, index)])
        for index, (top, bottom) in enumerate(zip(tops, [*tops[1:], n], strict=True))
    ]


def _convert_block(is_square: bool, rows: range, columns: range, chunk: Array) -> Array:
    m, n = len(rows), len(columns)
    return convert_chunk(chunk, (m, n) if is_square else (m * (2 * n - m - 1) // 2,))


def _read_rows(
    is_square: bool, rows: range, columns: range, chunks: list[Array], landmarks: IndexArray
) -> list[tuple[int, int, Array]]:
    """Return the block's segments of the landmarks' rows, as (landmark, first column, values)."""
    chunk, segments = _convert_block(is_square, rows, columns, *chunks), []
    offsets = get_condensed_index(len(columns), np.arange(len(rows)), np.zeros(1, np.intp))
    for index, i in enumerate((landmarks - rows.start).tolist()):
        if 0 <= i < len(rows):
            values = chunk[i] if is_square else chunk[offsets[i] + i + 1 :][: len(columns) - i - 1]
            segments.append((index, columns.stop - len(values), values.copy()))
        if i > 0 and not is_square:  # the left part of a row is stored as a column
            segments.append((index, rows.start, chunk[offsets[:i] + i]))
    return segments


def _make_source(
    squared: bool, is_square: bool, rows: range, columns: range, chunk: Array
) -> Source:
    values = _convert_block(is_square, rows, columns, chunk)
    source = ArraySource(values, len(rows), squared, n_columns=len(columns))
    source.diagonal_offset = rows.start - columns.start
    return source


def _find_asymmetry(
    settings: tuple[SourceFactory, ElementTransform, float, Entry],
    rows: range,
    columns: range,
    chunks: list[Array],
    transposed_chunks: list[Array],
) -> Entry:
    make_source, transform, median, worst = settings
    source = make_source(rows, columns, *chunks)
    transposed = make_source(columns, rows, transposed_chunks[0].T)
    entry = find_block_asymmetry(source, transposed, transform, median, worst)
    if entry["i"] >= 0:
        entry["i"], entry["j"] = rows[entry["i"]], columns[entry["j"]]
    return entry


def _select_worst(entries: list[Entry]) -> Entry:
    return min(entries, key=lambda entry: (-entry["magnitude"], entry["i"], entry["j"]))
