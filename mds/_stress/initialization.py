"""The starts of stress minimization, as normal coordinates."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from _cymds import EuclideanGeometry, eigsh, minimize_stress, scale_eigenvectors
from mds._analysis.procrustes import decompose_scatter
from mds._analysis.spaces import Space
from mds._backends.precomputed import PrecomputedDistances, PrecomputedQuery
from mds._classical.driver import fit_exact
from mds._classical.eigenproblem import make_gram_problem
from mds._classical.options import Options
from mds._stress.options import SearchOptions
from mds._stress.paths import find_landmark_paths
from mds._stress.problem import Configuration, StressProblem
from mds._stress.spectral import compute_spectral_start
from mds._table import Table
from mds._typing import Float64Array

# Relative to the extent of a start: the singular value below which it is rank-deficient, and a
# perturbation that suffices to leave a saddle point.
_RANK_RTOL, _PERTURBATION = 1e-6, 0.02
# Rounding the classical start of an ordinal fit to this grid removes the rounding errors that
# depend on the scale of the input, which the iterations would amplify.
_ORDINAL_GRID = 2.0**-32
# The stages of `_curve_flat_start`, and its first root mean square distance in radii.
_FLAT_MAX_ITER, _STAGE_MAX_ITER, _FLAT_TOL = 300, 20, 1e-5
_INITIAL_RMS_ANGLE = 0.5


def generate_starts(
    problem: StressProblem, init: str | Float64Array, k: int, space: Space, options: SearchOptions
) -> Iterator[Iterable[Configuration]]:
    """Yield the variants of the requested start, and then of random starts."""
    is_random = isinstance(init, str) and init == "random"
    start = None
    if not isinstance(init, str):
        start = _convert_coordinates(problem, init, space)
    elif space.sign > 0 or (space.sign and not is_random):  # random starts need a sphere's radius
        start = compute_spectral_start(problem, k, space)
    elif not is_random:
        start = Configuration(space, _embed_classically(problem, k))
    if start and not is_random:
        has_flat_variant = space.sign < 0 and isinstance(init, str)
        yield chain(
            make_variants(problem, start, options.seed),
            _generate_flat_variant(problem, k, space, options) if has_flat_variant else (),
        )

    if count := options.start_count - (not is_random):
        generator = np.random.default_rng(options.seed)
        for _ in range(count):
            normal = generator.standard_normal((problem.stress.n, k))
            if space.sign < 0:
                yield [_curve_flat_start(problem, normal, space)]
                continue
            if space.sign:
                normal *= problem.stress.rms_distance / math.sqrt(2 * k)
            yield [Configuration(start.space if start else space, normal)]


def make_variants(problem: StressProblem, start: Configuration, seed: int) -> list[Configuration]:
    """Return `start` and, if it is rank-deficient, a perturbed copy: updates cannot add rank."""
    space, normal = start
    if not space.sign:
        normal = normal / 2  # prevents overflow
        normal -= normal[0]
    extent = float(np.abs(normal).max()) or problem.stress.rms_distance
    variants = [normal / extent]
    squares = decompose_scatter(variants[0])[0]
    if squares[0] <= _RANK_RTOL**2 * squares[-1]:
        noise = np.random.default_rng(seed).standard_normal(normal.shape)
        variants.append(variants[0] + _PERTURBATION * noise)
    return [Configuration(space, each * extent if space.sign else each) for each in variants]


def _embed_classically(problem: StressProblem, k: int) -> Float64Array:
    """Classical scaling at any scale. Missing distances are replaced by shortest paths."""
    if problem.is_complete:
        gram = make_gram_problem(problem.validated, Options())
        eigenpairs = eigsh(gram, k)
        solution = scale_eigenvectors(gram.operator, eigenpairs)
        problem.classical_flags = solution.warning_flags
        start = solution.coordinates
    else:
        (paths, lengths), pool = find_landmark_paths(problem, k), problem.pool
        fit = fit_exact(PrecomputedDistances(lengths, len(paths), None, False), k, Options(), pool)
        assert fit.projection is not None
        query = PrecomputedQuery(fit.schema, None, Table(paths.T))
        start = fit.projection.project_samples(query, pool)
    if problem.is_ordinal:
        start = start - start[0]
        start = np.rint(start / (_ORDINAL_GRID * np.abs(start).max() or 1))
    return start


def _generate_flat_variant(
    problem: StressProblem, k: int, space: Space, options: SearchOptions
) -> Iterator[Configuration]:
    """Computed only if the spectral start has not given an exact fit."""
    classical = Configuration(Space(), _embed_classically(problem, k))
    yield _curve_flat_start(problem, make_variants(problem, classical, options.seed)[-1][1], space)


def _curve_flat_start(problem: StressProblem, normal: Float64Array, space: Space) -> Configuration:
    """Minimize the Euclidean stress, and then lower the curvature gradually.

    In a strongly curved hyperbolic space, samples cannot pass each other. From this start, binary
    trees reach between a fifth and a twentieth of the stress that they reach from the spectral one.
    """
    stress, k = problem.stress, normal.shape[1]
    flat = EuclideanGeometry(stress, k)
    normal = minimize_stress(flat, normal, np.empty(0), _FLAT_MAX_ITER, _FLAT_TOL)[0]
    radius = stress.rms_distance / _INITIAL_RMS_ANGLE
    if space.radius == math.inf:  # the optimizer continues
        return Configuration(type(space)(radius), normal)
    curved = space.make_geometry(stress, k, fits_scale=False)
    while (radius := radius / 2) > space.radius:
        normal = minimize_stress(curved, normal, np.array([radius]), _STAGE_MAX_ITER, _FLAT_TOL)[0]
    return Configuration(space, normal)


def _convert_coordinates(
    problem: StressProblem, coordinates: Float64Array, space: Space
) -> Configuration:
    if not space.sign:
        return Configuration(space, coordinates)
    unit_space = type(space)(1.0)
    angles = unit_space.center_samples(unit_space.to_normal(coordinates))
    if space.radius == math.inf:  # the optimizer refines this
        rms_angle = math.sqrt(2 * np.einsum("ia,ia->", angles, angles) / len(angles))
        space = type(space)(problem.stress.rms_distance / (rms_angle or 1))
    return Configuration(space, angles * space.radius)
