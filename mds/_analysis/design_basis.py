"""Orthonormal bases of the centered columns of a design.

All arithmetic is on the distinct rows of the design. Samples with equal rows therefore have
identical basis entries, and permutations that exchange them are exact ties.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from _cymds import orthonormalize_rows
from mds._typing import CodeArray, Float64Array
from mds._utils.resources import check_memory
from mds._validation.design import Variable
from mds._validation.formula import Term


class DesignSpace:
    """The span of `terms`. A basis has one row per vector and one column per distinct row."""

    def __init__(self, terms: Sequence[Term], weights: Float64Array | None = None) -> None:
        #: For each sample, the index of its distinct row.
        self.codes = combine_codes([each.codes for term in terms for each in term.variables])
        self._sqrt_weights = np.sqrt(np.bincount(self.codes, weights))
        self._samples = np.empty(len(self._sqrt_weights), np.intp)
        self._samples[self.codes] = np.arange(len(self.codes))

    def compute_bases(self, terms: Sequence[Term]) -> list[Float64Array]:
        """Return, for each term, a basis of what it adds to the intercept and the earlier terms.

        Indexed by `codes`, the vectors are orthonormal under the weights.
        """
        blocks = [self._make_columns(term, terms[:index]) for index, term in enumerate(terms)]
        basis, indices = orthonormalize_rows(np.concatenate([self._sqrt_weights[None], *blocks]))
        basis /= self._sqrt_weights
        stops = indices.searchsorted(list(itertools.accumulate(map(len, blocks), initial=1)))
        return [basis[start:stop] for start, stop in itertools.pairwise(stops.tolist())]

    def _make_columns(self, term: Term, earlier: Sequence[Term]) -> Float64Array:
        """Return one row per combination of factor levels: the product of the numeric variables."""
        numeric = [variable for variable in term.variables if variable.is_numeric]
        product = self._sqrt_weights
        for variable in numeric:
            values = np.asarray(variable.levels)
            if _has_all_margins(term, numeric, earlier):  # a large mean would seem aliased
                values = values - values[len(values) // 2]
            values = values / (np.abs(values).max() or 1)
            product = product * values[variable.codes[self._samples]]
        factors = [each.codes[self._samples] for each in term.variables if not each.is_numeric]
        if not factors:
            return product[None]
        codes = combine_codes(factors)
        level_count = int(codes.max()) + 1
        purpose = f"The term {term.name!r}, with {level_count:,} levels,"
        check_memory(40 * level_count * len(codes), purpose, "Is it an identifier of samples?")
        return np.where(codes == np.arange(level_count)[:, None], product, 0)


def combine_codes(columns: Sequence[CodeArray]) -> CodeArray:
    """Number the combinations of codes that occur. Each column has all codes up to its maximum."""
    combined = columns[0]
    for codes in columns[1:]:
        if (level_count := int(codes.max()) + 1) == len(codes):  # all rows are distinct
            return codes
        keys = combined.astype(np.int64) * level_count + codes
        combined = np.unique(keys, return_inverse=True)[1].astype(np.int32)
    return combined


def _has_all_margins(term: Term, numeric: list[Variable], earlier: Sequence[Term]) -> bool:
    """Return whether the earlier terms absorb a shift of any numeric variable of `term`."""
    available = {frozenset(), *(each.variable_names for each in earlier)}
    return all(
        term.variable_names - {variable.name for variable in subset} in available
        for size in range(1, len(numeric) + 1)
        for subset in itertools.combinations(numeric, size)
    )
