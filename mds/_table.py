"""Labeled data: a numeric `Table`, and the `Metadata` that describes its samples."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
from numpy.typing import DTypeLike

from mds._typing import Array, DenseOrSparse, Labels
from mds._utils.genotypes import PackedGenotypes
from mds._utils.optional import import_optional
from mds._utils.sparse import is_sparse, to_dense
from mds._utils.text import format_html_table, format_list, format_table, pluralize

if TYPE_CHECKING:
    import pandas

type Kind = Literal["distances", "similarities", "features"]

_PREVIEW_SIZE = 6


class MultiLevelLabels(tuple[Hashable, ...]):
    """Labels from a pandas MultiIndex: one tuple per sample, and the names of the levels."""

    names: tuple[Hashable, ...]

    def __new__(cls, labels: Iterable[Hashable], names: Iterable[Hashable] = ()) -> Self:
        self = super().__new__(cls, labels)
        self.names = tuple(names)
        return self


class ArrayConvertible:
    """Mixin that lets ``np.asarray`` return the array of `_get_array`."""

    def _get_array(self) -> Array:
        raise NotImplementedError

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self._get_array(), dtype, copy=copy)


class _Preview:
    """Mixin that displays a caption and the corners of a table, as text and as HTML."""

    def _get_preview(self) -> tuple[str, Labels, int, list[tuple[Hashable, Array]]]:
        """Return the caption, row labels, row count, and the leading columns with their names."""
        raise NotImplementedError

    def _format_preview(self, html: bool) -> str:
        caption, labels, row_count, columns = self._get_preview()
        suffix = ["..."] * (len(columns) > _PREVIEW_SIZE)
        columns = columns[:_PREVIEW_SIZE]
        header = ["", *(str(name) for name, _ in columns), *suffix]

        def format_row(index: int) -> list[str]:
            values = (column[index] for _, column in columns)
            cells = [f"{v:.6g}" if isinstance(v, float | np.floating) else str(v) for v in values]
            return [str(labels[index] if labels else index), *cells, *suffix]

        if html:
            return format_html_table(header, row_count, format_row, _PREVIEW_SIZE, caption=caption)
        if not columns:
            return caption
        return f"{caption}\n{format_table(header, row_count, format_row, _PREVIEW_SIZE)}"

    def __repr__(self) -> str:
        return self._format_preview(html=False)

    def _repr_html_(self) -> str:
        return self._format_preview(html=True)


class MetadataColumn(np.ndarray[Any, Any]):
    """A read-only array with the `labels` that align it to samples, and a `name`.

    Elementwise operations keep both. Indexing and sorting drop them, since the order changes.
    """

    labels: Labels = None
    name: str | None = None

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        if return_scalar:
            return array[()]
        if context is None or array.shape != self.shape:
            return np.asarray(array)
        column = array.view(MetadataColumn)
        column.labels, column.name = self.labels, self.name
        return column

    def __reduce__(self) -> tuple[Any, ...]:
        return _make_column, (np.asarray(self), self.labels, self.name)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _make_column(values: Array, labels: Labels, name: str | None) -> MetadataColumn:
    column = values.view(MetadataColumn)
    column.labels, column.name, column.flags.writeable = labels, name, False
    return column


class Metadata(_Preview):
    """Named columns that describe samples, from `mds.read_metadata` or `Table.metadata`.

    ``metadata["site"]`` is an array that is aligned by label wherever it is passed, and
    ``metadata[["site", "ph"]]`` is a `Metadata`. A numeric column is float64 with NaN for missing
    values. A categorical column has dtype object and holds strings, with None for missing values.

    Attributes
    ----------
    labels : tuple or None
        One label per sample.
    columns : tuple of str
        The column names.
    label_column : str or None
        The name of the file's column that provided `labels`; empty if it has no name.
    variables : tuple of str
        The categorical columns that are neither identifiers nor excluded. For `Table.metadata`,
        the gower metric uses them in addition to the table's values.
    """

    __module__ = "mds"

    def __init__(
        self,
        data: Mapping[str, Array],
        labels: Labels = None,
        label_column: str | None = None,
        *,
        variables: Iterable[str] | None = None,
    ) -> None:
        self._variables = None if variables is None else tuple(variables)
        self._data, self._labels, self._label_column = dict(data), labels, label_column

    @property
    def labels(self) -> Labels:
        return self._labels

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._data)

    @property
    def label_column(self) -> str | None:
        return self._label_column

    @property
    def variables(self) -> tuple[str, ...]:
        names = self._data if self._variables is None else self._variables
        return tuple(name for name in names if self._data[name].dtype == object)

    @overload
    def __getitem__(self, key: str) -> MetadataColumn: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, key: Sequence[str]) -> Metadata: ...
    def __getitem__(self, key: str | Sequence[str]) -> MetadataColumn | Metadata:
        if isinstance(key, list | tuple):
            data = {name: np.asarray(self[name]) for name in key}
            return Metadata(data, self.labels, self.label_column)
        if key in self._data:
            return _make_column(self._data[str(key)], self.labels, str(key))
        if key in self:
            return _make_column(np.array(self.labels, object), self.labels, str(key))
        raise KeyError(f"{key!r} is not among {format_list(list(map(repr, self)), 10)}")

    def __contains__(self, name: object) -> bool:
        return name in self._data or (name is not None and name == self.label_column)

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def to_frame(self) -> pandas.DataFrame:
        """Return a pandas data frame indexed by label. Requires the ``pandas`` extra."""
        pandas = import_optional("pandas", "pandas")
        data = {
            name: pandas.Categorical(values) if values.dtype == object else values
            for name, values in self._data.items()
        }
        return pandas.DataFrame(data, make_index(self.labels, self.label_column), copy=True)

    def _get_preview(self) -> tuple[str, Labels, int, list[tuple[Hashable, Array]]]:
        row_count = len(next(iter(self._data.values()), self.labels or ()))
        size = f"{pluralize(row_count, 'sample')} × {pluralize(len(self._data), 'column')}"
        return f"Metadata: {size}", self.labels, row_count, list(self._data.items())


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Table(ArrayConvertible, _Preview):
    """A distance matrix or a feature table, accepted wherever ``data`` is.

    Attributes
    ----------
    values : ndarray or sparse array
        Square or condensed distances, or one row of features per sample.
    labels : tuple or None
        One label per sample.
    columns : tuple or None
        One name per feature; None for distances.
    kind : {"distances", "similarities", "features"} or None
        What `values` holds; None if the source does not say. A fit raises an error for
        similarities, which `mds.from_similarity` converts.
    metadata : Metadata or None
        The text and identifier columns of a feature table.
    """

    values: DenseOrSparse
    labels: Labels = None
    columns: Labels = None
    _: KW_ONLY
    kind: Kind | None = None
    metadata: Metadata | None = None

    def __init__(
        self,
        values: DenseOrSparse,
        labels: Labels = None,
        columns: Labels = None,
        *,
        kind: Kind | None = None,
        metadata: Metadata | None = None,
    ) -> None:
        # Every fit builds a Table, and this is faster than the __init__ of a frozen dataclass.
        fields = self.__dict__
        fields["values"], fields["labels"], fields["columns"] = values, labels, columns
        fields["kind"], fields["metadata"] = kind, metadata

    def to_frame(self) -> pandas.DataFrame:
        """Return `values` as a dense pandas data frame. Requires the ``pandas`` extra.

        Condensed distances are expanded to a square. `metadata` has its own ``to_frame``.

        Examples
        --------
        >>> import numpy as np
        >>> import mds
        >>> mds.Table(np.array([3.0]), ("a", "b")).to_frame()
             a    b
        a  0.0  3.0
        b  3.0  0.0
        """
        from scipy.spatial.distance import squareform

        pandas = import_optional("pandas", "pandas")
        values = to_dense(self.values)
        values = squareform(values) if values.ndim == 1 else values
        index = make_index(self.labels, self.metadata.label_column if self.metadata else None)
        columns = make_index(self._get_column_names(values))
        return pandas.DataFrame(values, index, columns, copy=True)

    def _get_array(self) -> Array:
        return to_dense(self.values) if is_sparse(self.values) else self.values

    def _get_column_names(self, values: DenseOrSparse) -> Labels:
        is_pairwise = self.kind != "features" and values.shape[0] == values.shape[1]
        return self.labels if self.columns is None and is_pairwise else self.columns

    def _get_preview(self) -> tuple[str, Labels, int, list[tuple[Hashable, Array]]]:
        is_compact = is_sparse(self.values) or isinstance(self.values, PackedGenotypes)
        values = self.values if is_compact else np.asarray(self.values)
        caption = f"Table of {self.kind or 'values'}: {' × '.join(map(str, values.shape))}"
        if self.metadata and self.metadata.columns:
            caption += f"; metadata: {format_list(self.metadata.columns)}"
        if values.ndim != 2:
            return caption, None, 0, []
        block = to_dense(values[:, : _PREVIEW_SIZE + 1])
        names = self._get_column_names(values) or range(block.shape[1])
        return caption, self.labels, len(block), list(zip(names, block.T, strict=False))


def get_index_labels(index: Any) -> tuple[Hashable, ...]:
    """Return the labels of a pandas index. `make_index` is the inverse."""
    labels = index.tolist()
    return tuple(labels) if index.nlevels == 1 else MultiLevelLabels(labels, index.names)


def make_index(labels: Sequence[Hashable] | None, name: str | None = None) -> Any:
    """Return a pandas index, or None without labels. Tuples of one length give a MultiIndex."""
    pandas = import_optional("pandas", "pandas")
    if labels is None:
        return None
    level_count = len(labels[0]) if len(labels) and isinstance(labels[0], tuple) else 0
    if level_count and all(isinstance(each, tuple) and len(each) == level_count for each in labels):
        names = labels.names if isinstance(labels, MultiLevelLabels) else None
        return pandas.MultiIndex.from_tuples(labels, names=names)
    return pandas.Index(labels, name=name or None, tupleize_cols=False)
