"""Products with the cosine, correlation and squared Euclidean distances, in O(n·d²) per vector.

Each is a multiple of ‖cᵢ − cⱼ‖² for transformed rows c. With zᵢ = [cᵢ, ‖cᵢ‖², 1], that is zᵢᵀ·G·zⱼ
for a constant matrix G, so

    Σⱼ dᵢⱼ·xⱼ = zᵢᵀ·G·(Σⱼ xⱼ·zⱼ)    and    Σⱼ dᵢⱼ²·xⱼ = zᵢᵀ·G·(Σⱼ xⱼ·zⱼ·zⱼᵀ)·G·zᵢ.

The rounding error of dᵢⱼ² is about eps·(‖cᵢ‖² + ‖cⱼ‖²)². If the rows c have a zero weighted mean,
‖cᵢ‖⁴ is at most the weighted mean of row i of the squares. Relative to the matrix, the error is
then that of the tiles, however similar the rows and however far an outlier.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from scipy.linalg import eigh

from _cymds import (
    AugmentedRows,
    CallbackCosts,
    CallbackOperator,
    CallbackScanner,
    DistanceScanner,
    LinearOperator,
    OperatorCosts,
    Solver,
    ThreadPool,
    limit_blas_threads,
)
from mds._backends.base import DistanceMatrix, DistanceReader
from mds._typing import DenseOrSparse, Float64Array, IndexArray
from mds._utils import costs

if TYPE_CHECKING:
    from _cymds import ElementTransform, ScanOutput

# Each vector costs as much as the first, so the narrowest block is fastest.
_BLOCK_SIZE = 2
# Each vector has a (d + 2) × (d + 2) accumulator per thread.
_MAX_VECTORS_PER_PASS = 8
# The relative norm of the noise in a start vector, so that no eigenvector is orthogonal to it.
_START_NOISE = 0.01


class QuadraticMetric(NamedTuple):
    """The distance is `factor` times the squared distance between transformed rows."""

    centers: bool
    normalizes: bool
    factor: float

    def augment_rows(
        self, table: DenseOrSparse, origin: Float64Array, pool: ThreadPool
    ) -> AugmentedRows:
        return AugmentedRows(table, self.centers, self.normalizes, origin, pool)


QUADRATIC_METRICS = {
    "sqeuclidean": QuadraticMetric(centers=False, normalizes=False, factor=1),
    "cosine": QuadraticMetric(centers=False, normalizes=True, factor=0.5),
    "correlation": QuadraticMetric(centers=True, normalizes=True, factor=0.5),
}


class RowMoments(Protocol):
    """The methods of `AugmentedRows`."""

    n_features: int

    def compute_moments(self, x: Float64Array, degree: int) -> Float64Array: ...
    def evaluate_forms(self, forms: Float64Array) -> Float64Array: ...


def center_rows(
    augment_rows: Callable[[Float64Array], RowMoments],
    shape: tuple[int, int],
    weights: Float64Array | None,
) -> RowMoments:
    """Return ``augment_rows(origin)`` for the weighted mean of the transformed rows."""
    proportions = np.ones(shape[0]) if weights is None else weights / weights.max()
    proportions /= proportions.sum()
    origin = np.zeros(shape[1])
    # The second pass removes the rounding error of the first, which may exceed the spread.
    for _ in range(2):
        with np.errstate(all="ignore"):
            origin = origin + augment_rows(origin).compute_moments(proportions[None], 1)[0, :-2]
    return augment_rows(origin)


class QuadraticReader(DistanceReader):
    """Has no `source`, so the solver is always the iterative one."""

    def __init__(
        self,
        distances: DistanceMatrix,
        rows: RowMoments,
        factor: float,
        n_components: int,
        pool: ThreadPool,
    ) -> None:
        self.distances, self.rows, self.factor = distances, rows, factor
        self.n_components, self.pool = n_components, pool
        with np.errstate(all="ignore"):
            squared_norms = rows.evaluate_forms(np.eye(1, rows.n_features + 2, rows.n_features))
        #: An upper bound of the distances.
        self.maximum = 4 * factor * float(squared_norms.max())

    @property
    def is_in_range(self) -> bool:
        """If False, the rows are invalid or need rescaling, which only the tiles handle."""
        return 1e-100 < self.maximum < 1e100

    def make_scanner(self) -> DistanceScanner:
        distances = self.distances
        return CallbackScanner(distances.n_samples, False, self._scan, distances.get_pair_distances)

    def make_operator(self, transform: ElementTransform, symmetrize: bool) -> LinearOperator:
        return CallbackOperator(self.distances.n_samples, partial(self._multiply, transform))

    def count_probes(self, n: int, k: int, solver: Solver) -> int:
        return 1 + _BLOCK_SIZE

    def make_costs(self, symmetrize: bool) -> OperatorCosts:
        n, d = self.distances.n_samples, self.rows.n_features
        return CallbackCosts(
            _BLOCK_SIZE, costs.estimate_quadratic_product_ns(n, d) / self.pool.size
        )

    def _scan(
        self, transform: ElementTransform, probes: Float64Array, i: IndexArray, j: IndexArray
    ) -> ScanOutput:
        """Only the row sums are computed. The other products would only start the solver."""
        moments = self.rows.compute_moments(probes[:1], 2)
        row_sums = self.rows.evaluate_forms(self._make_forms(transform, moments))
        products = np.vstack([row_sums, self._make_start_vectors(moments[0], probes[1:])])
        return products, None, 0, self.maximum * _get_scale(transform), None

    def _make_start_vectors(self, moments: Float64Array, noise: Float64Array) -> Float64Array:
        """Return sums of the leading principal components, which resemble the eigenvectors of B."""
        d = self.rows.n_features
        leading = max(d - max(self.n_components, len(noise)), 0), d - 1
        with limit_blas_threads(1):
            components = eigh(moments[:d, :d], subset_by_index=leading)[1].T[::-1]
        forms = np.zeros((len(noise), d + 2))
        for index, component in enumerate(components):
            forms[index % len(noise), :d] += component
        scores = self.rows.evaluate_forms(forms)
        norms = np.sqrt((scores * scores).mean(axis=1, keepdims=True))
        vectors: Float64Array = scores / np.where(norms > 0, norms, 1) + _START_NOISE * noise
        return vectors

    def _multiply(self, transform: ElementTransform, x: Float64Array) -> Float64Array:
        degree, products = 2 if transform["quadratic"] else 1, []
        for start in range(0, len(x), _MAX_VECTORS_PER_PASS):
            moments = self.rows.compute_moments(x[start : start + _MAX_VECTORS_PER_PASS], degree)
            products.append(self.rows.evaluate_forms(self._make_forms(transform, moments)))
        return np.vstack(products)

    def _make_forms(self, transform: ElementTransform, moments: Float64Array) -> Float64Array:
        """Return the forms in z whose values are the products that have these moments."""
        factor = self.factor * _get_scale(transform)
        half = factor * _multiply_by_g(moments)
        if moments.ndim == 2:
            return transform["linear"] * half
        forms = transform["quadratic"] * factor * _multiply_by_g(half.mT)
        forms[:, -1] += transform["linear"] * half[:, -1]  # the last entry of z is 1
        return forms


def _multiply_by_g(rows: Float64Array) -> Float64Array:
    """G multiplies the features by −2, and swaps the last two entries."""
    return np.concatenate([-2 * rows[..., :-2], rows[..., :-3:-1]], axis=-1)


def _get_scale(transform: ElementTransform) -> float:
    return transform["scale"] if transform["needs_conversion"] else 1
