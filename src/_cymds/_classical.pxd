from _cymds._linalg cimport Eigenpairs, Eigenproblem, LinearOperator, Tolerance
from _cymds._runtime cimport Workspace
from _cymds.kernels.interface cimport MatrixView

# classical/solution.pxi

# Bit flags, each reported as an MDSWarning.
cpdef enum WarningFlag:
    ZERO_COMPONENTS = 1
    TIED_EIGENVALUES = 2
    NEGATIVE_DOMINATES = 4
    OUT_OF_RANGE = 8
    FAILED = 16


cdef struct SolutionView:
    # n × k coordinates, and k of each of the others. `signs` records the sign convention.
    MatrixView coordinates
    double* eigenvalues
    double* explained
    double* signs
    Py_ssize_t positive_count
    double min_eigenvalue
    int warning_flags


cdef class CenteredOperator(LinearOperator):
    cdef readonly Py_ssize_t n_samples
    cdef readonly double trace
    cdef Tolerance tolerance
    # Eigenvalues times `weight_unit` times 4 to the power `exponent` are in the caller's units.
    cdef readonly int exponent
    cdef double weight_unit
    # The sample weights divided by their maximum, or NULL.
    cdef const double* relative_weights
    cdef object weight_array

    cdef int set_weights(self, weights) except -1
    cdef double to_input_units(self, double value) noexcept nogil
    cpdef bint is_out_of_range(self, double value) noexcept
    cdef Py_ssize_t get_pass_count(self) noexcept
    cdef int write_coordinates(self, Eigenpairs pairs, const SolutionView* out) except -1 nogil


cdef class ClassicalSolution:
    cdef SolutionView view
    cdef Workspace workspace
    cdef readonly object coordinates, eigenvalues, explained
    cdef readonly tuple residuals
    cdef readonly str solver
    cdef readonly Py_ssize_t pass_count

# classical/batch.pxi

cdef class BatchWorker:
    cdef Eigenproblem problem
    cdef Eigenpairs pairs
    cdef Workspace signs

    cdef bint load_item(self, Py_ssize_t item, Py_ssize_t k) except -1 nogil
