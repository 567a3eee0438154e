"""Validation of variables that describe the samples of an embedding, such as groups."""

from collections.abc import Mapping

import numpy as np

from mds._exceptions import MDSError, ParameterError
from mds._table import Table
from mds._typing import Labels
from mds._utils.sparse import is_sparse, to_csr
from mds._utils.text import format_entry
from mds._validation.containers import (
    LabeledValues,
    get_series_labels,
    is_default_index,
    to_labeled_values,
    to_numeric,
    to_table,
)
from mds._validation.labels import align_by_label


def check_sample_vector(
    vector: object, parameter: str, n_samples: int, labels: Labels
) -> LabeledValues:
    """Return one value per sample. A mapping or a Series is aligned, and may have extra labels."""
    result = to_labeled_values(vector, parameter)
    keys = result.labels
    if isinstance(vector, Mapping):
        # A mapping has no order, so the keys 0, 1, … must not count as a default index.
        keys, labels = (
            tuple(map(str, vector)),
            tuple(range(n_samples)) if labels is None else labels,
        )
    indexer = align_by_label(keys, labels, parameter, axis="entry", allow_extra=True)
    if indexer is not None:
        return result._replace(values=[result.values[i] for i in indexer.tolist()], labels=labels)
    if len(result.values) != n_samples:
        if isinstance(vector, str):
            hint = f"Pass the column itself, such as metadata[{vector!r}]."
            raise ParameterError(parameter, "must have one value per sample", vector, hint=hint)
        problem = f"has length {len(result.values)}; expected n_samples={n_samples}"
        raise ParameterError(parameter, problem)
    return result


def check_variables(data: object, parameter: str, n_samples: int, labels: Labels) -> Table:
    """Return an n × p table, aligned by label. A vector is one column, and NaN is allowed."""
    table = _convert_variables(data, parameter)
    values, row_labels, columns = table.values, table.labels, table.columns
    if is_sparse(values):
        values = to_csr(values)
    indexer = align_by_label(row_labels, labels, parameter, allow_extra=True)
    if indexer is not None:
        values = values[indexer]
    if values.ndim != 2 or values.shape[0] != n_samples or not values.shape[1]:
        problem = f"has shape {values.shape}; expected n_samples={n_samples} rows of variables"
        raise ParameterError(parameter, problem)
    if np.isinf(values.data if is_sparse(values) else values).any():
        row, column = (int(indices[0]) for indices in (abs(values) == np.inf).nonzero())
        problem = f"has an infinite value in {format_entry(row, column, labels, columns)}"
        raise ParameterError(parameter, problem, index=(row, column))
    return Table(values, labels, columns)


def get_row_labels(data: object) -> Labels:
    """Return the row labels of input that is already validated, unless they are a default index."""
    try:
        labels = to_table(data).labels
    except MDSError:  # lazy or non-numeric input
        return None
    return None if is_default_index(labels) else labels


def _convert_variables(data: object, parameter: str) -> Table:
    if get_series_labels(data) is None:
        table = to_table(data, parameter)
        if table.values.ndim != 1:
            return table
        if isinstance(data, Table) or is_sparse(data):
            return Table(table.values.reshape(-1, 1), table.labels)
    values, labels, name, _ = to_labeled_values(data, parameter)
    column = to_numeric([np.nan if is_missing(value) else value for value in values], parameter)
    return Table(column.reshape(-1, 1), labels, (name,) if name else None)


def is_missing(value: object) -> bool:
    is_equal: object = value == value  # False for NaN and NaT, and pandas.NA for pandas.NA
    return value is None or (is_equal is not True and is_equal is not np.True_)
