"""Projection of new samples into a fitted embedding."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from _cymds import DistanceSummary, ThreadPool, apply_loadings, guard_blas_memory, project_points
from mds._backends.base import DistanceMatrix, QueryDistances
from mds._backends.factored import shift_to_origin
from mds._exceptions import ParameterError
from mds._typing import DenseOrSparse, Float64Array
from mds._utils.sparse import is_sparse

if TYPE_CHECKING:
    from _cymds import ElementTransform

# The workspace is a few copies of this many rows of the result.
_CHUNK_ROWS = 2**15
# A distance up to this proportion of the largest is rounding error even if the fitted diagonal is
# 0: `pdist` omits the diagonal, where `cdist` returns about 2e-16 for the cosine distance.
_SELF_DISTANCE_RTOL = 1e-12
# For squared distances, whose rounding error is a few times eps too. Its root is 1e-7.
_SQUARED_SELF_DISTANCE_RTOL = 1e-14
# Validation bounds a stored diagonal. Beyond this, that of a metric is no rounding error.
_MAX_DIAGONAL_RATIO = 0.05


class Diagonal(NamedTuple):
    """The distances of the fitted samples to themselves, in the units of a transform's v."""

    values: Float64Array
    #: Added to their magnitudes, it bounds what counts as the distance of a sample to itself.
    tolerance: float = 0.0


def read_diagonal(
    distances: DistanceMatrix, summary: DistanceSummary, transform: ElementTransform
) -> Diagonal:
    """Record the diagonal, which a correction must not change when a fitted sample is projected."""
    values = distances.get_diagonal(summary.squared)
    rtol = _SQUARED_SELF_DISTANCE_RTOL if summary.squared else _SELF_DISTANCE_RTOL
    tolerance = rtol * summary.maximum
    if np.count_nonzero(values):
        if transform["needs_conversion"]:
            values = np.maximum(values * transform["scale"], transform["floor"])
        if not np.abs(values).max() <= _MAX_DIAGONAL_RATIO * summary.maximum:
            values = np.zeros_like(values)
    if transform["needs_conversion"] and transform["take_sqrt"]:
        return Diagonal(np.sqrt(values), tolerance**0.5)
    return Diagonal(values, tolerance)


class GowerProjection(NamedTuple):
    """Gower's formula: a sample with transformed distances a has coordinates [a, 1]·loadings."""

    transform: ElementTransform
    loadings: Float64Array
    #: None without a correction, where rounding error on the diagonal is negligible.
    diagonal: Diagonal | None = None

    @guard_blas_memory()
    def compose(self, outer: LinearProjection) -> GowerProjection:
        """Return this projection followed by `outer`."""
        loadings = self.loadings @ outer.components.T
        loadings[-1] += outer.offset - outer.components @ outer.origin
        return self._replace(loadings=loadings)

    def project_samples(self, query: QueryDistances, pool: ThreadPool) -> Float64Array:
        coordinates = np.empty((query.n_samples, self.loadings.shape[1]))
        loadings, diagonal = self.loadings[:-1], self.diagonal or (None, 0.0)
        for top in range(0, query.n_samples, _CHUNK_ROWS):
            rows = slice(top, top + _CHUNK_ROWS)
            with np.errstate(invalid="ignore", over="ignore"):
                products, minimum = apply_loadings(
                    query.make_source(rows), pool, self.transform, loadings, *diagonal
                )
            if minimum < 0:
                query.check_rows(rows)
            _check_finite(products, query, rows)
            np.add(products, self.loadings[-1], out=coordinates[rows])
        return coordinates


class LinearProjection(NamedTuple):
    """For Euclidean points: x has coordinates (x − origin)·componentsᵀ + offset."""

    origin: Float64Array
    components: Float64Array
    offset: Float64Array

    @guard_blas_memory()
    def compose(self, outer: LinearProjection) -> LinearProjection:
        """Return this projection followed by `outer`."""
        offset = outer.components @ (self.offset - outer.origin) + outer.offset
        return LinearProjection(self.origin, outer.components @ self.components, offset)

    def project_samples(self, query: QueryDistances, pool: ThreadPool) -> Float64Array:
        coordinates: Float64Array
        assert query.points is not None
        if is_sparse(query.points):
            coordinates = query.points @ self.components.T - self.components @ self.origin
        else:
            coordinates = project_points(query.points, pool, self.origin, self.components)
        _check_finite(coordinates, query, slice(0, query.n_samples))
        coordinates += self.offset
        return coordinates


type Projection = GowerProjection | LinearProjection


@guard_blas_memory()
def fit_linear_projection(
    table: DenseOrSparse,
    coordinates: Float64Array,
    weights: Float64Array | None,
    feature_weights: Float64Array | None = None,
) -> LinearProjection:
    """Recover the principal components XᵀWY / λ from the embedding Y of the points X."""
    n = len(coordinates)
    weights = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    points, origin = shift_to_origin(table)
    unit = np.abs(coordinates).max() or 1  # avoids overflow in the squares
    weighted = coordinates.T / unit * weights
    variances = (weighted * (coordinates.T / unit)).sum(axis=1, keepdims=True)
    components = np.ascontiguousarray(weighted @ points)
    components /= np.where(variances > 0, variances * unit, 1)
    if feature_weights is not None:  # √w scales the components, and again the new points
        components *= feature_weights
    return LinearProjection(origin, components, -components @ (weights @ points))


def _check_finite(coordinates: Float64Array, query: QueryDistances, rows: slice) -> None:
    is_finite = np.isfinite(coordinates)
    if np.count_nonzero(is_finite) < is_finite.size:  # less overhead than `all`
        query.check_rows(rows)
        row = rows.start + int(is_finite.all(axis=1).argmin())
        raise ParameterError("new", f"overflows float64 in the projection of row {row}", index=row)
