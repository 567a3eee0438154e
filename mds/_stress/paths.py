"""Shortest paths from landmarks, which replace the missing distances in a start."""

import numpy as np

from _cymds import fill_missing_distances
from mds._exceptions import ApiName
from mds._stress.problem import StressProblem
from mds._typing import Float64Array, IndexArray
from mds._utils.condensed import get_pair, get_upper_triangle, to_square
from mds._utils.resources import check_memory

# At n = 1,000 with 90 % missing, 200 landmarks give as low a stress as all samples. With 98 %
# missing, the stress is 9 % higher.
_LANDMARK_COUNT, _SPARSE_LANDMARK_COUNT = 256, 1024
_MIN_SPARSE_MISSING_PROPORTION = 0.9


def find_landmark_paths(problem: StressProblem, k: int) -> tuple[Float64Array, Float64Array]:
    """Return the distances from random landmarks to all samples, and condensed among them."""
    assert problem.weights is not None
    n, is_missing = problem.stress.n, problem.weights == 0
    hint = t"Use {ApiName('init', 'random')}."
    check_memory(24 * n * n, f"The graph of {n:,} samples for shortest paths", hint)
    lengths = problem.copy_distances()
    lengths[is_missing] = np.inf
    is_sparse = np.count_nonzero(is_missing) > _MIN_SPARSE_MISSING_PROPORTION * len(is_missing)
    count = max(_SPARSE_LANDMARK_COUNT if is_sparse else _LANDMARK_COUNT, 2 * k)
    landmarks = np.random.default_rng(0).permutation(n)[:count]
    if is_sparse:
        paths = _find_sparse_paths(lengths, n, landmarks)
    else:
        paths = fill_missing_distances(to_square(lengths), landmarks, problem.pool)
    block = paths.take(landmarks, axis=1)
    return paths, get_upper_triangle(np.minimum(block, block.T))


def _find_sparse_paths(lengths: Float64Array, n: int, origins: IndexArray) -> Float64Array:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    known = np.flatnonzero(lengths < np.inf)
    i, j = get_pair(n, known)
    graph = csr_array((np.tile(lengths[known], 2), (np.r_[i, j], np.r_[j, i])), (n, n))
    batches = np.array_split(origins, 1 + len(origins) // 32)  # signals are handled in between
    return np.vstack([dijkstra(graph, indices=batch) for batch in batches])
