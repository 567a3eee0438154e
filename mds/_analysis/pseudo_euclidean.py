"""Real and imaginary coordinates of an indefinite Gram matrix: B = X·Xᵀ − Y·Yᵀ."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from _cymds import limit_blas_threads
from mds._typing import Float64Array, IndexArray
from mds._utils.arrays import check_lapack_info

# The workspace per column for which `dormqr` uses its blocked algorithm.
_BLOCK_WORKSPACE = 128


def split_gram_matrix(
    matrix: Float64Array, groups: list[IndexArray], n_threads: int
) -> Iterator[tuple[IndexArray, Float64Array, Float64Array]]:
    """Yield each group with its rows of X and of Y, up to a rotation. Overwrites `matrix`.

    Eigenvectors give whichever of X and Y has fewer columns. Within a group, the other follows
    from a Cholesky factorization of the difference, which saves a third of the time.
    """
    blocks = [matrix[np.ix_(rows, rows)] for rows in groups]
    with limit_blas_threads(n_threads):
        coordinates, sign, threshold = _compute_smaller_part(matrix)
    for rows, block in zip(groups, blocks, strict=True):
        known = coordinates[rows]
        with limit_blas_threads(1):
            other = _factorize(known @ known.T - sign * block, threshold)
        yield (rows, known, other) if sign > 0 else (rows, other, known)


def _compute_smaller_part(matrix: Float64Array) -> tuple[Float64Array, int, float]:
    """Return X and 1, or Y and −1, and the magnitude up to which an eigenvalue is zero."""
    n = len(matrix)
    size = int(lapack.dsytrd_lwork(n, lower=True)[0])
    reflectors, diagonal, off_diagonal, scales, info = lapack.dsytrd(
        matrix.T, lower=True, lwork=size, overwrite_a=True
    )
    check_lapack_info("dsytrd", info)
    values, vectors, info = lapack.dstevd(diagonal, off_diagonal)
    check_lapack_info("dstevd", info)
    threshold = float(n * np.finfo(float).eps * np.abs(values).max())
    sign = 1 if (values > threshold).sum() < (values < -threshold).sum() else -1
    is_selected = sign * values > threshold
    vectors = vectors[:, is_selected] * np.sqrt(sign * values[is_selected])
    if vectors.size:
        size = _BLOCK_WORKSPACE * (n + _BLOCK_WORKSPACE)
        vectors[1:], _, info = lapack.dormqr(
            "L", "N", reflectors[1:, :-1], scales, vectors[1:], size
        )
        check_lapack_info("dormqr", info)
    return vectors, sign, threshold


def _factorize(block: Float64Array, threshold: float) -> Float64Array:
    """Return points whose inner products are the semidefinite `block`."""
    if block.diagonal().max() <= threshold:  # `dpstrf` accepts its first pivot without a test
        return np.empty((len(block), 0))
    factor, pivots, rank, info = lapack.dpstrf(block.T, threshold, lower=True, overwrite_a=True)
    check_lapack_info("dpstrf", min(info, 0))  # 1 means that the rank is not full
    return np.asarray(np.tril(factor[:, :rank])[np.argsort(pivots)])
