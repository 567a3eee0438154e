"""The Nyström approximation of the Gram matrix, from the rows of a sample that tasks have read."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import eigh

from _cymds import LowRankApproximation, limit_blas_threads
from mds._typing import Float64Array, IndexArray

if TYPE_CHECKING:
    from _cymds import ElementTransform

# A smaller sample saves no pass, and a larger proportion costs as much as the passes it saves.
MIN_LANDMARKS, MAX_LANDMARKS, SAMPLES_PER_LANDMARK = 320, 512, 24
_MAX_COMPONENTS = 16
_RANK = 64
# Columns that are transformed at once.
_CHUNK_SIZE = 256


def select_landmarks(n_samples: int, n_components: int) -> IndexArray | None:
    """Draw one row from each of equal ranges, or return None if that would save no pass."""
    count = min(n_samples // SAMPLES_PER_LANDMARK, MAX_LANDMARKS)
    if count < MIN_LANDMARKS or n_components > _MAX_COMPONENTS:
        return None
    bounds = np.arange(count + 1) * n_samples // count
    return np.random.default_rng(0).integers(bounds[:-1], bounds[1:], dtype=np.intp)


def compute_approximation(
    landmarks: IndexArray, rows: Float64Array, transform: ElementTransform, block_size: int
) -> LowRankApproximation:
    """F = −½·Λ^(−½)·Uᵀ·A[landmarks], for the leading pairs (Λ, U) of the landmarks' Gram matrix."""

    def transform_entries(values: Float64Array) -> Float64Array:
        if transform["needs_conversion"]:
            values = np.maximum(values * transform["scale"], transform["floor"])
            values = np.sqrt(values) if transform["take_sqrt"] else values
        return (transform["quadratic"] * values + transform["linear"]) * values

    rows[np.arange(len(landmarks)), landmarks] = 0
    gram = -0.5 * transform_entries(rows[:, landmarks])
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    with limit_blas_threads(1):
        values, vectors = eigh(gram, driver="evd")
        values, vectors = values[-_RANK:], vectors[:, -_RANK:]
        # The inverse of a tiny eigenvalue would amplify rounding errors.
        values[values <= 1e-8 * abs(values[-1])] = np.inf
        loadings = (vectors / (-2 * np.sqrt(values))).T
        chunks = np.array_split(rows, 1 + rows.shape[1] // _CHUNK_SIZE, axis=1)
        factor = np.hstack([loadings @ transform_entries(chunk) for chunk in chunks])
    return LowRankApproximation(factor, transform["constant"] / 2, block_size)
