"""`mds.fit_indscal`: a common embedding, whose components each subject weights differently."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Literal

import numpy as np

from _cymds import (
    EuclideanGeometry,
    IndscalGeometry,
    ThreadPool,
    apply_sign_convention,
    minimize_stress,
)
from mds._analysis.pairs import compute_euclidean_distances
from mds._analysis.spaces import Space
from mds._backends.base import DistanceMatrix
from mds._backends.precomputed import PrecomputedDistances
from mds._exceptions import InvalidDistancesError
from mds._results.indscal import IndscalEmbedding
from mds._stress.driver import Minimum, find_best_minimum
from mds._stress.initialization import generate_starts
from mds._stress.options import SearchOptions, check_search_options
from mds._stress.problem import StressProblem, make_problem, open_stress_pool
from mds._stress.warnings import (
    count_free_parameters,
    warn_if_not_converged,
    warn_if_similarities,
    warn_if_underdetermined,
)
from mds._typing import Float64Array, IndexArray, Labels, Metric, RandomState
from mds._utils.condensed import to_square
from mds._validation.labels import check_labels
from mds._validation.parameters import check_n_components
from mds._validation.subjects import align_subjects, check_subjects, set_error_item

# The gradient by a factor vanishes at 0, so an estimated weight below 0 starts from this instead.
_MIN_START_WEIGHT = 1e-3
_START_TOL = 1e-4

type _Start = tuple[Float64Array, Float64Array]


def fit_indscal(
    stack: object,
    n_components: int = 2,
    *,
    ordinal: bool = False,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    preprocess: Literal["relative", "standardize"] | None = None,
    squared: bool = False,
    n_init: int | str = "auto",
    max_iter: int = 1000,
    tol: float = 1e-6,
    labels: Iterable[Hashable] | None = None,
    n_threads: int | None = None,
    progress: bool = False,
    random_state: RandomState = 0,
) -> IndscalEmbedding:
    """Fit one embedding to the distances of several subjects, with weights per subject.

    Subject s has the distances of ``coordinates * sqrt(subject_weights[s])``. The fit minimizes
    the mean squared stress-1 of the subjects, so each has equal influence, whatever its scale.

    Parameters
    ----------
    stack : array_like, list or mapping
        An m × n × n array, m condensed rows or, with a `metric`, m × n × d features; or a list of
        inputs of `mds.smacof`, which are aligned by label; or a mapping from the labels of the
        subjects to those. NaN is a missing distance.
    n_components : int, default=2
    ordinal : bool, default=False
        Whether to fit only the order of each subject's distances.
    metric, metric_params, preprocess, squared, n_threads, progress
        As in `mds.classical`, for each subject.
    labels : sequence, default=None
        The labels of the samples, in the order of the first subject that has any.
    n_init, max_iter, tol, random_state
        As in `mds.smacof`.

    Returns
    -------
    IndscalEmbedding

    Raises
    ------
    ValueError, TypeError
        For invalid input, as in `mds.smacof`, if the subjects differ in their samples, or if one
        has no positive distance. The error's ``item`` is the index of the subject.

    References
    ----------
    Carroll, J. D. and Chang, J.-J. (1970). Analysis of individual differences in multidimensional
    scaling via an N-way generalization of "Eckart-Young" decomposition. Psychometrika 35, 283–319.

    Examples
    --------
    >>> import mds
    >>> wide, square = [4, 3, 5, 5, 3, 4], [3, 3, 18**0.5, 18**0.5, 3, 3]  # two rectangles
    >>> weights = mds.fit_indscal([wide, square]).subject_weights
    >>> (weights[0] / weights[1]).round(4)
    array([1.7778, 1.    ])
    """
    matrices, subject_labels = check_subjects(stack, metric, metric_params, preprocess, squared)
    indexers, sample_labels = align_subjects(matrices)
    m, n = len(matrices), matrices[0].n_samples
    if labels is not None:
        sample_labels = check_labels(labels, n)
    k = check_n_components(n_components, n)
    options = check_search_options(n_init, max_iter, tol, random_state, n)

    with open_stress_pool("mds.fit_indscal", matrices, ordinal, n_threads, progress) as pool:
        subjects = []
        for index, (distances, indexer) in enumerate(zip(matrices, indexers, strict=True)):
            with set_error_item(index):
                subjects.append(_make_subject(distances, indexer, k, ordinal, pool))
        mean = _make_mean_problem(subjects, sample_labels, k, pool)
        geometry = IndscalGeometry([subject.stress for subject in subjects], k)
        best, start_stresses = find_best_minimum(
            lambda start: Minimum(
                *minimize_stress(geometry, *start, options.max_iter, options.tol)
            ),
            _generate_indscal_starts(subjects, mean, k, options),
        )
        subject_stress, scales = geometry.evaluate_subjects(best.points, best.extras)

    units = scales * [each.stress.rms_distance * each.input_unit for each in subjects]
    coordinates, weights = _normalize_solution(best.points, best.extras.reshape(m, k), units)
    stress = math.sqrt(np.mean(subject_stress**2))
    warn_if_similarities(mean)
    warn_if_not_converged(best.converged, options.max_iter, stress)
    if ordinal:
        parameter_count = count_free_parameters(n, k) + (m - 1) * (k - 1)
        warn_if_underdetermined(sum(each.pair_count for each in subjects), parameter_count)
    return IndscalEmbedding(
        coordinates=coordinates,
        labels=sample_labels,
        subject_weights=weights,
        subject_labels=subject_labels,
        stress=stress,
        subject_stress=subject_stress,
        start_stresses=start_stresses,
        n_iter=best.n_iter,
        converged=best.converged,
        ordinal=bool(ordinal),
    )


def _make_subject(
    distances: DistanceMatrix, indexer: IndexArray | None, k: int, ordinal: bool, pool: ThreadPool
) -> StressProblem:
    if indexer is not None:
        # Before the reordering, so that errors name the original entries.
        make_problem(distances, k, pool, allow_disconnected=True)
        distances = distances.take(indexer)
    subject = make_problem(distances, k, pool, ordinal, allow_disconnected=True)
    if not subject.stress.norm:
        raise InvalidDistancesError("All distances of this subject are zero or missing.")
    return subject


def _compute_squares(subject: StressProblem) -> Float64Array:
    """Return the squared distances, scaled to a mean of 1. Missing ones are 0."""
    squares: Float64Array = (subject.copy_distances() / subject.stress.rms_distance) ** 2
    return squares


def _make_mean_problem(
    subjects: list[StressProblem], labels: Labels, k: int, pool: ThreadPool
) -> StressProblem:
    """The root mean square distances have an exact embedding if the model holds."""
    total = sum(map(_compute_squares, subjects))
    counts = sum(1 if subject.weights is None else subject.weights for subject in subjects)
    with np.errstate(invalid="ignore"):
        values = np.sqrt(np.divide(total, counts))
    return make_problem(PrecomputedDistances(values, subjects[0].stress.n, labels, False), k, pool)


def _generate_indscal_starts(
    subjects: list[StressProblem], mean: StressProblem, k: int, options: SearchOptions
) -> Iterator[list[_Start]]:
    """Each start embeds `mean`: the first classically, the others by stress from random points."""
    generator, flat = np.random.default_rng(options.seed), EuclideanGeometry(mean.stress, k)
    for index, variants in enumerate(generate_starts(mean, "classical", k, Space(), options)):
        starts = []
        for _, points in variants:
            if index:
                points = minimize_stress(flat, points, (), options.max_iter, _START_TOL)[0]
            points = points - points.mean(axis=0)
            points /= math.sqrt(2 * np.einsum("ia,ia->", points, points) / (len(points) - 1))
            grams = _regress_gram_matrices(subjects, points)
            starts.append(_estimate_axes(points, grams, generator if index else None))
        yield starts


def _regress_gram_matrices(subjects: list[StressProblem], points: Float64Array) -> Float64Array:
    """Return the k × k matrix C of each subject for which X·C·Xᵀ is closest to its Gram matrix."""
    inverse = np.linalg.pinv(points, rtol=1e-6)
    fitted = compute_euclidean_distances(points, *np.triu_indices(len(points), 1)) ** 2
    products = []
    for subject in subjects:
        squares = _compute_squares(subject)
        if subject.weights is not None:
            squares = np.where(subject.weights > 0, squares, fitted)
        # The rows of `inverse` sum to 0, so the squared distances need no double centering.
        products.append(np.einsum("ai,ij->aj", inverse, to_square(squares)) @ inverse.T / -2)
    return np.array(products)


def _estimate_axes(
    points: Float64Array, grams: Float64Array, generator: np.random.Generator | None
) -> _Start:
    """Rotate the points so that all `grams` are nearly diagonal, and return factors for them.

    If the model holds, one rotation diagonalizes each of them, and so any combination. This uses
    a random combination or, without `generator`, the one that varies most between the subjects.
    """
    m, k, _ = grams.shape
    deviations = (grams - grams.mean(axis=0)).reshape(m, k * k)
    if generator is None:
        combination = np.linalg.svd(deviations, full_matrices=False)[2][0]
    else:
        combination = generator.standard_normal((m,)) @ deviations
    rotation = np.linalg.eigh(combination.reshape(k, k))[1]
    weights = np.einsum("ac,sab,bc->sc", rotation, grams, rotation)
    weights[weights <= 0] = _MIN_START_WEIGHT
    return points @ rotation, np.sqrt(weights).ravel()


def _normalize_solution(
    points: Float64Array, factors: Float64Array, units: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Return coordinates in order of variance, and weights whose mean is 1 for each component."""
    unit = units.max()
    weights = (factors * (units / unit)[:, None]) ** 2
    means = weights.mean(axis=0)
    coordinates = (points - points.mean(axis=0)) * np.sqrt(means)
    order = np.argsort(-np.einsum("ia,ia->a", coordinates, coordinates), kind="stable")
    coordinates = np.multiply(coordinates[:, order], unit, order="C")
    apply_sign_convention(coordinates)
    return coordinates, np.divide(weights, means, np.ones_like(weights), where=means > 0)[:, order]
