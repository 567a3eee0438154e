"""How well the components of an embedding fit a variable, with a permutation test."""

from collections.abc import Iterator

import numpy as np

from _cymds import ThreadPool, sum_by_group
from mds._analysis.permutations import Partition, Permutations, count_rows_per_batch, run_f_test
from mds._typing import Float64Array
from mds._validation.design import Variable
from mds._validation.permutations import PermutationOptions


class VariableFitter:
    def __init__(self, coordinates: Float64Array, weights: Float64Array | None) -> None:
        weights = np.ones(len(coordinates)) if weights is None else weights / weights.max()
        self.coordinates, self.weights = coordinates, weights / weights.sum()
        scaled = coordinates / (np.abs(coordinates).max() or 1)
        self.centered = scaled - self.weights @ scaled
        sqrt_weights = np.sqrt(self.weights)[:, None]
        basis, singular_values, _ = np.linalg.svd(self.centered * sqrt_weights, full_matrices=False)
        #: Its product with a variable gives the coordinates of that in an orthonormal basis.
        self.projector = basis[:, singular_values > 1e-7 * singular_values[0]] * sqrt_weights
        self.total = (singular_values**2).sum()

    def run_tests(self, variables: list[Variable], options: PermutationOptions) -> Float64Array:
        """Return a row of R² and a row of p-values."""
        n, results = len(self.weights), np.empty((2, len(variables)))
        # Random permutations are shared. A variable with few distinct ones enumerates its own.
        shared = Permutations(np.arange(n, dtype=np.int32), options, permutes_codes=True)
        indices_by_permutations: dict[Permutations, list[int]] = {}
        for index, variable in sorted(enumerate(variables), key=lambda item: item[1].is_numeric):
            own = Permutations(variable.codes, options)
            key = own if own.is_exhaustive else shared
            indices_by_permutations.setdefault(key, []).append(index)
        for permutations, indices in indices_by_permutations.items():
            partitions = self._iter_partitions([variables[i] for i in indices], permutations)
            test = run_f_test(partitions, n)
            results[:, indices] = np.minimum(test.effects, 1), test.pvalues
        return results

    def compute_centroids(self, factor: Variable) -> Float64Array:
        sums = [np.bincount(factor.codes, self.weights * each) for each in self.coordinates.T]
        return np.transpose(sums / np.bincount(factor.codes, self.weights))

    def _iter_partitions(
        self, variables: list[Variable], permutations: Permutations
    ) -> Iterator[Partition]:
        """Yield R² over a residual of 1, which has the order of F. Factors must come first."""
        samples = np.unique(permutations.codes, return_index=True)[1]  # one for each code
        factors = [each.codes[samples] for each in variables if not each.is_numeric]
        numeric = np.array([self._standardize(each)[samples] for each in variables[len(factors) :]])
        squares, identity = numeric**2, np.arange(len(samples), dtype=np.int32)
        centered, projector = (
            np.column_stack([self.weights, columns]).copy()
            for columns in (self.centered * self.weights[:, None], self.projector)
        )
        batch_size = count_rows_per_batch(len(self.weights))
        for codes in permutations.iter_batches(batch_size, ThreadPool(1)):
            rows = []
            for groups in factors:  # the proportion of the sum of squares between the levels
                weights, *sums = sum_by_group(codes, groups, centered).transpose(2, 0, 1)
                rows.append((sum(map(np.square, sums)) / weights).sum(axis=0) / self.total)
            if len(numeric):  # the regression of each variable on the components
                moments = sum_by_group(codes, identity, projector)
                means, *products = np.tensordot(numeric, moments, 1).transpose(2, 0, 1)
                variances = squares @ moments[:, :, 0].copy() - means**2
                rows.extend(sum(map(np.square, products)) / variances)
            yield np.transpose(rows), np.ones((len(codes), 1))

    def _standardize(self, variable: Variable) -> Float64Array:
        levels = np.asarray(variable.levels)
        values = levels[variable.codes] - levels[len(levels) // 2]
        values /= np.abs(values).max()
        return np.asarray(values - self.weights @ values)
