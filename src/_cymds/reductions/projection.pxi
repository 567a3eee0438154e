# The pass behind `transform`: the entries of new samples times the loadings of an embedding.

cdef enum:
    # The shape of the buffer for transformed entries, which stays in the L1 cache.
    ENTRY_ROWS = 8
    ENTRY_COLUMNS = 192
    # From this many components on, buffering the entries is faster than the symmetric product,
    # half of whose results a projection discards.
    MIN_BUFFERED_COMPONENTS = 5


def apply_loadings(
    Source source, ThreadPool pool, ElementTransform transform, loadings, diagonal=None,
    double tolerance=0,
):
    """Return A·loadings for a rectangular source, and a number that is negative if a value is.

    A row's distance to itself gives an entry of 0. It is the value v closest to the `diagonal`
    entry of its column, among those with |v| ≤ |diagonal| + `tolerance`. Both are in the units of
    the transform's v. Without `diagonal`, no value is special.
    """
    cdef Py_ssize_t m = source.n_rows, k = loadings.shape[1], offset = pad_length(m), c, i
    cdef ProjectionReduction reduction = ProjectionReduction(source, pool)
    cdef ValueRange value_range = ValueRange(0, 0)
    cdef Py_ssize_t stride = offset + pad_length(source.n_columns)
    cdef Workspace workspace = Workspace.__new__(Workspace)
    cdef MatrixView view = MatrixView(workspace.reserve_zeros(k * stride), k, stride)
    copy_from_array(MatrixView(view.data + offset, k, stride), source.n_columns, loadings.T)
    if diagonal is not None:
        diagonal = np.array(diagonal, np.float64)  # a copy: deserialized arrays may be misaligned
        self_columns, self_values = np.full(m, -1, np.intp), np.zeros(m)
        reduction.diagonal, reduction.tolerance = get_float64_pointer(diagonal), tolerance
        reduction.self_columns = get_index_pointer(self_columns)
        reduction.self_values = get_float64_pointer(self_values)
    products = np.zeros((m, k))
    cdef double* out = get_float64_pointer(products)
    if k >= MIN_BUFFERED_COMPONENTS:
        reduction.out, reduction.loadings = out, MatrixView(view.data + offset, k, stride)
    with nogil:
        source.select_item(0)
        if source.has_invalid_rows:
            for i in range(m * k):
                out[i] = NAN
        elif reduction.out != NULL:
            reduction.reduce(WHOLE, &transform)
            value_range.minimum = -reduction.has_negative_values
        else:
            reduction.multiply(WHOLE, &transform, view, view, &value_range)
            for i in range(m):
                for c in range(k):
                    out[i * k + c] = get_row(view, c)[i]
    if transform.constant:
        products += transform.constant * loadings.sum(axis=0)
    if diagonal is not None:
        rows = np.flatnonzero(self_columns >= 0)
        v = self_values[rows, None]
        entries = (transform.quadratic * v + transform.linear) * v + transform.constant
        products[rows] -= entries * loadings[self_columns[rows]]
    return products, value_range.minimum


cdef class ProjectionReduction(ProductReduction):
    # NULL if distances of samples to themselves need no detection.
    cdef const double* diagonal
    cdef double tolerance
    # For each row, the column of its distance to itself or -1, and that distance.
    cdef Py_ssize_t* self_columns
    cdef double* self_values
    # The m × k result, if entries are buffered; otherwise NULL.
    cdef double* out
    cdef MatrixView loadings
    cdef bint has_negative_values

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        if self.out == NULL:
            return ProductReduction.run(self, partition_index)
        return TileReduction.run(self, partition_index)

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        cdef const double* diagonal = self.diagonal
        cdef Py_ssize_t r, j
        cdef double value
        for r in range(tile.height if diagonal != NULL else 0):
            for j in range(tile.left, tile.right):
                value = get_tile_entry(tile, r, j)
                if abs(value) <= abs(diagonal[j]) + self.tolerance:
                    self.keep_closest(tile.top + r, j, value)
        if self.out == NULL:
            return ProductReduction.visit_tile(self, tile, partition_index)
        for j in range((tile.right - tile.left + ENTRY_COLUMNS - 1) // ENTRY_COLUMNS):
            for r in range(pad_length(tile.height) // ENTRY_ROWS):
                self.multiply_entries(tile, r * ENTRY_ROWS, tile.left + j * ENTRY_COLUMNS)
        return 0

    cdef void multiply_entries(
        self, const Tile* tile, Py_ssize_t top, Py_ssize_t left
    ) noexcept nogil:
        cdef double buffer[ENTRY_ROWS * ENTRY_COLUMNS]
        cdef Py_ssize_t height = min(ENTRY_ROWS, tile.height - top)
        cdef MatrixView entries = MatrixView(&buffer[0], height, ENTRY_COLUMNS)
        cdef MatrixView loadings = self.loadings
        cdef Py_ssize_t width = min(ENTRY_COLUMNS, tile.right - left), r, j
        cdef double quadratic = self.transform.quadratic, linear = self.transform.linear, v
        cdef long long bits, signs = 0
        cdef double* row
        for r in range(entries.row_count):
            row = get_row(entries, r)
            for j in range(width):
                v = get_tile_entry(tile, top + r, left + j)
                memcpy(&bits, &v, sizeof(bits))
                signs |= bits  # the sign bits; −0.0 also sets one
                row[j] = (quadratic * v + linear) * v
            for j in range(width, pad_length(width)):
                row[j] = 0
        if signs < 0:
            self.has_negative_values = True
        loadings.data += left
        kernels.gemm_nt(
            entries, loadings, pad_length(width), self.out + (tile.top + top) * loadings.row_count
        )

    cdef void keep_closest(self, Py_ssize_t row, Py_ssize_t column, double value) noexcept nogil:
        cdef Py_ssize_t best = self.self_columns[row]
        cdef double error = abs(value - self.diagonal[column])
        if best < 0 or error < abs(self.self_values[row] - self.diagonal[best]):
            self.self_columns[row], self.self_values[row] = column, value
