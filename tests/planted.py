"""Configurations with known geodesic distances, and reference formulas for those."""

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform


def make_sphere_points(n, k=2, max_angle=np.pi, seed=0):
    """Unit vectors with k + 1 columns, within `max_angle` of a direction that is not an axis."""
    rng = np.random.default_rng(seed)
    angles = np.arccos(1 - rng.random((n, 1)) * (1 - np.cos(max_angle)))
    points = np.hstack([np.sin(angles) * _make_directions(rng, n, k), np.cos(angles)])
    return points @ np.linalg.qr(rng.standard_normal((k + 1, k + 1)))[0]


def make_ball_points(n, k=2, max_norm=3, seed=0):
    """Points of the Poincaré ball, within a distance of `max_norm` from the origin."""
    rng = np.random.default_rng(seed)
    return np.tanh(max_norm * np.sqrt(rng.random((n, 1))) / 2) * _make_directions(rng, n, k)


def make_points(geometry, n, k=2, seed=0):
    if geometry == "euclidean":
        return np.random.default_rng(seed).standard_normal((n, k))
    return (make_sphere_points if geometry == "spherical" else make_ball_points)(n, k, seed=seed)


def make_tree_distances(depth):
    """The path lengths in a complete binary tree, condensed."""
    n = 2 ** (depth + 1) - 1
    edges, children = np.zeros((n, n)), np.arange(1, n)
    edges[children, (children - 1) // 2] = 1
    return squareform(shortest_path(edges, directed=False))


def compute_geodesics(points, geometry, curvature=1):
    """Condensed distances. The sign of `curvature` and the radius of `points` are ignored."""
    points = np.asarray(points)
    if geometry == "euclidean":
        return pdist(points)
    if geometry == "spherical":
        angles = 2 * np.arcsin(pdist(points / np.hypot.reduce(points, 1)[:, None]).clip(0, 2) / 2)
    else:
        i, j = np.triu_indices(len(points), 1)
        complements = 1 - (points**2).sum(axis=1)
        angles = 2 * np.arcsinh(pdist(points) / np.sqrt(complements[i] * complements[j]))
    return angles / abs(curvature) ** 0.5


def compute_fitted(result):
    return compute_geodesics(result.coordinates, result.geometry, result.curvature)


def make_distances(geometry, n, k=2, noise=0):
    distances = compute_geodesics(make_points(geometry, n, k), geometry)
    return distances * np.random.default_rng(1).lognormal(0, noise, len(distances))


def _make_directions(rng, n, k):
    directions = rng.standard_normal((n, k))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)
