# The float32 copy of the Gram matrix.

cdef class Float32Gram(Float32Matrix):
    cdef GramOperator gram
    cdef Float32Centering centering

    def __init__(self, GramOperator gram, Source source, ThreadPool pool):
        Float32Matrix.__init__(self, gram.size, pool)
        self.gram, self.centering = gram, Float32Centering(source, pool)

    cdef bint is_supported(self) noexcept nogil:
        cdef bint is_zero = self.gram.tolerance.background_norm == 0
        return not (is_zero or self.gram.symmetrize or self.gram.is_graded())

    cdef int write_upper(self) except -1 nogil:
        cdef const double* shifts = self.gram.compute_shifts()
        cdef Py_ssize_t i
        self.scale = self.size / self.gram.tolerance.background_norm  # makes entries of about 1
        self.centering.shifts, self.centering.sqrt_weights = shifts, self.gram.sqrt_weights
        self.centering.out, self.centering.scale = self.triangle, self.scale
        self.gram.pass_count += 1
        self.centering.reduce(Region.UPPER, &self.gram.transform)
        for i in range(self.size):
            get_float32_row(self.triangle, i)[i] = self.scale * self.gram.weights[i] * shifts[i]
        return 0

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        self.gram.pass_count += 1
        return Float32Matrix.matmat(self, x, y)


cdef class Float32Centering(TileReduction):
    cdef const double* shifts
    cdef const double* sqrt_weights
    cdef Float32Triangle out
    cdef double scale

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        kernels.center_tile_to_float32(
            tile, &self.transform, self.shifts, self.sqrt_weights, self.scale, self.out
        )
        return 0
