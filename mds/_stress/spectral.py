"""The spectral start in a curved space of radius R, and an estimate of R.

On a sphere, cos(D / R) is the Gram matrix of the unit vectors. In hyperbolic space, cosh(D / R) is
the Lorentz Gram matrix of the points on the hyperboloid: its positive eigenvalue belongs to the
time coordinate, and its negative ones to the others.
"""

import math

import numpy as np

from _cymds import (
    CallbackOperator,
    DenseMatrix,
    Eigenpairs,
    Eigenproblem,
    Solver,
    ThreadPool,
    eigsh,
)
from mds._analysis.pairs import compute_disparities, compute_relative_error
from mds._analysis.spaces import Space, split_polar
from mds._backends.base import validate_distances
from mds._backends.precomputed import PrecomputedDistances
from mds._exceptions import ApiName
from mds._stress.paths import find_landmark_paths
from mds._stress.problem import Configuration, StressProblem
from mds._typing import Float64Array
from mds._utils.condensed import count_samples, to_square
from mds._utils.resources import check_memory

# Up to this size, the dense solver is faster than the iterative one.
_MAX_DENSE_SIZE = 100
# The radius is estimated from this many samples.
_PILOT_SAMPLE_COUNT = 48
# The largest distance in radii: its limits in a Gram matrix, and the values that are tried for it.
_MIN_ANGLE, _MAX_ANGLES = 1e-3, {"spherical": math.pi, "hyperbolic": 40}
_ANGLE_GRIDS = {
    "spherical": [_MIN_ANGLE, 0.3, 0.8, 1.4, 2, 2.5, 2.9, 3.14, 3.5],
    "hyperbolic": [_MIN_ANGLE, 0.5, 1.5, 3, 5, 8, 12, 18, 26, 36],
}
_REFINEMENT_COUNT = 12
_EXACT_SQUARED_STRESS = 1e-16
# Relative to the largest eigenvalue, those up to this are rounding errors.
_EIGENVALUE_RTOL = 1e-14
# Of the squared time coordinate in a nearly flat space.
_TIME_ROUNDING_ERROR = 1e-13


def compute_spectral_start(problem: StressProblem, k: int, space: Space) -> Configuration:
    """If the radius of `space` is infinite, it is estimated."""
    n, paths = problem.stress.n, None
    if problem.is_complete:
        hint = t"Pass coordinates as {ApiName('init')}."
        check_memory(8 * n * n, f"The spectral start for {n:,} samples", hint)
        lengths = problem.copy_distances()
    else:
        paths, lengths = find_landmark_paths(problem, k)
    if space.radius == math.inf:
        space = type(space)(_estimate_radius(problem, lengths, k, type(space)))
    # With less curvature, the Gram matrix would be constant to rounding.
    bounded = type(space)(min(space.radius, problem.stress.rms_distance / _MIN_ANGLE))
    return Configuration(space, _embed_spectrally(lengths, paths, k, bounded, problem.pool))


def _estimate_radius(
    problem: StressProblem, lengths: Float64Array, k: int, space_type: type[Space]
) -> float:
    """Return the radius at which the spectral solution of a few samples has the least stress."""
    from scipy.optimize import minimize_scalar

    size = count_samples(len(lengths))
    indices = np.random.default_rng(0).permutation(size)[: max(_PILOT_SAMPLE_COUNT, 4 * k)]
    i, j = np.triu_indices(len(indices), 1)
    original = PrecomputedDistances(lengths, size, None, False).read_block(indices, indices)[i, j]
    if not (maximum := float(original.max())):
        return problem.stress.rms_distance

    def compute_squared_stress(angle: float) -> float:
        space = space_type(maximum / angle)
        normal = _embed_spectrally(original, None, k, space, problem.pool)
        fitted = space.compute_distances(space.to_coordinates(normal), i, j)
        if problem.is_ordinal:
            fitted -= fitted.mean()  # stress-2, which does not favor equal distances
            targets = compute_disparities(original, fitted, np.ones(len(i)))
        else:
            targets = original * (original @ fitted / (original @ original))
        return compute_relative_error(fitted, targets) ** 2 if fitted.any() else 1

    grid = _ANGLE_GRIDS[space_type.name]
    values = list(map(compute_squared_stress, grid))
    if values[0] < _EXACT_SQUARED_STRESS:  # such as a line, which fits any curvature
        return maximum / grid[0]
    index = int(np.argmin(values))
    refined = minimize_scalar(
        compute_squared_stress,
        bounds=(grid[max(index - 1, 0)], grid[min(index + 1, len(grid) - 1)]),
        options={"maxiter": _REFINEMENT_COUNT, "xatol": 1e-7},
    )
    return maximum / float(refined.x if refined.fun < values[index] else grid[index])


def _embed_spectrally(
    lengths: Float64Array, paths: Float64Array | None, k: int, space: Space, pool: ThreadPool
) -> Float64Array:
    """Return normal coordinates for the condensed distances `lengths`.

    With `paths`, those are among landmarks, and the Nyström formula gives the rows of all samples.
    """
    values, vectors = _find_eigenpairs(_compute_gram_deviations(lengths, space), k, space, pool)
    count = np.count_nonzero(values > _EIGENVALUE_RTOL * values[0])
    roots, vectors = np.sqrt(values[:count]), vectors[:count]
    columns = np.zeros(((vectors if paths is None else paths).shape[1], k + 1))
    if paths is None:
        columns[:, :count] = vectors.T * roots
    else:
        gram = 1 - space.sign * _compute_gram_deviations(paths, space)
        columns[:, :count] = np.einsum("ji,aj->ia", gram, vectors) / roots
    columns[:, 0] *= math.copysign(1, columns[:, 0].sum())
    return _to_normal(columns, space)


def _compute_gram_deviations(lengths: Float64Array, space: Space) -> Float64Array:
    """Return 1 − cos(D / R) or cosh(D / R) − 1, without cancellation."""
    values: Float64Array = lengths / (2 * space.radius)
    np.minimum(values, _MAX_ANGLES[space.name] / 2, out=values)
    (np.sin if space.sign > 0 else np.sinh)(values, out=values)
    values *= values
    values *= 2
    return values


def _find_eigenpairs(
    deviations: Float64Array, k: int, space: Space, pool: ThreadPool
) -> tuple[Float64Array, Float64Array]:
    """Return the magnitudes of up to k + 1 non-zero eigenvalues, and their vectors as rows."""
    size = count_samples(len(deviations))

    def solve_densely(sign: int, count: int) -> Eigenpairs:
        gram = sign - sign * space.sign * to_square(deviations)
        operator, dense = CallbackOperator(size, lambda x: x @ gram), DenseMatrix(size, gram)
        problem = Eigenproblem(operator, dense, solver=Solver.BISECTION, pool=pool)
        return eigsh(problem, min(count, size))

    def solve_iteratively(sign: int, count: int) -> Eigenpairs:
        matrix = PrecomputedDistances(deviations, size, None, squared=True)
        reader, summary = validate_distances(matrix, matrix.open(pool))
        entries = reader.make_operator(summary.transform, symmetrize=False)
        operator = CallbackOperator(
            size, lambda x: sign * (x.sum(axis=1, keepdims=True) - space.sign * entries.multiply(x))
        )
        return eigsh(Eigenproblem(operator, costs=reader.make_costs(False), pool=pool), count)

    solve = solve_densely if size <= max(_MAX_DENSE_SIZE, 4 * k) else solve_iteratively
    parts = [solve(1, k + 1)] if space.sign > 0 else [solve(1, 1), solve(-1, k)]
    values = [part.eigenvalues[: len(part.eigenvectors)] for part in parts]
    return np.concatenate(values), np.concatenate([part.eigenvectors for part in parts])


def _to_normal(vectors: Float64Array, space: Space) -> Float64Array:
    """Project onto the space. `vectors` has k + 1 columns v·√|λ|, the leading one first."""
    if space.sign > 0:
        return space.from_points(np.hstack([vectors[:, 1:], vectors[:, :1]]))
    # The time coordinate keeps the distance from the origin that omitted components contribute.
    norms, directions = split_polar(vectors[:, 1:])
    omitted_squares = vectors[:, :1] ** 2 - 1 - norms**2
    omitted_squares[omitted_squares < _TIME_ROUNDING_ERROR] = 0
    angles = np.arcsinh(np.sqrt(norms**2 + omitted_squares))
    normal: Float64Array = (
        np.minimum(angles, _MAX_ANGLES[space.name] / 2) * space.radius * directions
    )
    return normal
