# Squaring and double-centering in one pass.

cdef class CenteringReduction(TileReduction):
    cdef int write(
        self, Region region, const ElementTransform* transform, const double* shifts,
        const double* sqrt_weights, MatrixView out,
    ) except -1 nogil:
        """Write one region and the diagonal of B to `out`, which may be the source's own matrix.

        bᵢⱼ = −½·√wᵢ·√wⱼ·(aᵢⱼ − shiftᵢ − shiftⱼ), where a shift is the mean of a row minus half the
        grand mean.
        """
        cdef Py_ssize_t i
        self.shifts, self.sqrt_weights, self.out = shifts, sqrt_weights, out
        self.reduce(region, transform)
        for i in range(out.row_count):
            out.data[i * out.stride + i] = sqrt_weights[i] * sqrt_weights[i] * shifts[i]
        return 0

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        kernels.center_tile(tile, &self.transform, self.shifts, self.sqrt_weights, self.out)
        return 0
