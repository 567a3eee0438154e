"""The validated input of a stress fit, and its objective."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from _cymds import (
    MetricStress,
    OrdinalStress,
    Solver,
    Stress,
    ThreadPool,
    ValidationFailure,
    summarize_distances,
    to_condensed,
)
from mds._analysis.spaces import Space
from mds._backends.base import DistanceMatrix, ValidatedDistances, make_materialization_error
from mds._exceptions import ApiName
from mds._typing import Float64Array
from mds._utils.costs import estimate_stress_ns
from mds._utils.resources import check_memory, open_pool
from mds._validation.pair_weights import check_connected, check_pair_weights
from mds._validation.parameters import check_n_threads

# Per pair: its entry in the sorted list, its isotonic block, its tie and its weight.
_ORDINAL_PAIR_BYTES = 64


class Configuration(NamedTuple):
    """Normal coordinates. In Euclidean space, the scale of a start is irrelevant."""

    space: Space
    normal: Float64Array


@dataclass
class StressProblem:
    """Lengths are in the units of `stress`, unless they come from `distances`."""

    distances: DistanceMatrix
    validated: ValidatedDistances
    #: Condensed, and 0 for a missing distance. None for unit weights.
    weights: Float64Array | None
    stress: Stress
    #: The `WarningFlag` values of the classical start, once that has been computed.
    classical_flags: int | None = None

    @property
    def is_ordinal(self) -> bool:
        return isinstance(self.stress, OrdinalStress)

    @property
    def is_complete(self) -> bool:
        return self.weights is None or bool(self.weights.all())

    @property
    def pair_count(self) -> int:
        """The number of pairs of positive weight."""
        n = self.stress.n
        return n * (n - 1) // 2 if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    def pool(self) -> ThreadPool:
        return self.validated.reader.pool

    @property
    def input_unit(self) -> float:
        """The length, in the units of the input, of a distance of 1."""
        return self.stress.unit * 2.0**-self.validated.summary.exponent

    def copy_distances(self) -> Float64Array:
        """Return a condensed vector. Pairs of weight 0 have arbitrary values."""
        reader, summary = self.validated
        assert reader.source is not None
        distances = to_condensed(reader.source, summary, reader.pool)
        distances /= self.stress.unit
        return distances


def open_stress_pool(
    function: str,
    matrices: list[DistanceMatrix],
    ordinal: bool,
    n_threads: int | None,
    progress: bool,
) -> AbstractContextManager[ThreadPool]:
    """Check that `function` can fit matrices of one size, and return a pool for each pass."""
    if not all(distances.is_local for distances in matrices):
        hint = t"Use {ApiName('mds.classical')}, or call its compute() first."
        raise make_materialization_error(function, hint)
    n = matrices[0].n_samples
    if ordinal:
        purpose, hint = f"An ordinal fit of {n:,} samples", t"A metric fit needs no list of pairs."
        check_memory(_ORDINAL_PAIR_BYTES * len(matrices) * n * n / 2, purpose, hint)
    cost_ns = matrices[0].estimate_cost_ns()
    cost_ns = cost_ns and cost_ns + estimate_stress_ns(n, ordinal)
    return open_pool(check_n_threads(n_threads), cost_ns, progress)


def make_problem(
    distances: DistanceMatrix,
    k: int,
    pool: ThreadPool,
    ordinal: bool = False,
    pair_weights: object = None,
    *,
    allow_disconnected: bool = False,
) -> StressProblem:
    distances, validated = _validate_with_missing(distances, k, pool)
    weights = check_pair_weights(pair_weights, distances, distances.labels)
    if weights is not None and not allow_disconnected:
        check_connected(weights, distances.labels)
    reader, summary = validated
    if summary.symmetrize:
        check_memory(4 * summary.n**2, "A symmetrized copy of the distances", "Use fewer samples.")
    assert reader.source is not None
    stress = (OrdinalStress if ordinal else MetricStress)(reader.source, summary, weights, pool)
    return StressProblem(distances, validated, weights, stress)


def _validate_with_missing(
    distances: DistanceMatrix, k: int, pool: ThreadPool
) -> tuple[DistanceMatrix, ValidatedDistances]:
    """Search for missing distances only if validation fails, which saves a pass."""
    reader = distances.open(pool)
    probe_count = reader.count_probes(distances.n_samples, k, Solver.AUTO)
    try:
        summary = summarize_distances(reader.make_scanner(), probe_count)
    except ValidationFailure as failure:
        if (masked := distances.mask_missing()) is distances:
            raise distances.make_error(failure) from None
    else:
        return distances, ValidatedDistances(reader, summary)
    return _validate_with_missing(masked, k, pool)
