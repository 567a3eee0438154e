"""Precomputed distances in memory: a square matrix or a condensed vector."""

import math

import numpy as np

from _cymds import ArraySource, CallbackSource, Source, ThreadPool, ValidationFailure
from mds._backends.base import DistanceMatrix, DistanceReader, Query, QueryDistances, TileReader
from mds._backends.distance_errors import (
    check_query_rows,
    find_empty_triangle,
    make_distance_error,
)
from mds._backends.schema import InputSchema
from mds._exceptions import InvalidDistancesError, MDSError
from mds._table import Table
from mds._typing import Array, Float64Array, IndexArray, Labels
from mds._utils import costs
from mds._utils.bands import Bands
from mds._utils.condensed import get_condensed_index, get_upper_triangle
from mds._utils.resources import check_memory
from mds._utils.text import format_entry


class StoredDistances(DistanceMatrix):
    """What precomputed distances in memory and in a Dask array have in common."""

    def __init__(self, values: Array, n_samples: int, labels: Labels, squared: bool) -> None:
        self.values, self.n_samples, self.labels, self.squared = values, n_samples, labels, squared

    @property
    def description(self) -> str:
        storage = "square matrix" if self.values.ndim == 2 else "condensed vector"
        return f"a {storage} of {'squared ' if self.squared else ''}distances"

    def get_schema(self, with_rows: bool = True) -> InputSchema:
        return InputSchema(self.n_samples, self.labels, None, self.squared)

    def get_pair_distances(self, i: IndexArray, j: IndexArray) -> Float64Array:
        upper = self._read_distances(i, j)
        if self.values.ndim == 2:
            lower = self._read_distances(j, i)
            differ = upper != lower
            upper[differ] = np.hypot(upper[differ], lower[differ]) / math.sqrt(2)
        return upper

    def get_diagonal(self, squared: bool) -> Float64Array:
        if self.values.ndim == 1:
            return super().get_diagonal(squared)
        indices = np.arange(self.n_samples)
        return np.asarray(self.read_entries(indices, indices), np.float64)

    def read_entries(self, i: IndexArray, j: IndexArray) -> Array:
        """Return these entries, as stored."""
        index = (i, j) if self.values.ndim == 2 else get_condensed_index(self.n_samples, i, j)
        return self.values[index]

    def _read_distances(self, i: IndexArray, j: IndexArray) -> Float64Array:
        values: Float64Array = np.maximum(self.read_entries(i, j), 0, dtype=np.float64)
        return np.sqrt(values) if self.squared else values


class PrecomputedDistances(StoredDistances):
    def estimate_cost_ns(self) -> float:
        return costs.estimate_fit_ns(self.n_samples)

    def open(self, pool: ThreadPool) -> DistanceReader:
        return TileReader(ArraySource(self.values, self.n_samples, self.squared), pool)

    def get_diagonal(self, squared: bool) -> Float64Array:
        if self.values.ndim == 1:
            return super().get_diagonal(squared)
        return np.array(self.values.diagonal(), np.float64)

    def make_error(self, failure: ValidationFailure) -> MDSError:
        return make_distance_error(failure, Bands(self.values, self.labels, self.labels))

    def take(self, indices: IndexArray) -> DistanceMatrix:
        block = self.read_block(indices, indices)
        return PrecomputedDistances(block, len(indices), None, self.squared)

    def get_landmark_distances(
        self, indices: IndexArray, landmark_schema: InputSchema
    ) -> tuple[InputSchema, Query]:
        return self.get_schema()._replace(landmarks=indices), _LandmarkColumns(self, indices)

    def get_overwritable_array(self) -> Array | None:
        values = self.values.T if self.values.flags.f_contiguous else self.values
        is_usable = values.ndim == 2 and values.dtype == np.float64 and values.flags.carray
        return values if is_usable else None

    def mask_missing(self) -> DistanceMatrix:
        return MaskedDistances(self) if np.isnan(self.values.min(initial=0)) else self

    def read_block(self, rows: IndexArray, columns: IndexArray) -> Array:
        """Return these rows and columns of the square matrix, as stored."""
        if self.values.ndim == 2:
            return self.values[np.ix_(rows, columns)]
        if self.n_samples == 1:
            return np.zeros((len(rows), len(columns)))
        i, j = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
        return np.where(i == j, 0, self.read_entries(i, j))


class MaskedDistances(PrecomputedDistances):
    """Distances with missing values. The kernels read a copy with zeros in their place."""

    def __init__(self, distances: PrecomputedDistances) -> None:
        values, labels = distances.values, distances.labels
        check_memory(2 * values.nbytes, "A copy of the distances", "Use fewer samples.")
        is_missing = np.isnan(values)
        is_asymmetric = values.ndim == 2 and (is_missing != is_missing.T).any()
        if is_asymmetric and not find_empty_triangle(Bands(values)):
            i, j = map(int, np.argwhere(is_missing > is_missing.T)[0])
            raise InvalidDistancesError(
                f"Distances must be symmetric, but {format_entry(i, j, labels, labels)} is missing "
                f"and {format_entry(j, i, labels, labels)} is {values[j, i]:g}. Provide both "
                "entries or neither.",
                value=math.nan,
                index=(i, j),
            )
        super().__init__(
            np.where(is_missing, 0, values), distances.n_samples, labels, distances.squared
        )
        self.missing_mask = self._mask = get_upper_triangle(is_missing)

    @property
    def description(self) -> str:
        count = np.count_nonzero(self._mask)  # 0 if only the diagonal is missing
        return super().description + (f" with {count:,} missing" if count else "")

    def get_pair_distances(self, i: IndexArray, j: IndexArray) -> Float64Array:
        is_missing = self._mask[get_condensed_index(self.n_samples, i, j)]
        return np.where(is_missing, np.nan, super().get_pair_distances(i, j))


class PrecomputedStack(PrecomputedDistances):
    """Has the shape of one item, and a source of all items."""

    def __init__(self, items: Array | list[Array], n_samples: int, squared: bool) -> None:
        super().__init__(items[0], n_samples, None, squared)
        self.items = items

    def open(self, pool: ThreadPool) -> DistanceReader:
        return TileReader(ArraySource(self.items, self.n_samples, self.squared, stacked=True), pool)


class PrecomputedQuery(QueryDistances):
    """Distances from new samples to the fitted ones, which are the columns `indexer`."""

    def __init__(self, schema: InputSchema, indexer: IndexArray | None, table: Table) -> None:
        self.squared, self.indexer = schema.squared, indexer
        self.matrix = Bands(table.values, table.labels, schema.columns if indexer is None else None)
        self.n_samples = table.values.shape[0]
        self.sample_cost_ns = costs.estimate_stored_projection_ns(schema.n_columns)

    def make_source(self, rows: slice) -> Source:
        block = self.matrix.values[rows]
        if self.indexer is not None:
            block = block[:, self.indexer]
        return ArraySource(block, len(block), self.squared, n_columns=block.shape[1])

    def check_rows(self, rows: slice) -> None:
        check_query_rows(self.matrix, rows, self.squared)

    def check_known_rows(self, rows: slice) -> None:
        check_query_rows(self.matrix, rows, self.squared, allow_missing=True)


class _LandmarkColumns(QueryDistances):
    """The landmark columns of validated distances, gathered one tile at a time."""

    def __init__(self, distances: PrecomputedDistances, indices: IndexArray) -> None:
        self.distances, self.indices, self.n_samples = distances, indices, distances.n_samples
        self.sample_cost_ns = costs.GATHERED_DISTANCE_NS * len(indices)

    def make_source(self, rows: slice) -> Source:
        row_indices = np.arange(*rows.indices(self.n_samples))
        return CallbackSource(
            lambda i, j: self.distances.read_block(row_indices[i], self.indices[j]),
            costs.GATHERED_DISTANCE_NS,
            len(row_indices),
            len(self.indices),
        )
