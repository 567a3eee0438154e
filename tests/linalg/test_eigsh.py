"""The eigensolvers, on symmetric matrices that are not derived from distances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg

from _cymds import (
    CallbackCosts,
    CallbackOperator,
    DenseMatrix,
    Eigenproblem,
    Solver,
    eigsh,
    eigvalsh,
)

SOLVERS = pytest.mark.parametrize(
    "solver", [Solver.LANCZOS, Solver.SYEVR, Solver.AUTO], ids=lambda solver: solver.name
)


def make_matrix(eigenvalues):
    size = len(eigenvalues)
    basis, _ = np.linalg.qr(np.random.default_rng(size).normal(size=(size, size)))
    matrix = (basis * eigenvalues) @ basis.T
    return (matrix + matrix.T) / 2


def make_random_matrix(size):
    values = np.random.default_rng(size).normal(size=(size, size))
    return values + values.T


def make_operator(matrix, constraints=None):
    return CallbackOperator(len(matrix), lambda x: x @ matrix, constraints)


def make_dense(matrix):
    """Only the upper triangle is input; the lower one is workspace."""
    return DenseMatrix(len(matrix), np.triu(matrix) + np.tril(np.full_like(matrix, 99), -1))


def solve_matrix(matrix, k, solver):
    if solver == Solver.LANCZOS:
        return eigsh(Eigenproblem(make_operator(matrix)), k)
    problem = Eigenproblem(make_operator(matrix), make_dense(matrix), solver=solver)
    eigvalsh(problem)  # AUTO reuses a written matrix
    return eigsh(problem, k)


def assert_eigenpairs(pairs, matrix, expected):
    norm, vectors = np.linalg.norm(matrix, 2), pairs.eigenvectors
    assert_allclose(pairs.eigenvalues, expected, rtol=0, atol=1e-12 * norm)
    assert len(vectors) == np.count_nonzero(np.asarray(expected) > 1e-12 * norm)
    assert_allclose(vectors @ vectors.T, np.eye(len(vectors)), rtol=0, atol=1e-10)
    scaled = pairs.eigenvalues[: len(vectors), None] * vectors
    assert_allclose(vectors @ matrix, scaled, rtol=0, atol=1e-7 * norm)


@SOLVERS
@pytest.mark.parametrize(("size", "k"), [(7, 2), (33, 5), (150, 1), (150, 20), (330, 3)])
def test_eigsh_matches_scipy(solver, size, k):
    matrix = make_random_matrix(size)
    pairs = solve_matrix(matrix, k, solver)
    assert pairs.solver_name == ("bisection" if solver == Solver.AUTO else solver.name.lower())
    assert_eigenpairs(pairs, matrix, linalg.eigvalsh(matrix)[::-1][:k])


@SOLVERS
def test_eigsh_orders_by_value_not_magnitude(solver):
    matrix = make_matrix([3, 2, 1, *np.linspace(0.1, -50, 77)])
    assert_eigenpairs(solve_matrix(matrix, 3, solver), matrix, [3, 2, 1])


@SOLVERS
def test_eigsh_finds_multiplicity_above_block_size(solver):
    matrix = make_matrix([5] * 11 + [4, *np.linspace(1, 0.1, 188)])
    assert_eigenpairs(solve_matrix(matrix, 12, solver), matrix, [5] * 11 + [4])


@SOLVERS
def test_eigsh_omits_vectors_of_zero_eigenvalues(solver):
    matrix = make_matrix([4, 1] + [0] * 58)
    assert_eigenpairs(solve_matrix(matrix, 4, solver), matrix, [4, 1, 0, 0])


@pytest.mark.parametrize("block_size", [2, 4, 16])
def test_lanczos_matches_analytic_path_laplacian(block_size):
    size = 120
    matrix = 2 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1)
    pairs = eigsh(Eigenproblem(make_operator(matrix), costs=CallbackCosts(block_size)), 3)
    assert_eigenpairs(pairs, matrix, 2 + 2 * np.cos(np.pi * np.arange(1, 4) / (size + 1)))


@pytest.mark.parametrize("constraint_count", [1, 3, 10])
def test_lanczos_solves_in_complement_of_constraints(constraint_count):
    matrix = make_random_matrix(90)
    basis, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(90, 90)))
    constraints, complement = basis.T[:constraint_count], basis.T[constraint_count:]
    pairs = eigsh(Eigenproblem(make_operator(matrix, constraints)), 4)
    restricted = complement @ matrix @ complement.T
    expected = linalg.eigvalsh(restricted)[::-1][:4]
    assert_eigenpairs(pairs, complement.T @ restricted @ complement, expected)
    assert_allclose(pairs.eigenvectors @ constraints.T, 0, atol=1e-13)


def test_lanczos_is_reproducible():
    operator = make_operator(make_random_matrix(100))
    first, second = (eigsh(Eigenproblem(operator, seed=7), 3) for _ in range(2))
    assert_array_equal(first.eigenvectors, second.eigenvectors)


def test_callback_exception_propagates():
    def raise_error(x):
        raise KeyError("matmat")

    with pytest.raises(KeyError, match="matmat"):
        eigsh(Eigenproblem(CallbackOperator(50, raise_error)), 2)


def test_multiply_hides_padding():
    matrix, x = make_random_matrix(13), np.random.default_rng(0).normal(size=(3, 13))
    assert_allclose(make_operator(matrix).multiply(x), x @ matrix, rtol=0, atol=1e-13)


@pytest.mark.parametrize("solver", [Solver.AUTO, Solver.SYEVR], ids=lambda solver: solver.name)
@pytest.mark.parametrize("size", [1, 2, 9, 32, 33, 330])
def test_eigvalsh_matches_scipy(solver, size):
    matrix = make_random_matrix(size)
    expected = linalg.eigvalsh(matrix)[::-1]
    actual = eigvalsh(Eigenproblem(make_operator(matrix), make_dense(matrix), solver=solver))
    assert_allclose(actual, expected, rtol=0, atol=1e-13 * np.abs(expected).max())
