# The kernels of the bisection solver. Rows and vectors are zero-padded to a multiple of 8.

cdef enum:
    # Eigenvalues per bisection loop: four independent recurrences hide the latency of one.
    BISECTION_BATCH = 4


cdef inline vec mask_tail(vec v, Py_ssize_t j, Py_ssize_t stop) noexcept nogil:
    """Zero the lanes from column `stop` on, where lane 0 is column j."""
    return where_less(ramp(), splat(stop - j), v)


cdef inline void update_columns(
    MatrixView matrix, Py_ssize_t size, Py_ssize_t j, const double* v, const double* w,
    const double* u, double* product, int register_count,
) noexcept nogil:
    """A −= vwᵀ + wvᵀ and product = Au, for `register_count` registers of columns from j on."""
    cdef vec v_columns[4]
    cdef vec w_columns[4]
    cdef vec total[4]
    cdef vec entry
    cdef double* row = matrix.data + j
    cdef double v_row, w_row, u_row
    cdef Py_ssize_t r
    cdef int c
    for c in range(register_count):
        v_columns[c], w_columns[c] = load(v + j + c * LANES), load(w + j + c * LANES)
        total[c] = splat(0)
    for r in range(size):
        v_row, w_row, u_row = v[r], w[r], u[r]
        for c in range(register_count):
            entry = load(row + c * LANES) - w_columns[c] * v_row - v_columns[c] * w_row
            store(row + c * LANES, entry)
            total[c] += entry * u_row
        row += matrix.stride
    for c in range(register_count):
        store(product + j + c * LANES, total[c])


cdef void tridiagonalize(
    MatrixView matrix, double negligible, double* diagonal, double* off_diagonal, double* scales,
    double* workspace,
) noexcept nogil:
    """Householder reduction of a full symmetric matrix, from the last row up.

    Row i is replaced by the u of its reflector I − scales[i]·uuᵀ. Each reflector's rank-two update
    is fused with the product by the next reflector. `workspace` holds two rows of zeros. A row
    whose sum of squares is at most `negligible` gets no reflector.
    """
    cdef double* w = workspace
    cdef double* product = workspace + matrix.stride
    cdef const double* v = workspace
    cdef double* u
    cdef double last, sum_of_squares, norm, scale, v_row, w_row
    cdef vec total, entry
    cdef Py_ssize_t i, j, chunk
    for i in range(matrix.row_count - 1, 0, -1):
        u = matrix.data + i * matrix.stride
        v_row, w_row, total = v[i], w[i], splat(0)
        diagonal[i] = u[i] - 2 * v_row * w_row
        last = u[i - 1] - w[i - 1] * v_row - v[i - 1] * w_row
        for chunk in range(i // LANES + 1):
            j = chunk * LANES
            entry = load(u + j) - load(w + j) * v_row - load(v + j) * w_row
            entry = mask_tail(entry, j, i - 1)
            store(u + j, entry)
            total += entry * entry
        sum_of_squares = lane_sum(total)
        norm, scale = last, 0
        if sum_of_squares > negligible:
            norm = -copysign(sqrt(sum_of_squares + last * last), last)
            scale = 1 / (norm * (norm - last))
        u[i - 1], off_diagonal[i - 1], scales[i] = last - norm, norm, scale

        j = 0
        while j + 3 * LANES < i:
            update_columns(matrix, i, j, v, w, u, product, 4)
            j += 4 * LANES
        if j + 2 * LANES < i:
            update_columns(matrix, i, j, v, w, u, product, 3)
        elif j + LANES < i:
            update_columns(matrix, i, j, v, w, u, product, 2)
        elif j < i:
            update_columns(matrix, i, j, v, w, u, product, 1)

        total = splat(0)
        for chunk in range((i + LANES - 1) // LANES):
            total += load(product + chunk * LANES) * load(u + chunk * LANES)
        total = fold(total, 1) * (0.5 * scale)
        for chunk in range((i + LANES - 1) // LANES):
            j = chunk * LANES
            store(w + j, mask_tail((load(product + j) - load(u + j) * total) * scale, j, i))
        v = u
    diagonal[0] = matrix.data[0] - 2 * v[0] * w[0]


cdef void apply_reflectors(
    MatrixView matrix, const double* scales, MatrixView vectors
) noexcept nogil:
    """Back-transform eigenvectors of the tridiagonal matrix to those of the original matrix."""
    cdef Py_ssize_t i, c, j, chunk_count
    cdef const double* u
    cdef double* z
    cdef vec total
    for i in range(2, matrix.row_count):
        u, chunk_count = matrix.data + i * matrix.stride, (i + LANES - 1) // LANES
        for c in range(vectors.row_count):
            z, total = vectors.data + c * vectors.stride, splat(0)
            for j in range(chunk_count):
                total += load(u + j * LANES) * load(z + j * LANES)
            total = fold(total, 1) * scales[i]
            for j in range(chunk_count):
                store(z + j * LANES, load(z + j * LANES) - load(u + j * LANES) * total)


cdef void bisect_eigenvalues(
    const double* diagonal, const double* squares, Py_ssize_t n, double* values, Py_ssize_t count
) noexcept nogil:
    """Replace each of `values`, a rank counted from the lowest, by the eigenvalue of that rank.

    The sign changes among the leading minors of T − xI count the eigenvalues below x (Sturm); each
    lane tries one x. ‖T‖ is at most 1. `squares` are the squared off-diagonal, at least eps⁴, so
    four minors do not underflow. `values` is padded to a multiple of BISECTION_BATCH.
    """
    cdef vec lower_bound[BISECTION_BATCH]
    cdef vec shift[BISECTION_BATCH]
    cdef vec minor[BISECTION_BATCH]
    cdef vec previous[BISECTION_BATCH]
    cdef vec change_count[BISECTION_BATCH]
    cdef vec following, scale
    cdef double interval_width
    cdef Py_ssize_t i
    cdef int c
    while count > 0:
        interval_width = 2
        for c in range(BISECTION_BATCH):
            lower_bound[c] = splat(-1)
        while interval_width > 0.6 * DBL_EPSILON:
            interval_width *= 1.0 / (LANES + 1)
            for c in range(BISECTION_BATCH):
                shift[c] = lower_bound[c] + (ramp() + 1.0) * interval_width
                previous[c], minor[c] = splat(1), diagonal[0] - shift[c]
                change_count[c] = sign_bit(minor[c])
            for i in range(1, n):
                for c in range(BISECTION_BATCH):
                    following = (diagonal[i] - shift[c]) * minor[c] - squares[i - 1] * previous[c]
                    change_count[c] += sign_bit(following * minor[c])
                    previous[c], minor[c] = minor[c], following
                for c in range(0 if i & 3 else BISECTION_BATCH):
                    scale = 1 / (vabs(minor[c]) + vabs(previous[c]))
                    previous[c], minor[c] = scale * previous[c], scale * minor[c]
            for c in range(BISECTION_BATCH):
                lower_bound[c] += interval_width * fold(
                    where_less(change_count[c], splat(values[c] + 0.5), splat(1)), 1
                )
        for c in range(BISECTION_BATCH):
            values[c] = lane(lower_bound[c], 0) + 0.5 * interval_width
        values += BISECTION_BATCH
        count -= BISECTION_BATCH


kernels.tridiagonalize = tridiagonalize
kernels.apply_reflectors = apply_reflectors
kernels.bisect_eigenvalues = bisect_eigenvalues
