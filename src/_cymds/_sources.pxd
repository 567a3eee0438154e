from _cymds._runtime cimport Workspace, kernels
from _cymds.kernels.interface cimport Dtype, ElementTransform, Tile

# sources/layout.pxi

cdef struct ArrayLayout:
    # The memory layout of an array of one to three dimensions. Strides are in bytes.
    const char* data
    Py_ssize_t item_stride, row_stride, column_stride
    Py_ssize_t itemsize
    Dtype dtype
    bint byte_swapped, aligned


cdef ArrayLayout get_layout(array, bint stacked) except *


cdef inline bint is_native_float(const ArrayLayout* layout) noexcept nogil:
    """Whether the kernels can load rows directly: contiguous floats in native byte order."""
    return (
        layout.dtype in (Dtype.FLOAT64, Dtype.FLOAT32) and layout.aligned
        and layout.column_stride == layout.itemsize and not layout.byte_swapped
    )


cdef inline void read_as_float64(
    const ArrayLayout* layout, const char* first, double* out, Py_ssize_t count
) noexcept nogil:
    """Convert `count` values of a row, starting at the address `first`."""
    kernels.convert_to_float64(
        first, layout.column_stride, layout.dtype, layout.byte_swapped, out, count
    )

# sources/source.pxi

cdef class Source:
    cdef readonly Py_ssize_t n_rows, n_columns
    # The values are squared distances.
    cdef readonly bint squared
    # Rows and columns are different samples.
    cdef readonly bint rectangular
    # The diagonal and the lower triangle are stored too, and must be validated.
    cdef readonly bint two_sided
    # Entry (i, i + diagonal_offset) pairs a sample with itself. Non-zero only in a block.
    cdef public Py_ssize_t diagonal_offset
    # Set by `select_item`: a row is not finite, or is outside the domain of the metric.
    cdef readonly bint has_invalid_rows
    # Set by `select_item`: the metric is 0/0 for a pair of all-zero rows.
    cdef readonly bint has_undefined_pairs
    # `read_tile` returns pointers to persistent memory and needs no buffer.
    cdef bint in_place
    # The shape of a buffered tile: multiples of 8, with at most MAX_TILE_ROWS rows.
    cdef Py_ssize_t tile_height, tile_width
    # The estimated time to compute one distance on one thread; 0 if it is stored.
    cdef readonly double distance_ns

    cdef int select_item(self, Py_ssize_t item) except -1 nogil
    cdef int read_tile(self, Tile* tile, double* buffer) except -1 nogil
    cdef void finish_pass(self) noexcept nogil
    cdef int load_tile(
        self, Tile* tile, const ElementTransform* transform, double* buffer
    ) except -1 nogil
    cdef double read_entry(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil


cdef int get_rescaling_exponent(double maximum, bint squared) noexcept nogil


cdef inline Py_ssize_t get_buffer_stride(const Tile* tile) noexcept nogil:
    """Whole cache lines, plus one so that rows map to different cache sets."""
    return (tile.right - tile.left + 15) & ~7


cdef inline double* get_buffer_row(const Tile* tile, double* buffer, Py_ssize_t r) noexcept nogil:
    """Row r of a tile's buffer, offset so that it is indexed by the columns of the matrix."""
    return buffer + r * get_buffer_stride(tile) - tile.left


cdef inline double get_tile_entry(const Tile* tile, Py_ssize_t r, Py_ssize_t j) noexcept nogil:
    if tile.is_float32:
        return (<const float*>tile.rows[r])[j]
    return (<const double*>tile.rows[r])[j]


cdef inline Py_ssize_t get_condensed_offset(Py_ssize_t n, Py_ssize_t i) noexcept nogil:
    """Entry (i, j) of a condensed vector is at this offset plus j."""
    return i * (2 * n - i - 3) // 2 - 1

# sources/array.pxi

cdef class ArraySource(Source):
    cdef object data
    cdef bint condensed
    cdef ArrayLayout stack_layout, layout
    cdef Workspace item_layouts

    cdef const char* get_row_address(self, Py_ssize_t i) noexcept nogil
