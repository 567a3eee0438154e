"""The separation of a data frame into values and labels, by the dtypes of its columns.

Text that spells numbers is parsed. Dates, categories and other dtypes are never features.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from mds._exceptions import ParameterError, ParameterTypeError
from mds._table import get_index_labels
from mds._typing import Array, Labels

#: The values, the row labels and the column names.
type FrameParts = tuple[Array, Labels, Labels]

_TEXT_DTYPES = nw.String, nw.Categorical, nw.Enum
_DTYPE_HINT = "Drop the column, or convert it to numbers."


def split_frame(data: Any, parameter: str) -> FrameParts | None:
    """Return the parts of an eager data frame, or None for any other object."""
    if nw.dependencies.is_pandas_like_dataframe(data):
        return _split_pandas_frame(data, parameter)
    if nw.dependencies.is_polars_dataframe(data) and all(d.is_numeric() for d in set(data.dtypes)):
        return data.to_numpy(), None, tuple(data.columns)  # faster than the schema of Narwhals
    if (pyarrow := nw.dependencies.get_pyarrow()) and isinstance(data, pyarrow.RecordBatch):
        data = pyarrow.table(data)
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    return _split_narwhals_frame(frame, parameter) if isinstance(frame, nw.DataFrame) else None


def _split_pandas_frame(frame: Any, parameter: str) -> FrameParts:
    """Narwhals converts column by column, which takes longer than a fit of a square frame."""
    labels, columns = get_index_labels(frame.index), tuple(frame.columns.tolist())
    has_default_index = labels[:1] == (0,) and labels == tuple(range(len(labels)))
    if has_default_index and len(columns) > 1 and isinstance(frame.iat[0, 0], str):
        first = frame.iloc[:, 0].tolist()
        has_other_text = any(isinstance(value, str) for value in frame.iloc[0, 1:])
        if not has_other_text or _is_label_text(first, columns[0], parameter):
            labels, columns, frame = tuple(first), columns[1:], frame.iloc[:, 1:]
    values = frame.to_numpy()
    if values.dtype == object and any(isinstance(v, list | np.ndarray) for v in values[:1].flat):
        if len(columns) > 1:
            raise _make_vectors_error(columns[0], columns[1], parameter)
        return _stack_rows(values[:, 0], columns[0], parameter), labels, None
    # `dtypes` takes as long as a small fit, and only an extension dtype can pass for a numeric one.
    may_have_categories = getattr(getattr(frame, "_mgr", None), "any_extension_types", True)
    if may_have_categories or values.dtype.kind not in "biuf":
        for name, dtype in zip(columns, frame.dtypes.to_numpy().tolist(), strict=True):
            if dtype.kind in "mM" or (dtype.kind == "O" and dtype.name == "category"):
                raise _make_dtype_error(name, dtype, parameter)
    if values.dtype == object:
        values = _parse_objects(frame.to_numpy(object, na_value=np.nan), columns, parameter)
    return values, labels, columns


def _split_narwhals_frame(frame: nw.DataFrame[Any], parameter: str) -> FrameParts:
    dtypes = dict(frame.schema)
    index_names = _get_pandas_index_names(frame)
    for name in index_names:
        del dtypes[name]
    labels: Labels = None
    if index_names:
        rows = frame.select(index_names).rows()
        labels = tuple(rows if len(index_names) > 1 else (row[0] for row in rows))
    if vector_names := [name for name, dtype in dtypes.items() if dtype in (nw.Array, nw.List)]:
        other_names = [name for name in dtypes if name != vector_names[0]]
        if labels is None and len(other_names) == 1:
            dtype = dtypes[other_names[0]]
            if dtype.is_integer() or dtype in _TEXT_DTYPES:
                labels = tuple(frame[other_names.pop()].to_list())
        if other_names:
            raise _make_vectors_error(other_names[0], vector_names[0], parameter)
        return _stack_vectors(frame[vector_names[0]], parameter), labels, None

    names = list(dtypes)
    if labels is None and len(frame) and len(names) > 1 and dtypes[names[0]] in _TEXT_DTYPES:
        first = frame[names[0]].to_list()
        has_other_text = any(dtypes[name] == nw.String for name in names[1:])
        if not has_other_text or _is_label_text(first, names[0], parameter):
            labels, names = tuple(first), names[1:]
    for name in names:
        dtype = dtypes[name]
        if not (dtype.is_numeric() or dtype in (nw.Boolean, nw.String, nw.Object, nw.Unknown)):
            raise _make_dtype_error(name, dtype, parameter)
    return _parse_objects(frame[:, names].to_numpy(), names, parameter), labels, tuple(names)


def _parse_objects(values: Array, names: Sequence[Hashable], parameter: str) -> Array:
    """Convert an array of objects to float64. An error names the column."""
    if values.dtype != object:
        return values
    numbers = np.empty(values.shape)
    for j, name in enumerate(names):
        try:
            numbers[:, j] = values[:, j]
        except (TypeError, ValueError, OverflowError) as error:
            problem = f"must contain real numbers, but column {name!r} does not ({error})"
            raise ParameterTypeError(parameter, problem, hint=_DTYPE_HINT) from error
    return numbers


def _get_pandas_index_names(frame: nw.DataFrame[Any]) -> list[str]:
    """Return the columns in which an Arrow table stores the index of a pandas frame."""
    if not frame.implementation.is_pyarrow():
        return []
    names = (frame.to_native().schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in names if name in frame.columns]  # a RangeIndex has no column


def _stack_vectors(column: nw.Series[Any], parameter: str) -> Array:
    """Return a column of equal-length lists as the rows of a matrix."""
    if column.null_count():
        index = int(column.is_null().to_numpy().argmax())
        raise ParameterError(parameter, f"has no vector in row {index}", index=index)
    dtype = column.dtype
    assert isinstance(dtype, nw.Array | nw.List)
    if not (dtype.inner.is_numeric() or dtype.inner in (nw.Boolean, nw.Unknown)):
        raise _make_dtype_error(column.name, dtype, parameter)
    if isinstance(dtype, nw.Array) and column.implementation.is_pyarrow():
        entries = column.to_native().combine_chunks().flatten()
        return np.reshape(entries.to_numpy(zero_copy_only=False), (len(column), dtype.size))
    rows = column.to_numpy()
    return rows if rows.ndim == 2 else _stack_rows(rows, column.name, parameter)


def _stack_rows(rows: Array, name: Hashable, parameter: str) -> Array:
    try:
        return np.array(rows.tolist())
    except ValueError as error:
        raise ParameterError(parameter, f"has vectors that differ in length in {name!r}") from error


def _is_label_text(texts: Iterable[str], name: Hashable, parameter: str) -> bool:
    """Return whether the first of several text columns holds labels, and not numbers as text."""
    try:
        numbers = np.array(texts, object).astype(np.float64)
    except TypeError, ValueError:
        return True
    if (numbers == numbers.round()).all() and len(np.unique(numbers)) == len(numbers):
        raise ParameterTypeError(
            parameter,
            f"has numbers as text, so the distinct integers in column {name!r} could be labels or "
            "a feature",
            hint="Convert the features to a numeric dtype.",
        )
    return False


def _make_dtype_error(name: Hashable, dtype: object, parameter: str) -> ParameterTypeError:
    problem = f"must contain real numbers, but column {name!r} has dtype {dtype}"
    return ParameterTypeError(parameter, problem, hint=_DTYPE_HINT)


def _make_vectors_error(first: Hashable, second: Hashable, parameter: str) -> ParameterError:
    problem = f"has vectors, and more than one column of values: {first!r} and {second!r}"
    hint = "Select one column of vectors, with any IDs as the index or in one column before it."
    return ParameterError(parameter, problem, hint=hint)
