"""`mds.run_permanova`.

With Q an orthonormal basis of a term, its sum of squares is tr(QᵀBQ) = −½·Σ qᵀAq. A permutation
permutes the entries of each q, so all permutations are quadratic forms of one matrix.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Literal

import numpy as np

from mds._analysis.permutations import FTest, Partition, Permutations, run_f_test
from mds._backends.forms import count_vectors_per_pass
from mds._exceptions import ApiName, InvalidDistancesError, ParameterError
from mds._results.permutation_tests import Permanova
from mds._stats.context import Context, open_context
from mds._stats.model import Model, build_model
from mds._typing import IndexArray, Metric, RandomState
from mds._utils.costs import estimate_permutation_test_ns
from mds._validation.formula import check_design
from mds._validation.input import check_input
from mds._validation.parameters import check_option
from mds._validation.permutations import check_permutations

# The groupings of one pass share their lookup tables, and the masks of 1,024 stay in cache.
_MAX_GROUPINGS_PER_PASS = 1024


def run_permanova(
    data: object,
    design: object,
    formula: str | None = None,
    *,
    by: Literal["terms", "margin"] = "terms",
    covariates: object = None,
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
) -> Permanova:
    """Test whether variables explain the distances, by permutational analysis of variance.

    Parameters
    ----------
    data : array_like
        Distances, or features with a `metric`, as in `mds.classical`.
    design : vector, mapping, Series, data frame or Metadata
        The explanatory variables, aligned by label. Text, boolean and categorical columns are
        factors, and numbers are numeric terms. No value that is used may be missing.
    formula : str, default=None
        A right-hand side over the columns of `design`, such as ``"site * ph + C(batch)"``, where
        ``C`` makes a factor. Requires the ``formula`` extra. By default every column is a term.
    by : {"terms", "margin"}, default="terms"
        Whether each term is adjusted for the terms before it, or for all others. ``"margin"``
        tests only the terms that no interaction contains.
    covariates : vector, mapping, Series, data frame or Metadata, default=None
        Variables that precede all terms and are not tested, so they may be constant in `strata`.
    strata : vector, mapping or Series, default=None
        A group per sample. Samples are permuted only within these groups.
    permutations : int or array_like of shape (m, n_samples), default=999
        The number of random permutations, or permutations of the 0-based indices of `data`. If
        no more distinct permutations exist than this number, all of them are used.
    metric, metric_params, preprocess, squared, labels, n_threads, progress
        As in `mds.classical`.
    random_state : int, Generator or None, default=0
        Seeds the permutations. The p-values do not depend on `n_threads` or on how `data` is
        stored.

    Returns
    -------
    Permanova

    Raises
    ------
    ParameterError
        If a value is missing, a variable is constant, no residual degrees of freedom remain, or a
        term is aliased with others or is constant within `strata`.
    LabelError
        If `design` or `strata` lacks a sample.
    InvalidDistancesError, InvalidFeaturesError
        For invalid `data`, as in `mds.classical`, or if all distances are zero.

    References
    ----------
    Anderson, M. J. (2001). A new method for non-parametric multivariate analysis of variance.
    Austral Ecology 26, 32–46.

    McArdle, B. H. and Anderson, M. J. (2001). Fitting multivariate models to community data: a
    comment on distance-based redundancy analysis. Ecology 82, 290–297.

    Examples
    --------
    >>> import mds
    >>> points = [[0], [1], [2], [3], [6], [7], [8], [9]]
    >>> test = mds.run_permanova(points, list("aaaabbbb"), metric="euclidean")
    >>> test.r_squared.round(3), test.pvalue.round(3)
    (array([0.878]), array([0.029]))
    """
    distances = check_input(data, metric, metric_params, squared, labels, preprocess)
    n, labels = distances.n_samples, distances.labels
    check_option("by", by, {"terms": None, "margin": None})
    terms = check_design(design, "design", n, labels, formula)
    untested = () if covariates is None else check_design(covariates, "covariates", n, labels)
    options = check_permutations(permutations, strata, random_state, n, labels)
    model = build_model([*untested, *terms], len(untested), by, options.strata)
    permuted = Permutations(model.codes, options)
    vector_count = permuted.count * (len(model.vectors) + (model.groups is not None))
    cost_ns = estimate_permutation_test_ns(n, vector_count)
    with open_context(distances, permuted.count, cost_ns, n_threads, progress) as context:
        if not (total := context.compute_total()) > 0:
            raise InvalidDistancesError("All distances are zero.", parameter="data")
        test = evaluate_model(context, model, permuted, np.arange(n), total)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.append(test.effects, test.residual) * total
        sums = np.ldexp(sums, -2 * context.validated.summary.exponent)
    return Permanova(
        terms=tuple(term.name for term in model.terms),
        term_types=tuple(term.kind for term in model.terms),
        df=model.df,
        sum_of_squares=sums[:-1],
        r_squared=test.effects,
        statistic=test.compute_statistics(model.df, model.residual_df),
        pvalue=test.pvalues,
        residual_df=model.residual_df,
        residual_sum_of_squares=float(sums[-1]),
        residual_r_squared=test.residual,
        covariates=tuple(term.description for term in untested),
        n_samples=n,
        by=by,
        permutations=permuted.count,
        exhaustive=permuted.is_exhaustive,
        stratified=options.strata is not None,
    )


def evaluate_model(
    context: Context, model: Model, permutations: Permutations, samples: IndexArray, total: float
) -> FTest:
    """`total` is the sum of squares of `samples`. Only a one-factor model may omit any sample."""
    test = run_f_test(_iter_partitions(context, model, permutations, samples, total), len(samples))
    if test.residual < 0:
        raise ParameterError(
            "design",
            "leaves a negative residual sum of squares, so F is undefined",
            hint=t"The distances are far from Euclidean. Use fewer terms, or the square roots of "
            t"the distances, which {ApiName('squared', True)} implies for precomputed ones.",
        )
    return test


def _iter_partitions(
    context: Context, model: Model, permutations: Permutations, samples: IndexArray, total: float
) -> Iterator[Partition]:
    n, vector_count = len(samples), len(model.vectors)
    step = count_vectors_per_pass(n)
    batch_size = min(4 * step, _MAX_GROUPINGS_PER_PASS)
    if vector_count:
        batch_size = max(min(step // vector_count, batch_size), 1)
    for codes in context.iter_batches(permutations, batch_size):
        sums = np.empty((len(codes), 0))
        if vector_count:
            vectors = model.vectors.take(codes, axis=1).reshape(-1, n)
            sums = -0.5 * context.forms.evaluate(vectors).reshape(vector_count, -1).T
        if model.groups is not None:
            groups = model.groups[codes] if vector_count else codes
            within = context.forms.sum_within_groups(samples, groups, model.group_sizes)
            sums = np.column_stack([total - within, sums])
        proportions = np.einsum("ps,ts->pt", sums, model.membership / total)
        yield proportions[:, :-1], 1 - proportions[:, -1:]
