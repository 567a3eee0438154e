# Products of a basis with a block of vectors. Lengths are multiples of 8.

cdef enum:
    # Columns per panel: eight vectors of a block then stay in a 32 kB first-level cache.
    GEMM_PANEL_WIDTH = 384
    # Block vectors per register tile. With four basis vectors, a tile uses half of the registers.
    GEMM_WIDTH = REGISTERS // 8


cdef inline void gemm_tile(
    MatrixView basis, MatrixView block, Py_ssize_t r0, Py_ssize_t c0, Py_ssize_t start,
    Py_ssize_t stop, double* coefficients, double factor, int height, int width,
    bint updates_block,
) noexcept nogil:
    """`gemm_tn` if `updates_block`, else `gemm_nt`, for `height` × `width` coefficients."""
    cdef const double* q = basis.data + r0 * basis.stride
    cdef double* w = block.data + c0 * block.stride
    # The accumulators of `gemm_nt`, or the broadcast coefficients of `gemm_tn`.
    cdef vec registers[4][4]
    cdef vec column[4]
    cdef vec v
    cdef int r, c
    coefficients += r0 * block.row_count + c0
    for r in range(height):
        for c in range(width):
            registers[r][c] = splat(
                factor * coefficients[r * block.row_count + c] if updates_block else 0
            )
    while start < stop:
        for r in range(height):
            column[r] = load(q + r * basis.stride + start)
        for c in range(width):
            v = load(w + c * block.stride + start)
            for r in range(height):
                if updates_block:
                    v += registers[r][c] * column[r]
                else:
                    registers[r][c] += v * column[r]
            if updates_block:
                store(w + c * block.stride + start, v)
        start += LANES
    if not updates_block:
        for r in range(height):
            for c in range(width):
                coefficients[r * block.row_count + c] += lane_sum(registers[r][c])


cdef inline void gemm_tile_row(
    MatrixView basis, MatrixView block, Py_ssize_t r, Py_ssize_t start, Py_ssize_t stop,
    double* coefficients, double factor, int height, bint updates_block,
) noexcept nogil:
    cdef Py_ssize_t c = 0
    while c + GEMM_WIDTH <= block.row_count:
        gemm_tile(
            basis, block, r, c, start, stop, coefficients, factor, height, GEMM_WIDTH, updates_block
        )
        c += GEMM_WIDTH
    if c + 2 <= block.row_count:
        gemm_tile(basis, block, r, c, start, stop, coefficients, factor, height, 2, updates_block)
        c += 2
    if c < block.row_count:
        gemm_tile(basis, block, r, c, start, stop, coefficients, factor, height, 1, updates_block)


cdef inline void gemm_panels(
    MatrixView basis, MatrixView block, Py_ssize_t length, double* coefficients, double factor,
    bint updates_block,
) noexcept nogil:
    cdef Py_ssize_t start = 0, stop, r
    cdef Py_ssize_t panel_width = GEMM_PANEL_WIDTH * (4 if block.row_count <= 2 else 1)
    while start < length:
        stop, r = min(start + panel_width, length), 0
        while r + 4 <= basis.row_count:
            gemm_tile_row(basis, block, r, start, stop, coefficients, factor, 4, updates_block)
            r += 4
        while r < basis.row_count:
            gemm_tile_row(basis, block, r, start, stop, coefficients, factor, 1, updates_block)
            r += 1
        start = stop


cdef void gemm_nt(
    MatrixView basis, MatrixView block, Py_ssize_t length, double* products
) noexcept nogil:
    """products[r, c] += basis[r] · block[c]."""
    gemm_panels(basis, block, length, products, 1, False)


cdef void gemm_tn(
    MatrixView basis, MatrixView block, Py_ssize_t length, const double* coefficients, double factor
) noexcept nogil:
    """block[c] += factor · Σᵣ coefficients[r, c] · basis[r]."""
    gemm_panels(basis, block, length, <double*>coefficients, factor, True)


cdef void scale_vector(double* vector, Py_ssize_t length, double factor) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(length // LANES):
        store(vector + j * LANES, load(vector + j * LANES) * factor)


kernels.gemm_nt = gemm_nt
kernels.gemm_tn = gemm_tn
kernels.scale_vector = scale_vector
