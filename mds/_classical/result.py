"""From a solution to the public result, with the model that `transform` needs."""

from dataclasses import dataclass

from _cymds import ClassicalSolution
from mds._analysis.projection import Projection, fit_linear_projection
from mds._backends.base import DistanceMatrix
from mds._backends.schema import InputSchema
from mds._classical.eigenproblem import Correction
from mds._classical.options import Options
from mds._classical.routes import is_linear_projection, is_semidefinite
from mds._results.base import build_frozen
from mds._results.classical import ClassicalEmbedding, Report
from mds._results.partition import VariancePartition
from mds._typing import Float64Array


@dataclass(slots=True)
class ClassicalFit:
    embedding: ClassicalEmbedding
    warning_flags: int
    schema: InputSchema
    projection: Projection | None


def build_result(
    distances: DistanceMatrix,
    options: Options,
    solution: ClassicalSolution,
    projection: Projection | None,
    correction: Correction | None = None,
    validation_pass_count: int = 0,
    spectrum: Float64Array | None = None,
    partition: VariancePartition | None = None,
    *,
    is_bound_exact: bool,
) -> ClassicalFit:
    feature_weights = None if options.correction == "sqrt" else distances.get_feature_weights()
    linear = feature_weights is not None or is_linear_projection(distances, options)
    # On the Gram route too, a Euclidean model stores its components and not its rows.
    needs_components = linear and validation_pass_count and projection is not None
    if needs_components and (points := distances.get_points()) is not None:
        projection = fit_linear_projection(
            points, solution.coordinates, options.weights, feature_weights
        )
    schema = distances.get_schema(with_rows=not linear and projection is not None)
    constant, pass_count = (correction.constant, correction.pass_count) if correction else (0.0, 0)
    pass_count += validation_pass_count + solution.pass_count
    if (bound := solution.min_eigenvalue) and is_semidefinite(distances, options):
        bound = 0.0
    embedding = build_frozen(
        ClassicalEmbedding,
        coordinates=solution.coordinates,
        labels=distances.labels,
        eigenvalues=solution.eigenvalues,
        explained=solution.explained,
        total=options.total,
        min_eigenvalue=bound if is_bound_exact else None,
        min_eigenvalue_bound=bound,
        correction=options.correction,
        correction_constant=constant if options.correction in ("lingoes", "cailliez") else None,
        report=Report(solution.solver, pass_count, solution.residuals),
        landmarks=None,
        partition=partition,
        _description=distances.description,
        _schema=schema,
        _weights=options.weights,
        _projection=projection,
        _spectrum=spectrum,
    )
    return ClassicalFit(embedding, solution.warning_flags, schema, projection)
