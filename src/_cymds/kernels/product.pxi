# A tile times a block of vectors: each entry is read once and updates both yᵢ and yⱼ.
#
# A strip of rows is processed at once, so that xⱼ and yⱼ are loaded once per strip while xᵢ and yᵢ
# stay in registers. Groups of 4 or 8 vectors are interleaved: a register holds all of them for
# LANES / width adjacent columns. A group of 2 is planar, one vector after the other, which takes
# twice the registers but no shuffles.

cdef enum:
    # A row takes three registers, or five in a planar group.
    STRIP = REGISTERS // 4
    # Bytes. At n = 4,000 with eight vectors, 0, 256, 512 and 1,024 gave 2.0, 1.64, 1.55, 1.5 ms.
    PREFETCH_AHEAD = 1024


cdef struct Strip:
    # The values that stay in registers along a strip.
    vec x[2 * STRIP]
    vec y[2 * STRIP]
    vec minimum, maximum


cdef inline void multiply_columns(
    Strip* strip, vec* a, double offset, const double* x, double* y, Py_ssize_t length,
    double* workspace, int width, bint quadratic, bint offset_and_range,
) noexcept nogil:
    """One register of entries from each row of the strip; x and y are those of their columns."""
    cdef vec x_column[LANES]
    cdef vec y_column[LANES]
    cdef vec entry
    cdef Py_ssize_t step = length if width == 2 else LANES
    cdef bint broadcasts = width == LANES and width > 2
    cdef int r, part
    for part in range(0 if broadcasts else width):
        x_column[part], y_column[part] = load(x + part * step), load(y + part * step)
    for r in range(STRIP):
        if offset_and_range:
            strip.minimum, strip.maximum = vmin(strip.minimum, a[r]), vmax(strip.maximum, a[r])
        if quadratic:
            a[r] *= a[r] + offset if offset_and_range else a[r]
        if broadcasts:
            store(workspace + r * LANES, a[r])
        for part in range(0 if broadcasts else width):
            if width == 2:
                add_pair(strip, r + part * STRIP, a[r], x_column[part], &y_column[part])
            else:
                add_pair(strip, r, spread(a[r], part, width), x_column[part], &y_column[part])
    for part in range(width):
        # A broadcast from memory leaves the arithmetic units free, which a shuffle does not.
        if broadcasts:
            x_column[part], y_column[part] = load(x + part * step), load(y + part * step)
            for r in range(STRIP):
                entry = splat(workspace[r * LANES + part])
                add_pair(strip, r, entry, x_column[part], &y_column[part])
        store(y + part * step, y_column[part])


cdef inline void add_pair(Strip* strip, int r, vec entry, vec x, vec* y) noexcept nogil:
    strip.y[r] += entry * x
    y[0] += entry * strip.x[r]


cdef inline void multiply_strip(
    const Tile* tile, Py_ssize_t r0, const ElementTransform* transform, const VectorBlock* block,
    Py_ssize_t group, int width, bint is_float32, bint quadratic, bint offset_and_range,
) noexcept nogil:
    cdef Py_ssize_t length = block.length, base = group * length * width, j
    cdef Py_ssize_t stride = 1 if width == 2 else width, itemsize = 4 if is_float32 else 8
    cdef const double* x_rows = block.x + base + (tile.top + r0) * stride
    cdef double* y_rows = block.y + base + (tile.top + r0) * stride
    cdef const double* x = block.x + base + block.column_offset * stride
    cdef double* y = block.y + base + block.column_offset * stride
    cdef double* workspace = block.workspace
    cdef const Py_ssize_t* start = tile.start + r0
    cdef const Py_ssize_t* stop = tile.stop + r0
    cdef Py_ssize_t first = tile.right, last = 0, unmasked_start = 0, unmasked_stop = tile.right
    cdef double offset = transform.linear / transform.quadratic if quadratic else 0
    cdef const char* rows[STRIP]
    cdef vec a[STRIP]
    cdef Strip strip
    cdef int r

    strip.minimum = strip.maximum = splat(0)
    for r in range(STRIP):
        rows[r] = <const char*>tile.rows[r0 + r]
        strip.y[r] = strip.y[STRIP + r] = splat(0)
        if width == 2:
            strip.x[r], strip.x[STRIP + r] = splat(x_rows[r]), splat(x_rows[length + r])
        else:
            strip.x[r] = repeat(load(x_rows + r * width), width)
        unmasked_start, unmasked_stop = max(unmasked_start, start[r]), min(unmasked_stop, stop[r])
        first = min(first, start[r] if start[r] < stop[r] else first)
        last = max(last, stop[r] if start[r] < stop[r] else last)

    j = first & ~(LANES - 1)
    while j < last:
        for r in range(STRIP):
            a[r] = load_within(rows[r], j, is_float32, start[r], stop[r])
        multiply_columns(
            &strip, a, offset, x + j * stride, y + j * stride, length, workspace, width, quadratic,
            offset_and_range,
        )
        j += LANES
        if j < unmasked_start:
            continue
        while j + LANES <= unmasked_stop:
            for r in range(STRIP):
                a[r] = load_row(rows[r], j, is_float32)
                prefetch(rows[r] + j * itemsize + PREFETCH_AHEAD)
            multiply_columns(
                &strip, a, offset, x + j * stride, y + j * stride, length, workspace, width,
                quadratic, offset_and_range,
            )
            j += LANES

    for r in range(STRIP):
        if width == 2:
            y_rows[r] += lane_sum(strip.y[r])
            y_rows[length + r] += lane_sum(strip.y[STRIP + r])
        else:  # overlapping stores, in ascending order, leave the sums of each row contiguous
            store(workspace + r * width, fold(strip.y[r], width))
    for r in range(0 if width == 2 else STRIP * width // LANES):
        store(y_rows + r * LANES, load(y_rows + r * LANES) + load(workspace + r * LANES))
    if offset_and_range and block.value_range != NULL:
        store(workspace, strip.minimum)
        store(workspace + LANES, strip.maximum)
        for r in range(LANES):
            block.value_range.minimum = min(block.value_range.minimum, workspace[r])
            block.value_range.maximum = max(block.value_range.maximum, workspace[LANES + r])


cdef inline void multiply_strips(
    const Tile* tile, const ElementTransform* transform, const VectorBlock* block,
    int width, bint is_float32, bint quadratic,
) noexcept nogil:
    """Only the loop with `offset_and_range` adds the linear term and tracks the value range."""
    cdef Py_ssize_t r0 = 0, group
    while r0 < tile.height:
        for group in range(block.group_count):
            if block.value_range != NULL and group == 0 or quadratic and transform.linear:
                multiply_strip(
                    tile, r0, transform, block, group, width, is_float32, quadratic, True
                )
            else:
                multiply_strip(
                    tile, r0, transform, block, group, width, is_float32, quadratic, False
                )
        r0 += STRIP


cdef inline void multiply_at_width(
    const Tile* tile, const ElementTransform* transform, const VectorBlock* block, int width
) noexcept nogil:
    if tile.is_float32 and transform.quadratic:
        multiply_strips(tile, transform, block, width, True, True)
    elif tile.is_float32:
        multiply_strips(tile, transform, block, width, True, False)
    elif transform.quadratic:
        multiply_strips(tile, transform, block, width, False, True)
    else:
        multiply_strips(tile, transform, block, width, False, False)


cdef void multiply_tile(
    const Tile* tile, const ElementTransform* transform, const VectorBlock* block
) noexcept nogil:
    """For each entry, yᵢ += a·xⱼ and yⱼ += a·xᵢ.

    Here a is quadratic·v² + linear·v over its leading coefficient, which the caller puts into x.
    The block's width is 2, 4 or 8 and at most LANES. The tile has empty rows up to a multiple of 8.
    """
    if LANES >= 8 and block.width == 8:
        multiply_at_width(tile, transform, block, 8)
    elif LANES >= 4 and block.width == 4:
        multiply_at_width(tile, transform, block, 4)
    else:
        multiply_at_width(tile, transform, block, 2)


kernels.multiply_tile = multiply_tile
