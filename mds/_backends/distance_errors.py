"""Errors for invalid distances. Validation gives the kind; the entry is searched for here."""

import math

import numpy as np

from _cymds import ValidationFailure, ValidationStatus, is_negative_beyond_rounding
from mds._exceptions import ApiName, InvalidDistancesError
from mds._utils.bands import Bands
from mds._utils.condensed import count_samples, get_pair
from mds._utils.text import format_entry


def make_distance_error(failure: ValidationFailure, matrix: Bands) -> InvalidDistancesError:
    status, (i, j) = failure.status, failure.entry
    may_be_triangular = status in (ValidationStatus.NOT_FINITE, ValidationStatus.ASYMMETRIC)
    if may_be_triangular and (triangle := find_empty_triangle(matrix)):
        return InvalidDistancesError(
            f"The {triangle} triangle contains only zeros or NaN. Mirror the other triangle, or "
            "pass it as a condensed vector."
        )
    if status == ValidationStatus.NOT_FINITE:
        return _make_non_finite_error(matrix, *_to_pair(matrix, *matrix.find_non_finite()))
    if status == ValidationStatus.NEGATIVE:
        return _make_negative_error(matrix, *_to_pair(matrix, *matrix.find_minimum()))

    def format_value(i: int, j: int) -> str:
        return f"{_format_entry(matrix, i, j)} is {float(matrix.values[i, j]):g}"

    if status == ValidationStatus.NONZERO_DIAGONAL:
        prefix = "Negative values in data. " if matrix.values[i, i] < 0 else ""
        message = (
            t"{prefix}The diagonal must be zero, but {format_value(i, i)}. For similarities, "
            t"use {ApiName('mds.from_similarity')}; for features, pass a metric such as "
            t"{ApiName('metric', 'euclidean')}."
        )
    else:
        message = (
            t"Distances must be symmetric, but {format_value(i, j)} and {format_value(j, i)}. To "
            t"average the two directions, pass (D + D.T) / 2, or read the file with "
            t"{ApiName('symmetrize', True)}."
        )
    return InvalidDistancesError(message, value=float(matrix.values[i, j]), index=(i, j))


def check_query_rows(
    matrix: Bands, rows: slice, squared: bool, allow_missing: bool = False
) -> None:
    """Raise if these rows of an m × n matrix are not finite, or negative beyond rounding."""
    values = matrix.values[rows]
    block = Bands(np.where(np.isnan(values), 0, values) if allow_missing else values)
    i, j, value = block.find_non_finite()
    if not math.isfinite(value):
        raise _make_non_finite_error(matrix, rows.start + i, j, value)
    i, j, value = block.find_minimum()
    sample = np.asarray(block.values[:: 1 + block.values.shape[0] // 64], np.float64)
    if is_negative_beyond_rounding(value, sample, squared):
        raise _make_negative_error(matrix, rows.start + i, j, value)


def find_empty_triangle(matrix: Bands) -> str | None:
    """Return "upper" or "lower" if only that triangle is all zero or NaN."""
    if matrix.values.ndim == 1:
        return None
    has_upper = has_lower = False
    ascending = np.arange(matrix.values.shape[0], dtype=np.int32)
    descending = ascending[::-1]
    for top, band in matrix:
        # The last and the first non-zero column of each row. Dask's triu would emit a warning.
        is_nonzero, rows = (band != 0) & ~np.isnan(band), slice(top, top + len(band))
        has_upper |= bool(((is_nonzero * ascending).max(axis=1) > ascending[rows]).any())
        has_lower |= bool(((is_nonzero * descending).max(axis=1) > descending[rows]).any())
        if has_upper and has_lower:
            break
    return None if has_upper == has_lower else "lower" if has_upper else "upper"


def _to_pair(matrix: Bands, i: int, j: int, value: float) -> tuple[int, int, float]:
    """Convert an index of a condensed vector to its pair."""
    if matrix.values.ndim == 2:
        return i, j, value
    rows, columns = get_pair(count_samples(matrix.values.shape[0]), np.array([i]))
    return int(rows[0]), int(columns[0]), value


def _format_entry(matrix: Bands, i: int, j: int) -> str:
    return format_entry(i, j, matrix.labels, matrix.columns)


def _make_non_finite_error(matrix: Bands, i: int, j: int, value: float) -> InvalidDistancesError:
    value_text = "missing (NaN or masked)" if math.isnan(value) else value
    return InvalidDistancesError(
        t"Distances must be finite, but {_format_entry(matrix, i, j)} is {value_text}. Impute it "
        t"or drop the sample; {ApiName('mds.smacof')} accepts missing distances.",
        value=value,
        index=(i, j),
    )


def _make_negative_error(matrix: Bands, i: int, j: int, value: float) -> InvalidDistancesError:
    # scikit-learn's estimator checks expect the first four words.
    return InvalidDistancesError(
        t"Negative values in data: distances must not be negative, but "
        t"{_format_entry(matrix, i, j)} is {value:g}. Convert similarities with "
        t"{ApiName('mds.from_similarity')}, and replace codes for missing values.",
        value=value,
        index=(i, j),
    )
