# A low-rank approximation Ã = FᵀF + shift·I of the operator, used as a preconditioner.
#
# With the eigenpairs (λ, z) of F·Fᵀ, (θ − Ã)⁻¹ is proportional to I + Σ Fᵀz·zᵀF / (θ − shift − λ).
# It affects only the number of iterations: residuals are always those of the operator.

# An approximate eigenvalue of at least this proportion of the k-th may in fact exceed it.
cdef double START_VALUE_RATIO = 0.85
# The norm of the random part of a start vector, through which eigenvectors outside F are found.
cdef double START_NOISE = 1e-2
# The minimum of |θ − shift − λ| / θ: λ is no more accurate than this.
cdef double MIN_RELATIVE_GAP = 0.1
# Outside this range of λₖ/λ₁, rounding errors limit explicit residuals.
cdef double MIN_LEADING_RATIO = 1e-4
# Above this λᵣ/λₖ the spectrum is too flat to be approximated with rank r.
cdef double MAX_TRAILING_RATIO = 0.5


cdef class LowRankApproximation:
    """`factor` is F, with shape (rank, size). A subclass may compute it on demand."""

    def __init__(self, factor, double shift=0, Py_ssize_t block_size=2):
        self.workspace, self.shift, self.block_size = Workspace(), shift, block_size
        self.factor = load_vectors(factor, factor.shape[1], self.workspace)

    cdef bint compute(self, Py_ssize_t k) except -1 nogil:
        """Set `factor`, `shift` and `block_size` for k eigenpairs, or return False."""
        return True


@cython.final
cdef class Preconditioner:
    cdef LowRankApproximation approximation
    cdef BlockProducts products
    cdef DenseSolver dense_solver
    cdef double* values
    cdef double* coefficients
    cdef MatrixView rotation
    # The leading approximate eigenvectors start the iteration, and are not amplified again.
    cdef Py_ssize_t start_count
    cdef Workspace workspace

    def __init__(self, LowRankApproximation approximation, BlockProducts products):
        self.approximation, self.products = approximation, products
        self.dense_solver, self.workspace = DenseSolver(False, 1), Workspace.__new__(Workspace)

    cdef bint build(self, Py_ssize_t k, MatrixView constraints) except -1 nogil:
        """Decompose the approximation. Returns False if it would not save iterations."""
        if not self.approximation.compute(k) or self.approximation.factor.row_count < k:
            return False
        cdef MatrixView factor = self.approximation.factor
        cdef Py_ssize_t rank = factor.row_count, stride = pad_length(rank), r
        self.products.project_out(constraints, factor)
        cdef const double* inner_products = self.products.gemm_nt(factor, factor)
        self.workspace.reserve_zeros((3 * rank + 1) * stride)
        cdef MatrixView gram = MatrixView(self.workspace.take(rank * stride), rank, stride)
        self.rotation = MatrixView(self.workspace.take(rank * stride), rank, stride)
        self.coefficients = self.workspace.take(rank * stride)
        self.values = self.workspace.take(stride)
        for r in range(rank):
            memcpy(get_row(gram, r), inner_products + r * rank, rank * sizeof(double))
            if not isfinite(inner_products[r * rank + r]):
                return False
        self.dense_solver.find_leading(gram, self.values, rank, self.rotation, -INFINITY)
        self.start_count = min(max(k, self.approximation.block_size), rank)
        while self.start_count < rank and (
            self.values[self.start_count] >= START_VALUE_RATIO * self.values[k - 1]
        ):
            self.start_count += 1
        return self.values[k - 1] > MIN_LEADING_RATIO * self.values[0] and (
            self.values[rank - 1] < MAX_TRAILING_RATIO * self.values[k - 1]
        )

    cdef int add_start_vectors(self, MatrixView noise, Py_ssize_t size) except -1 nogil:
        """Scale `start_count` rows of uniform noise, and add the approximate eigenvectors."""
        cdef Py_ssize_t count = self.start_count, c, r
        cdef double scale, floor = DBL_EPSILON * self.values[0]
        for c in range(count):
            scale = START_NOISE / sqrt(dot(get_row(noise, c), get_row(noise, c), pad_length(size)))
            kernels.scale_vector(get_row(noise, c), pad_length(size), scale)
            scale = 1 / sqrt(max(self.values[c], floor))
            for r in range(self.rotation.row_count):
                self.coefficients[r * count + c] = scale * get_row(self.rotation, c)[r]
        return self.products.gemm_tn(self.approximation.factor, noise, self.coefficients, 1)

    cdef int apply(self, MatrixView residuals, const double* ritz_values) except -1 nogil:
        """Multiply each residual in place by the inverse for its Ritz value."""
        cdef Py_ssize_t rank = self.rotation.row_count, count = residuals.row_count, c, index, r
        cdef const double* projections = self.products.gemm_nt(self.approximation.factor, residuals)
        cdef const double* z
        cdef double gap, weight
        memset(self.coefficients, 0, rank * count * sizeof(double))
        for c in range(count):
            for index in range(self.start_count, rank if ritz_values[c] > 0 else 0):
                z, weight = get_row(self.rotation, index), 0
                for r in range(rank):
                    weight += z[r] * projections[r * count + c]
                gap = ritz_values[c] - self.approximation.shift - self.values[index]
                weight /= copysign(max(fabs(gap), MIN_RELATIVE_GAP * ritz_values[c]), gap)
                for r in range(rank):
                    self.coefficients[r * count + c] += weight * z[r]
        return self.products.gemm_tn(self.approximation.factor, residuals, self.coefficients, 1)
