"""The eigenproblem of a fit: the Gram matrix B = −½·J·D²·J, or the scatter matrix of points."""

from typing import TYPE_CHECKING, NamedTuple

from _cymds import (
    GramOperator,
    GramProblem,
    PointReduction,
    ScatterProblem,
    ValidationFailure,
)
from mds._backends.base import DistanceMatrix, ValidatedDistances
from mds._classical.options import Options
from mds._typing import Array

if TYPE_CHECKING:
    from _cymds import ElementTransform


class Correction(NamedTuple):
    """The entries of a corrected Gram matrix."""

    transform: ElementTransform
    #: The transformed distances times 2 to this power are in the units of the input.
    exponent: int
    #: The c of Lingoes or Cailliez, in the units of the input.
    constant: float = 0.0
    pass_count: int = 0


def make_gram_problem(
    validated: ValidatedDistances,
    options: Options,
    correction: Correction | None = None,
    out: Array | None = None,
) -> GramProblem:
    """Return the eigenproblem of B. Its dense form, if needed, is written to `out`, if given."""
    reader, summary = validated
    transform, exponent = (correction.transform, correction.exponent) if correction else (None, 0)
    return GramProblem(
        reader, summary, options.weights, options.solver, options.seed, out, transform, exponent
    )


def write_gram_matrix(validated: ValidatedDistances, out: Array) -> GramOperator:
    """Write the unweighted B to `out`, in the units of the returned operator."""
    problem = GramProblem(*validated, out=out)
    problem.write_both_triangles()
    return problem.operator


def make_scatter_problem(
    distances: DistanceMatrix, points: PointReduction, max_components: int, options: Options
) -> ScatterProblem:
    """Validate the points, and return the eigenproblem of their scatter matrix."""
    problem = ScatterProblem(points, options.weights, options.solver, options.seed)
    try:
        problem.validate(max_components)
    except ValidationFailure as failure:
        raise distances.make_error(failure) from None
    return problem
