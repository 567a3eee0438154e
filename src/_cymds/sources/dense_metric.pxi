# Distances between the rows of dense tables, which are packed into panels for the kernel.

# A multiple of the register tile on every instruction set; a tile then takes 100 kB.
cdef Py_ssize_t METRIC_TILE_WIDTH = 192
# For fewer features, converting the integer sums costs as much as packing counts saves.
cdef Py_ssize_t MIN_COUNT_FEATURES = 8


cdef class DenseMetricSource(MetricSource):
    """Distances among the rows of a table or of each table of a stack, or from them to `others`.

    `others` must come from `pack`. Any number of sources and threads may share it.
    """

    cdef object table
    cdef DenseMetricSource others
    cdef ArrayLayout layout
    cdef Workspace workspace
    # The result of packing: the term that reads the panels, and the number of words per row.
    cdef MetricTerm term
    cdef Py_ssize_t term_count
    cdef Panels panels, column_panels
    cdef RowCounts row_counts
    cdef double spread
    # Small non-negative integers are packed four to a word, where their sums are exact.
    cdef bint allows_counts, has_counts
    # The same table without that packing, for use as `others` of rows that are not counts.
    cdef DenseMetricSource float_copy

    def __init__(self, MetricKernel kernel, table, DenseMetricSource others=None):
        MetricSource.__init__(self, kernel, table.shape[table.ndim - 1])
        self.table, self.others, self.rectangular = table, others, others is not None
        self.layout = get_layout(table, table.ndim == 3)
        self.n_rows = table.shape[table.ndim - 2]
        self.n_columns = others.n_rows if self.rectangular else self.n_rows
        self.allows_counts = (
            self.n_features >= MIN_COUNT_FEATURES and kernel.row_transform in (RAW, SUMMED)
            and kernel.term in (MetricTerm.SQUARED_DIFFERENCE, MetricTerm.ABSOLUTE_DIFFERENCE)
        )
        self.tile_height, self.tile_width = MAX_TILE_ROWS, METRIC_TILE_WIDTH
        self.distance_ns = kernel.estimate_distance_ns(self.n_features)
        self.workspace = Workspace()

    def pack(self):
        """Pack the table, and return this source for use as `others`."""
        self.select_item(0)
        return self

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        cdef bint is_other_float = self.rectangular and not self.others.has_counts
        cdef double factor
        if is_other_float or not (self.allows_counts and self.write_panels(item, True)):
            self.write_panels(item, False)
        if self.rectangular:
            self.select_columns()
        self.set_validity(
            self.row_counts, self.others.row_counts if self.rectangular else self.row_counts
        )
        self.spread = 1  # counts need no rescaling
        if self.kernel.is_squared_euclidean and not self.has_counts:
            self.spread = self.compute_spread(MIN_SQUARED_SPREAD)
            if self.rectangular:
                self.spread = max(self.spread, self.others.spread)
            self.has_invalid_rows |= 0 < self.spread < MIN_SQUARED_SPREAD
        if self.kernel.is_euclidean:
            if not self.has_counts:
                self.spread = (
                    self.others.spread if self.rectangular else self.compute_spread(INFINITY)
                )
            factor = self.set_euclidean_scale(self.spread)
            if factor != 1:
                kernels.scale_vector(
                    <double*>self.panels.data, pad_length(self.n_rows) * self.term_count, factor
                )
        return 0

    cdef int select_columns(self) except -1 nogil:
        """Take the columns from `others`, packed like the rows."""
        if self.others.has_counts and not self.has_counts:
            with gil:
                self.others = self.others.get_float_copy()
        self.column_panels = self.others.panels
        self.finalization.columns = self.others.finalization.rows
        return 0

    cdef DenseMetricSource get_float_copy(self):
        cdef DenseMetricSource source = self.float_copy
        if source is None:
            source = DenseMetricSource(self.kernel, self.table)
            source.allows_counts = False
            self.float_copy = source.pack()
        return source

    cdef bint write_panels(self, Py_ssize_t item, bint as_counts) except -1 nogil:
        """Pack eight rows at a time, and write their transpose as a panel.

        Returns False at the first row that cannot be packed `as_counts`.
        """
        cdef const char* first = self.layout.data + item * self.layout.item_stride
        cdef Py_ssize_t stride = pad_length(self.n_features) | 8, top, r, i, feature
        cdef double* buffer = self.allocate_panels(as_counts, 8 * stride)
        cdef double* panel = <double*>self.panels.data
        cdef double* row
        for top in range(0, self.n_rows, 8):
            for r in range(8):
                i, row = top + r, buffer + r * stride
                if i >= self.n_rows:
                    memset(row, 0, self.term_count * sizeof(double))
                    continue
                read_as_float64(
                    &self.layout, first + i * self.layout.row_stride, row, self.n_features
                )
                if not as_counts:
                    self.finalization.rows.statistics[i] = self.transform_row(
                        row, self.n_features, &self.row_counts
                    )
                elif not self.pack_count_row(row, i):
                    return False
                if self.term == MetricTerm.UNEQUAL_BITS:
                    pack_bits(row, self.n_features)
            for feature in range(self.term_count):
                for r in range(8):
                    panel[8 * feature + r] = buffer[r * stride + feature]
            panel += self.panels.panel_step
        return True

    cdef double* allocate_panels(self, bint as_counts, Py_ssize_t extra_size) except NULL nogil:
        """Select the term, reset the results of packing, and return `extra_size` more doubles."""
        cdef Py_ssize_t n = pad_length(self.n_rows)
        cdef double* values
        self.term, self.term_count = self.kernel.term, self.kernel.get_term_count(self.n_features)
        if self.kernel.row_transform == BINARIZED:
            self.term = MetricTerm.UNEQUAL_BITS
        elif as_counts:
            self.term_count = (self.n_features + 3) // 4
            self.term = (
                MetricTerm.COUNT_PRODUCT if self.term == MetricTerm.SQUARED_DIFFERENCE
                else MetricTerm.COUNT_MINIMUM
            )
        self.has_counts, self.row_counts = as_counts, RowCounts(0, 0)
        self.workspace.reserve(n * (self.term_count + 3) + extra_size)
        self.panels = Panels(self.workspace.take(n * self.term_count), 8 * self.term_count, 8)
        values = <double*>memset(self.workspace.take(3 * n), 0, 3 * n * sizeof(double))
        self.finalization.rows = RowValues(values, NULL, NULL)
        if as_counts:
            self.finalization.rows.totals = values + n
        self.column_panels, self.finalization.columns = self.panels, self.finalization.rows
        return self.workspace.take(extra_size)

    cdef bint pack_count_row(self, double* row, Py_ssize_t i) noexcept nogil:
        """Pack row i in place, unless it has other values or an integer sum could overflow."""
        cdef bint is_product = self.term == MetricTerm.COUNT_PRODUCT
        cdef double total = sum_values(row, self.n_features, is_product)
        cdef uint64_t bound = pack_counts(row, self.n_features)
        self.finalization.rows.totals[i] = total
        if self.kernel.row_transform == SUMMED:
            self.finalization.rows.statistics[i] = total
            self.row_counts.empty_count += total == 0
        if is_product:  # by Cauchy–Schwarz, no sum of products exceeds both totals
            return bound < 2**15 and total < 2.0**32
        return bound < 2**15 and min(total, bound * min(self.term_count, TERM_BLOCK_SIZE)) < 2**16

    cdef double compute_spread(self, double limit) noexcept nogil:
        """The maximum difference from the first row or, if all rows are equal, from zero.

        The search stops at the first row that exceeds `limit`.
        """
        cdef const double* first = self.panels.data
        cdef const double* row
        cdef double spread = 0
        cdef Py_ssize_t i, feature
        for i in range(self.n_rows):
            row = first + i // 8 * self.panels.panel_step + i % 8
            for feature in range(self.term_count):
                spread = max(spread, fabs(row[8 * feature] - first[8 * feature]))
            if spread > limit:
                break
        for feature in range(0 if spread else self.term_count):
            spread = max(spread, fabs(first[8 * feature]))
        return spread

    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil:
        cdef MatrixView out = use_buffer(tile, buffer)
        self.accumulate(tile, out)
        kernels.finalize_distances(tile, &self.finalization, out)
        return 0

    cdef int accumulate(self, const Tile* tile, MatrixView out) except -1 nogil:
        """Write the sums of the terms."""
        kernels.accumulate_terms(
            tile, self.term, self.panels, self.column_panels, self.term_count, True, out
        )
        return 0


cdef uint64_t pack_counts(double* row, Py_ssize_t count) noexcept nogil:
    """Pack a row into its leading words as 16-bit integers. It has space for a multiple of 8.

    Returns the bitwise OR of the values, which is at least 2⁵² unless all are natural numbers.
    """
    cdef uint64_t bits = 0, fractions = 0, word
    cdef uint16_t counts[8]
    cdef Py_ssize_t start, j
    memset(row + count, 0, (pad_length(count) - count) * sizeof(double))
    for j in range(pad_length(count)):
        # At 2⁵² the ulp is 1, so the sum is rounded to an integer, which is its mantissa.
        word = to_bits(row[j] + 2.0**52) ^ to_bits(2.0**52)
        bits |= word
        fractions |= to_bits(row[j] + 2.0**52 - 2.0**52 - row[j])
        memcpy(row + j, &word, sizeof(word))
    for start in range(0, count, 8):
        for j in range(8):
            counts[j] = <uint16_t>to_bits(row[start + j])
        memcpy(row + start // 4, counts, sizeof(counts))
    return bits | <uint64_t>(fractions != 0) << 52


cdef inline uint64_t to_bits(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    return bits


cdef void pack_bits(double* row, Py_ssize_t count) noexcept nogil:
    """Pack zeros and ones into the leading 64-bit words of the row."""
    cdef Py_ssize_t word, j
    cdef uint64_t bits
    for word in range((count + 63) // 64):
        bits = 0
        for j in range(64 * word, min(64 * word + 64, count)):
            bits = 2 * bits + <int>row[j]
        memcpy(row + word, &bits, sizeof(bits))
