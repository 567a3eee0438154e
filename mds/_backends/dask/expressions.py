"""Support for Dask's array expressions, which ``array.query-planning`` enables.

An expression lacks `__array__`, `argmax` and most NumPy functions, so it is lowered to an array
with a task graph. In this mode Dask cannot reduce such an array; `ReducibleArray` does.
"""

from collections.abc import Callable
from functools import partial, partialmethod
from typing import Any

import numpy as np
from dask.array.core import Array as DaskArray
from dask.array.core import elemwise
from numpy.lib.mixins import NDArrayOperatorsMixin


def lower_expression(expression: Any) -> DaskArray:
    lowered = expression.optimize()
    return DaskArray(dict(lowered.dask), lowered.name, lowered.chunks, meta=lowered._meta)


class ReducibleArray(NDArrayOperatorsMixin, DaskArray):  # type: ignore[misc]
    """Elementwise operations are lazy. Reductions run chunk by chunk, and return NumPy values."""

    @classmethod
    def wrap(cls, array: DaskArray) -> Any:
        return cls(array.dask, array.name, array.chunks, meta=array._meta)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return self.wrap(DaskArray.__array_ufunc__(self, ufunc, method, *inputs, **options))

    def __getitem__(self, index: Any) -> Any:
        return self.wrap(super().__getitem__(index))

    def astype(self, dtype: Any, **options: Any) -> Any:
        return self.wrap(super().astype(dtype, **options))

    def _reduce(self, function: Callable[..., Any], axis: int | None = None, **options: Any) -> Any:
        return function(self._reduce_chunks(partial(function, **options), axis), axis=axis)

    min = partialmethod(_reduce, np.min)
    max = partialmethod(_reduce, np.max)
    sum = partialmethod(_reduce, np.sum)
    any = partialmethod(_reduce, np.any)
    all = partialmethod(_reduce, np.all)

    def var(self, axis: int) -> Any:
        count = self.shape[axis]
        return np.square(self - self.sum(axis) / count).sum(axis) / count

    def argmax(self) -> int:
        """Return the index of the first maximum of a vector."""
        sizes, index = self.chunks[0], int(self._reduce_chunks(np.max, None).argmax())
        start = sum(sizes[:index])
        return start + int(np.asarray(self[start : start + sizes[index]]).argmax())

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.allclose:
            return self.wrap(elemwise(np.isclose, *args, dtype=bool)).all()
        if function is np.nansum:
            return self._reduce(np.nansum, **options)
        if function is np.nanmean:
            return self._reduce(np.nansum, **options) / (~np.isnan(self)).sum(options["axis"])
        if function is np.cov and options == {"rowvar": False}:
            centered, width = self - np.nanmean(self, axis=0), self.shape[1]
            chunks = (width,) * self.numblocks[0], (width,)
            products = centered.map_blocks(_multiply_transposed, chunks=chunks, meta=self._meta)
            return np.asarray(products).reshape(-1, width, width).sum(axis=0) / (len(self) - 1)
        return super().__array_function__(function, types, args, options)

    def _reduce_chunks(self, function: Callable[..., Any], axis: int | None) -> Any:
        """Return an array in which each chunk is reduced to length 1 along `axis`."""
        chunks = tuple(
            (1,) * len(sizes) if axis in (None, dimension) else sizes
            for dimension, sizes in enumerate(self.chunks)
        )
        reduce_chunk = partial(function, axis=axis, keepdims=True)
        meta = reduce_chunk(np.zeros((1,) * self.ndim, self.dtype))
        return np.asarray(self.map_blocks(reduce_chunk, chunks=chunks, meta=meta, dtype=meta.dtype))


def _multiply_transposed(band: Any) -> Any:
    return band.T @ band
