"""The target spaces of a stress fit: Euclidean, spherical and hyperbolic.

All three use normal coordinates as their common form: the direction of a sample from the origin,
times its geodesic distance from it. The origin of a sphere is the pole of its last axis.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from _cymds import (
    EuclideanGeometry,
    FixedScaleGeometry,
    Geometry,
    HyperbolicGeometry,
    SphericalGeometry,
    Stress,
)
from mds._analysis.pairs import compute_euclidean_distances
from mds._exceptions import ApiName, ParameterError
from mds._typing import Float64Array, IndexArray


@dataclass(frozen=True)
class Space:
    """Euclidean space, and the interface of the curved ones."""

    #: 1 / √|curvature|.
    radius: float = math.inf

    name: ClassVar[str] = "euclidean"
    #: The sign of the curvature.
    sign: ClassVar[int] = 0
    #: The number of columns of coordinates beyond the dimension.
    extra_column_count: ClassVar[int] = 0

    @property
    def curvature(self) -> float:
        return self.sign / self.radius / self.radius

    def check_euclidean(self, parameter: str) -> None:
        """Raise in a curved space, for a parameter or method that needs linear coordinates."""
        if self.sign:
            geometry = ApiName("geometry", self.name)
            problem = t"requires Euclidean coordinates, but the embedding has {geometry}"
            raise ParameterError(parameter, problem)

    def to_coordinates(self, normal: Float64Array) -> Float64Array:
        """Convert normal coordinates to those of a result."""
        return normal

    def to_normal(self, coordinates: Float64Array) -> Float64Array:
        return coordinates

    def to_points(self, normal: Float64Array) -> Float64Array:
        """Convert normal coordinates to the parameters of `make_geometry`."""
        return normal

    def from_points(self, points: Float64Array) -> Float64Array:
        return points

    def make_geometry(self, stress: Stress, n_components: int, fits_scale: bool) -> Geometry:
        """With `fits_scale`, the optimizer may scale the embedding together with its space."""
        return (EuclideanGeometry if fits_scale else FixedScaleGeometry)(stress, n_components)

    def compute_distances(
        self, coordinates: Float64Array, i: IndexArray, j: IndexArray
    ) -> Float64Array:
        """Return the geodesic distances of the pairs (i, j)."""
        return compute_euclidean_distances(coordinates, i, j)

    def center_samples(self, normal: Float64Array) -> Float64Array:
        """Apply an isometry that moves the centroid to the origin."""
        centered: Float64Array = normal - np.add.reduce(normal) / len(normal)
        return centered


class SphericalSpace(Space):
    """Coordinates have k + 1 columns, and rows of length `radius`."""

    name, sign, extra_column_count = "spherical", 1, 1

    def to_coordinates(self, normal: Float64Array) -> Float64Array:
        return self.to_points(normal) * self.radius

    def to_normal(self, coordinates: Float64Array) -> Float64Array:
        return self.from_points(coordinates / (np.abs(coordinates).max(initial=0) or 1))

    def to_points(self, normal: Float64Array) -> Float64Array:
        angles, directions = split_polar(normal / self.radius)
        return np.hstack([np.sin(angles) * directions, np.cos(angles)])

    def from_points(self, points: Float64Array) -> Float64Array:
        sines, directions = split_polar(points[:, :-1])
        normal: Float64Array = np.arctan2(sines, points[:, -1:]) * self.radius * directions
        return normal

    def make_geometry(self, stress: Stress, n_components: int, fits_scale: bool) -> Geometry:
        return SphericalGeometry(stress, n_components, fits_scale)

    def compute_distances(
        self, coordinates: Float64Array, i: IndexArray, j: IndexArray
    ) -> Float64Array:
        """2·atan(|x − y| / |x + y|) is accurate for both close and antipodal samples."""
        both = np.vstack([coordinates, -coordinates])
        chords = compute_euclidean_distances(coordinates, i, j)
        complements = compute_euclidean_distances(both, i, j + len(coordinates))
        distances: Float64Array = 2 * self.radius * np.arctan2(chords, complements)
        return distances

    def center_samples(self, normal: Float64Array) -> Float64Array:
        """A Householder reflection maps the mean direction to a pole."""
        points = self.to_points(normal)
        mirror = split_polar(points.mean(axis=0, keepdims=True))[1][0]
        pole_sign = math.copysign(1, mirror[-1])
        mirror[-1] += pole_sign
        points -= np.outer(np.einsum("ia,a->i", points, mirror), 2 * mirror / (mirror @ mirror))
        points[:, -1] *= -pole_sign
        return self.from_points(points)


class HyperbolicSpace(Space):
    """Coordinates are in the unit Poincaré ball."""

    name, sign = "hyperbolic", -1

    def to_coordinates(self, normal: Float64Array) -> Float64Array:
        norms, directions = split_polar(normal / self.radius)
        coordinates: Float64Array = np.tanh(norms / 2) * directions
        return coordinates

    def to_normal(self, coordinates: Float64Array) -> Float64Array:
        norms, directions = split_polar(coordinates)
        normal: Float64Array = 2 * self.radius * np.arctanh(norms) * directions
        return normal

    def make_geometry(self, stress: Stress, n_components: int, fits_scale: bool) -> Geometry:
        return HyperbolicGeometry(stress, n_components, fits_scale)

    def compute_distances(
        self, coordinates: Float64Array, i: IndexArray, j: IndexArray
    ) -> Float64Array:
        roots = np.sqrt(1 - np.einsum("ia,ia->i", coordinates, coordinates))
        sines = compute_euclidean_distances(coordinates, i, j) / (roots[i] * roots[j])
        distances: Float64Array = 2 * self.radius * np.arcsinh(sines)
        return distances

    def center_samples(self, normal: Float64Array) -> Float64Array:
        """Möbius translations toward the Fréchet mean, as far as outliers remain representable."""
        for _ in range(_MAX_CENTERING_ITERATIONS):
            angles = normal / self.radius
            norms, directions = split_polar(angles)
            # A Newton step on half the mean squared distance, whose Hessian is 1 along the
            # direction of a sample and ρ·coth ρ across it.
            across = np.maximum(norms, 1e-8) / np.tanh(np.maximum(norms, 1e-8))
            hessian = across.sum() * np.eye(normal.shape[1])
            hessian += np.einsum("ia,ib->ab", (1 - across) * directions, directions)
            step = np.linalg.solve(hessian, angles.sum(axis=0))
            if (length := np.linalg.norm(step)) <= 1e-9 * norms.max():
                break
            shift = -step * math.tanh(min(length, 1) / 2) / length
            moved = self.to_normal(_add_mobius(shift, self.to_coordinates(normal)))
            if split_polar(moved / self.radius)[0].max() > max(norms.max(), _MAX_CENTERED_NORM):
                break
            normal = moved
        return normal


SPACES = {space.name: space for space in (Space, SphericalSpace, HyperbolicSpace)}
_MAX_CENTERING_ITERATIONS = 40
# In radii; the limit of the optimizer.
_MAX_CENTERED_NORM = 25


def make_space(geometry: str, curvature: float) -> Space:
    return SPACES[geometry](abs(curvature) ** -0.5 if curvature else math.inf)


def split_polar(rows: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Return the norms, as a column, and the directions. That of a zero row is the first axis."""
    norms = np.sqrt(np.einsum("ia,ia->i", rows, rows))[:, None]
    directions = rows / np.where(norms > 0, norms, 1)
    directions[norms[:, 0] == 0, 0] = 1
    return norms, directions


def _add_mobius(shift: Float64Array, points: Float64Array) -> Float64Array:
    """The isometry of the Poincaré ball that moves the origin to `shift`."""
    products = 2 * np.einsum("ia,a->i", points, shift)[:, None]
    squares, shift_square = np.einsum("ia,ia->i", points, points)[:, None], shift @ shift
    moved: Float64Array = (1 + products + squares) * shift + (1 - shift_square) * points
    moved /= 1 + products + shift_square * squares
    return moved
