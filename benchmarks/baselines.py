"""Baseline implementations. Each `solve_*` returns descending eigenvalues and coordinates."""

import numpy as np
import pytest
from scipy.linalg import blas, eigh
from scipy.optimize import isotonic_regression
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import pdist, squareform


def center_in_place(matrix):
    """Square and double-center a matrix or a stack of matrices."""
    matrix *= matrix
    return _center(matrix)


def _center(squares):
    means = squares.mean(axis=-1, keepdims=True)
    means -= means.mean(axis=-2, keepdims=True) / 2
    squares -= means
    squares -= means.swapaxes(-1, -2)
    squares *= -0.5
    return squares


def _scale_eigenvectors(values, vectors, k):
    values, vectors = values[..., : -k - 1 : -1], vectors[..., : -k - 1 : -1]
    return values, vectors * np.sqrt(np.maximum(values, 0))[..., None, :]


def solve_numpy_eigh(distances, k):
    return _scale_eigenvectors(*np.linalg.eigh(_center(distances * distances)), k)


def solve_scipy_subset(distances, k):
    n = len(distances)
    gram = _center(distances * distances)
    index_range = (n - k, n - 1)
    return _scale_eigenvectors(
        *eigh(gram.T, subset_by_index=index_range, overwrite_a=True, check_finite=False), k
    )


def solve_scipy_arpack(distances, k):
    squares = distances * distances
    squares = squares.T if squares.flags.c_contiguous else squares  # dsymv copies C-order input
    n = len(squares)

    def multiply(vector):
        product = blas.dsymv(-0.5, squares, vector - vector.sum() / n)
        return product - product.sum() / n

    start = np.random.default_rng(0).standard_normal(n)
    operator = LinearOperator((n, n), multiply, dtype=float)
    return _scale_eigenvectors(*eigsh(operator, k, which="LA", tol=1e-8, v0=start), k)


def select_scipy_solvers(n, k):
    """Return the candidate solvers; the fastest is reported as "tuned SciPy"."""
    return [solve_scipy_subset] * (n <= 1200) + [solve_scipy_arpack] * (n > 3 * k + 20)


def make_error_function(distances, k):
    """Return a function for a result's eigenvalue error, relative to the largest eigenvalue."""
    solve = solve_numpy_eigh if len(distances) <= 1200 else solve_scipy_arpack

    def compute_error(result):
        exact = np.maximum(solve(distances, k)[0], 0)
        return np.abs(result.eigenvalues - exact).max() / exact[0]

    return compute_error


def compute_stress_1(coordinates, distances, ordinal):
    """Return Stress-1 after optimal scaling, or after isotonic regression if `ordinal`."""
    original, fitted = squareform(distances, checks=False), pdist(np.asarray(coordinates))
    if ordinal:
        fitted = fitted[np.lexsort((fitted, original))]
        disparities = isotonic_regression(fitted).x
    else:
        disparities = original * (original @ fitted) / (original @ original)
    return np.linalg.norm(fitted - disparities) / np.linalg.norm(fitted)


def make_read_calls(matrix, proportion):
    """Return multithreaded BLAS calls that read `proportion` of the rows of `matrix` once."""
    rows = matrix[: int(proportion * len(matrix))]
    ones = np.ones(len(matrix))
    return [lambda: rows @ ones, lambda: blas.ddot(rows.ravel(), rows.ravel())]


def make_library_calls(distances, k):
    """Return exact library calls. The O(n³) ones are much slower above n = 1,200 and omitted."""
    pytest.importorskip("skbio")
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa
    from sklearn.decomposition import KernelPCA
    from sklearn.manifold import ClassicalMDS

    def fit_kernel_pca():
        kernel = distances * distances
        kernel *= -0.5
        solver = "arpack" if k < len(kernel) - 1 else "dense"
        KernelPCA(k, kernel="precomputed", eigen_solver=solver, copy_X=False).fit_transform(kernel)

    if len(distances) > 1200:
        return [fit_kernel_pca]
    skbio_matrix = DistanceMatrix(distances, validate=False)
    return [
        fit_kernel_pca,
        lambda: ClassicalMDS(k, metric="precomputed").fit_transform(distances),
        lambda: pcoa(skbio_matrix, dimensions=k),
    ]


def make_fsvd_call(distances, k):
    """Return a call of scikit-bio's approximate solver."""
    pytest.importorskip("skbio")
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa

    skbio_matrix = DistanceMatrix(distances, validate=False)
    return lambda: pcoa(skbio_matrix, method="fsvd", dimensions=k, seed=0)


def make_cosine_operator(table, metric):
    """Return B for cosine, correlation or sqeuclidean, with products in O(n·d²) by plain NumPy."""
    rows = table - table.mean(axis=1, keepdims=True) if metric == "correlation" else table
    if metric != "sqeuclidean":
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    rows = rows - rows.mean(axis=0)
    halves = np.einsum("ij,ij->i", rows, rows) / 2
    factor = -2 if metric == "sqeuclidean" else -0.5
    buffer = np.empty_like(rows)

    def multiply(vector):
        # The distance is a multiple of aᵢ + aⱼ − cᵢ·cⱼ. Centering removes the terms aᵢ² and aⱼ².
        x = vector - vector.mean()
        moments = rows.T @ np.multiply(rows, x[:, None], out=buffer)
        product = np.einsum("ij,ij->i", np.matmul(rows, moments, out=buffer), rows)
        first, second = np.array([x, halves * x]) @ rows @ rows.T
        product += 2 * (halves * (halves @ x - first) - second)
        return factor * (product - product.mean())

    return LinearOperator((len(rows),) * 2, multiply, dtype=float)


def solve_cosine_recipe(table, metric, k):
    start = np.random.default_rng(0).standard_normal(len(table))
    operator = make_cosine_operator(table, metric)
    return _scale_eigenvectors(*eigsh(operator, k, which="LA", tol=1e-8, v0=start), k)
