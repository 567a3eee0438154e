# The product of the transformed entries with a block of vectors. Validation, the Gram operator and
# projection all use it.

# Each partition has its y, then the kernel's workspace, then its value range.
cdef enum:
    KERNEL_WORKSPACE_SIZE = 64
    PARTITION_OVERHEAD = KERNEL_WORKSPACE_SIZE + 16


cdef class ProductReduction(TileReduction):
    """y = (S + Sᵀ)x, where S holds one region of the entries, without their constant.

    For a rectangular source, a vector has a segment for the rows and, from pad_length(n_rows) on,
    a segment for the columns.
    """

    def __cinit__(self):
        self.workspace = Workspace.__new__(Workspace)

    cdef int multiply(
        self, Region region, const ElementTransform* transform, MatrixView x, MatrixView y,
        ValueRange* value_range,
    ) except -1 nogil:
        """Write the product to y, which may be x. Extend `value_range`, unless it is NULL."""
        cdef Py_ssize_t count = x.row_count, partition_index, c
        cdef Py_ssize_t width = min(2 if count <= 2 else 4 if count <= 4 else 8, kernels.lanes)
        cdef Py_ssize_t stride = 1 if width == 2 else width
        cdef Py_ssize_t offset = pad_length(self.source.n_rows) if self.source.rectangular else 0
        cdef Py_ssize_t n = offset + self.source.n_columns
        cdef double leading_coefficient = transform.quadratic or transform.linear
        cdef const ValueRange* local
        cdef double* packed
        self.shape.width, self.shape.group_count = width, (count + width - 1) // width
        self.shape.length, self.shape.column_offset = pad_length(n) + 8, offset
        self.packed_size = self.shape.group_count * self.shape.length * width
        self.partition_size = self.packed_size + PARTITION_OVERHEAD
        self.tracks_range = value_range != NULL

        packed = self.workspace.reserve(self.packed_size + self.pool.size * self.partition_size)
        memset(packed, 0, self.packed_size * sizeof(double))
        for c in range(count):
            copy_strided(
                packed + get_vector_offset(&self.shape, c), stride, get_row(x, c), 1, n,
                leading_coefficient,
            )
        self.reduce(region, transform)

        packed = sum_partitions(
            self.get_block(0).y, self.pool.size, self.partition_size, self.packed_size
        )
        for c in range(count):
            copy_strided(
                get_row(y, c), 1, packed + get_vector_offset(&self.shape, c), stride,
                pad_length(n), 1,
            )
        for partition_index in range(self.pool.size if self.tracks_range else 0):
            local = self.get_block(partition_index).value_range
            value_range.minimum = min(value_range.minimum, local.minimum)
            value_range.maximum = max(value_range.maximum, local.maximum)
        return 0

    cdef VectorBlock get_block(self, Py_ssize_t partition_index) noexcept nogil:
        cdef VectorBlock block = self.shape
        block.x = self.workspace.data
        block.y = self.workspace.data + self.packed_size + partition_index * self.partition_size
        block.workspace = block.y + self.packed_size
        block.value_range = NULL
        if self.tracks_range:
            block.value_range = <ValueRange*>(block.workspace + KERNEL_WORKSPACE_SIZE)
        return block

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        memset(self.get_block(partition_index).y, 0, self.partition_size * sizeof(double))
        return TileReduction.run(self, partition_index)

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        cdef VectorBlock block = self.get_block(partition_index)
        kernels.multiply_tile(tile, &self.transform, &block)
        return 0


def multiply_block(
    Source source, Region region, ElementTransform transform, bint squared, x_rows, x_columns
):
    """Multiply one block of a larger matrix, on one thread. Vectors are rows of the two x.

    `transform` applies to values that are `squared` or not. Returns the block's contributions at
    its rows and at its columns, and its minimum and maximum.
    """
    cdef Py_ssize_t m = source.n_rows, n = source.n_columns
    cdef Py_ssize_t offset = pad_length(m) if source.rectangular else 0
    cdef ProductReduction product = ProductReduction(source, ThreadPool(1))
    cdef ValueRange value_range = ValueRange(0, 0)
    cdef bint is_valid
    y = np.zeros((len(x_rows), offset + pad_length(n)))
    y[:, :m], y[:, offset:offset + n] = x_rows, x_columns
    cdef MatrixView vectors = get_matrix_view(y)
    with nogil:
        source.select_item(0)
        if source.squared and not squared:  # a Euclidean source decides this from its own rows
            transform.needs_conversion, transform.take_sqrt, transform.floor = True, True, 0
            transform.scale = min(transform.scale * transform.scale, DBL_MAX)
        is_valid = not (source.has_invalid_rows or source.has_undefined_pairs)
        if is_valid:
            product.multiply(region, &transform, vectors, vectors, &value_range)
    if not is_valid:
        y[:] = np.nan
    at_columns = y[:, offset:offset + n] if offset else np.zeros_like(x_columns)
    return y[:, :m], at_columns, value_range.minimum, value_range.maximum


cdef inline Py_ssize_t get_vector_offset(const VectorBlock* shape, Py_ssize_t index) noexcept nogil:
    """The offset of a vector in a packed block. Groups of two are planar."""
    cdef Py_ssize_t lane = 0 if shape.width == 2 else index & (shape.width - 1)
    return (index - lane) * shape.length + lane


cdef inline void copy_strided(
    double* out, Py_ssize_t out_stride, const double* values, Py_ssize_t stride, Py_ssize_t count,
    double factor,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i * out_stride] = factor * values[i * stride]
