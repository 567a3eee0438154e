# An orthonormal basis of a block Krylov space.
#
# Invariant: A·Q = Q·T + P·C·Eᵀ. Q is the first `size` vectors of `basis`, and P the
# `pending_count` vectors after them. T is `projected` (upper triangle), C is `coupling`, and E
# selects the last block of Q. The constraints precede the basis in memory.
#
# With a preconditioner, P consists of preconditioned residuals and the invariant does not hold.
# Residuals then come from the stored products A·Q, which are `basis_products`.

# A vector that keeps less than this proportion of its norm is orthogonalized again. Against Q,
# errors would accumulate; within a block, the projection of the next iteration removes them.
cdef double MIN_NORM_RATIO_BASIS = 0.7
cdef double MIN_NORM_RATIO_BLOCK = 0.05


@cython.final
cdef class KrylovBasis:
    cdef LinearOperator operator
    cdef BlockProducts products
    cdef Py_ssize_t dimension, capacity, block_size, constraint_count
    cdef Py_ssize_t size, pending_count, last_block_size, recurrence_start
    cdef MatrixView basis, projected, basis_products
    cdef double* coupling
    cdef double* min_norms
    cdef unsigned long long random_counter
    cdef Workspace vector_workspace, matrix_workspace, coefficient_workspace, product_workspace

    def __init__(self, LinearOperator operator, ThreadPool pool):
        self.operator = operator
        self.products = BlockProducts(pool, pad_length(operator.size))
        self.vector_workspace = Workspace.__new__(Workspace)
        self.matrix_workspace = Workspace.__new__(Workspace)
        self.product_workspace = Workspace.__new__(Workspace)
        self.coefficient_workspace = Workspace.__new__(Workspace)

    cdef int initialize(
        self, Py_ssize_t block_size, Py_ssize_t capacity, MatrixView start_vectors,
        const double* row_scales,
    ) except -1 nogil:
        """Write the first block: `start_vectors`, and random ones up to `block_size`."""
        cdef Py_ssize_t n = self.operator.size, q = self.operator.constraints.row_count, c, i
        cdef Py_ssize_t stride = pad_length(n) | 8  # an odd number of cache lines
        cdef Py_ssize_t coupling_size = pad_length(block_size * block_size), projected_stride
        cdef double* vector
        self.constraint_count, self.dimension = q, n - q
        self.block_size, self.capacity = block_size, min(capacity, self.dimension)
        self.size = self.last_block_size = self.recurrence_start = 0
        vector = self.vector_workspace.reserve((q + self.capacity + 2 * block_size) * stride)
        memset(vector, 0, (q + block_size) * stride * sizeof(double))
        self.basis = MatrixView(vector + q * stride, 0, stride)
        projected_stride = pad_length(self.capacity) | 8
        self.matrix_workspace.reserve(
            coupling_size + pad_length(block_size) + self.capacity * projected_stride
        )
        self.coupling = self.matrix_workspace.take(coupling_size)
        self.min_norms = self.matrix_workspace.take(pad_length(block_size))
        self.projected = MatrixView(
            self.matrix_workspace.take(self.capacity * projected_stride), 0, projected_stride
        )
        for c in range(q):
            memcpy(get_row(self.basis, c - q), get_row(self.operator.constraints, c), 8 * n)
        for c in range(block_size):
            vector = get_row(self.basis, c)
            if c < start_vectors.row_count:
                memcpy(vector, get_row(start_vectors, c), n * sizeof(double))
            else:
                self.randomize(vector)
            for i in range(n if row_scales != NULL else 0):
                vector[i] *= row_scales[i]  # preserves the relative accuracy of small entries
        return 0

    cdef MatrixView get_next_block(self, Py_ssize_t count) noexcept nogil:
        return slice_rows(self.basis, self.size, count)

    cdef int accept_block(self, Py_ssize_t count) except -1 nogil:
        """Make P of `count` arbitrary vectors in `get_next_block`."""
        self.project_out(-self.constraint_count, self.size, self.get_next_block(count))
        return self.orthonormalize_block(self.get_next_block(count))

    cdef bint is_full(self) noexcept nogil:
        return self.size + self.pending_count > self.capacity

    cdef int extend(self, LinearOperator matrix) except -1 nogil:
        """Multiply P and append it to Q. The new directions of the product become P."""
        cdef Py_ssize_t start = self.size, count = self.pending_count, r, c
        cdef Py_ssize_t first = self.recurrence_start
        cdef MatrixView product = slice_rows(self.basis, start + count, count)
        cdef const double* coefficients
        cdef double* column
        matrix.matmat(slice_rows(self.basis, start, count), product)
        self.size = self.projected.row_count = start + count
        # In exact arithmetic only the last two blocks matter; the rest is removed as rounding.
        coefficients = self.project_out(first, self.size, product)
        for r in range(self.size):
            column = get_row(self.projected, r) + start
            for c in range(count):
                column[c] = coefficients[(r - first) * count + c] if r >= first else 0
        self.recurrence_start, self.last_block_size = start, count
        return self.orthonormalize_block(product)

    cdef int extend_and_store(self, LinearOperator matrix) except -1 nogil:
        """Multiply P and append it to Q, but store the product and leave P empty."""
        cdef Py_ssize_t start = self.size, count = self.pending_count, stride = self.basis.stride, r
        if not start:
            self.product_workspace.reserve(self.capacity * stride)
            self.basis_products = MatrixView(self.product_workspace.data, 0, stride)
        cdef MatrixView product = slice_rows(self.basis_products, start, count)
        matrix.matmat(self.get_next_block(count), product)
        self.project_out(-self.constraint_count, 0, product)
        self.size = self.projected.row_count = start + count
        self.pending_count = 0
        # Each entry of T comes from the earlier of two products, which may be more precise.
        cdef const double* columns = self.products.gemm_nt(
            slice_rows(self.basis_products, 0, self.size), slice_rows(self.basis, start, count)
        )
        for r in range(self.size):
            memcpy(get_row(self.projected, r) + start, columns + r * count, count * sizeof(double))
        return 0

    cdef int orthonormalize_block(self, MatrixView block) except -1 nogil:
        """Orthonormalize the block that follows Q, and set `coupling` and `pending_count`."""
        cdef Py_ssize_t length = self.products.length, q = self.constraint_count, r, c
        cdef MatrixView vector
        cdef double* coupling
        cdef double norm, removed, min_norm
        cdef int attempt
        cdef const double* coefficients = self.project_out(-q, self.size, block)
        for c in range(block.row_count):
            removed, norm = 0, dot(get_row(block, c), get_row(block, c), length)
            for r in range(q + self.size):
                removed += coefficients[r * block.row_count + c] ** 2
            self.min_norms[c] = INFINITY
            if norm > MIN_NORM_RATIO_BASIS ** 2 * (norm + removed):
                self.min_norms[c] = MIN_NORM_RATIO_BLOCK * sqrt(norm)
        memset(self.coupling, 0, self.block_size * self.block_size * sizeof(double))
        self.pending_count = 0
        for c in range(block.row_count):
            vector, coupling = slice_rows(block, c, 1), self.coupling + c * self.block_size
            min_norm, norm = self.min_norms[c], self.orthogonalize(self.size, vector, coupling)
            if self.size + self.pending_count == self.dimension:
                continue
            attempt = 0
            while not norm > min_norm:
                attempt += 1
                if attempt % 4 == 0 or norm == 0:  # breakdown: the product lies in the basis
                    self.randomize(vector.data)
                    norm, coupling = INFINITY, NULL
                min_norm = MIN_NORM_RATIO_BASIS * norm
                norm = self.orthogonalize(-q, vector, coupling)
            if coupling != NULL:
                coupling[c] = norm
            kernels.scale_vector(vector.data, length, 1 / norm)
            self.pending_count += 1
        return 0

    cdef double* project_out(
        self, Py_ssize_t start, Py_ssize_t stop, MatrixView block
    ) except NULL nogil:
        return self.products.project_out(slice_rows(self.basis, start, stop - start), block)

    cdef double orthogonalize(
        self, Py_ssize_t start, MatrixView vector, double* coupling
    ) except -1 nogil:
        """Project one vector, add its coefficients along P to `coupling`, and return its norm."""
        cdef Py_ssize_t stop = self.size + self.pending_count, c
        cdef const double* coefficients = self.project_out(start, stop, vector)
        for c in range(self.pending_count if coupling != NULL else 0):
            coupling[c] += coefficients[self.size - start + c]
        return sqrt(dot(vector.data, vector.data, self.products.length))

    cdef void randomize(self, double* vector) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.operator.size):
            vector[i] = draw_uniform(self.random_counter + i)
        self.random_counter += self.operator.size

    cdef double compute_residual(self, const double* coefficients) noexcept nogil:
        """‖Av − θv‖ for v = Q·coefficients, where (θ, coefficients) is an eigenpair of T."""
        cdef double total = 0, entry
        cdef Py_ssize_t r, c
        coefficients += self.size - self.last_block_size
        for r in range(self.pending_count):
            entry = 0
            for c in range(r, self.last_block_size):
                entry += self.coupling[c * self.block_size + r] * coefficients[c]
            total += entry * entry
        return sqrt(total)

    cdef int compute_ritz_vectors(self, MatrixView coefficients, MatrixView out) except -1 nogil:
        """Write Q times each row of `coefficients` to `out`."""
        cdef double* transposed = self.coefficient_workspace.reserve(self.size * out.row_count)
        cdef Py_ssize_t r, c
        for c in range(out.row_count):
            for r in range(self.size):
                transposed[r * out.row_count + c] = get_row(coefficients, c)[r]
        memset(out.data, 0, out.row_count * out.stride * sizeof(double))
        return self.products.gemm_tn(slice_rows(self.basis, 0, self.size), out, transposed, 1)

    cdef int compute_residual_vectors(
        self, const double* values, MatrixView coefficients, MatrixView out
    ) except -1 nogil:
        """Write A·v − θ·v for these Ritz pairs to `out`, from the stored products."""
        cdef Py_ssize_t c
        self.compute_ritz_vectors(coefficients, out)
        for c in range(out.row_count):
            kernels.scale_vector(get_row(out, c), self.products.length, -values[c])
        return self.products.gemm_tn(
            slice_rows(self.basis_products, 0, self.size), out, self.coefficient_workspace.data, 1
        )

    cdef int thick_restart(self, const double* values, MatrixView vectors) except -1 nogil:
        """Replace Q by these Ritz vectors. The next `extend` restores the invariant."""
        cdef Py_ssize_t count = vectors.row_count, c
        for c in range(count):
            memcpy(get_row(self.basis, c), get_row(vectors, c), 8 * self.products.length)
            memset(get_row(self.projected, c), 0, count * sizeof(double))
            get_row(self.projected, c)[c] = values[c]
        memmove(
            get_row(self.basis, count), get_row(self.basis, self.size),
            self.pending_count * self.basis.stride * sizeof(double),
        )
        self.size, self.recurrence_start = count, 0
        return 0
