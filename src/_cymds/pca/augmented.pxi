# First and second moments of the augmented rows z = [c, ‖c‖², 1], where c is a transformed row of
# a table minus an origin. Rows are transformed one chunk at a time, so the table is never copied.

# With 128 features, a chunk and its scaled copy take 0.5 MB.
cdef Py_ssize_t AUGMENTED_CHUNK_ROWS = 256

cdef enum AugmentedPass:
    SUM_ROWS, SUM_OUTER_PRODUCTS, EVALUATE_LINEAR_FORMS, EVALUATE_QUADRATIC_FORMS


cdef class AugmentedRows(ParallelTask):
    """The rows z of a dense or canonical CSR table. Partitions are ranges of rows.

    If `centers`, each row loses its mean; if `normalizes`, it is then scaled to unit norm. A row
    that would need rescaling for that, or that is not finite, gives results that are not finite.
    """

    cdef ThreadPool pool
    cdef tuple arrays
    cdef ArrayLayout layout
    # NULL for a dense table.
    cdef const Py_ssize_t* indptr
    cdef const Py_ssize_t* indices
    cdef const double* values
    cdef bint centers, normalizes
    cdef readonly Py_ssize_t n_features
    cdef Py_ssize_t n_rows, width, stride
    # Padded with zeros to `stride`.
    cdef const double* origin
    cdef const double* ones
    cdef AugmentedPass current_pass
    # One value per vector and row of the table.
    cdef MatrixView vectors
    # One moment or form per vector. Each partition has its own moments.
    cdef MatrixView coefficients
    cdef Workspace workspace

    def __init__(self, table, bint centers, bint normalizes, origin, ThreadPool pool):
        self.pool, self.centers, self.normalizes = pool, centers, normalizes
        self.n_rows, self.n_features = table.shape
        self.width, self.stride = self.n_features + 2, pad_length(self.n_features + 2)
        constants = np.zeros((2, self.stride))
        constants[0, :self.n_features], constants[1, :self.n_features] = origin, 1
        self.origin = get_float64_pointer(constants)
        self.ones = self.origin + self.stride
        self.arrays, self.workspace = (table, constants), Workspace()
        if isinstance(table, np.ndarray):
            self.layout = get_layout(table, False)
            return
        indptr, indices = table.indptr.astype(np.intp), table.indices.astype(np.intp)
        values = np.ascontiguousarray(table.data, np.float64)
        self.arrays += indptr, indices, values
        self.indptr, self.indices = get_index_pointer(indptr), get_index_pointer(indices)
        self.values = get_float64_pointer(values)

    def compute_moments(self, x, int degree):
        """Return Σ xᵢ·zᵢ or, for `degree` 2, Σ xᵢ·zᵢ·zᵢᵀ, for each row of x."""
        x = np.require(x, np.float64, ["C", "A"])
        sums = np.zeros((self.pool.size, len(x), self.width if degree == 2 else 1, self.stride))
        self.run_pass(SUM_OUTER_PRODUCTS if degree == 2 else SUM_ROWS, x, sums)
        with np.errstate(all="ignore"):
            total = sums.sum(axis=0)[:, :, :self.width]
            return total + np.tril(total, -1).mT if degree == 2 else total[:, 0]

    def evaluate_forms(self, forms):
        """Return qᵀ·zᵢ for each vector q of `forms`, or zᵢᵀ·Q·zᵢ for each matrix Q."""
        cdef bint is_quadratic = forms.ndim == 3
        padded = np.zeros((1, len(forms), self.width if is_quadratic else 1, self.stride))
        # A triangular matrix with the same quadratic form halves the arithmetic.
        padded[0, :, :, :self.width] = (
            np.tril(forms) + np.tril(forms.mT, -1) if is_quadratic else forms[:, None]
        )
        y = np.empty((len(forms), self.n_rows))
        self.run_pass(
            EVALUATE_QUADRATIC_FORMS if is_quadratic else EVALUATE_LINEAR_FORMS, y, padded
        )
        return y

    cdef int run_pass(self, AugmentedPass current_pass, vectors, coefficients) except -1:
        self.current_pass, self.vectors = current_pass, get_matrix_view(vectors)
        self.coefficients = MatrixView(
            get_float64_pointer(coefficients), len(vectors), coefficients.shape[2] * self.stride
        )
        with nogil:
            self.workspace.reserve(2 * self.pool.size * AUGMENTED_CHUNK_ROWS * self.stride)
            self.pool.begin_stage(self.n_rows)
            self.pool.run(self)
        return 0

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        # Near the address space limit, `limit_blas_threads` serializes the threads.
        with gil, limit_blas_threads(1), nogil:
            self.process_partition(partition_index)
        return 0

    cdef int process_partition(self, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t size = AUGMENTED_CHUNK_ROWS * self.stride, count = self.vectors.row_count
        cdef Py_ssize_t top = self.n_rows * partition_index // self.pool.size, r, c
        cdef Py_ssize_t stop = self.n_rows * (partition_index + 1) // self.pool.size
        cdef MatrixView chunk = MatrixView(
            self.workspace.data + 2 * partition_index * size, 0, self.stride
        )
        cdef bint is_sum = self.current_pass in (SUM_ROWS, SUM_OUTER_PRODUCTS)
        while top < stop:
            chunk.row_count = min(AUGMENTED_CHUNK_ROWS, stop - top)
            for r in range(chunk.row_count):
                self.read_row(top + r, get_row(chunk, r))
            for c in range(count):
                self.process_chunk(
                    chunk, get_row(self.vectors, c) + top,
                    get_row(self.coefficients, is_sum * partition_index * count + c),
                    chunk.data + size,
                )
            top += chunk.row_count
            self.pool.advance(partition_index, chunk.row_count)
        return 0

    cdef void read_row(self, Py_ssize_t i, double* row) noexcept nogil:
        cdef Py_ssize_t d = self.n_features, stride = self.stride, index
        cdef double squared_norm, scale
        if self.indptr == NULL:
            memset(row + d, 0, (stride - d) * sizeof(double))
            read_as_float64(&self.layout, self.layout.data + i * self.layout.row_stride, row, d)
        else:
            memset(row, 0, stride * sizeof(double))
            for index in range(self.indptr[i], self.indptr[i + 1]):
                row[self.indices[index]] = self.values[index]
        if self.centers:
            axpy(row, -row[0], self.ones, stride)  # makes a constant row exactly zero
            axpy(row, -dot(row, self.ones, stride) / d, self.ones, stride)
        if self.normalizes:
            squared_norm = dot(row, row, stride)
            scale = 1 / sqrt(squared_norm) if 1e-200 < squared_norm < 1e200 else NAN
            kernels.scale_vector(row, stride, scale)
        axpy(row, -1, self.origin, stride)
        row[d], row[d + 1] = dot(row, row, stride), 1

    cdef void process_chunk(
        self, MatrixView chunk, double* vector, double* coefficients, double* buffer
    ) noexcept nogil:
        cdef Py_ssize_t r
        if self.current_pass == SUM_OUTER_PRODUCTS:
            add_outer_products(chunk, self.width, vector, coefficients, buffer)
        elif self.current_pass == EVALUATE_QUADRATIC_FORMS:
            evaluate_triangular_form(chunk, self.width, coefficients, vector, buffer)
        elif self.current_pass == SUM_ROWS:
            for r in range(chunk.row_count):
                axpy(coefficients, vector[r], get_row(chunk, r), chunk.stride)
        else:
            for r in range(chunk.row_count):
                vector[r] = dot(coefficients, get_row(chunk, r), chunk.stride)


cdef void add_outer_products(
    MatrixView rows, blas_int width, const double* x, double* lower, double* buffer
) noexcept nogil:
    """Add Σ xᵢ·zᵢ·zᵢᵀ to a lower triangle: one syrk of the rows √|xᵢ|·zᵢ for each sign of x."""
    cdef blas_int stride = rows.stride, count, sign
    cdef double alpha, one = 1, factor
    cdef const double* row
    cdef double* scaled
    cdef Py_ssize_t r, j
    for sign in range(2):
        alpha, count = 1 - 2 * sign, 0
        for r in range(rows.row_count):
            if alpha * x[r] > 0:
                factor, row, scaled = sqrt(fabs(x[r])), get_row(rows, r), buffer + count * stride
                for j in range(width):
                    scaled[j] = factor * row[j]
                count += 1
        if count:
            dsyrk("U", "N", &width, &count, &alpha, buffer, &stride, &one, lower, &stride)


cdef void evaluate_triangular_form(
    MatrixView rows, blas_int width, double* lower, double* y, double* buffer
) noexcept nogil:
    """yᵢ = zᵢᵀ·L·zᵢ."""
    cdef blas_int stride = rows.stride, count = rows.row_count
    cdef double one = 1
    cdef Py_ssize_t r
    memcpy(buffer, rows.data, rows.row_count * rows.stride * sizeof(double))
    dtrmm("L", "U", "N", "N", &width, &count, &one, lower, &stride, buffer, &stride)
    for r in range(count):
        y[r] = dot(buffer + r * stride, get_row(rows, r), stride)
