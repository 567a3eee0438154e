# The comparison of each entry with its transpose. It runs only if the checksums are inconclusive.

# Each partition has a buffer for the transpose of a tile, then its worst entry.
cdef enum:
    TRANSPOSE_BUFFER_SIZE = MAX_TILE_ROWS * (MAX_TILE_ROWS + 8)
    SYMMETRY_PARTITION_SIZE = TRANSPOSE_BUFFER_SIZE + 8


cdef class SymmetryReduction(TileReduction):
    """`transposed` holds the entries (j, i): the source itself, unless that is only one block."""

    cdef Source transposed
    cdef double median_distance, tolerance
    cdef Workspace workspace

    def __init__(self, Source source, ThreadPool pool, Source transposed):
        TileReduction.__init__(self, source, pool)
        self.transposed = transposed
        self.workspace = Workspace()

    cdef int find_worst(
        self, ElementTransform transform, double median_distance, Entry* worst
    ) except -1 nogil:
        """Maximize |dᵢⱼ − dⱼᵢ| / max(dᵢⱼ, dⱼᵢ, median); replace `worst` if it is exceeded."""
        cdef Py_ssize_t partition_index
        self.median_distance, self.tolerance = median_distance, worst.magnitude
        self.workspace.reserve(self.pool.size * SYMMETRY_PARTITION_SIZE)
        for partition_index in range(self.pool.size):
            self.get_worst(partition_index)[0] = worst[0]
        transform.needs_conversion, transform.floor = True, 0
        transform.take_sqrt = self.source.squared
        self.reduce(UPPER, &transform)
        for partition_index in range(self.pool.size):
            if self.get_worst(partition_index).magnitude > worst.magnitude:
                worst[0] = self.get_worst(partition_index)[0]
        return 0

    cdef Entry* get_worst(self, Py_ssize_t partition_index) noexcept nogil:
        cdef double* buffer = self.workspace.data + partition_index * SYMMETRY_PARTITION_SIZE
        return <Entry*>(buffer + TRANSPOSE_BUFFER_SIZE)

    cdef void choose_tile_shape(self) noexcept nogil:
        self.tile_height = self.tile_width = MAX_TILE_ROWS

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        cdef Entry* worst = self.get_worst(partition_index)
        cdef double* buffer = self.workspace.data + partition_index * SYMMETRY_PARTITION_SIZE
        cdef double threshold = self.tolerance * self.median_distance, upper, lower, magnitude
        cdef const double* row
        cdef Py_ssize_t r, i, j
        cdef Tile transpose
        transpose.top, transpose.height = tile.left, tile.right - tile.left
        transpose.left, transpose.right = tile.top, tile.top + tile.height
        for r in range(transpose.height):
            transpose.start[r], transpose.stop[r] = transpose.left, transpose.right
        self.transposed.load_tile(&transpose, &self.transform, buffer)
        for r in range(tile.height):
            i, row = tile.top + r, <const double*>tile.rows[r]
            for j in range(tile.start[r], tile.stop[r]):
                upper, lower = row[j], (<const double*>transpose.rows[j - tile.left])[i]
                if fabs(upper - lower) > threshold:
                    magnitude = fabs(upper - lower) / max(upper, lower, self.median_distance)
                    if magnitude > worst.magnitude:
                        worst[0] = Entry(i=i, j=j, magnitude=magnitude)
        return 0


def find_block_asymmetry(
    Source source, Source transposed, ElementTransform transform, double median_distance,
    Entry worst,
):
    """`SymmetryReduction.find_worst` for one block of a larger matrix, on one thread."""
    cdef SymmetryReduction symmetry = SymmetryReduction(source, ThreadPool(1), transposed)
    with nogil:
        source.select_item(0)
        transposed.select_item(0)
        symmetry.find_worst(transform, median_distance, &worst)
    return worst
