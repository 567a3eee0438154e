"""The lowest eigenvalue of B. Lanczos iteration for the largest ones gives only an upper bound."""

from collections.abc import Callable
from dataclasses import dataclass

from _cymds import CenteredOperator, Eigenpairs, Eigenproblem, GramProblem, eigsh, negate_entries
from mds._backends.base import DistanceMatrix, ValidatedDistances
from mds._classical.components import Selection
from mds._classical.eigenproblem import Correction, make_gram_problem
from mds._classical.options import Options
from mds._classical.routes import is_semidefinite


@dataclass(slots=True)
class MinEigenvalue:
    #: An upper bound, in the units of the operator.
    bound: float
    is_exact: bool
    #: The passes of the second solve, if there was one.
    pass_count: int = 0


def find_min_eigenvalue(
    distances: DistanceMatrix,
    validated: ValidatedDistances,
    options: Options,
    correction: Correction | None,
    selection: Selection,
    pairs: Eigenpairs,
    restrict: Callable[[GramProblem], Eigenproblem[CenteredOperator]] | None = None,
) -> MinEigenvalue:
    """Return what `selection` and `pairs` determine or, on request, solve for the exact value.

    `restrict` applies to −B the projection that the fit applied to B. Only the dense solver
    overwrites the input, and no second solve follows it.
    """
    bound = min(selection.lowest, pairs.lowest)
    is_exact = (
        pairs.solver_name != "lanczos"
        or selection.spectrum is not None
        or is_semidefinite(distances, options)
    )
    if is_exact or not options.compute_min_eigenvalue:
        return MinEigenvalue(bound, is_exact)
    transform = correction.transform if correction else validated.summary.transform
    negated = make_gram_problem(validated, options, Correction(negate_entries(transform), 0))
    leading = float(eigsh(restrict(negated) if restrict else negated, 1).eigenvalues[0])
    return MinEigenvalue(min(bound, -leading), True, negated.operator.pass_count)
