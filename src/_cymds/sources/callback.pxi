# Distances computed by a Python function, one tile at a time.

cdef class CallbackSource(Source):
    """`compute_block(rows, columns)` takes two slices and returns that block of the matrix.

    Without `n_columns`, the matrix is symmetric.
    """

    cdef object compute_block

    def __init__(
        self, compute_block, double distance_ns, Py_ssize_t n, Py_ssize_t n_columns=-1,
        bint squared=False,
    ):
        self.compute_block, self.distance_ns, self.squared = compute_block, distance_ns, squared
        self.rectangular = n_columns >= 0
        self.n_rows, self.n_columns = n, n_columns if self.rectangular else n
        # A tile takes at most 10 ms, so that signals are handled. For a slow function, short tiles
        # waste fewer evaluations below the diagonal.
        self.tile_height = MAX_TILE_ROWS if distance_ns < 500 else 8
        self.tile_width = min(max(<Py_ssize_t>(1e7 / distance_ns) // self.tile_height, 8), 512) & ~7

    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil:
        cdef Py_ssize_t left = tile.start[0], r
        cdef ArrayLayout layout
        use_buffer(tile, buffer)
        with gil:
            block = self.compute_block(
                slice(tile.top, tile.top + tile.height), slice(left, tile.right)
            )
            layout = get_layout(block, False)
            for r in range(tile.height):
                read_as_float64(
                    &layout, layout.data + r * layout.row_stride, <double*>tile.rows[r] + left,
                    tile.right - left,
                )
        return 0


cdef MatrixView use_buffer(Tile* tile, double* buffer) noexcept nogil:
    """Point the rows of the tile to the buffer, and return them as a view."""
    cdef Py_ssize_t r
    tile.is_float32 = False
    for r in range(tile.height):
        tile.rows[r] = get_buffer_row(tile, buffer, r)
    return MatrixView(get_buffer_row(tile, buffer, 0), tile.height, get_buffer_stride(tile))
