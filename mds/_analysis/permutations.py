"""The permutations of a test, and the p-values that follow from them."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from _cymds import ThreadPool, enumerate_codes, shuffle_codes
from mds._analysis.design_basis import combine_codes
from mds._typing import Array, CodeArray, Float64Array, IndexArray
from mds._validation.permutations import PermutationOptions

# Sums of squares that differ by less than this times √n, as a proportion of the total, are tied.
# Rounding errors, which depend on storage and thread count, are about a thousand times smaller.
_TIE_TOLERANCE = 1e-13

#: For a batch of permutations, the sum of squares of each term, and a column of residual ones.
type Partition = tuple[Float64Array, Float64Array]


class Permutations:
    """Permutations of `codes`, which number the distinct rows of a design.

    A caller's permutation p gives sample p[i] the row of sample i, which is equivalent to
    permuting the data with p. With `permutes_codes`, sample i gets the row of sample p[i].

    Attributes
    ----------
    count : int
        The number of permutations besides the observed one.
    is_exhaustive : bool
        Whether these are all the distinct permutations.
    """

    def __init__(
        self, codes: CodeArray, options: PermutationOptions, permutes_codes: bool = False
    ) -> None:
        self.codes, self._options, self._permutes_codes = codes, options, permutes_codes
        self.count, self.is_exhaustive = options.count, False
        n, strata = len(codes), options.strata
        self._order, self._starts = np.arange(n), np.zeros(n, np.intp)
        if strata is not None:
            # Ordered by their first sample, so that the names of the strata have no effect.
            keys = np.unique(strata, return_index=True)[1][strata]
            self._order = np.argsort(keys, kind="stable")
            self._starts = np.searchsorted(keys[self._order], keys[self._order])
        if options.indices is None and options.count:
            distinct_count = _count_distinct(codes, strata, options.count + 1)
            if distinct_count is not None:
                self.count, self.is_exhaustive = distinct_count - 1, True

    def iter_batches(self, batch_size: int, pool: ThreadPool) -> Iterator[CodeArray]:
        """Yield permuted codes as rows. The first row of the first batch is the observed one."""
        previous, indices, row_count = self.codes, self._options.indices, self.count + 1
        batch_count = math.ceil(row_count / batch_size)
        boundaries = (row_count * index // batch_count for index in range(batch_count + 1))
        for start, stop in itertools.pairwise(boundaries):
            batch = out = np.empty((stop - start, len(self.codes)), np.int32)
            if start == 0:
                batch[0], out, start = self.codes, batch[1:], 1
            if indices is not None:
                rows = indices[start - 1 : stop - 1]
                if self._permutes_codes:
                    out[:] = self.codes[rows]
                else:
                    np.put_along_axis(out, rows, self.codes[None], axis=1)
            elif self.is_exhaustive:
                enumerate_codes(previous, self._order, self._starts, out)
                previous = batch[-1].copy()
            else:
                seed = self._options.seed
                shuffle_codes(self.codes, self._order, self._starts, seed, start, out, pool)
            yield batch


class FTest(NamedTuple):
    """The observed sums of squares, as proportions of the total, and a p-value per effect."""

    effects: Float64Array
    residual: float
    pvalues: Float64Array

    def compute_statistics(self, df: IndexArray | int, residual_df: int) -> Float64Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.effects == 0, 0, self.effects * residual_df / self.residual / df)


def run_f_test(partitions: Iterator[Partition], n_samples: int) -> FTest:
    """Count the permutations whose ratio of effect to residual reaches that of the first row."""
    tolerance = _TIE_TOLERANCE * math.sqrt(n_samples)
    effects, residuals = next(partitions)
    observed = np.where(np.abs(effects[0]) > tolerance, effects[0], 0)
    residual = float(residuals[0, 0]) if abs(residuals[0, 0]) > tolerance else 0.0
    count, extreme_counts = 1, np.ones(len(observed))
    remaining = itertools.chain([(effects[1:], residuals[1:])], partitions)
    for effects, residuals in remaining:
        # Cross-multiplied, the comparison holds for a zero residual too.
        magnitudes = np.abs(effects) + np.abs(residuals) + (np.abs(observed) + residual)
        differences = effects * residual - observed * residuals
        extreme_counts += (differences >= -tolerance * magnitudes).sum(axis=0)
        count += len(effects)
    return FTest(observed, residual, extreme_counts / (count if count > 1 else np.nan))


def count_rows_per_batch(n_samples: int) -> int:
    """For statistics that take O(n) per permutation: a batch that stays in cache."""
    return max(2**12 // n_samples, 1) * 8  # `sum_by_group` pads to a multiple of 8


def is_constant_within(values: Array, strata: CodeArray, tolerance: float = 0) -> bool:
    representatives = np.empty(int(strata.max()) + 1, values.dtype)
    representatives[strata] = values
    return bool(np.abs(values - representatives[strata]).max() <= tolerance)


def _count_distinct(codes: CodeArray, strata: CodeArray | None, limit: int) -> int | None:
    """Return the number of distinct permutations within strata, or None if it exceeds `limit`."""
    if strata is None:
        strata, cells = np.zeros_like(codes), codes
    else:
        cells = combine_codes([strata, codes])
    cell_sizes = np.bincount(cells)
    cell_strata = np.empty_like(cell_sizes)
    cell_strata[cells] = strata
    # A multinomial coefficient per stratum, as a product of binomial coefficients.
    count, preceding_sizes = 1, [0] * (int(cell_strata.max()) + 1)
    for stratum, size in zip(cell_strata.tolist(), cell_sizes.tolist(), strict=True):
        smaller, larger = sorted((preceding_sizes[stratum], size))
        preceding_sizes[stratum] += size
        for index in range(1, smaller + 1):
            count = count * (larger + index) // index
            if count > limit:
                return None
    return count
