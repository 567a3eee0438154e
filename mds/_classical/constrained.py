"""Partial PCoA and distance-based redundancy analysis: B restricted to a subspace of a design."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from _cymds import (
    CenteredOperator,
    DenseResidual,
    Eigenproblem,
    GramProblem,
    ResidualOperator,
    ThreadPool,
    WarningFlag,
    eigsh,
    make_subspace_problem,
    scale_eigenvectors,
)
from mds._analysis.design_basis import DesignSpace
from mds._backends.base import DistanceMatrix, validate_distances
from mds._classical.components import select_components
from mds._classical.corrections import compute_correction
from mds._classical.eigenproblem import make_gram_problem
from mds._classical.min_eigenvalue import find_min_eigenvalue
from mds._classical.options import Options
from mds._classical.result import ClassicalFit, build_result
from mds._classical.routes import (
    is_linear_projection,
    open_product_reader,
    open_reader,
    select_dense_output,
)
from mds._exceptions import ApiName, ParameterError
from mds._results.partition import VariancePartition
from mds._typing import Float64Array
from mds._utils.resources import avoid_blas_threads
from mds._validation.formula import Terms, check_design


class Bases(NamedTuple):
    """Orthonormal rows. Those of the constraints are orthogonal to those of the covariates."""

    covariates: Float64Array
    constraints: Float64Array
    covariate_terms: Terms
    constraint_terms: Terms


def check_bases(
    distances: DistanceMatrix,
    covariates: object,
    constraints: object,
    landmarks: object,
    weights: Float64Array | None,
) -> Bases:
    n = distances.n_samples
    if landmarks is not None:
        other = ApiName("constraints" if covariates is None else "covariates")
        raise ParameterError("landmarks", t"cannot be used with {other}")
    covariate_terms, constraint_terms = (
        Terms() if data is None else check_design(data, parameter, n, distances.labels)
        for parameter, data in (("covariates", covariates), ("constraints", constraints))
    )
    terms = [*covariate_terms, *constraint_terms]
    if weights is not None:
        weights = np.maximum(weights / weights.max(), 1e-200)  # as in the operator
    space = DesignSpace(terms, weights)
    blocks = space.compute_bases(terms)
    basis = np.vstack(blocks).take(space.codes, axis=1)
    if weights is not None:
        basis *= np.sqrt(weights)
    rank = sum(map(len, blocks[: len(covariate_terms)]))
    if rank >= n - 1:
        hint = "Is a column an identifier, or numbers stored as text?"
        raise ParameterError("covariates", "leaves no residual degrees of freedom", hint=hint)
    if constraint_terms and rank == len(basis):
        raise ParameterError("constraints", t"is determined by {ApiName('covariates')}")
    return Bases(basis[:rank], basis[rank:], covariate_terms, constraint_terms)


def fit_constrained(
    distances: DistanceMatrix,
    n_components: int | float,
    bases: Bases,
    options: Options,
    pool: ThreadPool,
) -> ClassicalFit:
    n, is_constrained = distances.n_samples, bool(bases.constraint_terms)
    options, linear = replace(options, overwrite=False), is_linear_projection(distances, options)
    select_dense_output(distances, options)
    if linear and options.weights is None:
        reader = open_product_reader(distances, pool)
    else:
        reader = open_reader(distances, options, pool)
    k = n_components if isinstance(n_components, int) else n
    probe_count = 2 if is_constrained else reader.count_probes(n, k, options.solver)
    validated, correction = validate_distances(distances, reader, probe_count, options.seed), None
    if options.correction and not linear:
        correction = compute_correction(validated, options.correction, options.seed)
    gram = make_gram_problem(validated, options, correction)
    trace = gram.operator.trace
    total = select_components(gram, 1, "trace" if linear else options.total).total or trace

    basis = np.vstack([bases.covariates, bases.constraints])
    products = gram.operator.multiply(basis)
    with avoid_blas_threads(basis.size):
        if is_constrained:
            rank = len(bases.constraints)
            matrix = np.zeros((max(rank, int(n_components)),) * 2)
            matrix[:rank, :rank] = products[-rank:] @ bases.constraints.T
            problem = make_subspace_problem(gram.operator, bases.constraints, matrix, total)
        else:
            problem = _make_residual_problem(gram, basis, products, total)
    selection = select_components(problem, n_components, "trace")
    pairs = eigsh(problem, selection.n_components)
    # The subspace problem is always solved densely, so only the residual one needs a second solve.
    lowest = find_min_eigenvalue(
        distances,
        validated,
        options,
        correction,
        selection,
        pairs,
        lambda negated: _make_residual_problem(negated, basis, -products, total),
    )
    solution = scale_eigenvectors(problem.operator, pairs, total, lowest.bound)

    proportions, rank = (basis * products).sum(axis=1) / (trace or 1), len(bases.covariates)
    partition = VariancePartition(
        covariates=float(proportions[:rank].sum()),
        constraints=float(proportions[rank:].sum()),
        residual=float(bool(trace) - proportions.sum()),
        df=(rank, len(basis) - rank, n - 1 - len(basis)),
        covariate_terms=tuple(term.description for term in bases.covariate_terms),
        constraint_terms=tuple(term.description for term in bases.constraint_terms),
    )
    fit = build_result(
        distances,
        options,
        solution,
        None,
        correction,
        validated.summary.pass_count + lowest.pass_count,
        selection.spectrum,
        partition,
        is_bound_exact=lowest.is_exact,
    )
    # Within a subspace, a dominant negative eigenvalue is no sign of similarities.
    fit.warning_flags &= ~WarningFlag.NEGATIVE_DOMINATES
    return fit


def _make_residual_problem(
    gram: GramProblem, basis: Float64Array, products: Float64Array, total: float
) -> Eigenproblem[CenteredOperator]:
    dense = gram.dense
    if dense is not None:
        dense = DenseResidual(dense, basis, products - products @ basis.T @ basis / 2)
    return gram.restrict(ResidualOperator(gram.operator, basis, total), dense)
