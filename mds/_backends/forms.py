"""Quadratic forms of A, the matrix of squared distances: all that permutation tests read."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from _cymds import (
    LinearOperator,
    Source,
    ThreadPool,
    compute_quadratic_forms,
    limit_blas_threads,
    sum_within_groups,
)
from mds._typing import CodeArray, Float64Array, IndexArray

if TYPE_CHECKING:
    from _cymds import ElementTransform

_MAX_VALUES_PER_PASS = 2**22
# With fewer vectors, a pass is limited by reading the distances.
_MIN_VECTORS_PER_PASS = 64
# The group indicators and group sums of one batch of groupings stay in the L2 cache.
_MAX_VALUES_PER_BATCH = 2**16


def count_vectors_per_pass(length: int) -> int:
    return max(_MAX_VALUES_PER_PASS // length, _MIN_VECTORS_PER_PASS)


class QuadraticForms(ABC):
    n_samples: int

    @abstractmethod
    def evaluate(self, x: Float64Array) -> Float64Array:
        """Return xᵀAx for each row of x."""

    def sum_within_groups(
        self, samples: IndexArray, codes: CodeArray, sizes: IndexArray
    ) -> Float64Array:
        """Return the within-group sum of squares for each grouping, a row of `codes`.

        That is Σ aᵢⱼ / size over the pairs i < j within each group. `samples` holds the ascending
        sample index of each column of `codes`. In every row, group g has `sizes[g]` members.
        """
        forms = np.empty(len(codes) * len(sizes))
        batch_size = count_vectors_per_pass(self.n_samples)
        for start in range(0, len(forms), batch_size):
            stop = min(start + batch_size, len(forms))
            rows, groups = np.divmod(np.arange(start, stop), len(sizes))
            indicators = np.zeros((len(rows), self.n_samples))
            indicators[:, samples] = codes[rows] == groups[:, None]
            forms[start:stop] = self.evaluate(indicators)
        return np.asarray((forms.reshape(-1, len(sizes)) / sizes).sum(axis=1) / 2)


class OperatorForms(QuadraticForms):
    def __init__(self, operator: LinearOperator) -> None:
        self.operator, self.n_samples = operator, operator.size

    def evaluate(self, x: Float64Array) -> Float64Array:
        return np.asarray((x * self.operator.multiply(x)).sum(axis=1))


class TileForms(QuadraticForms):
    def __init__(
        self, source: Source, pool: ThreadPool, transform: ElementTransform, symmetrize: bool
    ) -> None:
        self.pass_arguments, self.n_samples = (source, pool, transform, symmetrize), source.n_rows

    def evaluate(self, x: Float64Array) -> Float64Array:
        return compute_quadratic_forms(*self.pass_arguments, x)

    def sum_within_groups(
        self, samples: IndexArray, codes: CodeArray, sizes: IndexArray
    ) -> Float64Array:
        return sum_within_groups(*self.pass_arguments, samples, codes, 1 / sizes)


class PointForms(QuadraticForms):
    """A is `scale` times the squared Euclidean distances between the rows of `points`."""

    def __init__(self, points: Float64Array, scale: float) -> None:
        self.points, self.scale, self.n_samples = points, scale, len(points)

    def evaluate(self, x: Float64Array) -> Float64Array:
        with limit_blas_threads(1):
            products = x @ self.points
            sums = x @ np.einsum("ij,ij->i", self.points, self.points)
        return np.asarray(2 * self.scale * (x.sum(axis=1) * sums - (products**2).sum(axis=1)))

    def sum_within_groups(
        self, samples: IndexArray, codes: CodeArray, sizes: IndexArray
    ) -> Float64Array:
        from scipy.sparse import csc_array

        points = self.points[samples]
        points -= points.mean(axis=0)
        n, group_count = len(samples), len(sizes)
        batch_size = max(_MAX_VALUES_PER_BATCH // max(n, group_count * points.shape[1]), 1)
        between_sums = []
        for start in range(0, len(codes), batch_size):
            batch = codes[start : start + batch_size]
            rows = (batch.T + group_count * np.arange(len(batch))).ravel()
            indicators = csc_array(
                (np.ones(len(rows)), rows, len(batch) * np.arange(n + 1)),
                shape=(len(batch) * group_count, n),
            )
            squared_sums = ((indicators @ points) ** 2).sum(axis=1)
            between_sums.append((squared_sums.reshape(-1, group_count) / sizes).sum(axis=1))
        return np.asarray(self.scale * ((points**2).sum() - np.concatenate(between_sums)))
