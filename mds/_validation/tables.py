"""Shape and label checks for distance matrices and feature tables."""

import numpy as np

from _cymds import ASYMMETRY_RTOL
from mds._exceptions import ApiName, Message, ParameterError, ParameterTypeError
from mds._table import Table
from mds._typing import Array, Labels
from mds._utils.bands import Bands
from mds._utils.condensed import count_samples
from mds._utils.sparse import is_sparse, to_csr, to_dense
from mds._validation.containers import is_default_index, to_numeric, to_table
from mds._validation.labels import align_by_label, check_labels

# Relative to the maximum of the first row, a smaller diagonal entry counts as zero.
DIAGONAL_RTOL = 1e-4
_STACK_HINT = (
    t"For a stack of matrices, use {ApiName('mds.classical_batch')} to embed each, or "
    t"{ApiName('mds.fit_indscal')} for a common embedding."
)


def check_distance_shape(shape: tuple[int, ...], parameter: str = "data") -> int:
    """Return the number of samples of a square matrix or a condensed vector."""
    if len(shape) == 2 and shape[0] == shape[1] > 0:
        return shape[0]
    if len(shape) == 1:
        n = count_samples(shape[0])
        if n * (n - 1) // 2 == shape[0]:
            return n
        raise ParameterError(
            parameter,
            f"has length {shape[0]}, but a condensed vector has n(n−1)/2 distances, such as "
            f"{n * (n - 1) // 2} for {n} samples or {n * (n + 1) // 2} for {n + 1}",
        )
    hint: Message = ""
    if len(shape) == 2 and 0 not in shape:
        hint = t"For a table of features, pass a metric such as {ApiName('metric', 'euclidean')}."
    elif len(shape) == 3:
        hint = _STACK_HINT
    problem = f"must be a non-empty square matrix or a condensed vector, but its shape is {shape}"
    raise ParameterError(parameter, problem, hint=hint)


def check_feature_shape(shape: tuple[int, ...], parameter: str = "data") -> None:
    if len(shape) != 2 or shape[1] == 0:
        hint: Message = _STACK_HINT if len(shape) == 3 else ""
        if len(shape) == 1 and parameter == "new":
            hint = "For one sample, pass [row]."
        elif len(shape) == 1:
            hint = t"For distances, omit {ApiName('metric')}."
        problem = f"must have one row per sample and at least one feature, but its shape is {shape}"
        raise ParameterError(parameter, problem, hint=hint)


def to_pairwise(
    data: object, parameter: str = "data", *, allow_similarities: bool = False
) -> tuple[Array, Labels]:
    """Return the values and labels of a pairwise matrix, with its columns in row order."""
    if type(data) is np.ndarray:
        return to_numeric(data, parameter), None
    table = to_dense_table(data, parameter)
    if not allow_similarities:
        check_not_similarities(table, parameter)
    values, rows, columns = table.values, table.labels, table.columns
    if values.ndim != 2 or values.shape[0] != values.shape[1] or is_default_index(columns):
        return values, rows
    if is_default_index(rows) and {*map(str, rows or ())} != {*map(str, columns or ())}:
        return values, columns
    indexer = align_by_label(columns, rows, parameter, axis="column")
    return (values if indexer is None else values.take(indexer, axis=1)), rows


def to_dense_table(data: object, parameter: str) -> Table:
    """Convert pairwise values, which cannot be sparse."""
    table = to_table(data, parameter)
    if is_sparse(table.values):
        raise ParameterTypeError(
            parameter,
            "is a sparse matrix, whose absent entries would be read as zero distances",
            hint=t"Pass a dense matrix or, for a table of features, a {ApiName('metric')}.",
        )
    return table


def to_feature_table(data: object, parameter: str = "data") -> Table:
    """Convert a dense or sparse table of features. Sparse values become canonical CSR."""
    table = to_table(data, parameter)
    check_not_similarities(table, parameter)
    check_feature_shape(table.values.shape, parameter)
    return Table(
        to_csr(table.values) if is_sparse(table.values) else table.values,
        None if table.labels is None else check_labels(table.labels, table.values.shape[0]),
        table.columns,
    )


def check_not_similarities(table: Table, parameter: str) -> None:
    if table.kind == "similarities":
        hint = t"Convert them with {ApiName('mds.from_similarity')}."
        raise ParameterError(parameter, "contains similarities, not distances", hint=hint)


def is_distance_matrix(table: Bands) -> bool:
    """Return whether a table is square and symmetric, with a zero diagonal, and not all zero."""
    n = table.values.shape[0]
    if table.values.shape != (n, n) or n == 1 or table.values.dtype == object:
        return False
    atol = DIAGONAL_RTOL * np.abs(to_dense(table.values[:1]), dtype=np.float64).max()
    if not np.abs(table.get_diagonal()).max() <= atol:
        return False
    maximum = 0.0
    for top, band in table:
        if not np.allclose(band, table.get_transposed_band(top, len(band)), ASYMMETRY_RTOL, atol):
            return False
        maximum = max(maximum, float(band.max()))
    return maximum > 0
