"""Projection of new samples into a stress embedding: each minimizes its own stress."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from _cymds import ThreadPool, project_by_stress, to_array
from mds._analysis.spaces import Space
from mds._backends.base import QueryDistances
from mds._exceptions import InvalidDistancesError, ParameterError
from mds._typing import Float64Array

# The workspace is a few arrays of this many distances.
_CHUNK_SIZE = 2**20
# Beyond this multiple of the extent of the embedding, squared distances may overflow.
_MAX_RELATIVE_DISTANCE = 1e100


class DisparityTable(NamedTuple):
    """The isotonic regression of an ordinal fit, at up to 2,048 quantiles of the input."""

    #: Rows of an input distance, ascending, and the lowest and highest disparity of its pairs.
    knots: Float64Array
    #: The factor from the disparities to the target distances of the fit, 1 / (1 − stress²).
    expansion: float

    def get_bounds(self, distances: Float64Array) -> tuple[Float64Array, Float64Array]:
        """Return the range of disparities for each distance. Between knots it is one value.

        Beyond the first and the last knot, disparities are proportional to the distances.
        """
        knots = self.knots if self.knots[0, 0] == 0 else np.vstack([np.zeros(3), self.knots])
        inputs, lowest, highest = knots.T
        widths = np.append(np.diff(inputs), inputs[-1] or 1)
        rises = np.append(lowest[1:] - highest[:-1], highest[-1])
        index = np.maximum(np.searchsorted(inputs, distances, side="right") - 1, 0)
        offsets = distances - inputs[index]
        upper = highest[index] + offsets / widths[index] * rises[index]
        return np.where(offsets == 0, lowest[index], upper), upper


class StressProjection(NamedTuple):
    space: Space
    coordinates: Float64Array
    #: None for a metric fit.
    disparities: DisparityTable | None

    def project_samples(self, query: QueryDistances, pool: ThreadPool) -> Float64Array:
        normal = self.space.to_normal(self.coordinates)
        unit = float(np.abs(normal).max()) or 1.0
        space = replace(self.space, radius=self.space.radius / unit)
        make_geometry = partial(space.make_geometry, n_components=normal.shape[1], fits_scale=False)
        points, extras = space.to_points(normal / unit), np.array([space.radius])
        expansion = self.disparities.expansion if self.disparities else 1.0

        projected = np.empty((query.n_samples, points.shape[1]))
        row_count = pool.size + _CHUNK_SIZE // len(points)
        for start in range(0, query.n_samples, row_count):
            rows = slice(start, start + row_count)
            lower = upper = _read_distances(query, rows, pool)
            if self.disparities:
                lower, upper = self.disparities.get_bounds(lower)
            if (is_extreme := upper > _MAX_RELATIVE_DISTANCE * unit).any():
                row = start + int(is_extreme.any(axis=1).argmax())
                problem = f"overflows float64 in the projection of row {row}"
                raise ParameterError("new", problem, index=row)
            projected[rows] = project_by_stress(
                make_geometry, points, extras, lower / unit, upper / unit, expansion, pool
            )
        return self.space.to_coordinates(space.from_points(projected) * unit)


def _read_distances(query: QueryDistances, rows: slice, pool: ThreadPool) -> Float64Array:
    """Return validated distances. NaN is a missing value if they are precomputed."""
    distances = to_array(query.make_source(rows), pool)
    if not (distances.min() >= 0 and distances.max() < np.inf):
        query.check_known_rows(rows)
        if (is_empty := np.isnan(distances).all(axis=1)).any():
            row = rows.start + int(is_empty.argmax())
            message = f"All distances of new sample {row} are missing."
            raise InvalidDistancesError(message, parameter="new", index=row)
        np.maximum(distances, 0, out=distances)
    return distances
