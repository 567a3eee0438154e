"""Conversion of a table of features to the type of rows that its metric reads."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from _cymds import has_large_integers
from mds._backends.schema import InputSchema
from mds._exceptions import InvalidFeaturesError, ParameterError, ParameterTypeError
from mds._metrics.callables import Item
from mds._metrics.domains import compute_column_ranges
from mds._metrics.metric import FittedMetric
from mds._table import Metadata, Table
from mds._typing import Labels
from mds._utils.bands import Bands
from mds._utils.genotypes import PackedGenotypes
from mds._utils.sparse import is_sparse, to_dense
from mds._utils.text import format_label
from mds._validation.containers import get_series_labels, is_default_index, is_instance_of
from mds._validation.labels import align_by_label, check_labels
from mds._validation.tables import check_feature_shape, to_feature_table

# From this magnitude on, float64 does not represent every integer.
_MIN_INEXACT_INTEGER = 2.0**53
# If a column's range is at least this proportion of its values, rounding is below 1e-10 of it.
_MIN_RELATIVE_RANGE = 1e-6
# From this many values, the dtypes of a frame are read faster than its minimum and maximum.
_MIN_SIZE_FOR_SCHEMA = 2**19


def convert_features(
    data: object, metric: FittedMetric, parameter: str = "data", schema: InputSchema | None = None
) -> Table:
    """Return numbers, packed genotypes or objects. `schema` is that of an earlier fit."""
    input_type = metric.spec.input_type
    if input_type == "genotypes" and not metric.preprocess:
        table = data if isinstance(data, Table) else Table(data)
        if isinstance(table.values, PackedGenotypes):
            return table
    elif input_type == "mixed":
        if (mixed := _convert_mixed(data, metric, parameter, schema)) is not None:
            return mixed
    elif input_type == "objects":
        has_objects = schema and schema.rows and schema.rows.values.dtype == object
        if has_objects and (objects := _convert_objects(data, parameter, schema)) is not None:
            return objects
        try:
            return _convert_numbers(data, metric, parameter, schema)
        except ParameterError, ParameterTypeError:
            if schema or (objects := _convert_objects(data, parameter, None)) is None:
                raise
            return objects
    return _convert_numbers(data, metric, parameter, schema)


def check_integer_precision(
    table: Bands, metric: FittedMetric, is_query: bool, data: object = None
) -> None:
    """Raise if rounding large integers to float64 could change the distances.

    `data` is a container of both integers and floats, if `table` was converted from one.
    """
    uses_differences = metric.spec.is_shift_invariant and metric.preprocess != "relative"
    if metric.spec.is_boolean or (uses_differences and is_query) or not table.values.shape[0]:
        return
    for j, magnitude in _find_inexact_columns(table, narrow_only=uses_differences):
        # The index counts from the last column, since `data` may have a first column of labels.
        if data is None or _has_integers(data, j - table.values.shape[1]):
            raise InvalidFeaturesError(
                f"Column {format_label(j, table.columns)} has integers near {magnitude:.3g}, "
                "whose differences float64 cannot represent. Subtract an offset from the column "
                "or, to accept rounding, convert it to float."
            )


def _check_parsed_precision(table: Table, metric: FittedMetric, is_query: bool) -> None:
    """`mds.read` parses integers as float64, so only their range shows a loss of precision."""
    values = table.values
    if is_query or metric.spec.is_boolean or values.dtype != np.float64 or not values.size:
        return
    for j, magnitude in _find_inexact_columns(Bands(values), narrow_only=True):
        if magnitude <= 2.0**64:  # larger values are outside every integer dtype
            raise InvalidFeaturesError(
                f"Column {format_label(j, table.columns)} has values near {magnitude:.3g}, "
                "whose differences float64 cannot represent. Subtract an offset from the column "
                "in the file, or exclude it."
            )


def _find_inexact_columns(table: Bands, narrow_only: bool) -> list[tuple[int, float]]:
    """Return the index and magnitude of each column in which float64 would round integers.

    With `narrow_only`, omit those whose range is so wide that the rounding is negligible.
    """
    minima, maxima = compute_column_ranges(table)
    magnitudes = np.maximum(-minima, maxima)
    is_inexact = (magnitudes >= _MIN_INEXACT_INTEGER) & (magnitudes < np.inf)
    if narrow_only:
        with np.errstate(over="ignore", invalid="ignore"):  # such a range is not narrow
            is_inexact &= maxima - minima < _MIN_RELATIVE_RANGE * magnitudes
    return [(j, float(magnitudes[j])) for j in np.flatnonzero(is_inexact).tolist()]


def _convert_numbers(
    data: Any, metric: FittedMetric, parameter: str, schema: InputSchema | None
) -> Table:
    table = to_feature_table(data, parameter)
    original = data.values if isinstance(data, Table) else data
    is_array = type(original) is np.ndarray and original.dtype.kind != "O"
    if isinstance(data, Table) and data.kind == "features" and is_array:
        _check_parsed_precision(table, metric, schema is not None)
    if is_array and not (is_int64(original.dtype) and has_large_integers(original)):
        return table
    if is_sparse(original) and not is_int64(original.dtype):
        return table
    stored = table.values.data if is_sparse(table.values) else table.values
    if stored.itemsize < 8 or not stored.size:
        return table
    if stored.size > _MIN_SIZE_FOR_SCHEMA and _is_float_frame(original):
        return table
    minimum, maximum = float(np.fmin.reduce(stored, None)), float(np.fmax.reduce(stored, None))
    if max(-minimum, maximum) >= _MIN_INEXACT_INTEGER:
        bands = Bands(table.values, table.labels, table.columns)
        container = None if is_array or is_sparse(original) else original
        check_integer_precision(bands, metric, schema is not None, container)
    return table


def _is_float_frame(data: Any) -> bool:
    import narwhals as nw

    frame = nw.from_native(data, eager_only=True, pass_through=True)
    return isinstance(frame, nw.DataFrame) and all(d.is_float() for d in frame.schema.values())


def is_int64(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iu" and dtype.itemsize == 8


def _has_integers(data: Any, column: int) -> bool:
    """Return whether a column of a frame or of nested lists has integers."""
    if isinstance(data, Sequence | np.ndarray):
        return any(isinstance(row[column], Integral) for row in data)
    split = _split_frame(data)
    return split is not None and any(isinstance(value, Integral) for value in split[0][column])


def _convert_mixed(
    data: object, metric: FittedMetric, parameter: str, schema: InputSchema | None
) -> Table | None:
    """Return strings for categories and floats for numbers, or None if all values are numbers."""
    if (split := _split_columns(data, schema)) is None:
        return None
    columns, labels, names = split
    values = np.empty((len(columns[0]) if columns else 0, len(columns)), object)
    check_feature_shape(values.shape, parameter)
    has_text = False
    for j, column in enumerate(columns):
        types = {type(value) for value in column if not _is_missing(value)}
        if all(issubclass(cls, Real | np.bool_) for cls in types):
            numbers = np.array([math.nan if _is_missing(v) else v for v in column], np.float64)
            if types and all(issubclass(cls, Integral) for cls in types):
                bands = Bands(numbers[:, None], None, (names[j] if names else j,))
                check_integer_precision(bands, metric, schema is not None)
            values[:, j] = numbers
        elif all(issubclass(cls, str) for cls in types):
            has_text = True
            values[:, j] = [math.nan if _is_missing(value) else str(value) for value in column]
        else:
            raise ParameterTypeError(
                parameter,
                f"must have columns of numbers or of categories, but column "
                f"{format_label(j, names)} has {' and '.join(sorted(t.__name__ for t in types))}",
                hint="Convert it to numbers or to text.",
            )
    return Table(values if has_text else values.astype(np.float64), labels, names)


def _convert_objects(data: Any, parameter: str, schema: InputSchema | None) -> Table | None:
    """Return rows of arbitrary objects, or None for input that is numeric or has no rows."""
    if isinstance(data, Table) and to_dense(data.values[:0]).dtype == object:
        return data
    has_items = schema and schema.rows and isinstance(schema.rows.values[0, 0], Item)
    if not has_items and (split := _split_columns(data, schema)) is not None:
        columns, labels, names = split
        check_feature_shape((0, len(columns)), parameter)
        arrays = [np.fromiter(column, object, len(column)) for column in columns]
        return Table(np.stack(arrays, axis=1), labels, names)
    is_vector = len(getattr(data, "shape", ())) == 1 or isinstance(data, list | tuple)
    if not is_vector or all(isinstance(value, Real) for value in data):
        return None
    return Table(np.fromiter(map(Item, data), object)[:, None], get_series_labels(data))


type _Columns = tuple[list[list[Any]], Labels, Labels]


def _split_columns(data: Any, schema: InputSchema | None) -> _Columns | None:
    """Return the columns, labels and column names of a table with a non-numeric column."""
    if isinstance(data, Metadata):
        return [data[name].tolist() for name in data], data.labels, data.columns
    if isinstance(data, Table):
        metadata = data.metadata or Metadata({})
        text_names = metadata.variables
        if not text_names and to_dense(data.values[:0]).dtype.kind not in "OU":
            return None
        indexer = align_by_label(metadata.labels, data.labels, "metadata", allow_extra=True)
        rows = slice(None) if indexer is None else indexer
        columns = to_dense(data.values).T.tolist() + [
            metadata[name][rows].tolist() for name in text_names
        ]
        labels = data.labels and check_labels(data.labels, len(columns[0]))
        return columns, labels, data.columns and (*data.columns, *text_names)
    if isinstance(data, list | tuple):
        is_table = all(isinstance(row, list | tuple | np.ndarray) for row in data)
        if not is_table or len(set(map(len, data))) != 1:
            return None
        return list(map(list, zip(*data, strict=True))), None, None
    if isinstance(data, np.ndarray):
        return (data.T.tolist(), None, None) if data.ndim == 2 and data.dtype.kind in "OU" else None
    if (frame := _split_frame(data, only_non_numeric=True)) is None:
        return None
    columns, labels, names = frame
    if len(columns) > 1 and is_default_index(labels) and _has_leading_labels(columns, schema):
        return columns[1:], tuple(columns[0]), names and names[1:]
    return frame


def _has_leading_labels(columns: list[list[Any]], schema: InputSchema | None) -> bool:
    """A frame without an index has labels if its first column is text without repetitions."""
    if schema:
        return len(columns) == schema.n_columns + 1
    first = columns[0]
    return all(type(value) is str for value in first) and len(set(first)) == len(first)


class _Category(str):
    """The text of a value whose dtype is categorical."""

    __slots__ = ()


def _split_frame(data: Any, only_non_numeric: bool = False) -> _Columns | None:
    import narwhals as nw

    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return None
    if only_non_numeric and all(dtype.is_numeric() for dtype in frame.schema.values()):
        return None
    columns = []
    for series in frame.iter_columns():
        values: Iterable[Any] = series.to_list()
        if series.dtype in (nw.Categorical, nw.Enum):
            values = (None if _is_missing(value) else _Category(value) for value in values)
        columns.append(list(values))
    index = nw.maybe_get_index(frame)
    return columns, None if index is None else tuple(index.tolist()), tuple(frame.columns)


def _is_missing(value: object) -> bool:
    if isinstance(value, str | int):
        return False
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or is_instance_of(value, "pandas.api.typing", "NAType")
