"""The number of components, and the total of which they explain a proportion."""

import math
from dataclasses import dataclass

import numpy as np

from _cymds import CenteredOperator, Eigenproblem, eigsh, eigvalsh
from mds._exceptions import ApiName, ParameterError
from mds._typing import Float64Array


@dataclass(slots=True)
class Selection:
    n_components: int
    #: The denominator of the proportions; 0 for the trace.
    total: float = 0
    #: The lowest eigenvalue, if the spectrum was computed.
    lowest: float = math.inf
    #: All eigenvalues in the units of the input, if they were computed.
    spectrum: Float64Array | None = None


def select_components(
    problem: Eigenproblem[CenteredOperator], requested: int | float, total: str
) -> Selection:
    """`requested` is a number of components, or the proportion that they must explain."""
    if isinstance(requested, int) and total == "trace":
        return Selection(requested)
    if isinstance(requested, float) and total == "trace":
        proportions = _find_leading_proportions(problem, requested)
        if proportions is not None:
            return Selection(_count_components(proportions, requested, total))
    spectrum = compute_spectrum(problem)
    positive, denominator = np.maximum(spectrum, 0), problem.operator.trace
    if total != "trace":
        denominator = float((positive if total == "positive" else np.abs(spectrum)).sum())
    if isinstance(requested, float):
        requested = _count_components(positive / (denominator or 1), requested, total)
    lowest = float(spectrum[-1])
    problem.operator.convert_units(spectrum)
    return Selection(requested, denominator, lowest, spectrum)


def compute_spectrum(problem: Eigenproblem[CenteredOperator]) -> Float64Array:
    """Return the n_samples eigenvalues of B, descending, in the units of the operator."""
    values, n = eigvalsh(problem), problem.operator.n_samples
    return values[:n] if len(values) >= n else np.pad(values, (0, n - len(values)))


def _find_leading_proportions(
    problem: Eigenproblem[CenteredOperator], target: float
) -> Float64Array | None:
    """Increase k until `target` is reached. Returns None once the full spectrum is cheaper."""
    operator = problem.operator
    k = min(4, operator.n_samples)
    while problem.is_iterative(k):
        pairs = eigsh(problem, k)
        values = pairs.eigenvalues
        proportions = np.where(values > pairs.zero_threshold, values / (operator.trace or 1), 0)
        remaining = _relax(target) - proportions.sum()
        if remaining <= 0 or proportions[-1] == 0 or k == operator.n_samples:
            return proportions
        # No later component explains more than the last one.
        k = min(max(2 * k, k + int(remaining / proportions[-1])), operator.n_samples)
    return None


def _count_components(proportions: Float64Array, target: float, total: str) -> int:
    cumulative = proportions.cumsum()
    if cumulative[-1] < _relax(target):
        problem = t"must be at most {cumulative[-1]:.6g}, which all components together explain"
        raise ParameterError("n_components", problem + t" with {ApiName('total', total)}", target)
    return int(cumulative.searchsorted(_relax(target))) + 1


def _relax(target: float) -> float:
    """A proportion that is reached exactly must not depend on rounding."""
    return target * (1 - 1e-12)
