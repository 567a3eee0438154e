# xᵀAx for many vectors x. Over one triangle this takes half the arithmetic of the products Ax.

cdef enum:
    # Columns of a tile that are squared at once, and then stay in the second-level cache.
    PANEL_WIDTH = 384
    # Avoids that all rows map to the same cache sets.
    PANEL_STRIDE = PANEL_WIDTH + 8
    VECTOR_GROUP_SIZE = 32


def compute_quadratic_forms(
    Source source, ThreadPool pool, ElementTransform transform, bint symmetrize, x
):
    """Return xᵀAx for each row of x."""
    cdef QuadraticFormReduction reduction = QuadraticFormReduction(source, pool)
    cdef Py_ssize_t count = len(x), stride = pad_length(source.n_rows) | 8
    cdef Workspace vectors = Workspace()
    reduction.count, reduction.x = count, MatrixView(vectors.reserve(count * stride), count, stride)
    copy_from_array(reduction.x, source.n_rows, x)
    return 2 * reduction.compute_sums(
        transform, symmetrize, MAX_TILE_ROWS * (PANEL_STRIDE + VECTOR_GROUP_SIZE)
    )


cdef class QuadraticFormReduction(PairSumReduction):
    cdef MatrixView x

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        cdef double* sums = self.get_sums(partition_index)
        cdef Py_ssize_t left = tile.left, height = pad_length(tile.height), width, r, j
        cdef MatrixView panel = MatrixView(sums + pad_length(self.count), height, PANEL_STRIDE)
        cdef ElementTransform transform = self.transform
        while left < tile.right:
            width = min(pad_length(tile.right - left), PANEL_WIDTH)
            for r in range(height):
                for j in range(width):
                    get_row(panel, r)[j] = get_entry(tile, &transform, r, left + j)
            self.add_panel(panel, tile.top, left, width, sums)
            self.pool.advance(partition_index, 0)
            left += width
        return 0

    cdef void add_panel(
        self, MatrixView panel, Py_ssize_t top, Py_ssize_t left, Py_ssize_t width, double* sums
    ) noexcept nogil:
        cdef Py_ssize_t first = 0, height = panel.row_count, c
        cdef double* products = get_row(panel, height)
        cdef MatrixView group
        while first < self.count:
            group = slice_rows(self.x, first, min(VECTOR_GROUP_SIZE, self.count - first))
            group.data += left
            memset(products, 0, group.row_count * height * sizeof(double))
            kernels.gemm_nt(group, panel, width, products)
            for c in range(group.row_count):
                sums[first + c] += dot(
                    products + c * height, get_row(self.x, first + c) + top, height
                )
            first += group.row_count
