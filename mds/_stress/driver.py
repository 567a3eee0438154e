"""Stress minimization from several starts, and its result."""

import math
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from _cymds import Geometry, OrdinalStress, minimize_stress
from mds._analysis.procrustes import rotate_to_principal_axes
from mds._analysis.spaces import Space
from mds._analysis.stress_projection import DisparityTable
from mds._exceptions import ParameterError
from mds._results.stress import StressEmbedding
from mds._stress.options import SearchOptions
from mds._stress.problem import Configuration, StressProblem
from mds._typing import Float64Array

# A later start must reduce the stress by this much, so that rounding does not select among equals.
_MIN_IMPROVEMENT = 1e-6


class Minimum(NamedTuple):
    """The output of `minimize_stress`."""

    points: Float64Array
    extras: Float64Array
    stress: float
    n_iter: int
    converged: bool


def find_best_minimum[T](
    minimize: Callable[[T], Minimum], starts: Iterable[Iterable[T]]
) -> tuple[Minimum, Float64Array]:
    """Return the best minimum, and the least stress of each start. An exact fit ends the search."""
    best, stresses = Minimum(np.empty(0), np.empty(0), math.inf, 0, False), []
    for variants in starts:
        stresses.append(math.inf)
        for minimum in map(minimize, variants):
            stresses[-1] = min(stresses[-1], minimum.stress)
            if minimum.stress < best.stress - _MIN_IMPROVEMENT:
                best = minimum
            if best.stress <= _MIN_IMPROVEMENT:
                return best, np.array(stresses)
    return best, np.array(stresses)


class StressSolution(NamedTuple):
    """In the units of the problem."""

    geometry: Geometry
    minimum: Minimum
    configuration: Configuration
    start_stresses: Float64Array


def solve_problem(
    problem: StressProblem,
    k: int,
    space: Space,
    starts: Iterable[Iterable[Configuration]],
    options: SearchOptions,
) -> StressSolution:
    """`space` has an infinite radius if its curvature is to be fitted."""
    fits_scale = space.radius == math.inf
    # With enough negative curvature all samples can be nearly equidistant, which takes the ordinal
    # stress-1 of any data to 0. Stress-2, relative to the variance of the distances, stays high.
    uses_stress_2 = problem.is_ordinal and fits_scale and space.sign < 0
    if isinstance(problem.stress, OrdinalStress):
        problem.stress.normalizes_variance = uses_stress_2
    geometry = space.make_geometry(problem.stress, k, fits_scale)

    def minimize(start: Configuration) -> Minimum:
        points, extras = start.space.to_points(start.normal), (start.space.radius,)
        return Minimum(*minimize_stress(geometry, points, extras, options.max_iter, options.tol))

    if problem.stress.norm:
        best, stresses = find_best_minimum(minimize, starts)
        if uses_stress_2:
            stress_2, best = best.stress, _convert_to_stress_1(problem, geometry, best)
            stresses *= best.stress / (stress_2 or 1)
    else:  # all distances are 0, and any radius fits them
        extras = np.array([1.0 if space.radius == math.inf else space.radius])
        points = type(space)(1.0).to_points(np.zeros((problem.stress.n, k)))
        best, stresses = Minimum(points, extras, 0.0, 0, True), np.zeros(1)
    if space.sign:
        space = type(space)(float(best.extras[0]))
    configuration = Configuration(space, space.from_points(best.points))
    return StressSolution(geometry, best, configuration, stresses)


def _convert_to_stress_1(problem: StressProblem, geometry: Geometry, minimum: Minimum) -> Minimum:
    """Return a hyperbolic minimum with the stress and the scale of any other ordinal fit."""
    assert isinstance(problem.stress, OrdinalStress)
    raw = geometry.sum_residuals(minimum.points, minimum.extras).sum() / 2
    square_sum = raw + problem.stress.disparity_norm
    scale = math.sqrt(problem.stress.norm * problem.stress.disparity_norm) / square_sum
    return minimum._replace(
        points=minimum.points * scale,
        extras=minimum.extras * scale,
        stress=math.sqrt(raw / square_sum),
    )


def build_result(
    problem: StressProblem, solution: StressSolution, curvature: float | None, is_weighted: bool
) -> StressEmbedding:
    """`curvature` is the argument of the fit, which is returned exactly."""
    (space, normal), minimum, unit = solution.configuration, solution.minimum, problem.input_unit
    n, stress = len(normal), problem.stress
    residuals, disparities = np.zeros(n), None
    if stress.norm:
        residuals = solution.geometry.sum_residuals(minimum.points, minimum.extras)
        if isinstance(stress, OrdinalStress):
            knots, expansion = stress.get_disparity_table()
            knots *= 2.0**-problem.validated.summary.exponent, unit, unit
            disparities = DisparityTable(knots, 1.0 if stress.normalizes_variance else expansion)
    normal = rotate_to_principal_axes(space.center_samples(normal)) * unit
    space = type(space)(space.radius * unit)
    if space.sign and not sys.float_info.min <= abs(space.curvature) < math.inf:
        text = f"has a scale at which the curvature, 1 / {space.radius:.3g}², is not a float64"
        raise ParameterError("data", text, hint="Rescale the distances.")
    return StressEmbedding(
        coordinates=space.to_coordinates(normal),
        labels=problem.distances.labels,
        stress=minimum.stress,
        n_iter=minimum.n_iter,
        converged=minimum.converged,
        ordinal=problem.is_ordinal,
        weighted=is_weighted,
        input_norm=math.sqrt(stress.norm) * unit,
        geometry=space.name,
        curvature=space.curvature if curvature is None else float(curvature),
        object_stress=residuals / total if (total := residuals.sum()) else np.full(n, 1 / n),
        start_stresses=solution.start_stresses,
        _disparities=disparities,
        _description=problem.distances.description,
        _schema=problem.distances.get_schema(),
    )
