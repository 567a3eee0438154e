"""Validation of the parameters of the stress fits."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from mds._analysis.spaces import SPACES, HyperbolicSpace, Space, SphericalSpace, make_space
from mds._backends.base import DistanceMatrix
from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._results.embedding import Embedding
from mds._stress.problem import StressProblem
from mds._table import Table
from mds._typing import BoolArray, Float64Array, Labels, RandomState
from mds._utils.sparse import to_dense
from mds._utils.text import format_label
from mds._validation.containers import to_table
from mds._validation.labels import align_by_label
from mds._validation.parameters import (
    check_integer,
    check_n_components,
    check_option,
    check_random_state,
)

# On the hardest of the real test sets, one random start in ten finds the best minimum.
_MAX_STARTS = 64
# Starts times n²: about 20 ms of ordinal fitting, and a single start from n = 182 on.
_START_BUDGET = _MAX_STARTS * 32**2
# The range of the root mean square distance, in radii. No distance on a sphere exceeds π, and the
# Poincaré ball has no precision left for the other maximum.
_MIN_RMS_ANGLE, _MAX_RMS_ANGLES = 1e-12, {"spherical": math.pi, "hyperbolic": 25}


class SearchOptions(NamedTuple):
    start_count: int
    max_iter: int
    tol: float
    seed: int


def check_search_options(
    n_init: object, max_iter: object, tol: object, random_state: RandomState, n_samples: int
) -> SearchOptions:
    if isinstance(n_init, str):
        automatic = min(max(_START_BUDGET // n_samples**2, 1), _MAX_STARTS)
        n_init = check_option("n_init", n_init, {"auto": automatic})
    if not isinstance(tol, Real) or not 0 <= float(tol) < 1:
        raise ParameterError("tol", "must be a number in [0, 1)", tol)
    return SearchOptions(
        check_integer("n_init", n_init),
        check_integer("max_iter", max_iter),
        float(tol),
        check_random_state(random_state),
    )


def check_space(geometry: str, curvature: object) -> Space:
    """Return the target space. Its radius is infinite if the curvature is to be fitted."""
    space = check_option("geometry", geometry, SPACES)
    if curvature is None:
        return space()
    if isinstance(curvature, bool) or not isinstance(curvature, Real):
        raise ParameterTypeError("curvature", "must be a number or None", curvature)
    if not math.isfinite(curvature) or np.sign(float(curvature)) != space.sign:
        expected = {0: "0", 1: "positive and finite", -1: "negative and finite"}[space.sign]
        problem = t"must be {expected} for {ApiName('geometry', geometry)}"
        raise ParameterError("curvature", problem, curvature)
    return make_space(geometry, float(curvature))


def check_dimension(n_components: object, n_samples: int, space: Space) -> int:
    k = check_n_components(n_components, n_samples)
    if k + space.extra_column_count > n_samples:
        problem = f"must be less than n_samples={n_samples} on a sphere"
        raise ParameterError("n_components", problem, k)
    return k


def scale_space(space: Space, problem: StressProblem) -> Space:
    """Convert a space to the units of `problem`, and check that it can hold the distances."""
    if space.radius == math.inf:
        return space
    scaled = type(space)(space.radius / problem.input_unit)
    rms_distance = problem.stress.rms_distance * problem.input_unit
    maximum = _MAX_RMS_ANGLES[space.name]
    if rms_distance and not _MIN_RMS_ANGLE <= rms_distance / space.radius <= maximum:
        raise ParameterError(
            "curvature",
            f"gives a radius of {space.radius:.4g}, but the root mean square distance, "
            f"{rms_distance:.4g}, must be between {_MIN_RMS_ANGLE:g} and {maximum:.3g} radii",
            float(f"{space.curvature:.15g}"),
            hint="Its unit is the inverse square of that of the distances. Omit it to fit it.",
        )
    return scaled


def check_init(init: object, distances: DistanceMatrix, k: int, space: Space) -> str | Float64Array:
    """Return the name of a start, or its coordinates."""
    if isinstance(init, str):
        return check_option("init", init, {"classical": init, "random": init})
    table = (
        Table(init.coordinates, init.labels)
        if isinstance(init, Embedding)
        else to_table(init, "init")
    )
    start, labels = to_dense(table.values).astype(np.float64), distances.labels
    if start.shape != (shape := (distances.n_samples, k + space.extra_column_count)):
        raise ParameterError("init", f"has shape {start.shape}; expected {shape}")
    if (indexer := align_by_label(table.labels, labels, "init")) is not None:
        start = start[indexer]
    _check_rows(np.isfinite(start).all(axis=1), "be finite", labels)
    distinct = start
    if isinstance(space, HyperbolicSpace):
        norms = np.asarray(np.hypot.reduce(start, axis=1, initial=0))
        _check_rows(norms < 1, "be in the unit ball", labels)
    elif isinstance(space, SphericalSpace):
        _check_rows(start.any(axis=1), "be non-zero", labels)
        distinct = start / np.abs(start).max(axis=1, keepdims=True)
    if distances.n_samples > 1 and (distinct == distinct[0]).all():
        hint = t"Pass distinct rows or {ApiName('init', 'random')}."
        raise ParameterError("init", "has only identical rows", hint=hint)
    return start


def _check_rows(is_valid: BoolArray, requirement: str, labels: Labels) -> None:
    if not is_valid.all():
        row = int(is_valid.argmin())
        problem = f"must {requirement}, but row {format_label(row, labels)} is not"
        raise ParameterError("init", problem, index=row)
