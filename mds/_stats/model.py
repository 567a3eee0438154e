"""The linear model of a PERMANOVA: which vectors to permute, and how their sums form the terms."""

from typing import NamedTuple

import numpy as np

from mds._analysis.design_basis import DesignSpace
from mds._analysis.permutations import is_constant_within
from mds._exceptions import ApiName, ParameterError
from mds._typing import BoolArray, CodeArray, Float64Array, IndexArray
from mds._validation.design import Variable
from mds._validation.formula import Term


class Model(NamedTuple):
    """A permutation yields a sum of squares for `groups`, if any, and one per row of `vectors`."""

    terms: list[Term]
    df: IndexArray
    residual_df: int
    #: For each sample, the index of its distinct row of the design. `groups` and the rows of
    #: `vectors` have one entry per distinct row.
    codes: CodeArray
    #: A leading factor needs no basis: its cost is that of one vector for any number of levels.
    groups: CodeArray | None
    group_sizes: IndexArray
    vectors: Float64Array
    #: Which of the sums of squares belong to each term and, in the last row, to the whole model.
    membership: BoolArray


def build_model(
    terms: list[Term], covariate_count: int, by: str, strata: CodeArray | None
) -> Model:
    """The first `covariate_count` terms are not tested."""
    first = terms[0].variables[0]
    has_groups = terms[0].kind == "factor"
    if has_groups and len(terms) == 1:
        return build_factor_model(first, strata, "design")

    space = DesignSpace(terms)
    bases = space.compute_bases(terms)
    residual_df = _check_residual_df(len(first.codes), sum(map(len, bases)), "design")
    tested_terms, basis_indices = [], []
    for index, term in enumerate(terms[covariate_count:], covariate_count):
        if by == "margin" and any(term.variable_names < each.variable_names for each in terms):
            continue
        basis_index = index
        if by == "margin" and index < len(terms) - 1:
            basis_index = len(bases)
            bases.append(space.compute_bases([*terms[:index], *terms[index + 1 :], term])[-1])
        _check_testable(term, bases[basis_index], space.codes, by, strata)
        tested_terms.append(term)
        basis_indices.append(basis_index)

    sum_counts, groups = [len(basis) for basis in bases], None
    if has_groups:
        sum_counts[0], groups = 1, np.empty(bases[0].shape[1], np.int32)
        groups[space.codes] = first.codes
    sum_bases = np.arange(len(bases)).repeat(sum_counts)
    return Model(
        terms=tested_terms,
        df=np.array([len(bases[index]) for index in basis_indices]),
        residual_df=residual_df,
        codes=space.codes,
        groups=groups,
        group_sizes=np.bincount(first.codes),
        vectors=np.vstack(bases[has_groups:]),
        membership=np.array([*np.equal.outer(basis_indices, sum_bases), sum_bases < len(terms)]),
    )


def build_factor_model(factor: Variable, strata: CodeArray | None, parameter: str) -> Model:
    level_count, term = len(factor.levels), Term((factor,))
    residual_df = _check_residual_df(len(factor.codes), level_count - 1, parameter)
    if strata is not None and is_constant_within(factor.codes, strata):
        raise _make_strata_error(term)
    return Model(
        terms=[term],
        df=np.array([level_count - 1]),
        residual_df=residual_df,
        codes=factor.codes,
        groups=np.arange(level_count, dtype=np.int32),
        group_sizes=np.bincount(factor.codes),
        vectors=np.empty((0, level_count)),
        membership=np.ones((2, 1), bool),
    )


def _check_residual_df(n_samples: int, rank: int, parameter: str) -> int:
    if rank >= n_samples - 1:
        raise ParameterError(
            parameter,
            f"leaves no residual degrees of freedom: its terms use {rank:,}, and there are "
            f"{n_samples:,} samples",
            hint="Is a column an identifier, or numbers stored as text?",
        )
    return n_samples - 1 - rank


def _check_testable(
    term: Term, basis: Float64Array, codes: CodeArray, by: str, strata: CodeArray | None
) -> None:
    if not len(basis):
        others = "the terms before it" if by == "terms" else "the other terms"
        problem = f"has a term that {others} determine, so it has no degrees of freedom"
        raise ParameterError("design", problem, term.name, hint="Remove or reorder terms.")
    if strata is not None and (
        all(is_constant_within(variable.codes, strata) for variable in term.variables)
        or all(is_constant_within(vector[codes], strata, 1e-9) for vector in basis)
    ):
        raise _make_strata_error(term)


def _make_strata_error(term: Term) -> ParameterError:
    return ParameterError(
        "strata",
        "makes a term untestable, because it is constant within each stratum",
        term.name,
        hint=t"To adjust for it, move it to {ApiName('covariates')}. To test it, use one sample "
        t"per stratum.",
    )
