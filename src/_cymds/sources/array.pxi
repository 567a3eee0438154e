# Distances in memory: the caller's array, or a cached triangle.

cdef class ArraySource(Source):
    """A square matrix or condensed vector of n samples; if `stacked`, an array or list of them.

    With `n_columns`, an n × n_columns matrix, or the first n rows of a condensed vector of
    `n_columns` samples.
    """

    def __init__(
        self, data, Py_ssize_t n, bint squared=False, bint stacked=False, Py_ssize_t n_columns=-1
    ):
        cdef ArrayLayout* layouts
        cdef Py_ssize_t item
        self.data = data
        self.squared = squared
        self.rectangular = n_columns >= 0
        self.n_rows, self.n_columns = n, n_columns if self.rectangular else n
        self.tile_height, self.tile_width = 16, 1024
        if isinstance(data, list):
            self.condensed = data[0].ndim == 1
            self.item_layouts = Workspace()
            layouts = <ArrayLayout*>self.item_layouts.reserve(len(data) * sizeof(ArrayLayout) // 8)
            for item in range(len(data)):
                layouts[item] = get_layout(data[item], False)
        else:
            self.condensed = data.ndim - stacked == 1
            self.stack_layout = get_layout(data, stacked)
        self.two_sided = not (self.condensed or self.rectangular)

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        cdef ArrayLayout layout = self.stack_layout
        if self.item_layouts is None:
            layout.data += item * layout.item_stride
        else:
            layout = (<ArrayLayout*>self.item_layouts.data)[item]
        if self.two_sided and llabs(layout.row_stride) < llabs(layout.column_stride):
            # Fortran order: the transpose has the same embedding.
            layout.row_stride, layout.column_stride = layout.column_stride, layout.row_stride
        self.layout, self.in_place = layout, is_native_float(&layout)
        return 0

    cdef const char* get_row_address(self, Py_ssize_t i) noexcept nogil:
        """The address of entry (i, 0), extrapolated in a condensed vector."""
        if self.condensed:
            return (
                self.layout.data
                + self.layout.column_stride * get_condensed_offset(self.n_columns, i)
            )
        return self.layout.data + i * self.layout.row_stride

    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil:
        cdef Py_ssize_t r, start
        cdef const char* row
        tile.is_float32 = self.in_place and self.layout.dtype == Dtype.FLOAT32
        for r in range(tile.height):
            row, start = ArraySource.get_row_address(self, tile.top + r), tile.start[r]
            if self.in_place:
                tile.rows[r] = row
            else:
                tile.rows[r] = get_buffer_row(tile, buffer, r)
                read_as_float64(
                    &self.layout, row + start * self.layout.column_stride,
                    <double*>tile.rows[r] + start, tile.stop[r] - start,
                )
        return 0

    cdef double read_entry(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        cdef const char* row = ArraySource.get_row_address(self, i)
        cdef double value
        read_as_float64(&self.layout, row + j * self.layout.column_stride, &value, 1)
        return value


cdef class CachedSource(ArraySource):
    """Stores the upper triangle of `inner` during the first pass, and reads it in later ones."""

    cdef Source inner
    cdef Workspace triangle
    cdef Py_ssize_t item

    def __init__(self, Source inner):
        self.inner = inner
        self.n_rows = self.n_columns = inner.n_rows
        self.tile_height, self.tile_width = inner.tile_height, inner.tile_width
        self.condensed = True
        self.triangle = Workspace()

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        if self.in_place and item == self.item:
            return 0
        self.item = item
        self.inner.select_item(item)
        self.squared = self.inner.squared
        self.has_invalid_rows = self.inner.has_invalid_rows
        self.has_undefined_pairs = self.inner.has_undefined_pairs
        self.layout.data = <char*>self.triangle.reserve(self.n_rows * (self.n_rows - 1) // 2)
        self.layout.dtype = Dtype.FLOAT64
        self.layout.itemsize = self.layout.column_stride = sizeof(double)
        self.in_place = False
        return 0

    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil:
        cdef Py_ssize_t r
        if self.in_place:
            return ArraySource.read_tile(self, tile, buffer)
        self.inner.read_tile(tile, buffer)
        for r in range(tile.height):
            memcpy(
                <double*>self.get_row_address(tile.top + r) + tile.start[r],
                <const double*>tile.rows[r] + tile.start[r],
                (tile.stop[r] - tile.start[r]) * sizeof(double),
            )
        return 0

    cdef void finish_pass(self) noexcept nogil:
        self.in_place = True

    cdef double read_entry(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        return ArraySource.read_entry(self, i, j) if self.in_place else self.inner.read_entry(i, j)
