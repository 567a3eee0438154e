# The product with X·Xᵀ for a sparse table X, in two passes over its rows.

cdef enum:
    # Vectors per pass: one baseline register, at the cost of SciPy's product with one vector.
    # `run` is unrolled for exactly two.
    SPARSE_WIDTH = 2


cdef class SparseInnerProducts(ParallelTask):
    """The inner products of the rows of a canonical CSR table. Partitions are ranges of rows."""

    cdef ThreadPool pool
    cdef tuple arrays
    cdef Py_ssize_t n_rows, n_features
    cdef const Py_ssize_t* indptr
    cdef const Py_ssize_t* indices
    cdef const double* values
    cdef double* row_vectors
    cdef double* feature_vectors
    cdef bint is_second_pass

    def __init__(self, table, ThreadPool pool):
        self.pool = pool
        self.n_rows, self.n_features = table.shape
        self.arrays = table.indptr.astype(np.intp), table.indices.astype(np.intp), table.data
        self.indptr = get_index_pointer(self.arrays[0])
        self.indices = get_index_pointer(self.arrays[1])
        self.values = get_float64_pointer(self.arrays[2])

    def multiply(self, x):
        """Return X·Xᵀ times each row of x."""
        cdef Py_ssize_t size = self.n_features * SPARSE_WIDTH
        cdef Workspace workspace = Workspace()
        products = []
        for start in range(0, len(x), SPARSE_WIDTH):
            vectors = x[start:start + SPARSE_WIDTH]
            block = np.zeros((self.n_rows, SPARSE_WIDTH))
            block[:, :len(vectors)] = vectors.T
            self.row_vectors = get_float64_pointer(block)
            with nogil:
                self.feature_vectors = workspace.reserve_zeros(self.pool.size * size)
                self.is_second_pass = False
                self.pool.run(self)
                sum_partitions(self.feature_vectors, self.pool.size, size, size)
                self.is_second_pass = True
                self.pool.run(self)
            products.append(block.T[:len(vectors)])
        return np.vstack(products)

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        """feature_vectors += Xᵀ·row_vectors; in the second pass, row_vectors = X·that."""
        cdef const Py_ssize_t* indices = self.indices
        cdef const double* values = self.values
        cdef double* features = self.feature_vectors
        cdef double* feature
        cdef double* row
        cdef double first, second, value
        cdef Py_ssize_t i, index, start = self.n_rows * partition_index // self.pool.size
        if not self.is_second_pass:
            features += partition_index * self.n_features * SPARSE_WIDTH
        for i in range(start, self.n_rows * (partition_index + 1) // self.pool.size):
            row = self.row_vectors + SPARSE_WIDTH * i
            if self.is_second_pass:
                first = second = 0
                for index in range(self.indptr[i], self.indptr[i + 1]):
                    feature, value = features + SPARSE_WIDTH * indices[index], values[index]
                    first, second = first + value * feature[0], second + value * feature[1]
                row[0], row[1] = first, second
            else:
                first, second = row[0], row[1]
                for index in range(self.indptr[i], self.indptr[i + 1]):
                    feature, value = features + SPARSE_WIDTH * indices[index], values[index]
                    feature[0], feature[1] = feature[0] + value * first, feature[1] + value * second
        return 0
