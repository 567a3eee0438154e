"""Validation of many inputs of one shape: an array with a leading axis, or a list."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from _cymds import has_large_integers
from mds._backends.base import DistanceMatrix
from mds._backends.features import DenseMetricDistances
from mds._backends.precomputed import PrecomputedStack
from mds._exceptions import ApiName, MDSError, ParameterError, ParameterTypeError
from mds._typing import Array, DenseOrSparse, Labels, Metric
from mds._utils.bands import Bands
from mds._utils.sparse import is_sparse
from mds._validation.containers import to_numeric
from mds._validation.features import convert_features, is_int64
from mds._validation.input import check_data
from mds._validation.metrics import check_metric
from mds._validation.tables import (
    DIAGONAL_RTOL,
    check_distance_shape,
    is_distance_matrix,
    to_pairwise,
)

# A list is converted in chunks of about this many values, which bounds the memory.
_CHUNK_SIZE = 2**21
_MAX_LIST_CHUNK_ITEMS, _ARRAY_CHUNK_ITEMS = 4096, 2**16


class Stack:
    """Matrices of one shape, the items. Those of a list are converted when they are read."""

    def __init__(
        self,
        stack: object,
        metric: Metric,
        squared: bool,
        metric_params: Mapping[str, object] | None = None,
        preprocess: str | None = None,
        single_function: str = "mds.classical",
    ) -> None:
        """Errors recommend `single_function` for input that is one item."""
        self.single_function = ApiName(single_function)
        self.metric = check_metric(metric, metric_params, preprocess, squared)
        self.squared = squared
        #: The labels of each item of a list that has labels, by index.
        self.labels: dict[int, Labels] = {}
        self.items: Any
        if isinstance(stack, Sequence) and not isinstance(stack, str):
            self.items = stack
            self.item_shape = self._convert_item(0).shape if stack else (0, 0)
            if not self.item_shape:
                hint = t"For one embedding, use {self.single_function}."
                raise ParameterError("stack", "has items that are single numbers", hint=hint)
        else:
            self.items = self._check_array(stack)
            self.item_shape = self.items.shape[1:]
        self.n_samples = self.item_shape[0]
        if self.metric is None and (len(self) or self.n_samples):
            self.n_samples = check_distance_shape(self.item_shape, "stack")

    def __len__(self) -> int:
        return len(self.items)

    def iter_chunks(self) -> Iterator[tuple[slice, DistanceMatrix | None]]:
        """Yield ranges of items with their stacked backend, or None if no kernel can read them."""
        is_list = not isinstance(self.items, np.ndarray)
        length = _ARRAY_CHUNK_ITEMS
        if is_list:
            item_size = math.prod(self.item_shape) or 1
            length = min(1 + _CHUNK_SIZE // item_size, _MAX_LIST_CHUNK_ITEMS)
        for start in range(0, len(self), length):
            chunk = slice(start, min(start + length, len(self)))
            items = (
                [*map(self._get_item, range(start, chunk.stop))] if is_list else self.items[chunk]
            )
            if self.metric is None:
                yield chunk, PrecomputedStack(items, self.n_samples, self.squared)
            elif self.metric.uses_dense_kernel() and (tables := _stack_tables(items)) is not None:
                yield chunk, DenseMetricDistances(Bands(tables), self.metric)
            else:
                yield chunk, None

    def check_item(self, index: int) -> DistanceMatrix:
        return check_data(self.items[index], self.metric, self.squared)

    def _check_array(self, stack: object) -> Array:
        if is_sparse(stack):
            hint = "Pass sparse tables as a list."
            raise ParameterTypeError("stack", "is a single sparse matrix", hint=hint)
        items = to_numeric(stack, "stack")
        if items.ndim != 3 and (items.ndim != 2 or self.metric):
            raise ParameterError(
                "stack",
                "must be m × n × n distances, m condensed rows or, with a metric, m × n × d "
                f"features, but its shape is {items.shape}",
            )
        if self.metric and not items.shape[2]:
            raise ParameterError("stack", f"has no features: its shape is {items.shape}")
        if items.ndim == 2 and len(items) and is_distance_matrix(Bands(items)):
            raise ParameterError(
                "stack",
                "is one symmetric matrix with a zero diagonal",
                hint=t"Use {self.single_function} or, if its rows are condensed items, pass "
                t"them as a list.",
            )
        return items

    def _get_item(self, index: int) -> DenseOrSparse:
        values = self._convert_item(index)
        if values.shape != self.item_shape:
            raise ParameterError(
                "stack",
                f"must have items of one shape, but item 0 has shape {self.item_shape} and item "
                f"{index} has shape {values.shape}",
                index=index,
            )
        return values

    def _convert_item(self, index: int) -> DenseOrSparse:
        try:
            if self.metric is None:
                values, labels = to_pairwise(self.items[index])
            else:
                table = convert_features(self.items[index], self.metric)
                values, labels = table.values, table.labels
        except MDSError as error:
            error.item = index
            raise
        if labels is not None:  # equal tuples are stored once
            first = self.labels.get(0)
            self.labels[index] = first if labels == first else labels
        return values


def _stack_tables(items: Array | list[DenseOrSparse]) -> Array | None:
    """Return the items as one array, unless one is sparse or may be invalid input."""
    if isinstance(items, list) and any(map(is_sparse, items)):
        return None
    tables = np.asarray(items)
    if is_int64(tables.dtype) and has_large_integers(tables):
        return None
    if tables.shape[1] == tables.shape[2]:
        first_rows = np.abs(tables[:, 0])
        has_zero_corner = first_rows[:, 0] <= DIAGONAL_RTOL * first_rows.max(axis=1)
        if any(is_distance_matrix(Bands(table)) for table in tables[has_zero_corner]):
            return None
    return tables
