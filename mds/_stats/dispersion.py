"""The distance of each sample from the center of its group, in principal coordinates.

Its square is the squared distance on the real axes minus that on the imaginary ones, at least 0.
"""

import numpy as np

from _cymds import compute_median_distances
from mds._analysis.pseudo_euclidean import split_gram_matrix
from mds._backends.base import DistanceMatrix
from mds._backends.factored import shift_to_origin
from mds._backends.forms import count_vectors_per_pass
from mds._classical.eigenproblem import write_gram_matrix
from mds._classical.routes import check_dense_matrix
from mds._exceptions import ApiName
from mds._stats.context import Context
from mds._typing import Array, CodeArray, Float64Array, IndexArray
from mds._utils.resources import check_memory
from mds._utils.sparse import is_sparse

# A difference of squares below this proportion of the terms is rounding error, which a square
# root would magnify.
_CANCELLATION_RTOL = 1e-13


def check_capacity(distances: DistanceMatrix, center: str) -> None:
    """Raise if the spatial median needs a matrix that cannot be formed."""
    if center == "median" and _get_dense_points(distances) is None:
        hint = t"{ApiName('center', 'centroid')} needs no dense matrix."
        check_dense_matrix(distances, "the spatial median", hint)
        n = distances.n_samples
        check_memory(32 * n * n, f"For {n:,} samples, the spatial median", hint)


def compute_center_distances(
    distances: DistanceMatrix, context: Context, codes: CodeArray, center: str
) -> tuple[Float64Array, int]:
    """Return the distances, and the power of 2 that converts them to the units of the input."""
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    if (points := _get_dense_points(distances)) is not None:
        return _measure_points(points, groups, center)
    exponent = -context.validated.summary.exponent
    if center == "centroid":
        return _compute_centroid_distances(context, codes), exponent
    return _compute_median_distances(context, groups), exponent


def _get_dense_points(distances: DistanceMatrix) -> Array | None:
    points = distances.get_points()
    return None if points is None or is_sparse(points) else points


def _measure_points(
    table: Array, groups: list[IndexArray], center: str
) -> tuple[Float64Array, int]:
    points = shift_to_origin(table)[0]
    exponent = int(np.frexp(max(points.max(), -points.min()))[1])
    values = np.empty(len(points))
    for rows in groups:
        members = np.ldexp(points[rows] - points[rows[0]], -exponent)
        if center == "median":
            values[rows] = compute_median_distances(members)
        else:
            values[rows] = np.linalg.norm(members - members.mean(axis=0), axis=1)
    return values, exponent


def _compute_centroid_distances(context: Context, codes: CodeArray) -> Float64Array:
    """Within a group, the squared distance is the row mean of A minus half its grand mean."""
    reader, summary = context.validated
    operator = reader.make_operator(summary.transform, summary.symmetrize)
    sizes, step = np.bincount(codes), count_vectors_per_pass(len(codes))
    row_means = np.zeros(len(codes))
    for start in range(0, len(sizes), step):
        indicators = codes == np.arange(start, min(start + step, len(sizes)))[:, None]
        row_means += (operator.multiply(indicators.astype(np.float64)) * indicators).sum(axis=0)
    row_means /= sizes[codes]
    return _subtract_squares(row_means, (np.bincount(codes, row_means) / sizes / 2)[codes])


def _compute_median_distances(context: Context, groups: list[IndexArray]) -> Float64Array:
    n = context.validated.summary.n
    matrix, values = np.empty((n, n)), np.empty(n)
    write_gram_matrix(context.validated, matrix)
    for rows, real, imaginary in split_gram_matrix(matrix, groups, context.pool.size):
        squares = [compute_median_distances(points) ** 2 for points in (real, imaginary)]
        values[rows] = _subtract_squares(*squares)
    return values


def _subtract_squares(first: Float64Array, second: Float64Array) -> Float64Array:
    difference = first - second
    is_positive = difference > _CANCELLATION_RTOL * max(first.max(), 0)
    return np.sqrt(np.where(is_positive, difference, 0))
