"""`mds.classical`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Literal

from mds._classical.driver import fit_exact
from mds._classical.landmarks import check_landmarks, fit_landmarks
from mds._classical.options import check_options
from mds._classical.warnings import warn_for_flags
from mds._results.classical import ClassicalEmbedding
from mds._typing import Metric, RandomState
from mds._utils.resources import open_pool
from mds._validation.input import check_input
from mds._validation.parameters import check_n_components_or_proportion, check_n_threads


def classical(
    data: object,
    n_components: int | float = 2,
    *,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    preprocess: Literal["relative", "standardize"] | None = None,
    squared: bool = False,
    total: Literal["trace", "positive", "absolute"] = "trace",
    correction: Literal["lingoes", "cailliez", "sqrt"] | None = None,
    compute_min_eigenvalue: bool = False,
    weights: object = None,
    covariates: object = None,
    constraints: object = None,
    landmarks: object = None,
    labels: Iterable[Hashable] | None = None,
    solver: Literal["auto", "syevr", "lanczos"] = "auto",
    overwrite: bool = False,
    n_threads: int | None = None,
    progress: bool = False,
    random_state: RandomState = 0,
) -> ClassicalEmbedding:
    """Embed samples by classical multidimensional scaling (principal coordinates analysis).

    Parameters
    ----------
    data : array_like
        A square matrix of distances, or a condensed vector in SciPy's order; with a `metric`, one
        row of features per sample. The labels of a data frame are preserved. A Dask array is
        processed chunk by chunk on the active scheduler.
    n_components : int or float, default=2
        The number of components, or a proportion in (0, 1) for the fewest that explain it.
    metric : str or callable, default="precomputed"
        A metric of `scipy.spatial.distance.cdist`; "hellinger", "chord", "chisquare", "aitchison",
        "unweighted_unifrac", "weighted_unifrac", "gower", "ibs", "haversine" or "nan_euclidean";
        or a symmetric function of two rows.
    metric_params : dict, default=None
        Keyword arguments for the metric, such as ``pseudocount`` or ``tree``.
    preprocess : {"relative", "standardize"}, default=None
        Before the metric, divide each row by its sum, or scale each column to zero mean and unit
        variance. ``transform`` reuses the means and variances of the fit.
    squared : bool, default=False
        Whether `data` contains squared distances.
    total : {"trace", "positive", "absolute"}, default="trace"
        The denominator of ``explained``: the sum of all eigenvalues, of the positive ones, or of
        their magnitudes. The last two require the full spectrum.
    correction : {"lingoes", "cailliez", "sqrt"}, default=None
        Remove negative eigenvalues by using √(d² + 2c) or d + c with the least such c, or reduce
        them by using √d.
    compute_min_eigenvalue : bool, default=False
        Whether to run a second solve if the first does not determine ``min_eigenvalue``, which is
        otherwise None. Cannot be used with `landmarks`.
    weights : array_like of shape (n_samples,), default=None
        A positive weight per sample, as in vegan's ``wcmdscale``.
    covariates : vector, mapping, Series, data frame or Metadata, default=None
        Variables whose linear effect is removed first (partial PCoA). They are aligned by label,
        and text, boolean and categorical columns are factors.
    constraints : vector, mapping, Series, data frame or Metadata, default=None
        Variables of which the components must be linear combinations (distance-based redundancy
        analysis). With either parameter, the result has a ``partition`` and no ``transform``.
    landmarks : int or array_like of int, default=None
        A number of random samples, or their row indices. Only the distances to them are used,
        which is approximate, and much faster for many samples.
    labels : sequence, default=None
        One label per sample, replacing those of `data`.
    solver : {"auto", "syevr", "lanczos"}, default="auto"
        All are exact. ``"syevr"`` forms the Gram matrix and calls LAPACK, ``"lanczos"`` iterates
        on the input itself, and ``"auto"`` selects the fastest.
    overwrite : bool, default=False
        Whether `data` may be used as workspace. Invalid input is never modified.
    n_threads : int, default=None
        The maximum number of threads. By default, the number of CPUs that the process may use.
    progress : bool, default=False
        Whether to show a progress bar.
    random_state : int, Generator or None, default=0
        Seeds the selection of landmarks and the iterative solver. In the solver, it affects only
        the last digits and the choice among tied components.

    Returns
    -------
    ClassicalEmbedding

    Raises
    ------
    InvalidDistancesError, InvalidFeaturesError
        If a value of `data` is invalid. The error names the entry.
    ParameterError, ParameterTypeError
        If an argument has an invalid value, shape or type.
    InsufficientMemoryError
        If the options require an n × n matrix that does not fit in memory.

    References
    ----------
    Torgerson, W. S. (1952). Multidimensional scaling: I. Theory and method. Psychometrika 17,
    401–419.

    Gower, J. C. (1966). Some distance properties of latent root and vector methods used in
    multivariate analysis. Biometrika 53, 325–338.

    Examples
    --------
    >>> import mds
    >>> triangle = mds.classical([[0, 3, 4], [3, 0, 5], [4, 5, 0]], labels="ABC")
    >>> triangle.coordinates.round(3)
    array([[-0.658,  1.531],
           [-2.152, -1.07 ],
           [ 2.81 , -0.461]])
    >>> triangle.explained.round(3)
    array([0.778, 0.222])
    """
    distances = check_input(data, metric, metric_params, squared, labels, preprocess)
    requested = check_n_components_or_proportion(n_components, distances.n_samples)
    # An unreachable proportion raises only after the solve, and must not destroy the input.
    overwrite = overwrite and not (total == "absolute" and isinstance(requested, float))
    options = check_options(
        distances,
        total,
        correction,
        weights,
        solver,
        overwrite,
        random_state,
        compute_min_eigenvalue,
    )
    n_threads, cost_ns = check_n_threads(n_threads), distances.estimate_cost_ns()

    if covariates is not None or constraints is not None:
        from mds._classical.constrained import check_bases, fit_constrained

        bases = check_bases(distances, covariates, constraints, landmarks, options.weights)
        with open_pool(n_threads, cost_ns, progress) as pool:
            fit = fit_constrained(distances, requested, bases, options, pool)
    elif landmarks is None:
        with open_pool(n_threads, cost_ns, progress) as pool:
            fit = fit_exact(distances, requested, options, pool)
    else:
        indices = check_landmarks(landmarks, distances.n_samples, requested, options)
        with open_pool(
            n_threads, cost_ns * 2 * len(indices) / distances.n_samples, progress
        ) as pool:
            fit = fit_landmarks(distances, indices, int(requested), options, pool)
    if fit.warning_flags:
        warn_for_flags(fit.warning_flags, fit.embedding.coordinates, distances.labels)
    return fit.embedding
