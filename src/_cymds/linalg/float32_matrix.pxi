# A float32 copy of an operator. Its products cost half as much, and have errors of about 1e-7.

cdef double MAX_FLOAT32_BYTES = 256e6
# Column sums are added to float64 after this many rows, which limits their rounding errors.
cdef Py_ssize_t FLOAT32_BAND_HEIGHT = 64


cdef class Float32Matrix(LinearOperator):
    """Written on first use by a subclass. Products are not projected off the constraints."""

    def __init__(self, Py_ssize_t size, ThreadPool pool):
        self.size, self.workspace, self.product = size, Workspace(), Float32Product(pool)
        self.triangle.length = (size + 15) & ~15

    cdef bint is_supported(self) noexcept nogil:
        return True

    cdef int write_upper(self) except -1 nogil:
        """Set `scale`, and write the upper triangle and the whole diagonal."""
        raise NotImplementedError

    cdef bint materialize(self) except -1 nogil:
        """Write the copy, unless that has been done. Returns False if it is unavailable."""
        cdef Py_ssize_t n = self.size, length = self.triangle.length, i, stop
        cdef Py_ssize_t byte_count = 2 * length * (length + 48)
        cdef float* row
        if self.is_written:
            return True
        if byte_count > MAX_FLOAT32_BYTES:
            return False
        if n > MAX_UNCHECKED_SIZE:
            with gil:
                if not fits_in_memory(2.0 * byte_count):
                    return False
        self.triangle.data = <float*>self.workspace.reserve(byte_count // 8)
        self.write_upper()
        for i in range(length):
            row, stop = get_float32_row(self.triangle, i), n if i < n else i
            memset(row + (i & ~15), 0, (i & 15) * sizeof(float))
            memset(row + stop, 0, (length - stop) * sizeof(float))
            row[i] /= 2
        self.is_written = True
        return True

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        return (<Float32Product>self.product).multiply(self, x, y)


@cython.final
cdef class Float32Product(ParallelTask):
    """Partitions are ranges of rows with equal numbers of entries."""

    cdef ThreadPool pool
    cdef Float32Triangle triangle
    # The vector count rounded up to an even number, times the length.
    cdef Py_ssize_t packed_size
    # x as floats, then for each partition its y and the workspace of the kernel.
    cdef Workspace workspace

    def __init__(self, ThreadPool pool):
        self.pool, self.workspace = pool, Workspace()

    cdef int multiply(self, Float32Matrix matrix, MatrixView x, MatrixView y) except -1 nogil:
        cdef Py_ssize_t length = matrix.triangle.length, c, i
        cdef Py_ssize_t size = (x.row_count + x.row_count % 2) * length
        cdef double factor = 1 / matrix.scale
        self.triangle, self.packed_size = matrix.triangle, size
        cdef float* packed = <float*>self.workspace.reserve((1 + 3 * self.pool.size) * size // 2)
        memset(packed, 0, size * sizeof(float))
        for c in range(x.row_count):
            for i in range(matrix.size):
                packed[c * length + i] = <float>get_row(x, c)[i]
        self.pool.run(self)
        cdef const double* sums = sum_partitions(
            self.workspace.data + size // 2, self.pool.size, 3 * size // 2, size
        )
        for c in range(x.row_count):
            for i in range(pad_length(matrix.size)):
                get_row(y, c)[i] = factor * sums[c * length + i]
        return 0

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t size = self.packed_size, length = self.triangle.length
        cdef double* sums = self.workspace.data + (1 + 3 * partition_index) * size // 2
        cdef Py_ssize_t top = self.get_first_row(partition_index)
        cdef Py_ssize_t stop = self.get_first_row(partition_index + 1)
        memset(sums, 0, 3 * size // 2 * sizeof(double))
        while top < stop:
            kernels.multiply_float32_band(
                self.triangle, top, min(top + FLOAT32_BAND_HEIGHT, stop),
                <float*>self.workspace.data, <float*>(sums + size),
                MatrixView(sums, size // length, length),
            )
            top += FLOAT32_BAND_HEIGHT
        return 0

    cdef Py_ssize_t get_first_row(self, Py_ssize_t partition_index) noexcept nogil:
        cdef double proportion = 1 - sqrt(1 - <double>partition_index / self.pool.size)
        return <Py_ssize_t>(proportion * self.triangle.length + 8) & ~15
