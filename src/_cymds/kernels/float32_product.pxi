# The symmetric product in float32, which has twice the lanes and half the bytes of float64.

cdef inline void multiply_float32_strip(
    Float32Triangle matrix, Py_ssize_t top, const float* x, float* column_sums, MatrixView y
) noexcept nogil:
    """STRIP rows times two vectors. Row sums are added to y."""
    cdef Py_ssize_t length = matrix.length, j = top & ~15
    cdef Py_ssize_t stride = length + 16 - j
    cdef const float* rows = get_float32_row(matrix, top)
    cdef fvec x_rows[2][STRIP]
    cdef fvec y_rows[2][STRIP]
    cdef fvec entries[STRIP]
    cdef fvec x_column, y_column, total
    cdef int c, r
    for c in range(2):
        for r in range(STRIP):
            x_rows[c][r], y_rows[c][r] = splat_float(x[c * length + top + r]), splat_float(0)
    while j < length:
        for r in range(STRIP):
            entries[r] = (<const fvec*>(rows + r * stride + j))[0]
        # The next strip, in the order of memory.
        for r in range((STRIP * LANES + 7) // 8):
            prefetch(rows + (top & ~15) + STRIP * (stride + j - (top & ~15)) + 16 * r)
        for c in range(2):
            x_column = (<const fvec*>(x + c * length + j))[0]
            y_column = (<fvec*>(column_sums + c * length + j))[0]
            for r in range(STRIP):
                y_rows[c][r] += entries[r] * x_column
                y_column += entries[r] * x_rows[c][r]
            (<fvec*>(column_sums + c * length + j))[0] = y_column
        j += 2 * LANES
    for c in range(2):
        for r in range(STRIP):
            total = y_rows[c][r]
            y.data[c * y.stride + top + r] += lane_sum(
                load_row(&total, 0, True) + load_row(&total, LANES, True)
            )


cdef void multiply_float32_band(
    Float32Triangle matrix, Py_ssize_t top, Py_ssize_t bottom, const float* x, float* workspace,
    MatrixView y,
) noexcept nogil:
    """For the rows [top, bottom), both multiples of 16, yᵢ += aᵢⱼ·xⱼ and yⱼ += aᵢⱼ·xᵢ.

    x and `workspace` have rows of `matrix.length`, as many as y, which is an even number. Column
    sums are accumulated in `workspace`, which holds zeros before and after.
    """
    cdef Py_ssize_t length = matrix.length, i = top, c, j
    while i < bottom:
        for c in range(y.row_count // 2):
            multiply_float32_strip(
                matrix, i, x + 2 * c * length, workspace + 2 * c * length,
                MatrixView(y.data + 2 * c * y.stride, 2, y.stride),
            )
        i += STRIP
    for c in range(y.row_count):
        for j in range(top, length):
            y.data[c * y.stride + j] += workspace[c * length + j]
            workspace[c * length + j] = 0


kernels.multiply_float32_band = multiply_float32_band
