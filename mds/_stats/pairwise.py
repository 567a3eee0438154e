"""`mds.run_pairwise_permanova`."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import Literal

import numpy as np

from mds._analysis.permutations import Permutations
from mds._exceptions import ParameterError
from mds._results.permutation_tests import PairwisePermanova
from mds._stats.context import Context, open_context
from mds._stats.model import build_factor_model
from mds._stats.permanova import evaluate_model
from mds._typing import CodeArray, Float64Array, IndexArray, Metric, RandomState
from mds._utils.costs import estimate_permutation_test_ns
from mds._validation.design import Variable, check_factor, check_not_constant
from mds._validation.input import check_input
from mds._validation.permutations import PermutationOptions, check_permutations


def run_pairwise_permanova(
    data: object,
    groups: object,
    *,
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
) -> PairwisePermanova:
    """Run a PERMANOVA on the samples of each pair of groups, and adjust the p-values.

    Parameters
    ----------
    data : array_like
        Distances, or features with a `metric`, as in `mds.classical`.
    groups : vector, mapping or Series
        A group per sample, aligned by label. Numbers are group codes.
    strata, random_state
        As in `mds.run_permanova`.
    permutations : int or array_like of shape (m, n_samples), default=999
        As in `mds.run_permanova`, for each pair. Given permutations are restricted to the samples
        of the pair, in their order within each stratum.
    metric, metric_params, preprocess, squared, labels, n_threads, progress
        As in `mds.classical`.

    Returns
    -------
    PairwisePermanova

    Raises
    ------
    ParameterError
        If a group is missing or there is only one, or if a pair has only two samples, has only
        zero distances or shares no stratum.
    LabelError
        If `groups` or `strata` lacks a sample.

    References
    ----------
    Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal
    of Statistics 6, 65–70.

    Examples
    --------
    >>> import mds
    >>> points = [[x] for x in (0, 2, 4, 6, 8, 1, 3, 5, 7, 9, 20, 21, 22, 23, 24)]
    >>> test = mds.run_pairwise_permanova(points, list("aaaaabbbbbccccc"), metric="euclidean")
    >>> test.pairs
    (('a', 'b'), ('a', 'c'), ('b', 'c'))
    >>> test.adjusted_pvalue.round(3)
    array([0.69 , 0.024, 0.024])
    """
    distances = check_input(data, metric, metric_params, squared, labels, preprocess)
    n, labels = distances.n_samples, distances.labels
    factor = check_not_constant(check_factor(groups, "groups", n, labels), "groups")
    options = check_permutations(permutations, strata, random_state, n, labels)
    pairs = list(itertools.combinations(range(len(factor.levels)), 2))
    _check_pairs(factor, pairs, options.strata)
    cost_ns = estimate_permutation_test_ns(n, 2 * options.count)
    permutation_count = len(pairs) * options.count
    with open_context(distances, permutation_count, cost_ns, n_threads, progress) as context:
        rows = [_evaluate_pair(context, factor, *pair, options) for pair in pairs]
    r_squared, statistics, pvalues, counts = map(np.array, zip(*rows, strict=True))
    return PairwisePermanova(
        pairs=tuple(itertools.combinations(factor.levels, 2)),
        r_squared=r_squared,
        statistic=statistics,
        pvalue=pvalues,
        adjusted_pvalue=adjust_holm(pvalues),
        permutations=counts,
        n_samples=n,
        stratified=options.strata is not None,
    )


def adjust_holm(pvalues: Float64Array) -> Float64Array:
    order, adjusted = np.argsort(pvalues), np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(pvalues), 0, -1))
    return np.minimum(adjusted, 1)


def _check_pairs(factor: Variable, pairs: list[tuple[int, int]], strata: CodeArray | None) -> None:
    sizes = np.bincount(factor.codes)
    if strata is None:
        strata = np.zeros_like(factor.codes)
    group_strata = [set(strata[factor.codes == code].tolist()) for code in range(len(sizes))]
    for first, second in pairs:
        pair = factor.levels[first], factor.levels[second]
        if sizes[first] + sizes[second] == 2:
            problem = "has a pair with one sample each, and so no residual degrees of freedom"
            raise ParameterError("groups", problem, pair)
        if group_strata[first].isdisjoint(group_strata[second]):
            problem = "has a pair that shares no stratum, so no permutation changes it"
            raise ParameterError("groups", problem, pair)


def _evaluate_pair(
    context: Context, factor: Variable, first: int, second: int, options: PermutationOptions
) -> tuple[float, float, float, int]:
    """Return R², F, the p-value and the number of permutations."""
    pair = factor.levels[first], factor.levels[second]
    samples = np.flatnonzero((factor.codes == first) | (factor.codes == second))
    codes = (factor.codes[samples] == second).astype(np.int32)
    [total] = context.forms.sum_within_groups(samples, 0 * codes[None], np.array([len(samples)]))
    if not total > 0:
        raise ParameterError("groups", "has a pair whose distances are all zero", pair)
    model = build_factor_model(Variable(factor.name, codes, pair), None, "groups")
    permuted = Permutations(codes, _restrict_options(options, samples))
    test = evaluate_model(context, model, permuted, samples, total)
    context.progress.advance(options.count - permuted.count)
    statistic = test.compute_statistics(1, model.residual_df)[0]
    return test.effects[0], statistic, test.pvalues[0], permuted.count


def _restrict_options(options: PermutationOptions, samples: IndexArray) -> PermutationOptions:
    strata, indices = options.strata, None
    if strata is not None:
        strata = np.unique(strata[samples], return_inverse=True)[1].astype(np.int32)
    if options.indices is not None:
        # The ranks of a uniform permutation's values at the samples are a uniform permutation.
        keys = options.indices[:, samples]
        targets = np.arange(len(samples))
        if strata is not None:
            keys += strata.astype(np.intp) * options.indices.shape[1]
            targets = np.argsort(strata, kind="stable")
        indices = targets[keys.argsort(axis=1).argsort(axis=1)]
    return options._replace(indices=indices, strata=strata)
