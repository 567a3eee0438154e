"""Features in a Dask array. Each task computes the distances between two bands of rows."""

import math
from functools import cached_property, partial

import numpy as np

from _cymds import (
    CallbackCosts,
    CallbackPoints,
    OperatorCosts,
    PointReduction,
    Source,
    ThreadPool,
    ValidationFailure,
    to_array,
)
from mds._backends.base import DistanceMatrix, DistanceReader, Query
from mds._backends.dask.arrays import (
    DaskArray,
    LazyBands,
    convert_chunk,
    get_chunk_ranges,
    rechunk_to_bands,
)
from mds._backends.dask.bands import BandPasses, Request
from mds._backends.dask.graph import TaskGraph, get_chunk, prepare_for_passes
from mds._backends.dask.quadratic import DaskAugmentedRows
from mds._backends.dask.query import DaskQuery, check_landmark_count
from mds._backends.dask.reader import Block, BlockReader
from mds._backends.factored import FactoredReader, shift_to_origin
from mds._backends.feature_errors import InvalidPair, find_invalid_pair, make_pair_error
from mds._backends.features import FeatureQuery, MetricDistances, make_local_distances
from mds._backends.quadratic import QuadraticMetric, RowMoments
from mds._backends.schema import InputSchema
from mds._exceptions import MDSError
from mds._metrics.metric import FittedMetric
from mds._typing import Array, Float64Array, IndexArray
from mds._utils.bands import Bands
from mds._utils.costs import MAX_TASK_NS

# Vectors per pass. At n = 10,000 with 60 features, 8 take one more pass, and 32 no fewer.
_BLOCK_SIZE = 16


class DaskMetricDistances(MetricDistances):
    is_local = False

    def __init__(self, array: DaskArray, table: Bands, metric: FittedMetric) -> None:
        if not metric.preprocessors:
            super().__init__(table, metric)
            self.array = array
            return
        width = metric.get_prepared_width(table.values.shape[1])
        rows: DaskArray = table.values
        self.array = rows.map_blocks(
            metric.prepare,
            chunks=(rows.chunks[0], (width,)),
            dtype=np.float64,
            meta=np.empty((0, 0)),
        )
        super().__init__(Bands(self.array, table.labels), metric, table)

    @cached_property
    def prepared(self) -> DaskArray:
        distance_ns = 1 + self.metric.estimate_distance_ns(self.n_features)
        return prepare_for_passes(
            rechunk_to_bands(self.array, math.sqrt(MAX_TASK_NS / distance_ns))
        )

    @cached_property
    def tall_bands(self) -> DaskArray:
        """For passes over the rows, whose tasks need not be split like those over the pairs."""
        return prepare_for_passes(rechunk_to_bands(self.array))

    def estimate_cost_ns(self) -> float:
        return 0  # the scheduler has the threads

    def open(self, pool: ThreadPool) -> BlockReader:
        array = self.prepared
        bands = get_chunk_ranges(array.chunks[0])
        blocks = (
            Block(bands[i], bands[j], [get_chunk(array, i, 0), get_chunk(array, j, 0)])
            for i in range(len(bands))
            for j in range(i, len(bands))
        )
        make_source = partial(_make_source, self.metric, self.n_features)
        return BlockReader(array, blocks, make_source, pool, squared=False, block_size=_BLOCK_SIZE)

    def open_unweighted(self, pool: ThreadPool, n_components: int) -> DistanceReader:
        reader = self.open(pool)
        reader.sample_landmarks(n_components)
        if reader.landmarks is not None:
            request = {"landmarks": np.asarray(LazyBands(self.prepared).values[reader.landmarks])}
            function = partial(_compute_landmark_distances, self.metric)
            reader.landmark_rows = BandPasses(self.prepared, pool).concatenate(function, request).T
        return reader

    def open_factored(self, pool: ThreadPool, one_pass: bool) -> DistanceReader:
        if self.is_euclidean and self.n_features <= self.n_samples:
            reader = _DaskFactoredReader(self, pool)
            if reader.is_in_range:
                return reader
        return self.open(pool)

    def make_point_reduction(self, n_components: int, pool: ThreadPool) -> PointReduction | None:
        if not self.is_euclidean:
            return None
        bands = BandPasses(self.tall_bands, pool)
        return CallbackPoints(bands, self.n_samples, self.read_pivot_rows(), pool)

    def read_pivot_rows(self) -> Float64Array:
        """Return the first, middle and last row, from which an origin is chosen."""
        indices = np.arange(3) * (self.n_samples - 1) // 2
        return np.asarray(LazyBands(self.tall_bands).values[indices])

    def augment_rows(
        self, metric: QuadraticMetric, origin: Float64Array, pool: ThreadPool
    ) -> RowMoments:
        return DaskAugmentedRows(metric, BandPasses(self.tall_bands, pool), origin)

    def make_error(self, failure: ValidationFailure | None) -> MDSError:
        self.metric.check_domain(self.original)
        reader = self.open(ThreadPool(1))
        graph = TaskGraph(reader.array)
        metric = graph.share(self.metric)
        tasks = [
            graph.add_task(_find_invalid_pair, metric, self.n_features, *block)
            for block in reader.blocks
        ]
        [pair] = graph.compute(reader.pool, graph.add_tree(_select_first, tasks))
        return make_pair_error(self.metric, pair, self.labels, self.labels)

    def get_pair_distances(self, i: IndexArray, j: IndexArray) -> Float64Array:
        distances = self.open(ThreadPool(1)).read_entries(i, j)
        if not np.isfinite(distances).all():
            raise self.make_error(None)
        return distances

    def take(self, indices: IndexArray) -> DistanceMatrix:
        check_landmark_count(len(indices), self.n_samples)
        rows = self.take_rows(indices)
        return make_local_distances(Bands(np.asarray(rows.values), rows.labels), self.metric)

    def get_landmark_distances(
        self, indices: IndexArray, landmark_schema: InputSchema
    ) -> tuple[InputSchema, Query]:
        make_query = partial(FeatureQuery, landmark_schema, self.metric)
        rows = self.original.values if self.metric.preprocessors else self.prepared
        return landmark_schema, DaskQuery(rows, make_query)


class _DaskFactoredReader(FactoredReader):
    """A product takes two passes over the rows, and none over the pairs."""

    def __init__(self, distances: DaskMetricDistances, pool: ThreadPool) -> None:
        super().__init__(None, pool)
        self.distances, self.bands = distances, BandPasses(distances.tall_bands, pool)
        self.request = {"origin": shift_to_origin(distances.read_pivot_rows())[1]}
        self.squared_norms = self.bands.concatenate(_compute_squared_norms, self.request)

    def read_squares(self, i: IndexArray, j: IndexArray) -> Float64Array:
        return self.distances.get_pair_distances(i, j) ** 2

    def make_costs(self, symmetrize: bool) -> OperatorCosts:
        return CallbackCosts(_BLOCK_SIZE)

    def multiply_inner_products(self, x: Float64Array) -> Float64Array:
        sums = self.bands.sum(_sum_weighted_rows, self.request, x.T)
        return self.bands.concatenate(_multiply_rows, self.request | {"vectors": sums}).T


def _compute_squared_norms(band: Array, request: Request) -> Float64Array:
    with np.errstate(all="ignore"):  # `is_in_range` detects NaN and overflow
        return np.asarray(((band - request["origin"]) ** 2).sum(axis=1))


def _sum_weighted_rows(band: Array, request: Request, weights: Float64Array) -> Float64Array:
    return np.asarray(weights.T @ (band - request["origin"]))


def _multiply_rows(band: Array, request: Request) -> Float64Array:
    return np.asarray((band - request["origin"]) @ request["vectors"].T)


def _compute_landmark_distances(
    metric: FittedMetric, band: Array, request: Request
) -> Float64Array:
    return to_array(metric.make_source(band, request["landmarks"]), ThreadPool(1))


def _convert_bands(
    n_features: int, rows: range, columns: range, *chunks: Array
) -> tuple[Array, Array | None]:
    """Return the two bands of a block; the second is None on the diagonal."""
    others = None if rows == columns else convert_chunk(chunks[1], (len(columns), n_features))
    return convert_chunk(chunks[0], (len(rows), n_features)), others


def _make_source(
    metric: FittedMetric, n_features: int, rows: range, columns: range, *chunks: Array
) -> Source:
    source = metric.make_source(*_convert_bands(n_features, rows, columns, *chunks))
    source.diagonal_offset = rows.start - columns.start
    return source


def _find_invalid_pair(
    metric: FittedMetric, n_features: int, rows: range, columns: range, chunks: list[Array]
) -> InvalidPair | None:
    pair = find_invalid_pair(metric, *_convert_bands(n_features, rows, columns, *chunks))
    return pair and (rows[pair[0]], columns[pair[1]], pair[2])


def _select_first(pairs: list[InvalidPair | None]) -> InvalidPair | None:
    return min(filter(None, pairs), default=None)
