"""Squared Euclidean distances in factored form: A = s·1ᵀ + 1·sᵀ − 2·X·Xᵀ, with sᵢ = ‖xᵢ‖².

Products with A then need no pass over the pairs.
"""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from _cymds import (
    CallbackCosts,
    CallbackOperator,
    CallbackScanner,
    CallbackSource,
    DenseMetricSource,
    DistanceScanner,
    LinearOperator,
    OperatorCosts,
    Source,
    SparseInnerProducts,
    ThreadPool,
    limit_blas_threads,
)
from mds._backends.base import DistanceReader
from mds._backends.forms import PointForms, QuadraticForms
from mds._metrics.metric import FittedMetric
from mds._typing import Array, DenseOrSparse, Float64Array, IndexArray, SparseArray
from mds._utils import costs
from mds._utils.sparse import is_sparse, shift_full_columns, to_dense

if TYPE_CHECKING:
    from _cymds import ElementTransform, ScanOutput


def shift_to_origin(table: DenseOrSparse) -> tuple[DenseOrSparse, Float64Array]:
    """Return the points relative to an origin among them, as float64, and that origin."""
    if is_sparse(table):
        points = shift_full_columns(table, table)
        return points, (table[:1] - points[:1]).toarray()[0]
    with np.errstate(all="ignore"):
        sample = np.sort(table[:: 1 + len(table) // 5], axis=0)
        origin = sample[len(sample) // 2].astype(np.float64)
        return table - origin, origin


class FactoredReader(DistanceReader):
    """Uses `source`, if there is one, only to write the dense form."""

    squared_norms: Float64Array
    vector_ns: float

    def __init__(self, source: Source | None, pool: ThreadPool) -> None:
        self.source, self.pool = source, pool

    def read_squares(self, i: IndexArray, j: IndexArray) -> Float64Array:
        """Return the squared distances of these pairs."""
        assert self.source is not None
        return self.source.read_entries(i, j, squared=True)

    @abstractmethod
    def multiply_inner_products(self, x: Float64Array) -> Float64Array:
        """Return X·Xᵀ times each row of x."""

    @property
    def is_in_range(self) -> bool:
        """If False, the points are invalid or need rescaling, which only the tiles handle."""
        return bool(1e-50 < self._get_maximum() < 1e50)

    def make_scanner(self) -> DistanceScanner:
        return CallbackScanner(len(self.squared_norms), True, self._scan, self.read_squares)

    def make_operator(self, transform: ElementTransform, symmetrize: bool) -> LinearOperator:
        return CallbackOperator(len(self.squared_norms), partial(self._multiply, transform))

    def make_costs(self, symmetrize: bool) -> OperatorCosts:
        assert self.source is not None
        return CallbackCosts(2, self.vector_ns, super().make_costs(False))

    def _get_maximum(self) -> float:
        """Return an upper bound of the squared distances."""
        return 4 * float(self.squared_norms.max())

    def _scan(
        self, transform: ElementTransform, probes: Float64Array, i: IndexArray, j: IndexArray
    ) -> ScanOutput:
        return self._multiply(transform, probes), None, 0, self._get_maximum(), None

    def _multiply(self, transform: ElementTransform, x: Float64Array) -> Float64Array:
        with limit_blas_threads(1):
            product = -2 * self.multiply_inner_products(x)
            product += np.outer(x.sum(axis=1), self.squared_norms)
            product += (x @ self.squared_norms)[:, None]
        product *= transform["linear"]
        return product


class DenseFactoredReader(FactoredReader):
    def __init__(self, table: Array, metric: FittedMetric, pool: ThreadPool) -> None:
        assert metric.kernel
        super().__init__(DenseMetricSource(metric.kernel, table).pack(), pool)
        self.points = shift_to_origin(table)[0]
        with np.errstate(all="ignore"):
            self.squared_norms = np.einsum("ij,ij->i", self.points, self.points)
        self.vector_ns = costs.estimate_factored_product_ns(table.size, sparse=False)

    def multiply_inner_products(self, x: Float64Array) -> Float64Array:
        product: Float64Array = x @ self.points @ self.points.T
        return product

    def make_forms(self, transform: ElementTransform, symmetrize: bool) -> QuadraticForms:
        return PointForms(self.points, transform["linear"])


class SparseFactoredReader(FactoredReader):
    def __init__(self, table: SparseArray, pool: ThreadPool) -> None:
        points: SparseArray = shift_to_origin(table)[0]
        with np.errstate(all="ignore"):
            squares = type(points)((points.data**2, points.indices, points.indptr), points.shape)
            self.squared_norms = squares.sum(axis=1)
        # Preparing the sparse source takes longer than the iterative solver, which needs no tiles.
        compute_block = partial(_compute_squared_distances, points, self.squared_norms)
        source = CallbackSource(
            compute_block, costs.FACTORED_DISTANCE_NS, points.shape[0], squared=True
        )
        super().__init__(source, pool)
        self.inner_products = SparseInnerProducts(points, pool)
        self.vector_ns = costs.estimate_factored_product_ns(points.size, sparse=True)

    def multiply_inner_products(self, x: Float64Array) -> Float64Array:
        return self.inner_products.multiply(x)


def _compute_squared_distances(
    points: SparseArray, squared_norms: Float64Array, rows: slice, columns: slice
) -> Float64Array:
    products = to_dense(points[rows] @ points[columns].T)
    squares: Float64Array = squared_norms[rows, None] + squared_norms[columns] - 2 * products
    return np.maximum(squares, 0, out=squares)
