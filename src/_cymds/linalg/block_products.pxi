# Threaded products of two blocks of long vectors. Partitions are ranges of the vectors' length.

# The number of multiplications from which a second thread is faster.
cdef Py_ssize_t MIN_THREADED_FLOPS = 40_000


@cython.final
cdef class BlockProducts(ParallelTask):
    cdef ThreadPool pool
    cdef MatrixView basis, block
    cdef Py_ssize_t length, partition_count, partition_size
    cdef double* coefficients
    # 0 selects `gemm_nt`.
    cdef double alpha
    cdef Workspace workspace

    def __init__(self, ThreadPool pool, Py_ssize_t length):
        self.pool = pool
        self.length = length
        self.workspace = Workspace.__new__(Workspace)

    cdef double* gemm_nt(self, MatrixView basis, MatrixView block) except NULL nogil:
        """Return the matrix of basis[r] · block[c], which is valid until the next call."""
        self.set_operands(basis, block, 0)
        self.coefficients = self.workspace.reserve_zeros(self.partition_count * self.partition_size)
        self.launch()
        return sum_partitions(
            self.coefficients, self.partition_count, self.partition_size, self.partition_size
        )

    cdef int gemm_tn(
        self, MatrixView basis, MatrixView block, double* coefficients, double alpha
    ) except -1 nogil:
        """block[c] += alpha · Σᵣ coefficients[r, c] · basis[r]."""
        self.set_operands(basis, block, alpha)
        self.coefficients = coefficients
        return self.launch()

    cdef double* project_out(self, MatrixView basis, MatrixView block) except NULL nogil:
        """Remove an orthonormal basis from the block, and return the coefficients."""
        cdef double* coefficients = self.gemm_nt(basis, block)
        self.gemm_tn(basis, block, coefficients, -1)
        return coefficients

    cdef void set_operands(self, MatrixView basis, MatrixView block, double alpha) noexcept nogil:
        cdef Py_ssize_t count = basis.row_count * block.row_count
        self.basis, self.block, self.alpha = basis, block, alpha
        self.partition_size = pad_length(count)
        self.partition_count = 1 if count * self.length < MIN_THREADED_FLOPS else self.pool.size

    cdef int launch(self) except -1 nogil:
        return self.pool.run(self) if self.partition_count > 1 else self.run(0)

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t count = self.partition_count
        cdef Py_ssize_t start = pad_length(self.length * partition_index // count)
        cdef Py_ssize_t length = pad_length(self.length * (partition_index + 1) // count) - start
        cdef MatrixView basis = self.basis, block = self.block
        basis.data += start
        block.data += start
        if self.alpha:
            kernels.gemm_tn(basis, block, length, self.coefficients, self.alpha)
        else:
            kernels.gemm_nt(
                basis, block, length, self.coefficients + partition_index * self.partition_size
            )
        return 0
