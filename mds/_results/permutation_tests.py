"""The results of PERMANOVA and of the test of dispersion."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import nan

from mds._results.base import Summary
from mds._results.tabular import Columns, TabularResult, describe_permutations
from mds._typing import Float64Array, IndexArray, Labels
from mds._utils.text import format_list, pluralize


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Permanova(TabularResult):
    """The result of `mds.run_permanova`. Each array has one entry per tested term.

    Attributes
    ----------
    terms : tuple of str
    term_types : tuple of str
        ``"factor"`` or ``"numeric"``; for an interaction, those of its variables joined by ":".
    df : ndarray of int
    sum_of_squares : ndarray
    r_squared : ndarray
        The sum of squares as a proportion of the total.
    statistic : ndarray
        The pseudo-F ratio.
    pvalue : ndarray
        The proportion of the permutations, including the observed one, whose F is at least the
        observed F. NaN without permutations.
    residual_df : int
    residual_sum_of_squares, residual_r_squared : float
    covariates : tuple of str
        The name and the type of each covariate.
    n_samples : int
    by : {"terms", "margin"}
    permutations : int
        The number of permutations besides the observed one.
    exhaustive : bool
        Whether those are all distinct permutations, so that the p-values have no sampling error.
    stratified : bool
        Whether the permutations were within strata.
    """

    terms: tuple[str, ...]
    term_types: tuple[str, ...]
    df: IndexArray
    sum_of_squares: Float64Array
    r_squared: Float64Array
    statistic: Float64Array
    pvalue: Float64Array
    residual_df: int
    residual_sum_of_squares: float
    residual_r_squared: float
    covariates: tuple[str, ...]
    n_samples: int
    by: str
    permutations: int
    exhaustive: bool
    stratified: bool

    def _summarize(self) -> Summary:
        kind = "sequential" if self.by == "terms" else "marginal"
        permutations = describe_permutations(self.permutations, self.exhaustive, self.stratified)
        return self._make_summary(
            f"PERMANOVA ({kind}) of {pluralize(self.n_samples, 'sample')}, {permutations}",
            f"Adjusted for {format_list(self.covariates)}" if self.covariates else "",
        )

    def _get_columns(self) -> Columns:
        return {
            "term": [*self.terms, "residual"],
            "type": [*self.term_types, nan],
            "df": [*self.df, self.residual_df],
            "sum_of_squares": [*self.sum_of_squares, self.residual_sum_of_squares],
            "r_squared": [*self.r_squared, self.residual_r_squared],
            "statistic": [*self.statistic, nan],
            "pvalue": [*self.pvalue, nan],
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairwisePermanova(TabularResult):
    """The result of `mds.run_pairwise_permanova`. Each array has one entry per pair.

    Attributes
    ----------
    pairs : tuple of tuple
        The two groups of each test.
    r_squared, statistic, pvalue : ndarray
        As in `Permanova`, among the samples of the pair.
    adjusted_pvalue : ndarray
        Adjusted by Holm's method, which controls the probability of any false rejection.
    permutations : ndarray of int
        The number of permutations besides the observed one. It is less than was requested for a
        pair with fewer distinct permutations.
    n_samples : int
    stratified : bool
    """

    pairs: tuple[tuple[Hashable, Hashable], ...]
    r_squared: Float64Array
    statistic: Float64Array
    pvalue: Float64Array
    adjusted_pvalue: Float64Array
    permutations: IndexArray
    n_samples: int
    stratified: bool

    _index_column_count = 2

    def _summarize(self) -> Summary:
        title = f"Pairwise PERMANOVA of {pluralize(self.n_samples, 'sample')}"
        return self._make_summary(title + ", permuted within strata" * self.stratified)

    def _get_columns(self) -> Columns:
        first, second = zip(*self.pairs, strict=True)
        names = "r_squared", "statistic", "permutations", "pvalue", "adjusted_pvalue"
        return {"first": first, "second": second} | {name: getattr(self, name) for name in names}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Permdisp(TabularResult):
    """The result of `mds.run_permdisp`. Its table has one row per group.

    Attributes
    ----------
    distances : ndarray of shape (n_samples,)
        The distance of each sample from the center of its group.
    labels : tuple or None
    groups : tuple
    group_sizes, mean_distances : ndarray
        One entry per group.
    statistic : float
        The F ratio of a one-way ANOVA of `distances`.
    pvalue : float
        NaN without permutations.
    df, residual_df : int
    center : {"median", "centroid"}
    permutations : int
        The number of permutations besides the observed one.
    stratified : bool
    """

    distances: Float64Array
    labels: Labels
    groups: tuple[Hashable, ...]
    group_sizes: IndexArray
    mean_distances: Float64Array
    statistic: float
    pvalue: float
    df: int
    residual_df: int
    center: str
    permutations: int
    stratified: bool

    def _summarize(self) -> Summary:
        permutations = describe_permutations(self.permutations, stratified=self.stratified)
        return self._make_summary(
            f"PERMDISP of {pluralize(len(self.distances), 'sample')}, {permutations}",
            f"F({self.df}, {self.residual_df}) = {self.statistic:.5g}, p = {self.pvalue:.4g}",
            size=("samples", ""),
            mean_distance=(f"mean distance from {self.center}", ".6g"),
        )

    def _get_columns(self) -> Columns:
        sizes, distances = self.group_sizes, self.mean_distances
        return {"group": self.groups, "size": sizes, "mean_distance": distances}
