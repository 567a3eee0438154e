# V, the Laplacian of the pair weights: xᵀVx = Σ w·d². With unit weights it is n·J.

# Every iterate of conjugate gradients reduces the stress, so a solve need not be exact.
cdef double CG_RTOL = 1e-3
cdef Py_ssize_t CG_MAX_ITERATIONS = 200


cdef class Laplacian:
    """`weights` is None or a condensed vector. To solve, its positive pairs must be connected."""

    cdef Py_ssize_t n
    # The sum of the weights of all pairs.
    cdef double total_weight
    cdef ProductReduction weights
    cdef ElementTransform identity
    cdef Workspace degrees, workspace

    def __init__(self, Py_ssize_t n, weights, ThreadPool pool):
        cdef Py_ssize_t i
        cdef MatrixView degrees
        self.n, self.total_weight = n, n * (n - 1) / 2.0
        if weights is None:
            return
        self.weights = ProductReduction(ArraySource(weights, n), pool)
        self.identity = make_squaring_transform(True)
        self.degrees, self.workspace = Workspace(), Workspace()
        degrees = MatrixView(self.degrees.reserve_zeros(pad_length(n)), 1, pad_length(n))
        for i in range(n):
            degrees.data[i] = 1
        with nogil:
            self.weights.source.select_item(0)
            self.weights.multiply(Region.UPPER, &self.identity, degrees, degrees, NULL)
        self.total_weight = sum_vector(degrees.data, n) / 2

    cdef int multiply(self, MatrixView x, double* out) except -1 nogil:
        cdef Py_ssize_t c, i, index
        cdef MatrixView product = MatrixView(out, x.row_count, x.stride)
        if self.weights is None:
            memcpy(out, x.data, x.row_count * x.stride * sizeof(double))
            self.center_rows(product)
            kernels.scale_vector(out, x.row_count * x.stride, self.n)
            return 0
        self.weights.multiply(Region.UPPER, &self.identity, x, product, NULL)
        for c in range(x.row_count):
            for i in range(self.n):
                index = c * x.stride + i
                out[index] = self.degrees.data[i] * x.data[index] - out[index]
        return 0

    cdef int solve(self, MatrixView b, double* out) except -1 nogil:
        """Write V⁺b for centered rows b, by conjugate gradients with a Jacobi preconditioner."""
        cdef Py_ssize_t size = b.row_count * b.stride, c, i
        cdef double threshold, rho, previous_rho = 1, curvature
        if self.weights is None:
            for i in range(size):
                out[i] = b.data[i] * (1.0 / self.n)
            return 0
        self.workspace.reserve_zeros(3 * size)
        cdef double* residual = self.workspace.take(size)
        cdef double* direction = self.workspace.take(size)
        cdef double* work = self.workspace.take(size)
        memset(out, 0, size * sizeof(double))
        memcpy(residual, b.data, size * sizeof(double))
        self.center_rows(MatrixView(residual, b.row_count, b.stride))
        # The preconditioned norm would underweight the residuals of samples with a high degree.
        threshold = CG_RTOL * CG_RTOL * dot(residual, residual, size)
        for _ in range(CG_MAX_ITERATIONS):
            if dot(residual, residual, size) <= threshold:
                break
            for c in range(b.row_count):
                for i in range(c * b.stride, c * b.stride + self.n):
                    work[i] = residual[i] / self.degrees.data[i - c * b.stride]
            rho = dot(residual, work, size)
            kernels.scale_vector(direction, size, rho / previous_rho)
            axpy(direction, 1, work, size)
            self.multiply(MatrixView(direction, b.row_count, b.stride), work)
            curvature, previous_rho = dot(direction, work, size), rho
            if not curvature > 0:
                break
            axpy(out, rho / curvature, direction, size)
            axpy(residual, -rho / curvature, work, size)
        self.center_rows(MatrixView(out, b.row_count, b.stride))
        return 0

    cdef int solve_definite(self, MatrixView b, double* out) except -1 nogil:
        """As `solve` for any rows, with the mean degree as the eigenvalue of constant rows."""
        cdef Py_ssize_t c, i
        cdef double offset
        self.solve(b, out)
        for c in range(0 if self.weights is None else b.row_count):
            offset = sum_vector(get_row(b, c), self.n) / (2 * self.total_weight)
            for i in range(self.n):
                out[c * b.stride + i] += offset
        return 0

    cdef void center_rows(self, MatrixView x) noexcept nogil:
        cdef Py_ssize_t c, i
        cdef double mean
        for c in range(x.row_count):
            mean = sum_vector(get_row(x, c), self.n) / self.n
            for i in range(self.n):
                x.data[c * x.stride + i] -= mean


cdef inline double sum_vector(const double* values, Py_ssize_t count) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += values[i]
    return total
