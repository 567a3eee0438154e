# The base of the reductions that return several weighted sums of A over the pairs i < j.

cdef class PairSumReduction(TileReduction):
    """Each partition has `count` sums, followed by its workspace."""

    cdef Py_ssize_t count, partition_size
    cdef Workspace partitions

    cdef object compute_sums(
        self, ElementTransform transform, bint symmetrize, Py_ssize_t workspace_size
    ):
        self.partition_size = pad_length(self.count) + pad_length(workspace_size)
        self.partitions = Workspace()
        self.partitions.reserve(self.pool.size * self.partition_size)
        sums = np.empty(self.count)
        cdef double* out = get_float64_pointer(sums)
        with nogil:
            self.reduce(Region.OFF_DIAGONAL if symmetrize else Region.UPPER, &transform)
            sum_partitions(self.get_sums(0), self.pool.size, self.partition_size, self.count)
            memcpy(out, self.get_sums(0), self.count * sizeof(double))
        return sums / 2 if symmetrize else sums

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        memset(self.get_sums(partition_index), 0, self.count * sizeof(double))
        return TileReduction.run(self, partition_index)

    cdef double* get_sums(self, Py_ssize_t partition_index) noexcept nogil:
        return self.partitions.data + partition_index * self.partition_size


cdef inline double get_entry(
    const Tile* tile, const ElementTransform* transform, Py_ssize_t r, Py_ssize_t j
) noexcept nogil:
    """The entry of A in row r of the tile and column j, or 0 if that is outside the tile."""
    if not tile.start[r] <= j < tile.stop[r]:
        return 0
    cdef double value = get_tile_entry(tile, r, j)
    return (transform.quadratic * value + transform.linear) * value
