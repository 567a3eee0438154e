"""Validation of explanatory variables: the columns of a design, groups and strata."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Number
from typing import Any, NamedTuple

import numpy as np

from mds._exceptions import ApiName, ParameterError, ParameterTypeError, warn
from mds._table import Metadata, Table
from mds._typing import CodeArray, Float64Array, Labels
from mds._utils.sparse import to_dense
from mds._utils.text import format_label, pluralize
from mds._validation.containers import LabeledValues, check_not_lazy, is_default_index
from mds._validation.labels import make_label_keys
from mds._validation.variables import check_sample_vector, is_missing


class Variable(NamedTuple):
    """One value per sample, none of them missing."""

    name: str
    codes: CodeArray
    #: The distinct values. Sample i has the value ``levels[codes[i]]``.
    levels: tuple[Hashable, ...] | Float64Array

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.levels, np.ndarray)

    @property
    def kind(self) -> str:
        return "numeric" if self.is_numeric else "factor"


class Design:
    """Named columns of any supported container. A column is validated when it is requested."""

    def __init__(self, data: object, parameter: str, n_samples: int, labels: Labels) -> None:
        self.parameter, self.n_samples, self.labels = parameter, n_samples, labels
        columns, label_column = _split_columns(data, parameter, labels)
        self.is_vector = columns is None
        if columns is None:
            vector = check_sample_vector(data, parameter, n_samples, labels)
            columns = {parameter if vector.name in (None, "") else str(vector.name): vector}
        self._columns = columns
        #: The names of all columns but the one that provides the labels.
        self.names = tuple(name for name in columns if name != label_column)
        if not self.names:
            raise ParameterError(parameter, "has no columns")

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def get_variable(self, name: str, as_factor: bool = False) -> Variable:
        """Text, boolean and categorical columns are factors; so is any column if `as_factor`."""
        source = self._columns[name]
        if not as_factor and _is_plain_numeric(source, self.n_samples):
            return self._encode_numbers(name, source)
        column = check_sample_vector(source, self.parameter, self.n_samples, self.labels)
        try:
            levels = list(dict.fromkeys(column.values))
        except TypeError:
            problem = f"must have one number or text per sample{self._describe_column(name)}"
            raise ParameterTypeError(self.parameter, problem) from None
        types = set(map(type, levels))
        is_numeric = column.categories is None and all(map(_is_number_type, types))
        if is_numeric and not as_factor:
            return self._encode_numbers(name, column.values)
        if any(map(_is_blank, levels)):
            self._check_rows(name, list(map(_is_blank, column.values)), "a missing value")
        if column.categories is None and not as_factor and any(map(_is_fraction, levels)):
            is_text = [isinstance(value, str) for value in column.values]
            self._check_rows(name, is_text, "text among numbers")
        if column.categories:
            levels.sort(key={level: i for i, level in enumerate(column.categories)}.__getitem__)
        else:
            levels.sort(key=float if is_numeric else str)  # type: ignore[arg-type]
        indices = {level: index for index, level in enumerate(levels)}
        factor_codes = np.fromiter(
            map(indices.__getitem__, column.values), np.int32, self.n_samples
        )
        return Variable(name, factor_codes, tuple(levels))

    def warn_if_group_codes(self, variable: Variable) -> None:
        """Other libraries interpret a vector of integers as groups."""
        if not (self.is_vector and variable.is_numeric):
            return
        is_repetitive = 2 < len(variable.levels) <= self.n_samples // 2
        if is_repetitive and isinstance(self._columns[variable.name].values[0], Integral):
            warn(
                t"{ApiName(self.parameter)} is a vector of integers, so it is one numeric term "
                t"and not {len(variable.levels)} groups. Convert it to str for groups, or to "
                t"float for a numeric term."
            )

    def _encode_numbers(self, name: str, numbers: object) -> Variable:
        values = np.asarray(numbers, np.float64)
        if not np.isfinite(values).all():
            self._check_rows(name, np.isnan(values), "a missing value")
            self._check_rows(name, np.isinf(values), "an infinite value")
        distinct, codes = np.unique(values, return_inverse=True)
        return Variable(name, codes.astype(np.int32), distinct)

    def _check_rows(self, name: str, is_invalid: Any, description: str) -> None:
        if (rows := np.flatnonzero(is_invalid)).size:
            others = f" and {pluralize(len(rows) - 1, 'other')}" if len(rows) > 1 else ""
            raise ParameterError(
                self.parameter,
                f"has {description}{self._describe_column(name)} for sample "
                f"{format_label(rows[0], self.labels)}{others}",
                hint="Provide the values, or remove those samples from the data.",
                index=int(rows[0]),
            )

    def _describe_column(self, name: str) -> str:
        return "" if name == self.parameter else f" in column {name!r}"


def check_factor(data: object, parameter: str, n_samples: int, labels: Labels) -> Variable:
    """Return a vector, or the only column of a table, as a factor."""
    design = Design(data, parameter, n_samples, labels)
    if len(design.names) > 1:
        raise ParameterError(parameter, f"must be one column, but has {len(design.names)}")
    return design.get_variable(design.names[0], as_factor=True)


def check_not_constant(variable: Variable, parameter: str) -> Variable:
    if len(variable.levels) < 2:
        column = "" if variable.name == parameter else f" in column {variable.name!r}"
        value = float(variable.levels[0]) if variable.is_numeric else variable.levels[0]  # type: ignore[arg-type]
        problem = f"has the same value{column} for all samples"
        raise ParameterError(parameter, problem, value)
    return variable


def _is_plain_numeric(column: object, n_samples: int) -> bool:
    """Such a column needs neither alignment nor conversion to Python objects."""
    return (
        type(column) is np.ndarray and column.shape == (n_samples,) and column.dtype.kind in "fiu"
    )


def _is_number_type(value_type: type) -> bool:
    return issubclass(value_type, Number) and not issubclass(value_type, bool | complex)


def _is_fraction(value: object) -> bool:
    """Integers beside text may be the names of groups, but such a number is a measurement."""
    return isinstance(value, float | np.floating) and not float(value).is_integer()


def _is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)


def _split_columns(
    data: Any, parameter: str, labels: Labels
) -> tuple[dict[str, Any] | None, str | None]:
    """Return the columns by name, or None for a vector, and the name of the column of labels."""
    if isinstance(data, Metadata):
        names = [*data, data.label_column] if data.label_column else list(data)
        label_column = None if data.label_column in data.columns else data.label_column
        return {name: data[name] for name in names}, label_column
    if isinstance(data, Mapping):
        first = next(iter(data.values()), None)
        has_columns = isinstance(first, Iterable) and not isinstance(first, str | bytes)
        return (_name_columns(data, data.values(), parameter) if has_columns else None), None
    if isinstance(data, list | tuple) and data and isinstance(data[0], list | np.ndarray):
        data = np.array(data, object)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = Table(data)
    if isinstance(data, Table):
        values = to_dense(data.values).reshape(data.values.shape[0], -1)
        headers = data.columns or [f"x{index}" for index in range(values.shape[1])]
        columns = (LabeledValues(column.tolist(), data.labels) for column in values.T)
        return _name_columns(headers, columns, parameter), None
    if isinstance(data, np.ndarray | list | tuple):
        return None, None
    check_not_lazy(data, parameter)
    return _split_frame(data, parameter, labels)


def _split_frame(
    data: Any, parameter: str, labels: Labels
) -> tuple[dict[str, Any] | None, str | None]:
    import narwhals as nw

    index: Labels = None
    if nw.dependencies.is_pandas_like_dataframe(data):
        index = tuple(data.index.tolist())
        columns = _name_columns(data.columns, (column for _, column in data.items()), parameter)
    elif isinstance(
        frame := nw.from_native(data, eager_only=True, pass_through=True), nw.DataFrame
    ):
        columns = {name: frame[name].to_native() for name in frame.columns}
    else:
        return None, None
    if len(columns) < 2 or is_default_index(labels) or not is_default_index(index):
        return columns, None
    # Without an index, a column that contains the labels of the samples aligns the rows.
    keys = set(make_label_keys(labels or ()))
    if len(keys) < len(labels or ()):  # repeated labels may be groups, and cannot align rows
        return columns, None
    vectors = {
        name: check_sample_vector(column, parameter, len(data), None)
        for name, column in columns.items()
    }
    for position, (name, vector) in enumerate(vectors.items()):
        column_keys = set(make_label_keys(vector.values))
        if vector.values and isinstance(vector.values[0], str):
            is_label_column = 2 * len(keys & column_keys) > min(len(keys), len(data))
        else:
            is_label_column = position == 0 and keys <= column_keys
        if is_label_column:
            index = tuple(vector.values)
            return {key: each._replace(labels=index) for key, each in vectors.items()}, name
    return columns, None


def _name_columns(
    names: Iterable[Hashable], columns: Iterable[object], parameter: str
) -> dict[str, Any]:
    named = {}
    for name, column in zip(map(str, names), columns, strict=True):
        if name in named:
            raise ParameterError(parameter, f"has more than one column named {name!r}")
        named[name] = column
    return named
