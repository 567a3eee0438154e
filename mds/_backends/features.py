"""Distances between the rows of a dense or sparse table, under a metric."""

from abc import abstractmethod
from functools import partial

import numpy as np

from _cymds import (
    CachedSource,
    ExpandedMetricSource,
    PointReduction,
    Source,
    SparseMetricSource,
    ThreadPool,
    ValidationFailure,
    estimate_sparse_distance_ns,
    fits_in_memory,
    to_array,
)
from mds._backends.base import (
    DistanceMatrix,
    DistanceReader,
    Query,
    QueryDistances,
    TileReader,
    make_materialization_error,
)
from mds._backends.factored import DenseFactoredReader, SparseFactoredReader
from mds._backends.feature_errors import find_invalid_pair, make_pair_error
from mds._backends.quadratic import (
    QUADRATIC_METRICS,
    QuadraticMetric,
    QuadraticReader,
    RowMoments,
    center_rows,
)
from mds._backends.schema import InputSchema, ReferenceRows
from mds._exceptions import ApiName, MDSError
from mds._metrics.metric import FittedMetric
from mds._table import Table
from mds._typing import DenseOrSparse, Float64Array, IndexArray
from mds._utils import costs
from mds._utils.bands import Bands
from mds._utils.condensed import get_condensed_index
from mds._utils.genotypes import PackedGenotypes
from mds._utils.resources import open_pool
from mds._utils.sparse import compute_densities, is_sparse, to_csr
from mds._utils.text import pluralize

# The solver's vectors, per sample.
_SOLVER_BYTES = 4000


class MetricDistances(DistanceMatrix):
    """What tables in memory and in a Dask array have in common.

    `table` has the rows that the kernel reads, and `original` those before `metric.prepare`.
    """

    def __init__(self, table: Bands, metric: FittedMetric, original: Bands | None = None) -> None:
        self.table, self.metric, self.labels = table, metric, table.labels
        self.original = original or table
        self.n_samples, self.n_features = table.values.shape[-2:]  # a stack has a leading axis
        self.is_euclidean = metric.is_euclidean

    @property
    def description(self) -> str:
        features = pluralize(self.original.values.shape[-1], "feature")
        suffix = f" after {self.metric.preprocess} preprocessing" if self.metric.preprocess else ""
        return f"{features} with metric {self.metric.name}{suffix}"

    def check_values(self, pool: ThreadPool) -> None:
        if not self.metric.has_preprocessing:  # or `check_input` has done so
            self.metric.check_domain(self.original)

    def get_schema(self, with_rows: bool = True) -> InputSchema:
        return InputSchema(self.original.values.shape[1], self.original.columns, self.metric)

    def open_quadratic(
        self, pool: ThreadPool, n_components: int, weights: Float64Array | None
    ) -> DistanceReader:
        n, d = self.n_samples, self.n_features
        metric = QUADRATIC_METRICS.get(self.metric.name) if self.metric.kernel else None
        if metric and costs.prefers_moments(n, d, n_components, self.estimate_tile_fit_ns()):
            rows = center_rows(partial(self.augment_rows, metric, pool=pool), (n, d), weights)
            reader = QuadraticReader(self, rows, metric.factor, n_components, pool)
            if reader.is_in_range:
                return reader
            self.check_values(pool)
        return self.open_unweighted(pool, n_components) if weights is None else self.open(pool)

    def open_unweighted(self, pool: ThreadPool, n_components: int) -> DistanceReader:
        """Like `open`, but only the unweighted Gram matrix is accurate, not each distance."""
        return self.open(pool)

    def estimate_tile_fit_ns(self) -> float:
        """Return the time of a fit that computes the distances, on one thread."""
        n = self.n_samples
        is_cached = self.is_local and (n < 2000 or fits_in_memory(4 * n * n))
        return costs.estimate_tile_fit_ns(n, self.estimate_distance_ns(), is_cached)

    def estimate_distance_ns(self) -> float:
        return self.metric.estimate_distance_ns(self.n_features)

    @abstractmethod
    def augment_rows(
        self, metric: QuadraticMetric, origin: Float64Array, pool: ThreadPool
    ) -> RowMoments: ...

    def take_rows(self, indices: IndexArray) -> Bands:
        labels = self.labels and tuple(self.labels[index] for index in indices)
        values = self.original.values
        rows = (
            values.take_samples(indices) if isinstance(values, PackedGenotypes) else values[indices]
        )
        return Bands(rows, labels, self.original.columns)


class LocalMetricDistances(MetricDistances):
    _cache: Source | None = None

    def estimate_cost_ns(self) -> float:
        if self.metric.is_callable:
            return 0  # the function holds the GIL
        distance_ns = self.metric.estimate_distance_ns(self.n_features)
        return costs.estimate_fit_ns(self.n_samples, distance_ns)

    def make_source(self) -> Source:
        return self.metric.make_source(self.table.values)

    def open(self, pool: ThreadPool) -> DistanceReader:
        if self._cache is not None:
            return TileReader(self._cache, pool)
        return self._open_source(self.make_source(), pool)

    def _open_source(self, source: Source, pool: ThreadPool) -> DistanceReader:
        """Cache one triangle if it fits in memory. Otherwise each pass recomputes it."""
        n = self.n_samples
        value_count = min(self.table.values.size, n * self.n_features)
        if fits_in_memory(4 * n * n + 8 * value_count + _SOLVER_BYTES * n):
            source = CachedSource(source)
            self._cache = source if self.keeps_cache else None
        return TileReader(source, pool)

    def augment_rows(
        self, metric: QuadraticMetric, origin: Float64Array, pool: ThreadPool
    ) -> RowMoments:
        return metric.augment_rows(self.table.values, origin, pool)

    def make_error(self, failure: ValidationFailure | None) -> MDSError:
        self.metric.check_domain(self.original)
        pair = find_invalid_pair(self.metric, self.table.values)
        return make_pair_error(self.metric, pair, self.labels, self.labels)

    def get_pair_distances(self, i: IndexArray, j: IndexArray) -> Float64Array:
        n, values = self.n_samples, self.table.values
        if costs.prefers_all_pairs(n, len(i)):
            with open_pool(None, self.estimate_cost_ns()) as pool:
                distances = to_array(self.make_source(), pool)[get_condensed_index(n, i, j)]
        else:
            distances = np.empty(len(i))
            step = 8 + 2**17 * n // max(values.size, n)
            for start in range(0, len(i), step):
                chunk = slice(start, start + step)
                source = self.metric.make_source(values[i[chunk]], values[j[chunk]])
                diagonal = np.arange(source.n_rows)
                distances[chunk] = source.read_entries(diagonal, diagonal, False)
        if not np.isfinite(distances).all():
            raise self.make_error(None)
        return distances

    def take(self, indices: IndexArray) -> DistanceMatrix:
        return make_local_distances(self.take_rows(indices), self.metric)

    def get_schema(self, with_rows: bool = True) -> InputSchema:
        values = self.original.values
        rows = ReferenceRows(values.copy(), self.labels, self.metric) if with_rows else None
        return InputSchema(values.shape[1], self.original.columns, self.metric, rows=rows)

    def get_landmark_distances(
        self, indices: IndexArray, landmark_schema: InputSchema
    ) -> tuple[InputSchema, Query]:
        table = Table(self.original.values, self.labels, self.original.columns)
        return landmark_schema, FeatureQuery(landmark_schema, self.metric, table)

    def get_points(self) -> DenseOrSparse | None:
        has_points = self.is_euclidean or self.get_feature_weights() is not None
        return self.table.values if has_points else None

    def get_feature_weights(self) -> Float64Array | None:
        if not self.metric.spec.is_euclidean or self.metric.params.keys() != {"w"}:
            return None
        weights = self.metric.params["w"]
        return np.ones(self.n_features) if weights is None else np.asarray(weights, np.float64)

    def get_diagonal(self, squared: bool) -> Float64Array:
        values = self.table.values
        # A dense kernel gives exactly 0 for equal rows, except that of russellrao.
        if self.metric.kernel and not is_sparse(values) and not self.metric.spec.is_boolean:
            return super().get_diagonal(squared)
        indices = np.arange(self.n_samples)
        return self.metric.make_source(values, values).read_entries(indices, indices, squared)


class DenseMetricDistances(LocalMetricDistances):
    def open_unweighted(self, pool: ThreadPool, n_components: int) -> DistanceReader:
        n, d, kernel = self.n_samples, self.n_features, self.metric.kernel
        if self.keeps_cache or not (kernel and costs.prefers_expanded_term(n, d)):
            return self.open(pool)
        values = self.table.values
        sparse_ns = estimate_sparse_distance_ns(compute_densities(values[:: 1 + n // 64]))
        if kernel.is_additive and costs.prefers_csr(n, d, self.estimate_distance_ns() - sparse_ns):
            source = self.metric.make_source(to_csr(values))
            assert isinstance(source, SparseMetricSource)
            if source.has_little_cancellation():
                return self._open_source(source, pool)
        if kernel.is_expandable:
            return self._open_source(ExpandedMetricSource(kernel, values), pool)
        return self.open(pool)

    def make_point_reduction(self, n_components: int, pool: ThreadPool) -> PointReduction | None:
        if self.is_euclidean and costs.prefers_pca(self.n_samples, self.n_features, n_components):
            return PointReduction(self.table.values, pool)
        return None

    def open_factored(self, pool: ThreadPool, one_pass: bool) -> DistanceReader:
        if one_pass and self.is_euclidean and costs.prefers_factored(self.n_samples):
            reader = DenseFactoredReader(self.table.values, self.metric, pool)
            if reader.is_in_range:
                return reader
        return self.open(pool)


class SparseMetricDistances(LocalMetricDistances):
    def estimate_distance_ns(self) -> float:
        return estimate_sparse_distance_ns(compute_densities(self.table.values))

    def open_factored(self, pool: ThreadPool, one_pass: bool) -> DistanceReader:
        if self.is_euclidean and costs.prefers_factored(self.n_samples):
            reader = SparseFactoredReader(self.table.values, pool)
            if reader.is_in_range:
                return reader
        return self.open(pool)


def make_local_distances(table: Bands, metric: FittedMetric) -> LocalMetricDistances:
    """Select the backend for the prepared rows of `table`, which may differ in storage."""
    values = metric.select_storage(metric.prepare(table.values))
    prepared = table if values is table.values else Bands(values, table.labels)
    backend = SparseMetricDistances if is_sparse(prepared.values) else DenseMetricDistances
    return backend(prepared, metric, table)


class FeatureQuery(QueryDistances):
    """New rows of features, with their columns in the order of the fit."""

    points: DenseOrSparse

    def __init__(self, schema: InputSchema, metric: FittedMetric, table: Table) -> None:
        self.table = Bands(table.values, table.labels, table.columns)
        self.metric, self.reference = metric, schema.rows
        self.n_samples = table.values.shape[0]
        self.sample_cost_ns = costs.estimate_point_projection_ns(schema.n_columns)
        tables = [table.values]
        if self.reference is not None:
            tables.append(self.reference.values)
            width = metric.get_prepared_width(schema.n_columns)
            distance_ns = 0 if metric.is_callable else metric.estimate_distance_ns(width)
            self.sample_cost_ns = self.reference.values.shape[0] * distance_ns
        if not metric.uses_dense_kernel(*tables):
            metric.check_domain(self.table, is_query=True)
        self.points = metric.prepare(table.values)

    def make_source(self, rows: slice) -> Source:
        if self.reference is None:
            hint = t"Fit with {ApiName('landmarks')}; the model then stores their rows."
            raise make_materialization_error("transform", hint, "The input of the fit")
        return self.metric.make_source(
            self.points[rows], self.reference.prepared, self.reference.packed
        )

    def check_rows(self, rows: slice) -> None:
        self.metric.check_domain(self.table, is_query=True)
        if self.reference is None:
            return
        if pair := find_invalid_pair(self.metric, self.points, self.reference.prepared, rows):
            labels = self.table.labels, self.reference.labels
            raise make_pair_error(self.metric, pair, *labels, "fitted row") from None
