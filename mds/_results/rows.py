"""The input rows of a fit as archive entries: dense, sparse, packed genotypes or objects."""

from types import NoneType

import numpy as np

from mds._exceptions import ParameterTypeError
from mds._io.archive import ModelState, make_corruption_error
from mds._metrics.callables import Item
from mds._metrics.registry import MetricSpec
from mds._typing import Array, DenseOrSparse, SparseArray
from mds._utils.genotypes import PackedGenotypes, count_words
from mds._utils.sparse import is_sparse, to_csr

# What JSON restores exactly, for each input type that has objects.
_OBJECT_TYPES = {"mixed": {str, float}, "objects": {str, float, int, bool, NoneType}}


def write_rows(rows: DenseOrSparse, state: ModelState) -> None:
    if is_sparse(rows):
        state.arrays.update(rows_data=rows.data, rows_indices=rows.indices, rows_indptr=rows.indptr)
    elif isinstance(rows, PackedGenotypes):
        state.arrays.update(rows_genotypes=rows.words)
    elif rows.dtype == object:
        has_items = isinstance(rows[0, 0], Item)
        values = [_to_builtin(entry.value if has_items else entry) for entry in rows.flat]
        state.header.update(rows_objects=values, rows_are_items=has_items)
    else:
        state.arrays.update(rows=rows)


def read_rows(
    state: ModelState, n_rows: int, n_features: int, spec: MetricSpec
) -> DenseOrSparse | None:
    input_type = spec.input_type
    if "rows_data" in state.arrays:
        return _read_sparse_rows(state, n_rows, n_features, spec.allows_missing)
    if "rows" in state.arrays:
        return state.get_array("rows", n_rows, n_features)
    if "rows_genotypes" in state.arrays and input_type == "genotypes":
        words = state.get_array("rows_genotypes", n_rows, count_words(n_features), kinds="u")
        return PackedGenotypes(words.astype(np.uint64, order="C"), n_features)
    if "rows_objects" in state.header and input_type in _OBJECT_TYPES:
        return _read_objects(state, n_rows, n_features, input_type)
    return None


def _to_builtin(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | float | int | None):
        raise ParameterTypeError(
            "data",
            f"cannot be saved, because a {type(value).__name__} is neither text nor a number",
            hint="Pickle the result instead.",
        )
    return value


def _read_objects(state: ModelState, n_rows: int, n_features: int, input_type: str) -> Array:
    values = state.get_field("rows_objects", list)
    if len(values) != n_rows * n_features or not {*map(type, values)} <= _OBJECT_TYPES[input_type]:
        raise make_corruption_error("rows_objects has the wrong length or type")
    if input_type == "objects" and state.get_field("rows_are_items", bool):
        values = map(Item, values)
    return np.fromiter(values, object).reshape(n_rows, n_features)


def _read_sparse_rows(
    state: ModelState, n_rows: int, n_features: int, allows_missing: bool
) -> SparseArray:
    from scipy.sparse import csr_array

    data = state.get_array("rows_data", None, kinds="f")
    if not allows_missing:
        data = state.get_floats("rows_data", None)
    indices = state.get_array("rows_indices", len(data), kinds="i")
    starts = state.get_array("rows_indptr", n_rows + 1, kinds="i")
    ascends = starts[0] == 0 and starts[-1] == len(data) and (starts[:-1] <= starts[1:]).all()
    if not (ascends and ((indices >= 0) & (indices < n_features)).all()):
        raise make_corruption_error("the sparse rows are inconsistent")
    return to_csr(csr_array((data, indices, starts), shape=(n_rows, n_features)))
