# Sums of a tabulated function of two 4-bit codes. A byte shuffle looks it up for a whole vector of
# samples, which takes a third of the instructions of a population count.

cdef enum:
    LOOKUP_VECTORS = BYTE_PANEL_WIDTH // (8 * LANES)
    LOOKUP_ROWS = 4
    # A byte of codes adds at most 8, so these many fit in counters of 8 and of 16 bits.
    BYTES_PER_UINT8 = 31
    BYTES_PER_UINT16 = 31 * 64


cdef inline void count_register_tile(
    const uint8_t* table, const uint8_t* rows, const uint8_t* columns, Py_ssize_t length,
    uint16_t* counts, int row_count,
) noexcept nogil:
    cdef uvec totals[LOOKUP_ROWS][LOOKUP_VECTORS]
    cdef vec codes[LOOKUP_VECTORS]
    cdef uint8_t sums[BYTE_PANEL_WIDTH]
    cdef const uint8_t* entries
    cdef Py_ssize_t index, offset
    cdef int half, r, c
    for r in range(row_count):
        for c in range(LOOKUP_VECTORS):
            totals[r][c] = zero_integers()
    # With both halves of each byte in one loop, the accumulators would not fit in 16 registers.
    for half in range(2):
        for index in range(length):
            offset = index * BYTE_PANEL_WIDTH
            for c in range(LOOKUP_VECTORS):
                codes[c] = load(<const double*>(columns + offset) + c * LANES)
                codes[c] = get_nibbles(codes[c], 4 * half)
            for r in range(row_count):
                entries = table + 32 * <Py_ssize_t>rows[offset + r] + 16 * half
                for c in range(LOOKUP_VECTORS):
                    totals[r][c] += look_up_bytes(entries, codes[c])
    for r in range(row_count):
        for c in range(LOOKUP_VECTORS):
            memcpy(sums + 8 * LANES * c, &totals[r][c], 8 * LANES)
        for c in range(BYTE_PANEL_WIDTH):
            counts[r * BYTE_PANEL_WIDTH + c] += sums[c]


cdef void accumulate_lookup_block(
    const Tile* tile, const uint8_t* table, const uint8_t* rows, const uint8_t* columns,
    Py_ssize_t length, Py_ssize_t block_size, Py_ssize_t left, MatrixView out,
) noexcept nogil:
    """Add `block_size` bytes of the panel that starts at column `left` to each row of the tile."""
    cdef uint16_t counts[LOOKUP_ROWS * BYTE_PANEL_WIDTH]
    cdef Py_ssize_t top = 0, row_count, i, r, j, start, size, offset
    cdef const uint8_t* row
    while top < tile.height:
        i = tile.top + top
        row_count = LOOKUP_ROWS if top + LOOKUP_ROWS <= tile.height and i % LOOKUP_ROWS == 0 else 1
        row = rows + (i - i % BYTE_PANEL_WIDTH) * length + i % BYTE_PANEL_WIDTH
        memset(counts, 0, sizeof(counts))
        start = 0
        while start < block_size:
            size, offset = min(block_size - start, BYTES_PER_UINT8), start * BYTE_PANEL_WIDTH
            if row_count == 1:
                count_register_tile(table, row + offset, columns + offset, size, counts, 1)
            else:
                count_register_tile(
                    table, row + offset, columns + offset, size, counts, LOOKUP_ROWS
                )
            start += size
        for r in range(row_count):
            for j in range(max(left, tile.left), min(left + BYTE_PANEL_WIDTH, tile.right)):
                out.data[(top + r) * out.stride + j] += counts[r * BYTE_PANEL_WIDTH + j - left]
        top += row_count


cdef void accumulate_lookups(
    const Tile* tile, const uint8_t* table, const uint8_t* rows, const uint8_t* columns,
    Py_ssize_t length, MatrixView out,
) noexcept nogil:
    """Add Σ table[32u + v % 16] + table[32u + 16 + v // 16] over the bytes u and v of each pair."""
    cdef Py_ssize_t start = 0, block_size, left, offset
    while start < length:
        block_size, offset = min(length - start, BYTES_PER_UINT16), start * BYTE_PANEL_WIDTH
        left = tile.start[0] - tile.start[0] % BYTE_PANEL_WIDTH
        while left < tile.right:
            accumulate_lookup_block(
                tile, table, rows + offset, columns + left * length + offset, length, block_size,
                left, out,
            )
            left += BYTE_PANEL_WIDTH
        start += block_size


kernels.accumulate_lookups = accumulate_lookups
