"""Validation of pair weights. A missing distance has weight 0."""

import numpy as np

from _cymds import ASYMMETRY_RTOL
from mds._backends.base import DistanceMatrix
from mds._exceptions import InvalidDistancesError, ParameterError
from mds._typing import Array, Float64Array, Labels
from mds._utils.condensed import get_pair, get_upper_triangle, to_square
from mds._utils.resources import check_memory
from mds._utils.sparse import is_sparse, to_dense
from mds._utils.text import format_entry, format_label, format_list
from mds._validation.labels import align_by_label
from mds._validation.tables import to_pairwise


def check_pair_weights(
    pair_weights: object, distances: DistanceMatrix, labels: Labels
) -> Float64Array | None:
    """Return condensed weights with a maximum of 1, or None for unit weights."""
    n, missing = distances.n_samples, distances.missing_mask
    if pair_weights is None:
        return None if missing is None or not missing.any() else (~missing).astype(np.float64)
    check_memory(16 * n * n, "A copy of the pair weights", "Use fewer samples.")
    if is_sparse(pair_weights):
        pair_weights = to_dense(pair_weights)
    values, names = to_pairwise(pair_weights, "pair_weights", allow_similarities=True)
    if values.shape not in ((n, n), (n * (n - 1) // 2,)):
        raise ParameterError(
            "pair_weights",
            f"must be a square matrix or a condensed vector for {n} samples, but its shape is "
            f"{values.shape}",
        )
    if values.ndim == 2 and (indexer := align_by_label(names, labels, "pair_weights")) is not None:
        values = values[np.ix_(indexer, indexer)]
    weights = _check_triangle(values, distances, labels, is_transposed=False)
    if values.ndim == 2 and not np.array_equal(values, values.T):
        lower = _check_triangle(values.T, distances, labels, is_transposed=True)
        excess = np.abs(weights - lower) - ASYMMETRY_RTOL * np.maximum(weights, lower)
        if excess.max(initial=0) > 0:
            i, j = _get_pair(n, index := int(excess.argmax()))
            raise ParameterError(
                "pair_weights",
                f"must be symmetric, but {format_entry(i, j, labels, labels)} is "
                f"{weights[index]:g} and {format_entry(j, i, labels, labels)} is {lower[index]:g}",
                index=(i, j),
            )
        weights += (lower - weights) / 2
    weights /= weights.max(initial=0) or 1
    return weights


def check_connected(weights: Float64Array, labels: Labels) -> None:
    """Raise unless the pairs of positive weight form a connected graph."""
    if weights.all():
        return
    # A search on the boolean matrix takes 1 byte per entry, where a CSR graph takes 12 per edge.
    adjacency = to_square(weights > 0)
    unvisited, groups = np.ones(len(adjacency), bool), []
    while unvisited.any():
        previous, frontier = unvisited.copy(), unvisited.argmax(axis=0, keepdims=True)
        while frontier.size:
            unvisited[frontier] = False
            frontier = np.flatnonzero(adjacency[frontier].any(axis=0) & unvisited)
        groups.append(np.flatnonzero(previous ^ unvisited))
    if len(groups) > 1:
        groups.sort(key=len)
        names = [
            "{" + format_list([format_label(index, labels) for index in group], 5) + "}"
            for group in groups
        ]
        raise InvalidDistancesError(
            f"The samples form {len(groups):,} groups with no known distance of positive weight "
            f"between them: {format_list(names, 2)}. Fit each group separately, or connect them."
        )


def _check_triangle(
    values: Array, distances: DistanceMatrix, labels: Labels, is_transposed: bool
) -> Float64Array:
    weights = np.array(get_upper_triangle(values), np.float64)
    if distances.missing_mask is not None:
        weights[distances.missing_mask] = 0
    if not (weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf):
        index = int((np.isfinite(weights) & (weights >= 0)).argmin())
        i, j = _get_pair(distances.n_samples, index)
        i, j = (j, i) if is_transposed else (i, j)
        raise ParameterError(
            "pair_weights",
            f"must be finite and non-negative at {format_entry(i, j, labels, labels)}",
            float(weights[index]),
            hint="A weight of 0 excludes a pair.",
            index=(i, j),
        )
    return weights


def _get_pair(n: int, index: int) -> tuple[int, int]:
    i, j = get_pair(n, np.array([index]))
    return int(i[0]), int(j[0])
