# Σ(u − v)² = Σu² + Σv² − 2·Σu·v and Σ|u − v| = Σu + Σv − 2·Σmin(u, v). These expanded forms take
# one instruction less per feature, but their rounding errors are relative to the rows' totals.


cdef class ExpandedMetricSource(DenseMetricSource):
    """The distances among the rows of one table, whose term is a squared or absolute difference.

    The errors are small relative to the unweighted Gram matrix, but not relative to each distance:
    that of equal rows need not be 0.
    """

    def __init__(self, MetricKernel kernel, table):
        DenseMetricSource.__init__(self, kernel, table)

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        with gil:
            return self.pack_expanded(item)

    cdef int pack_expanded(self, Py_ssize_t item) except -1:
        cdef RowTransform transform = self.kernel.row_transform
        if transform in (NORMALIZED, STANDARDIZED) and self.write_panels(item, True):
            if self.has_little_cancellation():
                return 0
        DenseMetricSource.select_item(self, item)
        if self.has_counts or self.has_invalid_rows:
            return 0
        if transform == SUMMED:  # centering would lose the accuracy of pairs with small sums
            self.expand_term(self.finalization.rows.statistics)
            if not self.has_little_cancellation():
                self.term, self.finalization.rows.totals = self.kernel.term, NULL
        # Beyond this spread, a total could overflow where no distance does.
        elif transform != RAW or self.compute_spread(1e100) <= 1e100:
            self.expand_term(self.finalization.rows.statistics + pad_length(self.n_rows))
            self.center_panels()
        return 0

    cdef void expand_term(self, double* totals) noexcept nogil:
        cdef bint is_squared = self.term == MetricTerm.SQUARED_DIFFERENCE
        self.term = MetricTerm.PRODUCT if is_squared else MetricTerm.MINIMUM
        self.finalization.rows.totals = self.finalization.columns.totals = totals

    cdef bint pack_count_row(self, double* row, Py_ssize_t i) noexcept nogil:
        """For cosine and correlation, the finalizer normalizes and centers, as for sparse rows."""
        cdef RowValues* values = &self.finalization.rows
        cdef double total = 0, squared_norm
        if self.kernel.row_transform == STANDARDIZED:
            total = sum_values(row, self.n_features, False)
        if not DenseMetricSource.pack_count_row(self, row, i):
            return False
        if self.kernel.row_transform in (RAW, SUMMED):
            return True
        squared_norm = (values.totals[i] * self.n_features - total * total) / self.n_features
        values.scales = self.finalization.columns.scales = values.totals + pad_length(self.n_rows)
        values.scales[i] = 1 / sqrt(squared_norm)
        values.statistics[i] = total / sqrt(self.n_features * squared_norm)
        values.totals[i] /= squared_norm
        return 0 < values.totals[i] < MAX_CANCELLATION

    cdef int center_panels(self) except -1:
        """Subtract the mean row, and write the totals of the centered rows."""
        cdef Py_ssize_t panel_count = pad_length(self.n_rows) // 8, size = 8 * self.term_count
        cdef Py_ssize_t last_count = self.n_rows - 8 * (panel_count - 1), index, j, r
        cdef bint is_product = self.term == MetricTerm.PRODUCT
        cdef double[8] totals
        cdef double* panel
        # Both have the layout of a panel. Differences from the first row sum without cancellation.
        origin_array, sum_array = np.zeros((self.term_count, 8)), np.zeros((self.term_count, 8))
        cdef double* origin = get_float64_pointer(origin_array)
        cdef double* sums = get_float64_pointer(sum_array)
        for j in range(size):
            origin[j] = self.panels.data[j & ~7]
        for index in range(panel_count):
            panel = <double*>self.panels.data + index * size
            for j in range(size):
                if index < panel_count - 1 or j % 8 < last_count:
                    sums[j] += panel[j] - origin[j]
        origin_array += sum_array.sum(axis=1, keepdims=True) / self.n_rows
        for index in range(panel_count):
            panel = <double*>self.panels.data + index * size
            memset(totals, 0, sizeof(totals))
            for j in range(size):
                panel[j] -= origin[j]
            for j in range(self.term_count):
                for r in range(8):
                    totals[r] += panel[8 * j + r] * (panel[8 * j + r] if is_product else 1)
            memcpy(self.finalization.rows.totals + 8 * index, totals, sizeof(totals))
        return 0
