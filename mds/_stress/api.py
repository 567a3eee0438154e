"""`mds.smacof`: the embedding whose distances d minimize the stress Σ w·(d − δ)²."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Literal

from mds._results.stress import StressEmbedding
from mds._stress.driver import build_result, solve_problem
from mds._stress.initialization import generate_starts
from mds._stress.options import (
    check_dimension,
    check_init,
    check_search_options,
    check_space,
    scale_space,
)
from mds._stress.problem import make_problem, open_stress_pool
from mds._stress.warnings import (
    count_free_parameters,
    warn_if_degenerate,
    warn_if_not_converged,
    warn_if_similarities,
    warn_if_underdetermined,
)
from mds._typing import Metric, RandomState
from mds._validation.input import check_input


def smacof(
    data: object,
    n_components: int = 2,
    *,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    preprocess: Literal["relative", "standardize"] | None = None,
    ordinal: bool = False,
    geometry: str = "euclidean",
    curvature: float | None = None,
    pair_weights: object = None,
    init: object = "classical",
    n_init: int | str = "auto",
    max_iter: int = 1000,
    tol: float = 1e-6,
    labels: Iterable[Hashable] | None = None,
    n_threads: int | None = None,
    progress: bool = False,
    random_state: RandomState = 0,
) -> StressEmbedding:
    """Embed samples by minimizing the stress of their distances, or of the order of those.

    Parameters
    ----------
    data, metric, metric_params, preprocess, labels, n_threads, progress
        As in `mds.classical`, except that NaN is a missing distance. Zero is a known distance.
    n_components : int, default=2
    ordinal : bool, default=False
        Whether to fit only the order of the distances: Kruskal's non-metric MDS. Equal distances
        may differ in the embedding.
    geometry : {"euclidean", "spherical", "hyperbolic"}, default="euclidean"
        The space whose geodesic distances are fitted. Spherical coordinates have `n_components` + 1
        columns, on a sphere of radius 1/√`curvature`. Hyperbolic ones are in the unit
        Poincaré ball.
    curvature : float, default=None
        Positive for a sphere and negative for hyperbolic space, in the inverse square of the unit
        of the distances. By default it is fitted.
    pair_weights : array_like, default=None
        A weight per pair, square, sparse or condensed. 0 excludes a pair. The diagonal is ignored.
    init : {"classical", "random"} or array_like, default="classical"
        The first start. An array has the form of the result's coordinates. In a curved space,
        ``"classical"`` is the spectral solution.
    n_init : int or "auto", default="auto"
        The number of starts; all but the first are random. ``"auto"`` is 64 for up to 32 samples,
        decreasing to 1 from 182 samples on, and 1 if `init` is an array.
    max_iter : int, default=1000
        The maximum number of iterations per start.
    tol : float, default=1e-6
        Stop when three consecutive iterations each reduce the stress by less than this proportion.
    random_state : int, Generator or None, default=0
        Seeds the random starts.

    Returns
    -------
    StressEmbedding

    Raises
    ------
    ValueError, TypeError
        For invalid input, as in `mds.classical`, or if the known distances do not connect all
        samples.
    InsufficientMemoryError
        If the list of pairs of an ordinal fit does not fit in memory.

    References
    ----------
    Kruskal, J. B. (1964). Multidimensional scaling by optimizing goodness of fit to a nonmetric
    hypothesis. Psychometrika 29, 1–27.

    de Leeuw, J. (1977). Applications of convex analysis to multidimensional scaling. In Recent
    Developments in Statistics, 133–145. North-Holland.

    Wilson, R. C., Hancock, E. R., Pękalska, E. and Duin, R. P. W. (2014). Spherical and hyperbolic
    embeddings of data. IEEE Transactions on Pattern Analysis and Machine Intelligence 36,
    2255–2269.

    Examples
    --------
    >>> import mds
    >>> square = [1, 1, 1, 1, 1, 1]  # four equidistant samples do not fit in a plane
    >>> result = mds.smacof(square)
    >>> round(result.stress, 4)
    0.1691
    >>> sorted(result.pairs(square).fitted.round(2).tolist())
    [0.85, 0.85, 0.85, 0.85, 1.21, 1.21]
    >>> round(mds.smacof(square, geometry="spherical").curvature, 3)  # but they fit on a sphere
    3.651
    """
    distances = check_input(data, metric, metric_params, labels=labels, preprocess=preprocess)
    n, space = distances.n_samples, check_space(geometry, curvature)
    k = check_dimension(n_components, n, space)
    init = check_init(init, distances, k, space)
    if isinstance(n_init, str) and n_init == "auto" and not isinstance(init, str):
        n_init = 1
    options = check_search_options(n_init, max_iter, tol, random_state, n)

    with open_stress_pool("mds.smacof", [distances], ordinal, n_threads, progress) as pool:
        problem = make_problem(distances, k, pool, ordinal, pair_weights)
        space = scale_space(space, problem)
        starts = generate_starts(problem, init, k, space, options)
        solution = solve_problem(problem, k, space, starts, options)
        result = build_result(problem, solution, curvature, pair_weights is not None)

    warn_if_similarities(problem)
    warn_if_not_converged(result.converged, options.max_iter, result.stress)
    if ordinal and result.input_norm:
        is_underdetermined = warn_if_underdetermined(
            problem.pair_count, count_free_parameters(n, k)
        )
        if not is_underdetermined:
            warn_if_degenerate(problem, result)
    return result
