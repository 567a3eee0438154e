"""Warnings about the input and the solution of a stress fit."""

import numpy as np

from _cymds import WarningFlag
from mds._analysis.pairs import sample_pairs
from mds._analysis.spaces import make_space
from mds._classical.warnings import warn_for_flags
from mds._exceptions import ApiName, warn
from mds._results.stress import StressEmbedding
from mds._stress.problem import StressProblem
from mds._utils.condensed import get_condensed_index, to_square
from mds._utils.text import pluralize

_SPECTRUM_SAMPLE_COUNT = 64
# Imputed values add noise of both signs to the spectrum, so the negative side needs a margin.
_INCOMPLETE_SPECTRUM_MARGIN = 1.25
# With fewer distances per free parameter, even random data often reaches an ordinal stress of 0.
_MIN_PAIRS_PER_PARAMETER = 2

_MAX_DEGENERATE_STRESS = 0.01
_SAMPLED_PAIR_COUNT = 2000
_QUANTILE_COUNT = 40
# An interval between input quantiles has collapsed if the embedding keeps less than this of it.
_COLLAPSE_RATIO = 0.02


def warn_if_not_converged(converged: bool, max_iter: int, stress: float) -> None:
    if not converged:
        warn(
            t"The fit did not converge in {ApiName('max_iter', max_iter)} iterations "
            t"(stress={stress:.4g}). Increase {ApiName('max_iter')}."
        )


def warn_if_similarities(problem: StressProblem) -> None:
    """Emit the warning of classical scaling if a negative eigenvalue dominates."""
    if _has_dominant_negative_eigenvalue(problem):
        warn_for_flags(WarningFlag.NEGATIVE_DOMINATES, np.empty((0, 0)), None)


def _has_dominant_negative_eigenvalue(problem: StressProblem) -> bool:
    """Use the flags of the classical start or, without one, the spectrum of a few samples."""
    if problem.classical_flags is not None:
        return bool(problem.classical_flags & WarningFlag.NEGATIVE_DOMINATES)
    distances, n = problem.distances, problem.stress.n
    if not problem.stress.norm or distances.get_schema(with_rows=False).metric is not None:
        return False
    indices = np.arange(n)
    if n > _SPECTRUM_SAMPLE_COUNT:
        indices = np.sort(np.random.default_rng(0).choice(n, _SPECTRUM_SAMPLE_COUNT, replace=False))
    i, j = (indices[ends] for ends in np.less.outer(indices, indices).nonzero())
    values, is_known = distances.get_pair_distances(i, j), np.ones(len(i), bool)
    if problem.weights is not None:
        is_known = problem.weights[get_condensed_index(n, i, j)] > 0
    if not (maximum := values[is_known].max(initial=0)):
        return False
    squares = (values[is_known] / maximum) ** 2
    values[is_known], values[~is_known] = squares, squares.mean()
    gram = -to_square(values)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    lowest, highest = np.linalg.eigvalsh(gram)[[0, -1]]
    return bool(-lowest > (1 + 1e-9 if is_known.all() else _INCOMPLETE_SPECTRUM_MARGIN) * highest)


def count_free_parameters(n_samples: int, n_components: int) -> int:
    """The coordinates of an embedding, less its translations, rotations and scale."""
    k = min(n_components, n_samples - 1)
    return n_samples * k - k * (k + 1) // 2 - 1


def warn_if_underdetermined(
    pair_count: int, parameter_count: int, dimension_name: str = "n_components"
) -> bool:
    """Warn if an ordinal fit has too few data, and return whether it has."""
    if is_underdetermined := 0 < pair_count < _MIN_PAIRS_PER_PARAMETER * parameter_count:
        warn(
            t"There are too few data for an ordinal fit: the order of "
            t"{pluralize(pair_count, 'distance')} does not determine "
            t"{pluralize(parameter_count, 'free parameter')}, so a low stress is no evidence of "
            t"structure. Reduce {ApiName(dimension_name)}, or use a metric fit."
        )
    return is_underdetermined


def warn_if_degenerate(problem: StressProblem, result: StressEmbedding) -> None:
    """Warn if an ordinal fit has reached a stress near 0 by collapsing groups of samples.

    Compares the quantiles of the input distances with those of the embedded distances.
    """
    n, stress = len(result.coordinates), result.stress
    if stress > _MAX_DEGENERATE_STRESS or n < 4:
        return
    i, j = sample_pairs(n, _SAMPLED_PAIR_COUNT)
    if problem.weights is not None:
        used = problem.weights[get_condensed_index(n, i, j)] > 0
        i, j = i[used], j[used]
    original = np.sort(problem.distances.get_pair_distances(i, j))
    space = make_space(result.geometry, result.curvature)
    fitted = np.sort(space.compute_distances(result.coordinates, i, j))
    if not original.any():
        return
    ranks = np.unique(np.linspace(0, len(i) - 1, _QUANTILE_COUNT + 1).astype(np.intp))
    expected, actual = np.diff(original[ranks] / original[-1]), np.diff(fitted[ranks] / fitted[-1])
    if not expected.any():
        warn("All distances are equal, so any embedding has an ordinal stress of 0.")
    elif np.mean(actual[expected > 0] < _COLLAPSE_RATIO * expected[expected > 0]) > 0.5:
        warn(
            f"The ordinal solution is degenerate: its stress is only {stress:.2g} because groups "
            "of samples have collapsed to a few points. Fit each group separately, or use a metric "
            "fit."
        )
