"""Orthogonal Procrustes: the rotation, reflection and translation onto a reference."""

import numpy as np
from scipy.linalg.lapack import dsyevd

from _cymds import align_embeddings, apply_sign_convention, guard_blas_memory
from mds._exceptions import ParameterError
from mds._typing import Float64Array
from mds._utils.arrays import check_lapack_info

# Generalized Procrustes stops when no coordinate of the consensus changes by this proportion.
_CONSENSUS_RTOL, _MAX_CONSENSUS_ITERATIONS = 1e-10, 500
_SUBSPACE_ITERATIONS = 10


@guard_blas_memory()
def solve_procrustes(
    stack: Float64Array, reference: Float64Array, scale: bool
) -> tuple[Float64Array, Float64Array]:
    """Return m × n × k embeddings aligned to an n × k reference, and their disparities."""
    aligned, disparities = align_embeddings(stack, reference, scale)
    for index in np.isnan(disparities).nonzero()[0].tolist():
        if not np.isnan(stack[index]).all():
            raise ParameterError("maps", f"contains NaN or infinity in item {index}", index=index)
    return aligned, disparities


@guard_blas_memory()
def find_consensus(stack: Float64Array, scale: bool, parameter: str) -> Float64Array:
    """Return the generalized Procrustes mean of m × n × k embeddings, on its principal axes.

    With `scale`, each embedding has equal influence, and the consensus has their root mean square
    size. Embeddings that are not finite are ignored.
    """
    stack = stack[np.isfinite(stack).all(axis=(1, 2))]
    # Embeddings of coincident samples are part of the mean, but have no orientation.
    count, centered = len(stack), stack - stack[:, :1]
    centered = centered[centered.any(axis=(1, 2))]
    if not len(centered):
        raise ParameterError(parameter, "has no finite embedding with distinct rows")
    centered /= (unit := np.abs(centered).max())
    centered -= np.einsum("sia->sa", centered)[:, None] / stack.shape[1]
    size = np.sqrt(np.einsum("sia,sia->", centered, centered) / len(centered))
    sizes = np.linalg.norm(centered, axis=(1, 2), keepdims=True) if scale else 1
    consensus = _embed_mean_gram(centered / sizes)
    for _ in range(_MAX_CONSENSUS_ITERATIONS):
        previous = consensus
        consensus = align_embeddings(centered, previous, scale)[0].sum(axis=0) / count
        if scale:
            consensus *= size / np.linalg.norm(consensus)
        if np.abs(consensus - previous).max() <= _CONSENSUS_RTOL * np.abs(consensus).max():
            break
    result: Float64Array = rotate_to_principal_axes(consensus) * unit
    return result


def _embed_mean_gram(centered: Float64Array) -> Float64Array:
    """A start that is independent of the order and the orientation of the embeddings.

    It is classical scaling of their mean Gram matrix, by subspace iteration.
    """
    _, n, k = centered.shape
    columns = centered.transpose(1, 0, 2).reshape(n, -1)
    basis = np.random.default_rng(0).standard_normal((n, k))
    for _ in range(_SUBSPACE_ITERATIONS):
        basis = np.linalg.qr(columns @ (columns.T @ basis))[0]
    u, singular_values, _ = np.linalg.svd(basis.T @ columns, full_matrices=False)
    return np.pad(basis @ u * singular_values, ((0, 0), (0, k - len(u))))


def rotate_to_principal_axes(centered: Float64Array) -> Float64Array:
    """Rotate about the origin, and apply the sign convention."""
    rotation = decompose_scatter(centered)[1][:, ::-1]
    rotated: Float64Array = np.einsum("ia,ab->ib", centered, rotation, order="C")
    apply_sign_convention(rotated)
    return rotated


def decompose_scatter(points: Float64Array) -> tuple[Float64Array, Float64Array]:
    """`eigh` of XᵀX, without NumPy's overhead, which would be a tenth of a small stress fit."""
    values, vectors, info = dsyevd(np.einsum("ia,ib->ab", points, points), lower=True)
    check_lapack_info("dsyevd", info)
    return values, vectors
