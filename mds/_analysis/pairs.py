"""Input distances and embedded distances of pairs of samples."""

import math

import numpy as np
from scipy.linalg import norm

from _cymds import to_array, to_condensed
from mds._backends.base import DistanceMatrix, validate_distances
from mds._exceptions import ApiName, ParameterError
from mds._metrics.metric import FittedMetric
from mds._typing import Float64Array, IndexArray, Labels
from mds._utils.condensed import get_condensed_index, get_pair
from mds._utils.resources import check_memory, open_pool
from mds._validation.labels import align_by_label

_EUCLIDEAN = FittedMetric("euclidean")


def sample_pairs(n: int, max_pairs: int | None) -> tuple[IndexArray, IndexArray]:
    """Return all pairs i < j or, if there are more than `max_pairs`, a fixed random sample."""
    total = n * (n - 1) // 2
    count = total if max_pairs is None else min(max_pairs, total)
    check_memory(64 * count, f"A table of {count:,} pairs", t"Reduce {ApiName('max_pairs')}.")
    if count == total:
        samples = np.arange(n)
        i, j = samples.repeat(samples[::-1]), np.arange(total)
        j -= get_condensed_index(n, samples, np.zeros_like(samples)).repeat(samples[::-1])
        return i, j
    indices = np.random.default_rng(0).choice(total, count, replace=False, shuffle=False)
    return get_pair(n, np.sort(indices))


def read_input_distances(
    distances: DistanceMatrix, n_samples: int, labels: Labels, i: IndexArray, j: IndexArray
) -> Float64Array:
    """Validate `distances`, and return those of pairs (i, j) of an embedding with `labels`."""
    if distances.n_samples != n_samples:
        problem = f"has {distances.n_samples} samples, but the embedding has {n_samples}"
        raise ParameterError("data", problem)
    indexer = align_by_label(distances.labels, labels, "data")
    if indexer is not None:
        i, j = np.minimum(indexer[i], indexer[j]), np.maximum(indexer[i], indexer[j])
    with open_pool(None, distances.estimate_cost_ns()) as pool:
        if not distances.is_local or len(i) < n_samples * (n_samples - 1) // 2:
            distances.check_values(pool)
            return distances.get_pair_distances(i, j)
        reader, summary = validate_distances(distances, distances.open(pool))
        assert reader.source is not None
        values = to_condensed(reader.source, summary, pool)
    if summary.exponent:
        np.ldexp(values, -summary.exponent, out=values)
    if distances.missing_mask is not None:
        values[distances.missing_mask] = np.nan
    return values if indexer is None else values[get_condensed_index(n_samples, i, j)]


def compute_condensed_distances(coordinates: Float64Array) -> Float64Array:
    """Return `compute_euclidean_distances` of all pairs."""
    unit = _get_unit(coordinates)
    with open_pool(1, 0) as pool:
        distances = to_array(_EUCLIDEAN.make_source(coordinates / unit), pool)
    distances *= unit
    return distances


def compute_euclidean_distances(
    coordinates: Float64Array, i: IndexArray, j: IndexArray
) -> Float64Array:
    unit = _get_unit(coordinates)
    squares = np.zeros(len(i))
    for column in np.ascontiguousarray(coordinates.T / unit):
        squares += (column[i] - column[j]) ** 2
    distances: Float64Array = np.sqrt(squares) * unit
    return distances


def _get_unit(coordinates: Float64Array) -> float:
    """Return a power of 2 that scales `coordinates` so that their squares do not overflow."""
    return math.ldexp(1, math.frexp(np.abs(coordinates).max())[1] - 1)


def compute_relative_error(original: Float64Array, fitted: Float64Array) -> float:
    size = norm(original, check_finite=False)
    return float(norm(original - fitted, check_finite=False) / size) if size else 0.0


def compute_disparities(
    original: Float64Array, fitted: Float64Array, weights: Float64Array
) -> Float64Array:
    """Return the isotonic regression of `fitted` on `original`, with primary ties."""
    from scipy.optimize import isotonic_regression

    # Equivalent to np.lexsort((fitted, original)), whose stable sorts are several times slower.
    order = original.argsort()
    ascending = original[order]
    if not (is_increase := ascending[1:] > ascending[:-1]).all():
        inner_order = fitted[order].argsort()
        ranks = np.cumulative_sum(is_increase, include_initial=True)
        keys = ranks[inner_order] * len(order) + np.arange(len(order))
        order = order[inner_order[np.sort(keys) % len(order)]]
    disparities = np.empty(len(order))
    if len(order):
        disparities[order] = isotonic_regression(fitted[order], weights=weights[order]).x
    return disparities
