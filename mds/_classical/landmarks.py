"""Landmark MDS: fit a subset, project all samples, and rotate to their principal axes."""

from copy import replace
from numbers import Integral

import numpy as np
from scipy.linalg import norm

from _cymds import PointReduction, ThreadPool, WarningFlag, eigsh, scale_eigenvectors
from mds._analysis.pairs import compute_euclidean_distances, compute_relative_error, sample_pairs
from mds._analysis.projection import LinearProjection
from mds._backends.base import DistanceMatrix
from mds._classical.driver import fit_exact
from mds._classical.eigenproblem import make_scatter_problem
from mds._classical.options import Options
from mds._classical.result import ClassicalFit
from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._typing import Float64Array, IndexArray
from mds._validation.containers import check_not_lazy
from mds._validation.parameters import check_integer

# The leading components of all samples are mixtures of those of the landmarks, so more are fitted.
# On gut microbiomes, 6, 14 and 30 give a Procrustes disparity of 0.0004, 0.0002 and 0.00014.
_EXTRA_COMPONENTS = 14
# An extra component below this proportion of the most negative eigenvalue would amplify noise.
_MIN_EIGENVALUE_RATIO = 0.1
# Enough to estimate the trace and the relative error within about 0.5 %.
_SAMPLED_PAIR_COUNT = 50_000


def check_landmarks(
    landmarks: object, n_samples: int, n_components: int | float, options: Options
) -> IndexArray:
    """Return the given row indices, or that many random ones."""
    for conflicts, option in (
        (isinstance(n_components, float), t"a proportion as {ApiName('n_components')}"),
        (options.compute_min_eigenvalue, t"{ApiName('compute_min_eigenvalue', True)}"),
        (options.total != "trace", t"{ApiName('total', options.total)}"),
        (
            options.correction in ("lingoes", "cailliez"),
            t"{ApiName('correction', options.correction)}",
        ),
    ):
        if conflicts:
            raise ParameterError(
                "landmarks", t"cannot be used with {option}, which needs all distances"
            )
    check_not_lazy(landmarks, "landmarks")
    if isinstance(landmarks, Integral) or (indices := np.array(landmarks)).ndim == 0:
        count = min(check_integer("landmarks", landmarks), n_samples)
        indices = np.sort(np.random.default_rng(options.seed).choice(n_samples, count, False))
    elif indices.ndim != 1 or indices.dtype.kind not in "iu":
        raise ParameterTypeError("landmarks", "must be a count or a list of row indices")
    elif (
        len(np.unique(indices)) < len(indices) or not ((indices >= 0) & (indices < n_samples)).all()
    ):
        raise ParameterError("landmarks", f"must be distinct row indices from 0 to {n_samples - 1}")
    if len(indices) <= n_components and len(indices) < n_samples:
        problem = (
            t"must number at least {n_components + 1} for {ApiName('n_components', n_components)}"
        )
        raise ParameterError("landmarks", problem, len(indices))
    return indices.astype(np.intp)


def fit_landmarks(
    distances: DistanceMatrix, indices: IndexArray, k: int, options: Options, pool: ThreadPool
) -> ClassicalFit:
    distances.check_values(pool)
    weights, count = options.weights, min(k + _EXTRA_COMPONENTS, len(indices))
    subset_options = replace(options, weights=None if weights is None else weights[indices])
    subset = fit_exact(distances.take(indices), count, subset_options, pool)

    threshold = -_MIN_EIGENVALUE_RATIO * subset.embedding.min_eigenvalue_bound
    selector = np.eye(count)[(np.arange(count) < k) | (subset.embedding.eigenvalues > threshold)]
    assert subset.projection is not None
    projection = subset.projection.compose(
        LinearProjection(np.zeros(count), selector, np.zeros(len(selector)))
    )
    schema, query = distances.get_landmark_distances(indices, subset.schema)
    points = PointReduction(query.apply(projection.project_samples, pool), pool)
    scatter = make_scatter_problem(distances, points, k, Options(weights=weights))
    eigenpairs = eigsh(scatter, k)
    solution = scale_eigenvectors(scatter.operator, eigenpairs)
    rotation = LinearProjection(*scatter.operator.compute_projection(eigenpairs, solution))

    explained, relative_error = _estimate_quality(distances, solution.coordinates, options)
    embedding = replace(
        subset.embedding,
        coordinates=solution.coordinates,
        labels=distances.labels,
        eigenvalues=solution.eigenvalues,
        explained=explained,
        min_eigenvalue=None,
        landmarks=indices,
        report=subset.embedding.report._replace(residuals=(), relative_error=relative_error),
        _schema=schema,
        _projection=(projection := projection.compose(rotation)),
        _spectrum=None,
        _weights=weights,
    )
    flags = solution.warning_flags | subset.warning_flags & WarningFlag.NEGATIVE_DOMINATES
    return ClassicalFit(embedding, flags, schema, projection)


def _estimate_quality(
    distances: DistanceMatrix, coordinates: Float64Array, options: Options
) -> tuple[Float64Array, float]:
    """Estimate the explained proportions and the relative error from a sample of pairs."""
    n = distances.n_samples
    i, j = sample_pairs(n, _SAMPLED_PAIR_COUNT)
    original = distances.get_pair_distances(i, j)
    weights = np.ones(n) if options.weights is None else options.weights / options.weights.max()
    # The trace is Σwᵢwⱼd² / Σw over all pairs. Its square root avoids overflow.
    corrected = np.sqrt(original) if options.correction == "sqrt" else original
    factor = n * (n - 1) / 2 / max(len(i), 1) / weights.sum()
    sqrt_trace = norm(corrected * np.sqrt(weights[i] * weights[j] * factor)) or 1
    explained = [(norm(column * np.sqrt(weights)) / sqrt_trace) ** 2 for column in coordinates.T]
    fitted = compute_euclidean_distances(coordinates, i, j)
    return np.array(explained), compute_relative_error(original, fitted)
