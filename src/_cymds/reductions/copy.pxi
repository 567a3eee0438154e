# Copies of a source's distances.

def to_array(Source source, ThreadPool pool):
    """Return a rectangular source as a matrix, and any other as a condensed vector."""
    cdef Py_ssize_t n = source.n_rows
    cdef CopyReduction reduction = CopyReduction(source, pool)
    cdef ElementTransform transform = make_squaring_transform(False)
    distances = np.empty([n, source.n_columns] if source.rectangular else [n * (n - 1) // 2])
    reduction.out = get_float64_pointer(distances)
    with nogil:
        source.select_item(0)
        transform.take_sqrt = source.squared
        reduction.reduce(WHOLE if source.rectangular else UPPER, &transform)
    return distances


def to_condensed(Source source, DistanceSummary summary, ThreadPool pool):
    """Return validated distances, rescaled as in `summary`, as a condensed vector.

    If the triangles differ, each distance is the root mean square of the two.
    """
    cdef ElementTransform transform = summary.get_distance_transform()
    cdef CopyReduction reduction = CopyReduction(source, pool)
    distances = np.empty(summary.n * (summary.n - 1) // 2)
    reduction.out = get_float64_pointer(distances)
    with nogil:
        transform.needs_conversion = False  # the upper triangle is converted as it is written
        reduction.reduce(UPPER, &transform)
        if summary.symmetrize:
            transform.needs_conversion = True
            reduction.reduce(LOWER, &transform)
    return distances


cdef class CopyReduction(TileReduction):
    cdef double* out

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t n = self.source.n_columns, r, i, offset
        if self.region == LOWER:
            self.average_lower(tile)
            return 0
        for r in range(tile.height):
            i = tile.top + r
            offset = i * n if self.source.rectangular else get_condensed_offset(n, i)
            kernels.transform_row(tile, r, &self.transform, self.out + offset)
        return 0

    cdef void average_lower(self, const Tile* tile) noexcept nogil:
        cdef Py_ssize_t r, j
        cdef double* upper
        cdef double lower
        for j in range(tile.left, tile.right):
            upper = self.out + get_condensed_offset(self.source.n_rows, j) + tile.top
            for r in range(max(j + 1 - tile.top, 0), tile.height):
                lower = (<const double*>tile.rows[r])[j]
                upper[r] = sqrt((upper[r] * upper[r] + lower * lower) / 2)
