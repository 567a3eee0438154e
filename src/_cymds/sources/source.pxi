# The interface of all sources.

# Within 2^±100, the fourth powers of distances and of their rounding errors are normal numbers.
cdef int MAX_SAFE_EXPONENT = 100


cdef class Source:
    """Yields tiles of a distance matrix, or of each matrix of a stack in turn."""

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        """Select one matrix of the stack. Must precede the first read, even for a single matrix."""
        return 0

    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil:
        """Set `tile.rows` and `tile.is_float32`. Threads call this concurrently.

        `buffer` has a `get_buffer_row` for each row of the tile, rounded up to a multiple of 8.
        """
        raise NotImplementedError

    cdef void finish_pass(self) noexcept nogil:
        """Called after each complete pass."""

    cdef int load_tile(
        self, Tile* tile, const ElementTransform* transform, double* buffer
    ) except -1 nogil:
        """Read the tile, and convert its values if `transform.needs_conversion`."""
        cdef Py_ssize_t r, offset, line
        self.read_tile(tile, buffer)
        if transform.needs_conversion:
            # Rows may be short and far apart, so prefetch the first lines of all of them.
            offset = tile.left * (4 if tile.is_float32 else 8)
            for line in range(8 * tile.height * self.in_place):
                prefetch(<const char*>tile.rows[line // 8] + offset + 64 * (line % 8))
            for r in range(tile.height):
                kernels.transform_row(tile, r, transform, get_buffer_row(tile, buffer, r))
                tile.rows[r] = get_buffer_row(tile, buffer, r)
            tile.is_float32 = False
        return 0

    cdef double read_entry(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        """Return one value, as stored."""
        cdef Tile tile
        cdef double buffer[8 * 16]
        tile.top, tile.height, tile.left, tile.right = i, 1, j & ~7, j + 1
        tile.start[0], tile.stop[0] = j, j + 1
        self.read_tile(&tile, buffer)
        return get_tile_entry(&tile, 0, j)

    def read_entries(self, i, j, bint squared):
        """Return the entries (i, j) of the first item. `squared` says what the caller expects."""
        indices = np.array([i, j], np.intp)  # a copy: deserialized arrays may be misaligned
        values = np.empty(len(i))
        cdef const Py_ssize_t* rows = get_index_pointer(indices)
        cdef double* out = get_float64_pointer(values)
        cdef Py_ssize_t index, count = len(i)
        with nogil:
            self.select_item(0)
            for index in range(count):
                out[index] = self.read_entry(rows[index], rows[count + index])
        return np.sqrt(values) if self.squared and not squared else values


cdef int get_rescaling_exponent(double maximum, bint squared) noexcept nogil:
    """The even power of two that scales extreme distances to about 1, and 0 for all others."""
    cdef int exponent = 0
    if isfinite(maximum):
        frexp(maximum, &exponent)
    exponent = min(max(-exponent, -1000), 1000) // (2 + 2 * squared) * 2
    return exponent if not -MAX_SAFE_EXPONENT <= exponent <= MAX_SAFE_EXPONENT else 0
