"""`mds.run_permdisp`: a one-way ANOVA of the distances from the group centers."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Literal

import numpy as np

from _cymds import sum_by_group
from mds._analysis.permutations import Partition, Permutations, count_rows_per_batch, run_f_test
from mds._exceptions import ParameterError
from mds._results.permutation_tests import Permdisp
from mds._stats.context import open_context
from mds._stats.dispersion import check_capacity, compute_center_distances
from mds._stats.model import build_factor_model
from mds._typing import Metric, RandomState
from mds._utils.costs import estimate_full_decomposition_ns
from mds._validation.design import check_factor, check_not_constant
from mds._validation.input import check_input
from mds._validation.parameters import check_option
from mds._validation.permutations import check_permutations

# Residuals below this proportion of the distances are errors of the centers.
_RESIDUAL_RTOL = 1e-7


def run_permdisp(
    data: object,
    groups: object,
    *,
    center: Literal["median", "centroid"] = "median",
    strata: object = None,
    permutations: object = 999,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    preprocess: Literal["relative", "standardize"] | None = None,
    squared: bool = False,
    labels: Iterable[Hashable] | None = None,
    n_threads: int | None = None,
    progress: bool = False,
    random_state: RandomState = 0,
) -> Permdisp:
    """Test whether groups differ in dispersion, on all principal axes.

    Parameters
    ----------
    data : array_like
        Distances, or features with a `metric`, as in `mds.classical`.
    groups : vector, mapping or Series
        A group per sample, aligned by label. Numbers are group codes.
    center : {"median", "centroid"}, default="median"
        The center of a group. The spatial median is robust to skewness, but takes O(n²) memory and
        O(n³) time, except for dense features under a Euclidean metric.
    strata, permutations, random_state
        As in `mds.run_permanova`. The residuals of the ANOVA are permuted.
    metric, metric_params, preprocess, squared, labels, n_threads, progress
        As in `mds.classical`.

    Returns
    -------
    Permdisp

    Raises
    ------
    ParameterError
        If a group is missing, there is only one, or one has a single sample; if the distances from
        the centers are constant within each group; or if the median would load a Dask array.
    LabelError
        If `groups` or `strata` lacks a sample.
    InsufficientMemoryError
        If the matrices for the spatial median do not fit in memory.

    References
    ----------
    Anderson, M. J. (2006). Distance-based tests for homogeneity of multivariate dispersions.
    Biometrics 62, 245–253.

    Examples
    --------
    >>> import mds
    >>> points = [[x] for x in (-2, -1, 0, 1, 2, -20, -10, 0, 10, 20)]
    >>> test = mds.run_permdisp(points, list("aaaaabbbbb"), metric="euclidean")
    >>> test.mean_distances.round(1), round(test.statistic, 2)
    (array([ 1.2, 12. ]), 8.25)
    """
    distances = check_input(data, metric, metric_params, squared, labels, preprocess)
    n, labels = distances.n_samples, distances.labels
    check_option("center", center, {"median": None, "centroid": None})
    factor = check_not_constant(check_factor(groups, "groups", n, labels), "groups")
    options = check_permutations(permutations, strata, random_state, n, labels)
    model = build_factor_model(factor, options.strata, "groups")
    codes, sizes = factor.codes, model.group_sizes
    if sizes.min() == 1:
        problem = "has a group with one sample, which has no dispersion"
        raise ParameterError("groups", problem, factor.levels[sizes.argmin()])
    check_capacity(distances, center)

    permuted = Permutations(codes, options)
    cost_ns = estimate_full_decomposition_ns(n) if center == "median" else 0
    with open_context(distances, permuted.count, cost_ns, n_threads, progress) as context:
        values, exponent = compute_center_distances(distances, context, codes, center)
        means = np.bincount(codes, values) / sizes
        residuals = values - means[codes]
        within, between = (residuals**2).sum(), (sizes * (means - values.mean()) ** 2).sum()
        if within <= _RESIDUAL_RTOL**2 * (values**2).sum():
            raise ParameterError(
                "groups",
                "has no variation within groups in the distances from their centers",
                hint="The two samples of a pair are always equally far from its center.",
            )

        def iter_partitions() -> Iterator[Partition]:
            observed = np.array([[between / (between + within)]])
            yield observed, np.array([[within / (between + within)]])
            identity = np.arange(len(sizes), dtype=np.int32)
            for index, batch in enumerate(context.iter_batches(permuted, count_rows_per_batch(n))):
                sums = sum_by_group(batch[index == 0 :], identity, residuals[:, None])
                effects = np.einsum("gpc,gpc,g->pc", sums, sums, 1 / (sizes * within))
                yield effects, 1 - effects

        test = run_f_test(iter_partitions(), n)
    return Permdisp(
        distances=np.ldexp(values, exponent),
        labels=labels,
        groups=tuple(factor.levels),
        group_sizes=sizes,
        mean_distances=np.ldexp(means, exponent),
        statistic=float(test.compute_statistics(model.df, model.residual_df)[0]),
        pvalue=float(test.pvalues[0]),
        df=int(model.df[0]),
        residual_df=model.residual_df,
        center=center,
        permutations=permuted.count,
        stratified=options.strata is not None,
    )
