"""Checks that a metric is defined for every row of a table."""

import math

import numpy as np

from mds._exceptions import InvalidFeaturesError
from mds._typing import DenseOrSparse, Float64Array, IndexArray
from mds._utils.bands import Bands
from mds._utils.genotypes import PackedGenotypes
from mds._utils.sparse import is_sparse, to_dense
from mds._utils.text import format_entry, format_label, format_list

# Powers of the features between 10 to the minus and plus this exponent are safe to sum.
_MAX_DECIMAL_EXPONENT = 290


def check_finite(table: Bands, allows_missing: bool = False) -> None:
    values = table.values
    if values.dtype.kind != "f" or not values.shape[0] or isinstance(values, PackedGenotypes):
        return
    stored = values.data if is_sparse(values) else values
    with np.errstate(all="ignore"):  # if the sum overflows, the search finds nothing
        if isinstance(stored, np.ndarray) and math.isfinite(stored.sum(dtype=np.float64)):
            return
    i, j, value = table.find_maximum(np.isinf) if allows_missing else table.find_non_finite()
    if math.isinf(value) or (math.isnan(value) and not allows_missing):
        raise InvalidFeaturesError(
            f"Features must not be {'' if allows_missing else 'NaN or '}infinite, but "
            f"{format_entry(i, j, table.labels, table.columns)} is {value}. Impute it, or drop "
            "the row or the column.",
            value=value,
            index=(i, j),
        ) from None


def check_non_negative(table: Bands, subject: str) -> None:
    if table.values.min() < 0:
        i, j, value = table.find_minimum()
        raise InvalidFeaturesError(
            f"Negative values in data: {subject} needs non-negative features, but "
            f"{format_entry(i, j, table.labels, table.columns)} is {value:g}.",
            value=value,
            index=(i, j),
        ) from None


def check_abundances(table: Bands, subject: str, is_query: bool) -> None:
    """Require non-negative values, and at most one all-zero row among the samples of a fit."""
    check_non_negative(table, subject)
    if not is_query and len(rows := _find_constant_rows(table.values, only_zero=True)) > 1:
        raise _make_undefined_error(table, subject, "two all-zero rows", rows)


def check_compositions(table: Bands, subject: str, is_query: bool = False) -> None:
    """Require non-negative rows with a positive, finite sum."""
    check_non_negative(table, subject)
    sums = np.asarray(table.values.sum(axis=1, dtype=np.float64))
    if not sums.all():
        raise _make_undefined_error(table, subject, "an all-zero row", np.flatnonzero(sums == 0))
    if np.isinf(sums).any():
        raise make_range_error()


def check_nonzero_rows(table: Bands, subject: str, is_query: bool) -> None:
    if len(rows := _find_constant_rows(table.values, only_zero=True)):
        raise _make_undefined_error(table, subject, "an all-zero row", rows)


def check_nonconstant_rows(table: Bands, subject: str, is_query: bool) -> None:
    if len(rows := _find_constant_rows(table.values, only_zero=False)):
        raise _make_undefined_error(table, subject, "a constant row", rows)


def check_power_range(table: Bands, power: float, per_column: bool) -> None:
    """Raise if the differences of the features, to this power, overflow or underflow."""
    if isinstance(values := table.values, np.ndarray) and not per_column and power > 0:
        # Bounds of the largest range, which are faster to compute.
        lower = abs(float(values[0, 0]) - float(values[-1, 0]))
        upper = float(values.max()) - float(values.min())
        if lower > 0 and max(-math.log10(lower), math.log10(upper)) * power < _MAX_DECIMAL_EXPONENT:
            return
    minima, maxima = compute_column_ranges(table)
    with np.errstate(over="ignore"):
        ranges = (maxima - minima)[maxima > minima]
    exponents = np.log10(ranges if per_column or not ranges.size else ranges.max()) * power
    if np.any(np.abs(exponents) > _MAX_DECIMAL_EXPONENT):
        raise make_range_error()


def make_range_error() -> InvalidFeaturesError:
    return InvalidFeaturesError(
        "The features are too large or too small: their distances overflow or underflow float64. "
        "Rescale them."
    )


def compute_column_ranges(table: Bands) -> tuple[Float64Array, Float64Array]:
    """Return the minimum and maximum of each column without NaN; ∞ and −∞ if it has only NaN."""
    values = table.values
    if is_sparse(values):
        extremes = values.nanmin(axis=0), values.nanmax(axis=0)
    else:
        extremes = values.min(axis=0), values.max(axis=0)
    minima, maxima = (to_dense(each).ravel().astype(np.float64) for each in extremes)
    if np.isnan(minima).any() and not is_sparse(values):
        minima = np.asarray(np.fmin(values, np.inf).min(axis=0), np.float64)
        maxima = np.asarray(np.fmax(values, -np.inf).max(axis=0), np.float64)
    return minima, maxima


def _find_constant_rows(values: DenseOrSparse, only_zero: bool) -> IndexArray:
    maxima = to_dense(values.max(axis=1)).ravel()
    candidates = np.flatnonzero(maxima == 0) if only_zero else np.arange(len(maxima))
    if not candidates.size:
        return candidates
    minima = to_dense((values[candidates] if only_zero else values).min(axis=1)).ravel()
    rows: IndexArray = candidates[minima == maxima[candidates]]
    return rows


def _make_undefined_error(
    table: Bands, subject: str, case: str, rows: IndexArray
) -> InvalidFeaturesError:
    labels = format_list([format_label(row, table.labels) for row in rows])
    return InvalidFeaturesError(
        f"{subject[0].upper()}{subject[1:]} is undefined for {case}. Drop row {labels}.",
        index=int(rows[0]),
    )
