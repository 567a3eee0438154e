from _cymds._runtime cimport OperatorCosts, ParallelTask, ThreadPool, Workspace
from _cymds.kernels.interface cimport Float32Triangle, MatrixView

# linalg/operator.pxi

cdef class LinearOperator:
    cdef readonly Py_ssize_t size
    # Orthonormal rows. Eigenvectors are sought in their orthogonal complement.
    cdef MatrixView constraints

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil


cdef class DenseMatrix:
    cdef Py_ssize_t size
    cdef MatrixView view
    cdef object out
    # `view` is the caller's array, which may be the data of the operator itself.
    cdef bint overwrite_a
    cdef bint is_written
    cdef Workspace workspace

    cdef int write_upper(self, MatrixView out) except -1 nogil
    cdef int materialize(self) except -1 nogil


cdef class Tolerance:
    # Products have rounding errors of eps·√(background_norm² + ‖A‖²), from sums of `term_count`.
    cdef double background_norm
    cdef Py_ssize_t term_count
    # For a graded matrix S·M·S, the diagonal of S, with a maximum of 1, and its minimum; else NULL.
    cdef const double* row_scales
    cdef double min_row_scale

    cdef double get_noise_level(self, double spectral_radius) noexcept nogil
    cdef double get_zero_threshold(self, double spectral_radius) noexcept nogil

# linalg/float32_matrix.pxi

cdef class Float32Matrix(LinearOperator):
    cdef Float32Triangle triangle
    # The stored entries are those of the operator times this.
    cdef double scale
    cdef bint is_written
    cdef Workspace workspace
    cdef ParallelTask product

    cdef bint materialize(self) except -1 nogil
    cdef bint is_supported(self) noexcept nogil
    cdef int write_upper(self) except -1 nogil

# linalg/preconditioner.pxi

cdef class LowRankApproximation:
    cdef MatrixView factor
    cdef double shift
    # The number of vectors per product in preconditioned iterations.
    cdef Py_ssize_t block_size
    cdef Workspace workspace

    cdef bint compute(self, Py_ssize_t k) except -1 nogil

# linalg/eigsh.pxi

cpdef enum Solver:
    AUTO, SYEVR, LANCZOS, BISECTION


cdef class Eigenpairs:
    # k vectors and residuals, and k + 1 values, descending: the last one reveals a tie.
    # The vectors of eigenvalues at or below the zero threshold may be uninitialized.
    cdef double* values
    cdef double* residuals
    cdef MatrixView vectors
    cdef Py_ssize_t size
    # An upper bound of the lowest eigenvalue.
    cdef readonly double lowest
    # Eigenvalues up to this magnitude are rounding errors.
    cdef readonly double zero_threshold
    cdef Solver solver
    cdef Workspace workspace

    cdef int allocate(self, Py_ssize_t size, Py_ssize_t k) except -1 nogil


cdef class Eigenproblem:
    cdef readonly LinearOperator operator
    cdef readonly DenseMatrix dense
    cdef LowRankApproximation approximation
    cdef Float32Matrix float32_copy
    cdef OperatorCosts costs
    cdef Tolerance tolerance
    cdef ThreadPool pool
    cdef Solver solver
    cdef unsigned long long seed
    # Start vectors for the iterative solver, and the owner of their memory.
    cdef MatrixView start_vectors
    cdef Workspace start_workspace
    cdef object dense_solver, iterative_solver

    cdef int solve(self, Py_ssize_t k, Eigenpairs pairs) except -1 nogil
    cdef bint solve_iteratively(self, double budget, Eigenpairs pairs) except -1 nogil
    cdef int solve_densely(self, Eigenpairs pairs) except -1 nogil


cdef bint prefers_iterative(
    Py_ssize_t size, Py_ssize_t k, OperatorCosts costs, Solver solver, DenseMatrix dense=*
) except -1 nogil
