# The one loop over tiles.
#
# Rows are split into bands, and bands into tiles. Bands are assigned to partitions in the order
# 0, 1, 1, 0, …, which balances a triangle and keeps all threads close together in a file.

# Columns per tile that is read in place: x and y for eight vectors then take 512 kB of cache.
cdef Py_ssize_t IN_PLACE_TILE_WIDTH = 4096


cdef ElementTransform make_squaring_transform(bint squared) noexcept nogil:
    """The transform under which A holds the squared distances."""
    return ElementTransform(
        quadratic=not squared, linear=squared, constant=0,
        needs_conversion=False, take_sqrt=False, scale=1, floor=-INFINITY,
    )


cdef class TileReduction(ParallelTask):
    """Calls `visit_tile` on every tile in one region of a source, on all threads of a pool."""

    def __init__(self, Source source, ThreadPool pool):
        self.source = source
        self.pool = pool
        self.buffers = Workspace.__new__(Workspace)

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        raise NotImplementedError

    cdef int reduce(self, Region region, const ElementTransform* transform) except -1 nogil:
        cdef Py_ssize_t entry_count = self.source.n_rows * self.source.n_columns, width
        if region != WHOLE:
            entry_count = (entry_count - self.source.n_rows) // (1 if region == OFF_DIAGONAL else 2)
        self.region, self.transform = region, transform[0]
        self.choose_tile_shape()
        self.buffer_size = 0
        if transform.needs_conversion or not self.source.in_place:
            width = min(self.tile_width, pad_length(self.source.n_columns))
            self.buffer_size = self.tile_height * (width + 8)
            self.buffers.reserve(self.buffer_size * self.pool.size)
        self.pool.begin_stage(entry_count)
        self.pool.run(self)
        self.source.finish_pass()
        return 0

    cdef void choose_tile_shape(self) noexcept nogil:
        cdef Py_ssize_t bands_per_thread = 16
        self.tile_height, self.tile_width = self.source.tile_height, self.source.tile_width
        if self.source.in_place and not self.transform.needs_conversion:
            self.tile_height, self.tile_width = MAX_TILE_ROWS, IN_PLACE_TILE_WIDTH
        elif not self.source.in_place:
            bands_per_thread = 2  # short computed tiles cost more than load balance gains
        if self.pool.size > 1:
            self.tile_height = min(
                self.tile_height,
                pad_length(self.source.n_rows // (bands_per_thread * self.pool.size) + 1),
            )

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t count = self.pool.size, cycle = 0, offset
        cdef Py_ssize_t top = partition_index * self.tile_height
        while top < self.source.n_rows:
            if self.region == OFF_DIAGONAL:
                self.visit_band(LOWER, top, partition_index)
                self.visit_band(UPPER, top, partition_index)
            else:
                self.visit_band(self.region, top, partition_index)
            cycle += 1
            offset = count - 1 - partition_index if cycle % 2 else partition_index
            top = (cycle * count + offset) * self.tile_height
        return 0

    cdef int visit_band(
        self, Region region, Py_ssize_t top, Py_ssize_t partition_index
    ) except -1 nogil:
        """Visit the tiles of one band, from left to right."""
        cdef Tile tile
        cdef Py_ssize_t r, entry_count, end = self.source.n_columns
        cdef Py_ssize_t diagonal = top + self.source.diagonal_offset
        cdef double* buffer = self.buffers.data + partition_index * self.buffer_size
        tile.top, tile.height = top, min(self.tile_height, self.source.n_rows - top)
        tile.left = max(diagonal + 1, 0) & ~7 if region == UPPER else 0
        if region == LOWER:
            end = min(end, diagonal + tile.height - 1)
        while tile.left < end:
            tile.right, entry_count = min(tile.left + self.tile_width, end), 0
            for r in range(tile.height):
                tile.start[r], tile.stop[r] = tile.left, tile.right
                if region == UPPER:
                    tile.start[r] = min(max(diagonal + r + 1, tile.left), tile.right)
                elif region == LOWER:
                    tile.stop[r] = min(max(diagonal + r, tile.left), tile.right)
                entry_count += tile.stop[r] - tile.start[r]
            self.source.load_tile(&tile, &self.transform, buffer)
            for r in range(tile.height, pad_length(tile.height)):
                tile.rows[r], tile.start[r], tile.stop[r] = tile.rows[0], tile.left, tile.left
            self.visit_tile(&tile, partition_index)
            if entry_count > 1024 or not self.source.in_place:  # reading the clock costs 30 ns
                self.pool.advance(partition_index, entry_count)
            tile.left = tile.right
        return 0
