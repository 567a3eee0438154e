"""Biplot arrows: a linear regression of each variable on the components of an embedding."""

from itertools import batched

import numpy as np

from _cymds import guard_blas_memory
from mds._typing import Array, DenseOrSparse, Float64Array
from mds._utils.sparse import is_sparse, to_dense

# Columns with missing values are fitted in batches with this many entries of workspace.
_BATCH_SIZE = 2**17
_RANK_RTOL = 1e-14


@guard_blas_memory()
def compute_arrows(
    variables: DenseOrSparse, coordinates: Float64Array, weights: Float64Array | None = None
) -> Float64Array:
    """Return the p × k unit gradients of the regressions, each times its multiple correlation.

    `variables` is n × p, dense or canonical CSR, and has no infinite value. A column with NaN is
    fitted to its other rows; with at most k + 1 of them any values would fit exactly, so its arrow
    is NaN. The arrow of a constant column is zero.
    """
    n, k = coordinates.shape
    weights = np.ones(n) if weights is None else weights / weights.max()
    weights /= weights.sum()
    centered = coordinates / (np.abs(coordinates).max() or 1)
    centered -= weights @ centered
    weighted = centered * weights[:, None]

    values = _normalize_columns(variables).T
    means, covariances = values @ weights, values @ weighted
    entries = values.data if is_sparse(values) else values
    entries *= entries
    mean_squares = values @ weights
    inverse = np.linalg.lstsq(centered.T @ weighted, np.eye(k), rcond=_RANK_RTOL)[0]
    arrows = _scale_slopes(covariances @ inverse, covariances, means, mean_squares)

    incomplete = np.flatnonzero(np.isnan(means))
    for batch in batched(incomplete, 1 + _BATCH_SIZE // (n * k), strict=False):
        columns = list(batch)
        arrows[columns] = _regress_incomplete(to_dense(variables[:, columns]), centered, weights)
    return arrows


def _normalize_columns(variables: DenseOrSparse) -> DenseOrSparse:
    """Return a copy, shifted by the first row and scaled to [−1, 1]. Arrows depend on neither.

    The shift makes a constant column exactly zero and avoids cancellation in the variance.
    Unscaled squares could overflow or underflow.
    """
    if not is_sparse(variables):
        values = np.subtract(variables, variables[0], dtype=np.float64)
        values *= 1 / np.abs(values).max(axis=0, initial=1e-300)
        return values
    (n, p), columns, values = variables.shape, variables.indices, variables.copy()
    # Only in a column without zeros can the mean dominate the spread.
    if (is_full := np.bincount(columns, minlength=p) == n).any():
        values.data -= np.where(is_full, variables[:1].toarray()[0], 0)[columns]
    np.fmax.at(scales := np.full(p, 1e-300), columns, np.abs(values.data))
    values.data /= scales[columns]
    return values


def _regress_incomplete(
    variables: Array, coordinates: Float64Array, weights: Float64Array
) -> Float64Array:
    """Give each column its own weights, which are 0 where it is NaN."""
    is_known = ~np.isnan(variables)
    values = _normalize_columns(np.where(is_known, variables, np.fmax.reduce(variables))).T
    weights = is_known.T * weights
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-300)
    centered = coordinates.T.copy() - (weights @ coordinates)[:, :, None]  # p × k × n
    weighted = centered * weights[:, None]
    covariances = np.matvec(weighted, values)
    slopes = np.matvec(np.linalg.pinv(weighted @ centered.mT, _RANK_RTOL), covariances)
    means, mean_squares = np.vecdot(weights, values), np.vecdot(weights, values * values)
    arrows = _scale_slopes(slopes, covariances, means, mean_squares)
    arrows[is_known.sum(axis=0) <= coordinates.shape[1] + 1] = np.nan
    return arrows


def _scale_slopes(
    slopes: Float64Array, covariances: Float64Array, means: Float64Array, mean_squares: Float64Array
) -> Float64Array:
    """Scale each row of `slopes` to the multiple correlation of its regression."""
    variances = mean_squares - means * means
    divisors = variances * np.vecdot(slopes, slopes)
    is_valid = (variances > 1e-13 * mean_squares) & (divisors > 0)
    explained = np.maximum(np.vecdot(slopes, covariances), 0)
    squares = np.divide(explained, divisors, out=np.zeros(len(slopes)), where=is_valid)
    return np.asarray(slopes * np.sqrt(squares)[:, None])
