# The mean of |u − v| / 2 over the variants that are called in both rows.

cdef enum:
    MISSING_CODE = 1

# For `accumulate_lookups`: the allele differences of two bytes of PLINK codes, and the number of
# bits that two bytes share.
cdef uint8_t[256 * 32] ALLELE_DIFFERENCES, SHARED_BITS


cdef void fill_lookup_tables() noexcept:
    cdef int index, u, v, shift, a, b
    for index in range(256 * 32):
        u, v = index // 32 >> 4 * (index // 16 % 2) & 15, index % 16
        SHARED_BITS[index] = popcount(u & v)
        for shift in range(0, 4, 2):
            a, b = u >> shift & 3, v >> shift & 3
            if a != MISSING_CODE and b != MISSING_CODE:
                ALLELE_DIFFERENCES[index] += popcount(a ^ b)


fill_lookup_tables()


cdef class GenotypeSource(DenseMetricSource):
    """The rows of `table` are contiguous 64-bit words of 32 PLINK codes, viewed as float64."""

    # Byte panels: of the codes, and of one bit per called variant, which are half as long.
    cdef uint8_t* codes
    cdef uint8_t* masks
    cdef Py_ssize_t length
    cdef bint has_equal_masks
    # The number of variants that each pair shares, or -1 if the pairs differ in it.
    cdef Py_ssize_t shared_count

    def __init__(self, MetricKernel kernel, table, GenotypeSource others=None):
        DenseMetricSource.__init__(self, kernel, np.ascontiguousarray(table), others)
        self.length, self.tile_width = 8 * self.n_features, 8 * BYTE_PANEL_WIDTH

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        cdef Py_ssize_t panel_count = (self.n_rows + BYTE_PANEL_WIDTH - 1) // BYTE_PANEL_WIDTH
        cdef Py_ssize_t size = panel_count * BYTE_PANEL_WIDTH * self.n_features
        cdef Py_ssize_t top, index, offset
        cdef const uint8_t* other_masks
        self.workspace.reserve(size + size // 2)
        self.codes = <uint8_t*>self.workspace.take(size)
        self.masks = <uint8_t*>self.workspace.take(size // 2)
        self.has_equal_masks = True
        for index in range(panel_count):
            top = index * BYTE_PANEL_WIDTH
            self.write_panel(top, min(BYTE_PANEL_WIDTH, self.n_rows - top))

        self.shared_count, other_masks = -1, self.masks
        if self.rectangular:
            other_masks = (<GenotypeSource>self.others).masks
            if not (<GenotypeSource>self.others).has_equal_masks:
                return 0
        if self.has_equal_masks and self.n_rows:
            self.shared_count = 0
            for index in range(self.length // 2):
                offset = index * BYTE_PANEL_WIDTH
                self.shared_count += popcount(self.masks[offset] & other_masks[offset])
        return 0

    cdef void write_panel(self, Py_ssize_t top, Py_ssize_t row_count) noexcept nogil:
        cdef uint8_t* codes = self.codes + top * self.length
        cdef uint8_t* masks = self.masks + top * self.length // 2
        cdef const char* row
        cdef Py_ssize_t word, r, index
        cdef uint8_t first_mask, unequal = 0
        for word in range(self.n_features):
            memset(codes, 0, 8 * BYTE_PANEL_WIDTH)
            for r in range(row_count):
                row = self.layout.data + (top + r) * self.layout.row_stride + 8 * word
                for index in range(8):
                    codes[index * BYTE_PANEL_WIDTH + r] = row[index]
            for index in range(4):
                for r in range(BYTE_PANEL_WIDTH):
                    masks[r] = mask_called(codes[r]) + 2 * mask_called(codes[BYTE_PANEL_WIDTH + r])
                first_mask = self.masks[(4 * word + index) * BYTE_PANEL_WIDTH]
                for r in range(row_count):
                    unequal |= masks[r] ^ first_mask
                codes += 2 * BYTE_PANEL_WIDTH
                masks += BYTE_PANEL_WIDTH
        self.has_equal_masks &= unequal == 0

    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil:
        cdef MatrixView out = use_buffer(tile, buffer)
        cdef double* workspace = allocate_tile(tile, out.stride)
        cdef MatrixView shared = MatrixView(workspace - tile.left, tile.height, out.stride)
        cdef const uint8_t* codes = self.codes
        cdef const uint8_t* masks = self.masks
        cdef Py_ssize_t r, j
        if self.rectangular:
            codes, masks = (<GenotypeSource>self.others).codes, (<GenotypeSource>self.others).masks
        memset(buffer, 0, tile.height * out.stride * sizeof(double))
        kernels.accumulate_lookups(tile, ALLELE_DIFFERENCES, self.codes, codes, self.length, out)
        if self.shared_count < 0:
            kernels.accumulate_lookups(
                tile, SHARED_BITS, self.masks, masks, self.length // 2, shared
            )
        for r in range(tile.height):
            for j in range(tile.start[r], tile.stop[r]):
                get_row(out, r)[j] /= 2 * (get_row(shared, r)[j] + max(self.shared_count, 0))
        free(workspace)
        return 0


cdef inline uint8_t mask_called(uint8_t codes) noexcept nogil:
    """The low bit of each code that is not 01."""
    return (~codes | codes >> 1) & 0x55
