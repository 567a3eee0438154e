"""`mds.compute_stress_curve`."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Literal

import numpy as np

from mds._results.stress_curve import StressCurve
from mds._stress.driver import StressSolution, solve_problem
from mds._stress.initialization import generate_starts, make_variants
from mds._stress.options import check_search_options, check_space, scale_space
from mds._stress.problem import Configuration, make_problem, open_stress_pool
from mds._stress.warnings import (
    count_free_parameters,
    warn_if_not_converged,
    warn_if_similarities,
    warn_if_underdetermined,
)
from mds._typing import Metric, RandomState
from mds._validation.input import check_input
from mds._validation.parameters import check_integer


def compute_stress_curve(
    data: object,
    max_components: int = 6,
    *,
    ordinal: bool = False,
    geometry: str = "euclidean",
    curvature: float | None = None,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    preprocess: Literal["relative", "standardize"] | None = None,
    squared: bool = False,
    pair_weights: object = None,
    n_init: int | str = "auto",
    max_iter: int = 1000,
    tol: float = 1e-6,
    labels: Iterable[Hashable] | None = None,
    n_threads: int | None = None,
    progress: bool = False,
    random_state: RandomState = 0,
) -> StressCurve:
    """Minimize the stress for each number of components, to select one.

    Each fit tries the starts of `mds.smacof` and the solution with one component fewer, so the
    stress never increases.

    Parameters
    ----------
    data, metric, metric_params, preprocess, squared, labels, n_threads, progress
        As in `mds.classical`, except that NaN is a missing distance.
    max_components : int, default=6
        The curve ends here, or at n_samples − 1 if that is less.
    ordinal, geometry, curvature, pair_weights, n_init, max_iter, tol, random_state
        As in `mds.smacof`.

    Returns
    -------
    StressCurve

    Raises
    ------
    ValueError, TypeError
        For invalid input, as in `mds.smacof`.

    References
    ----------
    Kruskal, J. B. (1964). Multidimensional scaling by optimizing goodness of fit to a nonmetric
    hypothesis. Psychometrika 29, 1–27.

    Examples
    --------
    >>> import mds
    >>> mds.compute_stress_curve([1, 1, 1, 1, 1, 1]).stress.round(4)  # a regular tetrahedron
    array([0.4082, 0.1691, 0.    ])
    """
    distances = check_input(data, metric, metric_params, squared, labels, preprocess)
    n, space = distances.n_samples, check_space(geometry, curvature)
    dimensions = range(1, min(check_integer("max_components", max_components), max(n - 1, 1)) + 1)
    options = check_search_options(n_init, max_iter, tol, random_state, n)

    solutions: list[StressSolution] = []
    function = "mds.compute_stress_curve"
    with open_stress_pool(function, [distances], ordinal, n_threads, progress) as pool:
        problem = make_problem(distances, dimensions[-1], pool, ordinal, pair_weights)
        space = scale_space(space, problem)
        for k in dimensions:
            starts = generate_starts(problem, "classical", k, space, options)
            if solutions and problem.stress.norm:
                previous_space, normal = solutions[-1].configuration
                padded = Configuration(previous_space, np.pad(normal, ((0, 0), (0, 1))))
                starts = chain([make_variants(problem, padded, options.seed)], starts)
            solutions.append(solve_problem(problem, k, space, starts, options))

    minima = [solution.minimum for solution in solutions]
    warn_if_similarities(problem)
    worst = next((minimum for minimum in minima if not minimum.converged), minima[0])
    warn_if_not_converged(worst.converged, options.max_iter, worst.stress)
    if ordinal:
        parameter_count = count_free_parameters(n, dimensions[-1])
        warn_if_underdetermined(problem.pair_count, parameter_count, "max_components")
    return StressCurve(
        n_components=np.array(dimensions),
        # A solution is also one of any higher dimension. This only removes rounding errors.
        stress=np.minimum.accumulate([minimum.stress for minimum in minima]),
        ordinal=bool(ordinal),
        geometry=space.name,
    )
