# The pass over the tiles that gives the raw stress of an embedding and its gradient.


cdef struct StressSums:
    double raw  # Σ w·(d − δ)²
    double moment  # Σ w·(d − δ)·d, which the kernels compute only in a curved space


cdef class StressReduction(TileReduction):
    """Each partition has a gradient, a cache line for its `StressSums`, and a spill area."""

    cdef StressArguments arguments
    cdef const double* weights
    cdef bint sums_residuals
    cdef Workspace workspace
    cdef Py_ssize_t size, partition_size

    def __cinit__(self):
        self.workspace = Workspace.__new__(Workspace)

    cdef int accumulate(
        self, const ElementTransform* transform, MatrixView x, Space space, bint sums_residuals,
        double* out, StressSums* sums,
    ) except -1 nogil:
        """Write half the gradient or, with `sums_residuals`, the raw stress of each sample.

        `transform` must load distances that are not squared.
        """
        cdef double* total
        self.arguments.x, self.arguments.space, self.sums_residuals = x, space, sums_residuals
        self.size = x.stride if sums_residuals else x.row_count * x.stride
        self.partition_size = self.size + 8 + 32 * x.row_count
        total = self.workspace.reserve(self.pool.size * self.partition_size)
        self.reduce(Region.UPPER, transform)
        sum_partitions(total, self.pool.size, self.partition_size, self.size + 2)
        memcpy(out, total, self.size * sizeof(double))
        sums[0] = StressSums(total[self.size], total[self.size + 1])
        return 0

    cdef double* get_accumulator(self, Py_ssize_t partition_index) noexcept nogil:
        return self.workspace.data + partition_index * self.partition_size

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        memset(self.get_accumulator(partition_index), 0, (self.size + 2) * sizeof(double))
        return TileReduction.run(self, partition_index)

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        cdef StressArguments arguments = self.arguments
        cdef const double* weights[MAX_TILE_ROWS]
        cdef Py_ssize_t r
        arguments.gradient = self.get_accumulator(partition_index)
        arguments.moment = arguments.gradient + self.size + 1
        arguments.spill = arguments.gradient + self.size + 8
        if self.weights != NULL:
            arguments.weights = weights
            for r in range(pad_length(tile.height)):
                weights[r] = self.weights + get_condensed_offset(self.source.n_rows, tile.top + r)
        if self.sums_residuals:
            kernels.sum_residuals(tile, &arguments)
        else:
            arguments.gradient[self.size] += kernels.compute_stress(tile, &arguments)
        return 0
