# Distances between dense rows with missing values. The total over the features that both rows have
# is scaled to all features, so a pair without a shared feature is NaN.

cdef extern from * nogil:
    int popcount "__builtin_popcountll"(uint64_t word)


cdef class IncompleteMetricSource(DenseMetricSource):
    """The last `categorical_count` features are codes, which are compared for equality."""

    cdef Py_ssize_t categorical_count, mask_length
    # One bit per observed feature. The statistic of each row is its bit count.
    cdef Panels masks, column_masks
    cdef bint has_equal_masks
    # All masks of both sides are equal, so no pair needs its own count.
    cdef bint is_uniform
    cdef Workspace mask_workspace

    def __init__(
        self, MetricKernel kernel, table, IncompleteMetricSource others=None,
        Py_ssize_t categorical_count=0,
    ):
        DenseMetricSource.__init__(self, kernel, table, others)
        self.categorical_count, self.mask_workspace = categorical_count, Workspace()
        self.mask_length = (self.n_features + 63) // 64

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        cdef Py_ssize_t size = pad_length(self.n_rows) * self.mask_length
        cdef Py_ssize_t word
        DenseMetricSource.select_item(self, item)
        self.mask_workspace.reserve_zeros(size + 8)  # a register tile may start at the last row
        self.masks = Panels(self.mask_workspace.take(size), 8 * self.mask_length, 8)
        self.write_masks()
        self.is_uniform, self.column_masks = self.has_equal_masks, self.masks
        if self.rectangular and self.n_rows:
            self.column_masks = (<IncompleteMetricSource>self.others).masks
            self.is_uniform &= (<IncompleteMetricSource>self.others).has_equal_masks
            for word in range(self.mask_length):
                self.is_uniform &= (
                    to_bits(self.masks.data[8 * word])
                    == to_bits(self.column_masks.data[8 * word])
                )
        return 0

    cdef void write_masks(self) noexcept nogil:
        cdef Py_ssize_t top, word, r
        cdef const double* panel
        cdef double* masks
        cdef uint64_t bits
        self.has_equal_masks = True
        for top in range(0, self.n_rows, 8):
            panel = self.panels.data + top // 8 * self.panels.panel_step
            masks = <double*>self.masks.data + top // 8 * self.masks.panel_step
            for word in range(self.mask_length):
                for r in range(min(8, self.n_rows - top)):
                    bits = self.compute_mask(panel + r, word)
                    memcpy(masks + 8 * word + r, &bits, sizeof(bits))
                    self.finalization.rows.statistics[top + r] += popcount(bits)
                    self.has_equal_masks &= bits == to_bits(self.masks.data[8 * word])

    cdef inline uint64_t compute_mask(self, const double* row, Py_ssize_t word) noexcept nogil:
        cdef uint64_t bits = 0
        cdef Py_ssize_t j
        for j in range(64 * word, min(64 * word + 64, self.n_features)):
            bits = 2 * bits + (row[8 * j] == row[8 * j])
        return bits

    cdef double compute_spread(self, double limit) noexcept nogil:
        """The maximum difference from the first observed value of each feature."""
        cdef double spread = 0, first, value
        cdef Py_ssize_t i, feature
        for feature in range(self.n_features):
            first = NAN
            for i in range(self.n_rows):
                value = self.panels.data[i // 8 * self.panels.panel_step + 8 * feature + i % 8]
                first = first if first == first else value
                if fabs(value - first) > spread:
                    spread = fabs(value - first)
        return spread

    cdef int accumulate(self, const Tile* tile, MatrixView out) except -1 nogil:
        cdef Panels rows = self.panels, columns = self.column_panels
        cdef Py_ssize_t count = self.n_features - self.categorical_count
        kernels.accumulate_terms(tile, self.term, rows, columns, count, True, out)
        rows.data += 8 * count
        columns.data += 8 * count
        kernels.accumulate_terms(
            tile, MetricTerm.OBSERVED_UNEQUAL, rows, columns, self.categorical_count, count == 0,
            out,
        )
        return self.scale_totals(tile, out)

    cdef int scale_totals(self, const Tile* tile, MatrixView out) except -1 nogil:
        """Two rows with cᵢ and cⱼ observed features share (cᵢ + cⱼ − unequal mask bits) / 2."""
        cdef Py_ssize_t r, j
        cdef const double* column_counts = self.finalization.columns.statistics
        cdef double row_count, numerator = 2.0 * self.n_features
        cdef double* workspace = allocate_tile(tile, out.stride)
        cdef MatrixView unequal = MatrixView(workspace - tile.left, tile.height, out.stride)
        if not self.is_uniform:
            kernels.accumulate_terms(
                tile, MetricTerm.UNEQUAL_BITS, self.masks, self.column_masks, self.mask_length,
                True, unequal,
            )
        for r in range(tile.height):
            row_count = self.finalization.rows.statistics[tile.top + r]
            for j in range(tile.start[r], tile.stop[r]):
                get_row(out, r)[j] *= numerator / (
                    row_count + column_counts[j] - get_row(unequal, r)[j]
                )
        free(workspace)
        return 0


cdef double* allocate_tile(const Tile* tile, Py_ssize_t stride) except NULL nogil:
    """Return zeros for the rows of the tile, which the caller frees."""
    cdef double* buffer = <double*>calloc(pad_length(tile.height) * stride, sizeof(double))
    if buffer == NULL:
        with gil:
            raise MemoryError
    return buffer
