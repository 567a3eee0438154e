# Distances between the rows of sparse tables, at a cost proportional to their shared features.
#
# The total of a pair is the sum of the two rows' totals against a zero row, minus a correction for
# each feature that both rows have.

# A square root would amplify the rounding error of a total below this proportion of the two rows'.
cdef double CANCELLATION_RTOL = 1e-6


cdef class SparseMetricSource(MetricSource):
    """Distances among the rows of a canonical CSR table, or from them to the rows of `others`.

    The kernel must be additive.
    """

    cdef list arrays
    cdef CsrView rows, columns
    # The transpose of the column side: for each feature, the columns that have it.
    cdef CsrView features

    def __init__(self, MetricKernel kernel, table, others=None):
        cdef double factor = 1
        cdef RowCounts row_counts = RowCounts(0, 0), column_counts = row_counts
        MetricSource.__init__(self, kernel, table.shape[1])
        self.arrays = []
        self.rectangular = others is not None
        columns = others if self.rectangular else table
        self.n_rows, self.n_columns = table.shape[0], columns.shape[0]
        if kernel.is_euclidean:
            factor = self.set_euclidean_scale(np.abs(columns.data).max(initial=0))
        columns = columns * factor  # a copy, which is transformed in place
        self.rows = self.columns = self.get_csr_view(columns)
        self.finalization.columns = self.transform_rows(self.n_columns, &column_counts)
        self.finalization.rows = self.finalization.columns
        if self.rectangular:
            self.rows = self.get_csr_view(table * factor)
            self.finalization.rows = self.transform_rows(self.n_rows, &row_counts)
        self.set_validity(row_counts if self.rectangular else column_counts, column_counts)
        if kernel.is_squared_euclidean and not self.rectangular:
            self.has_invalid_rows |= 0 < np.abs(columns.data).max(initial=0) < MIN_SQUARED_SPREAD
        features = columns.tocsc()
        self.features = self.get_csr_view(features)
        # Wide tiles, because each tile needs a binary search per feature of its rows.
        self.tile_height, self.tile_width = 8, 8192
        self.distance_ns = estimate_sparse_distance_ns(np.diff(features.indptr) / self.n_columns)

    cdef RowValues transform_rows(self, Py_ssize_t n, RowCounts* counts) except *:
        """Transform the n rows of `rows` in place."""
        cdef double* totals = get_float64_pointer(self.keep_alive(np.zeros(2 * pad_length(n))))
        cdef double* statistics = totals + pad_length(n)
        cdef Py_ssize_t i, count
        cdef double* values
        for i in range(n):
            values = <double*>self.rows.values + self.rows.starts[i]
            count = self.rows.starts[i + 1] - self.rows.starts[i]
            statistics[i] = self.transform_row(values, count, counts)
            totals[i] = kernels.sum_sparse_terms(
                self.kernel.term, get_sparse_row(self.rows, i), SparseRow(NULL, NULL, 0)
            )
        return RowValues(statistics, totals, NULL)

    cdef CsrView get_csr_view(self, table) except *:
        return CsrView(
            get_index_pointer(self.keep_alive(table.indptr.astype(np.intp, copy=False))),
            get_index_pointer(self.keep_alive(table.indices.astype(np.intp, copy=False))),
            get_float64_pointer(self.keep_alive(table.data)),
        )

    cdef keep_alive(self, array):
        self.arrays.append(array)
        return array

    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil:
        cdef MatrixView out = use_buffer(tile, buffer)
        cdef Finalization finalization = self.finalization
        memset(buffer, 0, out.row_count * out.stride * sizeof(double))
        kernels.accumulate_sparse_terms(tile, self.kernel.term, self.rows, self.features, out)
        if self.kernel.takes_square_root:
            self.compute_accurate_totals(tile, out)
            finalization.rows.totals = NULL
        kernels.finalize_distances(tile, &finalization, out)
        return 0

    cdef void compute_accurate_totals(self, const Tile* tile, MatrixView out) noexcept nogil:
        """Replace each sum of corrections by the total, which is summed directly if it cancels."""
        cdef const double* column_totals = self.finalization.columns.totals
        cdef Py_ssize_t r, i, j
        cdef double* row
        cdef double bound
        for r in range(tile.height):
            i, row = tile.top + r, get_row(out, r)
            for j in range(tile.start[r], tile.stop[r]):
                bound = self.finalization.rows.totals[i] + column_totals[j]
                row[j] = bound - 2 * row[j]
                if row[j] < CANCELLATION_RTOL * bound:
                    row[j] = kernels.sum_sparse_terms(
                        self.kernel.term, get_sparse_row(self.rows, i),
                        get_sparse_row(self.columns, j),
                    )


cdef inline SparseRow get_sparse_row(CsrView table, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t start = table.starts[i]
    return SparseRow(table.indices + start, table.values + start, table.starts[i + 1] - start)


def estimate_sparse_distance_ns(densities):
    """The cost of one distance. `densities` has each feature's proportion of non-zero values."""
    return estimate_sparse_metric_ns(np.square(densities).sum())
