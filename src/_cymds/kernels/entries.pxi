# Element-wise kernels: conversion to float64, rescaling, and squaring with double centering.

ctypedef fused stored_t:
    double
    float
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline void load_unaligned(
    void* value, const char* address, int size, bint swapped
) noexcept nogil:
    """Copy `size` bytes from `address`, which need not be aligned, reversed if `swapped`."""
    cdef int byte
    if swapped:
        for byte in range(size):
            (<char*>value)[byte] = address[size - 1 - byte]
    else:
        memcpy(value, address, size)


cdef inline void convert_values(
    const stored_t* data, Py_ssize_t stride, bint swapped, double* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    cdef stored_t value
    if stride == sizeof(stored_t):  # a constant stride lets the compiler vectorize the loop
        for j in range(count):
            load_unaligned(&value, <const char*>(data + j), sizeof(stored_t), swapped)
            out[j] = <double>value
    else:
        for j in range(count):
            load_unaligned(&value, <const char*>data + j * stride, sizeof(stored_t), swapped)
            out[j] = <double>value


cdef inline void convert_float16(
    const char* data, Py_ssize_t stride, bint swapped, double* out, Py_ssize_t count
) noexcept nogil:
    """Shift the bit fields of each float16 into a float64, then correct the exponent bias."""
    cdef Py_ssize_t j
    cdef uint16_t half
    cdef uint64_t bits
    cdef double value
    for j in range(count):
        load_unaligned(&half, data + j * stride, 2, swapped)
        bits = (<uint64_t>(half >> 15) << 63) | (<uint64_t>(half & 0x7FFF) << 42)
        bits |= 0x7FF0000000000000ULL if (half & 0x7C00) == 0x7C00 else 0  # infinity or NaN
        memcpy(&value, &bits, 8)
        out[j] = value * ldexp(1, 1023 - 15)


cdef inline void convert_by_dtype(
    const char* data, Py_ssize_t stride, Dtype dtype, bint swapped, double* out, Py_ssize_t count
) noexcept nogil:
    if dtype == FLOAT64:
        convert_values(<const double*>data, stride, swapped, out, count)
    elif dtype == FLOAT32:
        convert_values(<const float*>data, stride, swapped, out, count)
    elif dtype == FLOAT16 and stride == 2:
        convert_float16(data, 2, swapped, out, count)
    elif dtype == FLOAT16:
        convert_float16(data, stride, swapped, out, count)
    elif dtype == INT8:
        convert_values(<const int8_t*>data, stride, swapped, out, count)
    elif dtype == INT16:
        convert_values(<const int16_t*>data, stride, swapped, out, count)
    elif dtype == INT32:
        convert_values(<const int32_t*>data, stride, swapped, out, count)
    elif dtype == INT64:
        convert_values(<const int64_t*>data, stride, swapped, out, count)
    elif dtype == UINT8:
        convert_values(<const uint8_t*>data, stride, swapped, out, count)
    elif dtype == UINT16:
        convert_values(<const uint16_t*>data, stride, swapped, out, count)
    elif dtype == UINT32:
        convert_values(<const uint32_t*>data, stride, swapped, out, count)
    else:
        convert_values(<const uint64_t*>data, stride, swapped, out, count)


cdef void convert_to_float64(
    const char* data, Py_ssize_t stride, Dtype dtype, bint swapped, double* out, Py_ssize_t count
) noexcept nogil:
    """Convert `count` values, `stride` bytes apart, and write them to `out`."""
    if swapped:
        convert_by_dtype(data, stride, dtype, True, out, count)
    else:
        convert_by_dtype(data, stride, dtype, False, out, count)


cdef inline vec load_until(
    const void* row, Py_ssize_t j, bint is_float32, Py_ssize_t stop
) noexcept nogil:
    if j + LANES <= stop:
        return load_row(row, j, is_float32)
    return load_within(row, j, is_float32, j, stop)


cdef void transform_row(
    const Tile* tile, Py_ssize_t r, const ElementTransform* transform, double* out
) noexcept nogil:
    """Rescale and clip row r of the tile into `out`, which may be that row. NaN propagates."""
    cdef Py_ssize_t j = tile.start[r], stop = tile.stop[r]
    cdef const void* row = tile.rows[r]
    cdef ElementTransform local = transform[0]
    cdef bint is_float32 = tile.is_float32
    cdef vec v
    while j < stop:
        v = vmax(splat(local.floor), load_until(row, j, is_float32, stop) * local.scale)
        store_before(out, j, stop, vsqrt(v) if local.take_sqrt else v)
        j += LANES


cdef double shift_row(
    const void* point, bint is_float32, Py_ssize_t count, const double* origin, double factor,
    double* out,
) noexcept nogil:
    """Write factor·(point − origin), padded with zeros like `origin`; return its squared norm."""
    cdef Py_ssize_t j = 0
    cdef vec v, total = splat(0)
    while j < (count + 7) & ~7:
        prefetch(<const char*>point + j * (4 if is_float32 else 8) + 4096)
        v = (load_until(point, j, is_float32, max(count, j)) - load(origin + j)) * factor
        store(out + j, v)
        total += v * v
        j += LANES
    return lane_sum(total)


cdef inline void center_row(
    const Tile* tile, Py_ssize_t r, ElementTransform transform, const double* shifts,
    const double* sqrt_weights, double scale, void* out, bint to_float32,
) noexcept nogil:
    """bᵢⱼ = −½·√wᵢ·√wⱼ·(aᵢⱼ − shiftᵢ − shiftⱼ), times `scale`.

    `shifts` and `sqrt_weights` must be readable for one register past their end.
    """
    cdef Py_ssize_t j = tile.start[r], stop = tile.stop[r]
    cdef bint is_float32 = tile.is_float32
    cdef const void* row = tile.rows[r]
    cdef double shift = shifts[tile.top + r], factor = -0.5 * scale * sqrt_weights[tile.top + r]
    cdef vec v
    while j < stop:
        prefetch(<const char*>row + j * (4 if is_float32 else 8) + 2048)
        v = load_until(row, j, is_float32, stop)
        v = (v * transform.quadratic + transform.linear) * v + transform.constant
        v = (v - (load(shifts + j) + shift)) * (load(sqrt_weights + j) * factor)
        if to_float32:
            store_as_floats(<float*>out + j, v)
        else:
            store_before(<double*>out, j, stop, v)
        j += LANES


cdef void center_tile(
    const Tile* tile, const ElementTransform* transform, const double* shifts,
    const double* sqrt_weights, MatrixView out,
) noexcept nogil:
    """Each entry is read once and written once, so `out` may alias the tile."""
    cdef Py_ssize_t r
    cdef double* row
    for r in range(tile.height):
        row = out.data + (tile.top + r) * out.stride
        center_row(tile, r, transform[0], shifts, sqrt_weights, 1, row, False)


cdef void center_tile_to_float32(
    const Tile* tile, const ElementTransform* transform, const double* shifts,
    const double* sqrt_weights, double scale, Float32Triangle out,
) noexcept nogil:
    """Also writes arbitrary values up to one register past the end of each row of the tile."""
    cdef Py_ssize_t r
    cdef float* row
    for r in range(tile.height):
        row = get_float32_row(out, tile.top + r)
        center_row(tile, r, transform[0], shifts, sqrt_weights, scale, row, True)


kernels.convert_to_float64 = convert_to_float64
kernels.transform_row = transform_row
kernels.shift_row = shift_row
kernels.center_tile = center_tile
kernels.center_tile_to_float32 = center_tile_to_float32
