"""Classical scaling: the coordinates are v·√λ for the leading eigenpairs of B = −½·J·D²·J."""

from _cymds import PointReduction, ThreadPool, eigsh, scale_eigenvectors
from mds._analysis.projection import GowerProjection, LinearProjection, read_diagonal
from mds._backends.base import DistanceMatrix, validate_distances
from mds._classical.components import select_components
from mds._classical.corrections import compute_correction
from mds._classical.eigenproblem import make_gram_problem, make_scatter_problem
from mds._classical.min_eigenvalue import find_min_eigenvalue
from mds._classical.options import Options
from mds._classical.result import ClassicalFit, build_result
from mds._classical.routes import (
    is_linear_projection,
    open_solver_reader,
    select_dense_output,
    select_pca_points,
)


def fit_exact(
    distances: DistanceMatrix, n_components: int | float, options: Options, pool: ThreadPool
) -> ClassicalFit:
    """`n_components` is a count, or the proportion that the components must explain."""
    max_components = n_components if isinstance(n_components, int) else distances.n_samples
    if points := select_pca_points(distances, max_components, options, pool):
        return _fit_points(distances, points, n_components, max_components, options)
    out = select_dense_output(distances, options)
    reader = open_solver_reader(distances, n_components, options, pool)
    probe_count = reader.count_probes(distances.n_samples, max_components, options.solver)
    correction, diagonal, linear = None, None, is_linear_projection(distances, options)

    validated = validate_distances(distances, reader, probe_count, options.seed)
    if options.correction and not linear:
        correction = compute_correction(validated, options.correction, options.seed)
        diagonal = read_diagonal(distances, validated.summary, correction.transform)
    gram = make_gram_problem(validated, options, correction, out)
    selection = select_components(gram, n_components, "trace" if linear else options.total)
    eigenpairs = eigsh(gram, selection.n_components)
    lowest = find_min_eigenvalue(distances, validated, options, correction, selection, eigenpairs)
    solution = scale_eigenvectors(gram.operator, eigenpairs, selection.total, lowest.bound)
    projection = GowerProjection(
        correction.transform if correction else validated.summary.transform,
        gram.operator.compute_loadings(eigenpairs, solution),
        diagonal,
    )
    pass_count = validated.summary.pass_count + lowest.pass_count
    return build_result(
        distances,
        options,
        solution,
        projection,
        correction,
        pass_count,
        selection.spectrum,
        is_bound_exact=lowest.is_exact,
    )


def _fit_points(
    distances: DistanceMatrix,
    points: PointReduction,
    n_components: int | float,
    max_components: int,
    options: Options,
) -> ClassicalFit:
    """For Euclidean distances, the d × d scatter matrix has the same eigenvalues as B."""
    scatter = make_scatter_problem(distances, points, max_components, options)
    selection = select_components(scatter, n_components, "trace")
    eigenpairs = eigsh(scatter, selection.n_components)
    solution = scale_eigenvectors(scatter.operator, eigenpairs)
    projection = LinearProjection(*scatter.operator.compute_projection(eigenpairs, solution))
    return build_result(
        distances, options, solution, projection, spectrum=selection.spectrum, is_bound_exact=True
    )
