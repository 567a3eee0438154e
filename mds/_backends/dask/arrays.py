"""The chunk structure of a Dask array, and the conversion of its chunks."""

import math
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import dask.array
import numpy as np
from dask.array.core import Array as DaskArray
from dask.array.creation import diagonal

from mds._backends.dask.expressions import ReducibleArray, lower_expression
from mds._exceptions import ParameterError, ParameterTypeError
from mds._typing import Array, DenseOrSparse, Float64Array
from mds._utils.arrays import to_supported_dtype
from mds._utils.bands import Bands
from mds._utils.sparse import is_sparse

__all__ = ["DaskArray"]

# The maximum number of values in a band of whole rows: Dask's default of 128 MB.
_MAX_BAND_SIZE = 2**24


class LazyBands(Bands):
    """A Dask array as one lazy float64 band, with NaN for masked values."""

    values: DaskArray

    def __init__(self, array: DaskArray, labels: Any = None, columns: Any = None) -> None:
        meta = np.empty((0,) * array.ndim)
        values = array.map_blocks(_to_float64, dtype=np.float64, meta=meta)
        uses_expressions = dask.array.Array is not DaskArray
        super().__init__(
            ReducibleArray.wrap(values) if uses_expressions else values, labels, columns
        )

    def __iter__(self) -> Iterator[tuple[int, Array]]:
        yield 0, self.values

    def map_rows(self, function: Callable[[DenseOrSparse], DenseOrSparse]) -> Bands:
        array = self.values.map_blocks(function, dtype=np.float64, meta=np.empty((0, 0)))
        return LazyBands(array, self.labels, self.columns)

    def get_diagonal(self) -> Float64Array:
        return np.asarray(diagonal(self.values))

    def get_transposed_band(self, top: int, height: int) -> DaskArray:
        return self.values.T.rechunk(self.values.chunks)  # implicit rechunking emits a warning


def check_dask_array(array: Any, parameter: str) -> DaskArray:
    """Return the array, with a task graph in place of an expression."""
    if math.isnan(sum(array.shape)):
        hint = "Call its compute_chunk_sizes() first."
        raise ParameterError(parameter, "is a Dask array with unknown chunk sizes", hint=hint)
    to_supported_dtype(np.empty(0, array.dtype), parameter)
    return array if isinstance(array, DaskArray) else lower_expression(array)


def convert_chunk(chunk: DenseOrSparse, shape: tuple[int, ...]) -> Array:
    """Return a chunk that the kernels can read. They trust its shape, which Dask does not check."""
    if is_sparse(chunk):
        hint = "Pass array.map_blocks(lambda chunk: chunk.toarray(), dtype=array.dtype)."
        raise ParameterTypeError("data", "must be a Dask array with dense chunks", hint=hint)
    values = to_supported_dtype(np.asanyarray(chunk), "data")
    if values.shape != shape:
        problem = f"has a chunk of shape {values.shape}, but the Dask array declares {shape}"
        raise ParameterError("data", problem)
    return values


def get_chunk_ranges(sizes: tuple[int, ...]) -> list[range]:
    """Return the indices that each chunk along an axis covers."""
    return [range(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))]


def drop_empty_chunks(array: DaskArray) -> DaskArray:
    return array.rechunk(tuple(tuple(filter(None, sizes)) or (0,) for sizes in array.chunks))


def rechunk_to_bands(table: DaskArray, max_height: float = math.inf) -> DaskArray:
    """Return the table in chunks of whole rows. Tall chunks are split; none are merged."""
    limit = max(int(min(max_height, _MAX_BAND_SIZE / table.shape[1])), 1)
    heights: list[int] = []
    for height in table.chunks[0]:
        count = math.ceil(height / limit)
        heights += [(height + index) // count for index in range(count)]
    return table.rechunk((tuple(heights) or (0,), -1))


def _to_float64(chunk: DenseOrSparse, block_info: Any = None) -> Float64Array:
    return convert_chunk(chunk, block_info[None]["chunk-shape"]).astype(np.float64, copy=False)
