"""Conversion of arrays, data frames and other containers to `Table` and `LabeledValues`."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeIs

import numpy as np

from _cymds import SUPPORTED_DTYPES
from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._table import Metadata, MetadataColumn, Table, make_index
from mds._typing import DenseOrSparse, Labels
from mds._utils.arrays import is_masked_array, to_supported_dtype
from mds._utils.sparse import is_sparse

if TYPE_CHECKING:
    from dask.array import Array as DaskArray


class LabeledValues(NamedTuple):
    """A vector of arbitrary values, such as groups, with what its container records about it."""

    values: list[Hashable]
    labels: Labels = None
    name: Hashable = None
    #: The ordered categories of a categorical dtype; None for any other dtype.
    categories: tuple[Hashable, ...] | None = None


def to_table(data: object, parameter: str = "data") -> Table:
    """Separate values and labels. Real arrays are not copied, and sparse input stays sparse."""
    if isinstance(data, (np.ndarray, list, tuple)):
        return Table(to_numeric(data, parameter))
    if isinstance(data, Table):
        values = to_numeric(data.values, parameter)
        return Table(values, data.labels, data.columns, kind=data.kind, metadata=data.metadata)
    if isinstance(data, Metadata):
        return _convert_metadata(data, parameter)
    if convert := find_converter(data):
        return convert(data, parameter)
    if not is_sparse(data):
        check_not_lazy(data, parameter)
        from mds._validation.frames import split_frame  # imports Narwhals

        if parts := split_frame(data, parameter):
            values, labels, columns = parts
            return Table(to_numeric(values, parameter), labels, columns)
    return Table(to_numeric(data, parameter))


def find_converter(data: object) -> Callable[[Any, str], Table] | None:
    """Return the conversion for a labeled matrix of another library that is no data frame."""
    for module, class_name, convert in (
        ("skbio.stats.distance", "PairwiseMatrix", _convert_skbio_matrix),
        ("anndata", "AnnData", _convert_anndata),
        ("biom", "Table", _convert_biom_table),
    ):
        if module in sys.modules and is_instance_of(data, module, class_name):
            return convert
    return None


def to_numeric(values: Any, parameter: str = "data") -> DenseOrSparse:
    """Return an array that the kernels can read, with NaN for masked and missing values."""
    if type(values) is np.ndarray and values.dtype in SUPPORTED_DTYPES:
        return values
    if isinstance(values, str | bytes | os.PathLike):
        hint = t"To load a file, use {ApiName('mds.read')}."
        raise ParameterTypeError(parameter, "must be numeric", values, hint=hint)
    if is_sparse(values) or isinstance(values, np.ndarray):
        return to_supported_dtype(values, parameter)
    check_not_lazy(values, parameter)
    if isinstance(values, list | tuple) and values and is_masked_array(values[0]):
        values = [to_numeric(row, parameter) for row in values]  # asarray drops the masks
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ParameterError(parameter, "has rows that differ in length") from error
    return to_supported_dtype(array, parameter)


def to_labeled_values(vector: Any, parameter: str) -> LabeledValues:
    """Convert a mapping, a Series or any other 1-D iterable."""
    if isinstance(vector, LabeledValues):
        return vector
    if isinstance(vector, Mapping):
        return LabeledValues(list(vector.values()), tuple(vector))
    check_not_lazy(vector, parameter)
    shape = getattr(vector, "shape", (None,))
    if isinstance(vector, set | frozenset) or not isinstance(vector, Iterable) or len(shape) != 1:
        raise ParameterTypeError(
            parameter, f"must be a 1-D ordered sequence, which this {type(vector).__name__} is not"
        )
    if isinstance(vector, MetadataColumn):
        return LabeledValues(vector.tolist(), vector.labels, vector.name)
    if isinstance(vector, np.ndarray):
        return LabeledValues(vector.tolist())
    if isinstance(vector, list | tuple | range | str):
        return LabeledValues(list(vector))
    return _convert_series(vector)


def get_series_labels(vector: object) -> Labels:
    """Return the labels of a pandas Series or a metadata column, and otherwise None."""
    if isinstance(vector, MetadataColumn):
        return vector.labels
    if not is_instance_of(vector, "pandas", "Series"):
        return None
    return _convert_series(vector).labels


def restore_container(original: object, table: Table) -> Any:
    """Return a square `table` as a pandas frame if `original` is one, else a Table or an array."""
    if is_instance_of(original, "pandas", "DataFrame"):
        index = make_index(table.labels)
        return sys.modules["pandas"].DataFrame(table.values, index=index, columns=index)
    return table.values if table.labels is None else table


def is_instance_of(value: object, module: str, class_name: str) -> bool:
    """`isinstance` for a class of an optional library, which is not imported for the test."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def is_dask_array(value: object) -> TypeIs[DaskArray]:
    return is_instance_of(value, "dask.array", "Array")


def check_not_lazy(value: object, parameter: str) -> None:
    """Raise for a lazy collection, or a list of them, which NumPy would compute implicitly."""
    first = value[0] if isinstance(value, list | tuple) and value else value
    if is_instance_of(first, "polars", "LazyFrame"):
        raise ParameterTypeError(parameter, "is a LazyFrame", hint="Call its collect() first.")
    if (dask := sys.modules.get("dask")) and dask.is_dask_collection(first):
        raise ParameterError(
            parameter,
            "is a Dask collection, which this call would have to load into memory",
            hint="Only mds.classical and the pairs and transform methods accept a dask.array. "
            "If it fits in memory, call its compute() first.",
        )


def is_default_index(labels: Labels) -> bool:
    """Return whether labels are absent, or the default numbering of pandas or Polars."""
    return labels is None or all(
        label == index if isinstance(label, int) else label == f"column_{index}"
        for index, label in enumerate(labels)
    )


def _convert_metadata(metadata: Metadata, parameter: str) -> Table:
    """Return the numeric columns as features."""
    names = tuple(name for name in metadata if metadata[name].dtype != object)
    if not names:
        raise ParameterError(parameter, "has no numeric column")
    values = np.stack([np.asarray(metadata[name]) for name in names], axis=1)
    return Table(values, metadata.labels, names, kind="features", metadata=metadata)


def _convert_skbio_matrix(matrix: Any, parameter: str) -> Table:
    labels, values = tuple(matrix.ids), matrix.data
    if values.ndim == 1 and np.any(matrix.diagonal):  # a condensed matrix stores it separately
        values = matrix.redundant_form()
    return Table(to_numeric(values, parameter), labels, labels)


def _convert_anndata(data: Any, parameter: str) -> Table:
    if (values := data.X) is None:
        raise ParameterError(parameter, "is an AnnData without X")
    if data.isbacked:
        values = values[:]  # reads the file, and a sparse matrix stays sparse
    labels, columns = tuple(data.obs_names.tolist()), tuple(data.var_names.tolist())
    return Table(to_numeric(values, parameter), labels, columns, kind="features")


def _convert_biom_table(table: Any, parameter: str) -> Table:
    """BIOM stores one column per sample."""
    labels, columns = (tuple(table.ids(axis).tolist()) for axis in ("sample", "observation"))
    return Table(to_numeric(table.matrix_data.T, parameter), labels, columns, kind="features")


def _convert_series(vector: Any) -> LabeledValues:
    import narwhals as nw

    if is_instance_of(vector, "pandas", "Categorical"):
        return LabeledValues(vector.tolist(), categories=tuple(vector.categories))
    series = nw.from_native(vector, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return LabeledValues(vector.tolist() if hasattr(vector, "tolist") else list(vector))
    index, categories = nw.maybe_get_index(series), None
    if isinstance(dtype := series.dtype, nw.Enum):
        categories = tuple(dtype.categories)
    elif dtype == nw.Categorical:  # only pandas stores an order for an unordered categorical
        categories = () if index is None else tuple(vector.cat.categories)
    labels = None if index is None else tuple(index.tolist())
    return LabeledValues(series.to_list(), labels, series.name, categories)
