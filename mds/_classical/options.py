"""The validated options of a classical fit."""

from dataclasses import dataclass

from _cymds import Solver
from mds._backends.base import DistanceMatrix
from mds._typing import Float64Array, RandomState
from mds._validation.parameters import check_option, check_random_state, check_sample_weights

_SOLVERS = {"auto": Solver.AUTO, "syevr": Solver.SYEVR, "lanczos": Solver.LANCZOS}
_TOTALS = {name: name for name in ("trace", "positive", "absolute")}
_CORRECTIONS = {name: name for name in (None, "lingoes", "cailliez", "sqrt")}


@dataclass(slots=True)
class Options:
    total: str = "trace"
    correction: str | None = None
    weights: Float64Array | None = None
    solver: Solver = Solver.AUTO
    overwrite: bool = False
    seed: int = 0
    compute_min_eigenvalue: bool = False


def check_options(
    distances: DistanceMatrix,
    total: str,
    correction: str | None,
    weights: object,
    solver: str,
    overwrite: bool,
    random_state: RandomState,
    compute_min_eigenvalue: bool = False,
) -> Options:
    return Options(
        check_option("total", total, _TOTALS),
        check_option("correction", correction, _CORRECTIONS),
        check_sample_weights(weights, distances.n_samples, distances.labels),
        check_option("solver", solver, _SOLVERS),
        overwrite,
        check_random_state(random_state),
        compute_min_eigenvalue,
    )
