"""SciPy's condensed form: the pairs i < j of n samples, in row-major order."""

import math

import numpy as np

from mds._typing import Array, IndexArray


def count_samples(pair_count: int) -> int:
    """Return the largest n with n(n − 1)/2 <= `pair_count`."""
    return (1 + math.isqrt(1 + 8 * pair_count)) // 2


def get_condensed_index(n: int, i: IndexArray, j: IndexArray) -> IndexArray:
    return i * (2 * n - i - 3) // 2 + j - 1


def get_pair(n: int, index: IndexArray) -> tuple[IndexArray, IndexArray]:
    """The inverse of `get_condensed_index`."""
    starts = np.concatenate(([0], np.cumsum(np.arange(n - 1, 0, -1))))
    i = np.searchsorted(starts, index, side="right") - 1
    return i, index - starts[i] + i + 1


def to_square(values: Array) -> Array:
    """Expand a condensed vector. A square matrix is returned unchanged."""
    from scipy.spatial.distance import squareform

    matrix: Array = values if values.ndim == 2 else squareform(values, "tomatrix")
    return matrix


def get_upper_triangle(values: Array) -> Array:
    """Condense a square matrix. A condensed vector is returned unchanged."""
    from scipy.spatial.distance import squareform

    vector: Array = values if values.ndim == 1 else squareform(values, checks=False)
    return vector
