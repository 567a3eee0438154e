cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from _cymds.kernels.interface cimport KernelTable, MatrixView

# runtime/dispatch.pxi

cdef KernelTable* kernels

# runtime/arrays.pxi

cdef double* get_float64_pointer(array) except? NULL
cdef Py_ssize_t* get_index_pointer(array) except? NULL
cdef uint8_t* get_uint8_pointer(array) except? NULL
cdef MatrixView get_matrix_view(array) except *
cdef object copy_to_array(MatrixView matrix, Py_ssize_t column_count)
cdef int copy_from_array(MatrixView matrix, Py_ssize_t column_count, array) except -1
cdef void copy_upper_to_lower(MatrixView matrix, double factor, bint average) noexcept nogil

# runtime/workspace.pxi

cdef class Workspace:
    cdef double* data
    cdef Py_ssize_t size, offset
    cdef void* allocation
    cdef object array

    cdef double* reserve(self, Py_ssize_t count) except NULL nogil
    cdef double* reserve_zeros(self, Py_ssize_t count) except NULL nogil
    cdef double* take(self, Py_ssize_t count) except NULL nogil

# runtime/thread_pool.pxi

cdef extern from "primitives.h" nogil:
    Py_ssize_t atomic_get(Py_ssize_t* value)
    void atomic_set(Py_ssize_t* value, Py_ssize_t new)
    Py_ssize_t atomic_add(Py_ssize_t* value, Py_ssize_t increment)  # returns the old value
    void cpu_relax()


cdef class ParallelTask:
    cdef int run(self, Py_ssize_t partition_index) except -1 nogil


@cython.final
cdef class ThreadPool:
    cdef readonly Py_ssize_t size
    cdef void* task
    cdef Py_ssize_t unclaimed_count, unfinished_count, failure_count, closed, cancelled
    cdef bint started
    cdef object error
    cdef ThreadPool parent
    cdef Py_ssize_t parent_partition
    cdef readonly object progress
    cdef Py_ssize_t stage, completed, total
    cdef double next_check_time

    cdef int run(self, ParallelTask task) except -1 nogil
    cpdef void begin_stage(self, Py_ssize_t total) noexcept nogil
    cpdef int advance(self, Py_ssize_t partition_index, Py_ssize_t amount) except -1 nogil
    cdef int check_interrupt(self, Py_ssize_t partition_index) except -1 nogil
    cdef int start_workers(self) except -1
    cdef int process_partitions(self) except -1 nogil
    cdef int wait_for_workers(self, bint interruptible) except -1 nogil
    cpdef close(self)

# runtime/lapack.pxi

cdef class Lapack:
    cdef Py_ssize_t n_threads
    cdef Workspace real_workspace, integer_workspace

    cdef Py_ssize_t find_lowest_eigenpairs(
        self, MatrixView matrix, Py_ssize_t count, double* values, MatrixView vectors
    ) except -2
    cdef int tridiagonalize(
        self, MatrixView matrix, double* diagonal, double* off_diagonal, double* scales
    ) except -1
    cdef int apply_reflectors(self, MatrixView matrix, double* scales, MatrixView vectors) except -1
    cdef limit_threads(self, Py_ssize_t n)

# runtime/costs.pxi

cdef class OperatorCosts:
    cdef Py_ssize_t get_block_size(self, Py_ssize_t k) noexcept nogil
    cdef Py_ssize_t get_probe_count(self, Py_ssize_t k) noexcept nogil
    cdef double estimate_matmat_ns(self, Py_ssize_t block_size) noexcept nogil
    cdef double estimate_dense_ns(self) noexcept nogil
    cdef Py_ssize_t get_dense_copy_count(self) noexcept nogil


cdef class TileCosts(OperatorCosts):
    cdef Py_ssize_t n, n_threads
    cdef double distance_ns
    cdef bint two_sided, symmetrize


cdef class ScatterCosts(OperatorCosts):
    cdef Py_ssize_t n_samples, n_features, n_threads


cdef double estimate_dense_solve_ns(Py_ssize_t n, Py_ssize_t k) noexcept nogil
cdef double estimate_dense_fit_ns(OperatorCosts costs, Py_ssize_t n, Py_ssize_t k) noexcept nogil
cdef double estimate_iteration_ns(
    OperatorCosts costs, Py_ssize_t n, Py_ssize_t block_size, Py_ssize_t basis_size
) noexcept nogil
cdef Py_ssize_t estimate_basis_size(Py_ssize_t k, Py_ssize_t block_size) noexcept nogil
cdef Py_ssize_t choose_float32_block_size(Py_ssize_t n, Py_ssize_t k) noexcept nogil
cdef bint prefers_preconditioner_to_float32(Py_ssize_t n) noexcept nogil
cdef double estimate_dense_metric_ns(Py_ssize_t term_count, bint has_division) noexcept
cdef double estimate_sparse_metric_ns(double shared_feature_count) noexcept

# Inline helpers. Vectors are padded with zeros to a multiple of 8.

cdef inline Py_ssize_t pad_length(Py_ssize_t count) noexcept nogil:
    """Round up to whole cache lines, which are whole registers on every instruction set."""
    return (count + 7) & ~7


cdef inline MatrixView slice_rows(
    MatrixView matrix, Py_ssize_t start, Py_ssize_t count
) noexcept nogil:
    return MatrixView(matrix.data + start * matrix.stride, count, matrix.stride)


cdef inline double* get_row(MatrixView matrix, Py_ssize_t index) noexcept nogil:
    return matrix.data + index * matrix.stride


cdef inline double dot(const double* a, const double* b, Py_ssize_t length) noexcept nogil:
    cdef double total = 0
    kernels.gemm_nt(MatrixView(<double*>a, 1, 0), MatrixView(<double*>b, 1, 0), length, &total)
    return total


cdef inline void axpy(double* y, double alpha, const double* x, Py_ssize_t length) noexcept nogil:
    """y += alpha·x."""
    kernels.gemm_tn(MatrixView(<double*>x, 1, 0), MatrixView(y, 1, 0), length, &alpha, 1)


cdef inline void project_out(double* vector, const double* unit, Py_ssize_t length) noexcept nogil:
    """Make `vector` orthogonal to a unit vector."""
    axpy(vector, -dot(unit, vector, length), unit, length)


cdef inline double* sum_partitions(
    double* first, Py_ssize_t partition_count, Py_ssize_t stride, Py_ssize_t length
) noexcept nogil:
    """Add the accumulators of all partitions to the first, in order, for reproducible rounding."""
    cdef Py_ssize_t partition_index, i
    for partition_index in range(1, partition_count):
        for i in range(length):
            first[i] += first[partition_index * stride + i]
    return first


cdef inline uint64_t splitmix64(uint64_t counter) noexcept nogil:
    """A counter-based random number generator."""
    cdef uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15ULL
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline double draw_uniform(uint64_t counter) noexcept nogil:
    """A random number with a random sign and a magnitude uniform in [1/2, 1]."""
    cdef int64_t bits = <int64_t>splitmix64(counter)
    return bits * 2.0 ** -64 + 0.5 + <double>(bits >> 63)
