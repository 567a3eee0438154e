"""Metric parameters that are estimated from the samples of a fit."""

import numpy as np

from _cymds import guard_blas_memory
from mds._exceptions import ApiName, InvalidFeaturesError
from mds._metrics.domains import compute_column_ranges
from mds._typing import Array, Float64Array
from mds._utils.bands import Bands
from mds._utils.sparse import is_sparse, shift_full_columns, to_dense
from mds._utils.text import format_label, format_list


def estimate_variances(table: Bands) -> Float64Array:
    values = table.values
    n: int | Array = values.shape[0]
    if is_sparse(values):
        values = shift_full_columns(values, values)
        squares = values.multiply(values).sum(axis=0) - values.sum(axis=0) ** 2 / n
    else:
        squares = n * np.asarray(np.subtract(values, values[0], dtype=np.float64).var(axis=0))
    if np.isnan(squares).any() and not is_sparse(values):  # omit the missing values
        n = np.asarray((values == values).sum(axis=0))
        shifted = values - compute_column_ranges(table)[0]
        shifted = shifted - np.asarray(np.nansum(shifted, axis=0)) / n
        squares = np.asarray(np.nansum(shifted * shifted, axis=0))
    if not (squares > 0).all():
        constant = [format_label(index, table.columns) for index in np.flatnonzero(~(squares > 0))]
        raise InvalidFeaturesError(
            f"Each column is divided by its standard deviation, but column "
            f"{format_list(constant)} is constant. Drop it."
        )
    variances: Float64Array = squares / (n - 1)
    return variances


@guard_blas_memory()
def estimate_inverse_covariance(table: Bands) -> Float64Array:
    values, n = table.values, table.values.shape[0]
    deviations = np.sqrt(estimate_variances(table))
    if is_sparse(values):
        values = shift_full_columns(values, values)
        sums = values.sum(axis=0)
        covariance = (to_dense(values.T @ values) - np.outer(sums, sums) / n) / (n - 1)
    else:
        covariance = np.atleast_2d(np.asarray(np.cov(values.astype(np.float64), rowvar=False)))
    scales = np.outer(deviations, deviations)
    if np.linalg.matrix_rank(covariance / scales, hermitian=True) < len(deviations):
        raise InvalidFeaturesError(
            t"The Mahalanobis distance inverts the covariance matrix, which is singular: the "
            t"columns are linearly dependent, or there are too few rows. Drop columns, or pass VI "
            t"in {ApiName('metric_params')}."
        )
    inverse: Float64Array = np.linalg.inv(covariance / scales) / scales
    return inverse
