# The cost model of the compiled code, in nanoseconds. It selects solvers and block sizes, and
# never affects accuracy. mds/_utils/costs.py has the costs of the Python code.

# Up to this n, one triangle stays in a 32 MB cache between passes.
cdef Py_ssize_t MAX_CACHED_N = 2500


cdef class OperatorCosts:
    """The costs of a linear operator. The defaults suit one that has no dense form."""

    cdef Py_ssize_t get_block_size(self, Py_ssize_t k) noexcept nogil:
        """The number of vectors per product, at least 2, that finds k eigenpairs fastest."""
        return 8

    cdef Py_ssize_t get_probe_count(self, Py_ssize_t k) noexcept nogil:
        """The number of vectors for the validation pass, whose products start the solver."""
        return self.get_block_size(k)

    cdef double estimate_matmat_ns(self, Py_ssize_t block_size) noexcept nogil:
        return 0

    cdef double estimate_dense_ns(self) noexcept nogil:
        """The cost of writing the dense form."""
        return INFINITY

    cdef Py_ssize_t get_dense_copy_count(self) noexcept nogil:
        """The number of size × size matrices that writing the dense form allocates."""
        return 1


cdef class TileCosts(OperatorCosts):
    """Products over the tiles of n × n distances that each take `distance_ns` to produce."""

    cdef Py_ssize_t get_block_size(self, Py_ssize_t k) noexcept nogil:
        """A wider block saves passes, and is free while producing the distances dominates."""
        if self.distance_ns:
            return 32 if self.distance_ns > 5 else 16
        # Measured for n from 100 to 20,000: in cache, the narrowest block is fastest.
        if self.n <= MAX_CACHED_N:
            return 2 if k <= (16 if self.n <= MAX_CACHED_N // 2 else 4) else 4
        return 4 if k <= (4 if self.n > 2 * MAX_CACHED_N and kernels.lanes == 8 else 16) else 8

    cdef Py_ssize_t get_probe_count(self, Py_ssize_t k) noexcept nogil:
        # Further vectors are free only while producing the distances dominates.
        return self.get_block_size(k) if self.distance_ns else 2

    cdef double estimate_matmat_ns(self, Py_ssize_t block_size) noexcept nogil:
        cdef double entry_count = 0.5 * self.n * self.n * (1 + self.symmetrize)
        cdef double entry_ns = max(0.06 + 0.04 * block_size, 0.3 * (self.n > MAX_CACHED_N))
        entry_ns += self.distance_ns
        return entry_count * entry_ns / self.n_threads + 5.0 * self.n * block_size

    cdef double estimate_dense_ns(self) noexcept nogil:
        return self.estimate_matmat_ns(8)


cdef class ScatterCosts(OperatorCosts):
    """Products with the scatter matrix of a table of points."""

    def __init__(self, Py_ssize_t n_samples, Py_ssize_t n_features, Py_ssize_t n_threads):
        self.n_samples, self.n_features, self.n_threads = n_samples, n_features, n_threads

    cdef Py_ssize_t get_block_size(self, Py_ssize_t k) noexcept nogil:
        return 4 if k <= 4 else 8

    cdef double estimate_matmat_ns(self, Py_ssize_t block_size) noexcept nogil:
        cdef double row_ns = (self.n_features + 16.0) * (0.15 + 0.04 * block_size)
        return self.n_samples * row_ns / self.n_threads

    cdef double estimate_dense_ns(self) noexcept nogil:
        return 0.013 * self.n_samples * self.n_features * (self.n_features + 16.0) / self.n_threads

    cdef Py_ssize_t get_dense_copy_count(self) noexcept nogil:
        return 1 + self.n_threads  # one accumulator per thread


cdef class CallbackCosts(OperatorCosts):
    """Products computed in Python, at `vector_ns` per vector.

    `dense_costs` are those of the tiles from which the dense form can be written, if any.
    """

    cdef Py_ssize_t block_size
    cdef double vector_ns
    cdef OperatorCosts dense_costs

    def __init__(self, Py_ssize_t block_size, double vector_ns=0, OperatorCosts dense_costs=None):
        self.block_size, self.vector_ns, self.dense_costs = block_size, vector_ns, dense_costs

    cdef Py_ssize_t get_block_size(self, Py_ssize_t k) noexcept nogil:
        # Without a cost per vector, the time goes to scheduling, so more vectors are free.
        return self.block_size * (2 if k > self.block_size and not self.vector_ns else 1)

    cdef double estimate_matmat_ns(self, Py_ssize_t block_size) noexcept nogil:
        return 30_000 + block_size * self.vector_ns

    cdef double estimate_dense_ns(self) noexcept nogil:
        return INFINITY if self.dense_costs is None else self.dense_costs.estimate_dense_ns()


cdef double estimate_dense_solve_ns(Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """k eigenpairs by bisection, fitted to measurements for n from 8 to 4,000."""
    return n * (0.022 * n * n + (0.5 + 0.04 * k) * n + 100.0 + 45.0 * k)


cdef double estimate_dense_fit_ns(OperatorCosts costs, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Writing the dense form and solving it. Narrow registers slow this more than an iteration."""
    cdef double factor = 1 if kernels.lanes == 8 else 1.8
    return factor * (costs.estimate_dense_ns() + estimate_dense_solve_ns(n, k))


cdef double estimate_iteration_ns(
    OperatorCosts costs, Py_ssize_t n, Py_ssize_t block_size, Py_ssize_t basis_size
) noexcept nogil:
    """One product, and its orthogonalization against the basis."""
    cdef double flop_count = n * block_size * (basis_size + 4.0 * block_size)
    cdef double flop_ns = 0.09 if flop_count < 1e6 else 0.05
    return costs.estimate_matmat_ns(block_size) + flop_ns * flop_count + 500


cdef Py_ssize_t estimate_basis_size(Py_ssize_t k, Py_ssize_t block_size) noexcept nogil:
    """The basis size at convergence on real data, fitted for k from 1 to 100."""
    return <Py_ssize_t>(2.5 * k + 7 * block_size + 9 * sqrt(k))


cdef Py_ssize_t choose_float32_block_size(Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Returns 0 where writing a float32 copy and refining its result cost more than they save."""
    if n < 120 + 30 * k:
        return 0
    return 2 if k <= (32 if n < 4500 else 4) else 4


cdef bint prefers_preconditioner_to_float32(Py_ssize_t n) noexcept nogil:
    """A larger matrix has a larger sample, and its copy no longer stays in the cache."""
    return n >= 3500


cdef double estimate_dense_metric_ns(Py_ssize_t term_count, bint has_division) noexcept:
    """One distance between dense rows, on one thread."""
    return 0.3 + term_count * (0.2 if has_division else 0.03)


cdef double estimate_sparse_metric_ns(double shared_feature_count) noexcept:
    """One distance between sparse rows, on one thread."""
    return 1 + 0.7 * shared_feature_count
