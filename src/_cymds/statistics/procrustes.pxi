# Orthogonal Procrustes. With XᵀY = USVᵀ for centered X and Y, the best rotation of X is UVᵀ, and
# the best scale ΣS / ‖X‖².


def align_embeddings(stack, reference, bint scale):
    """Return m × n × k embeddings aligned to a finite n × k reference, and their disparities.

    Both are NaN for an embedding that is not finite.
    """
    stack = np.ascontiguousarray(stack, np.float64)
    aligned, disparities = np.empty(stack.shape), np.empty(len(stack))
    cdef Py_ssize_t m = len(stack), size = reference.size, index
    cdef ProcrustesSolver solver = ProcrustesSolver(np.ascontiguousarray(reference, np.float64))
    cdef const double* points = get_float64_pointer(stack)
    cdef double* out = get_float64_pointer(aligned)
    cdef double* disparity = get_float64_pointer(disparities)
    with nogil:
        for index in range(m):
            disparity[index] = solver.align(points + index * size, scale, out + index * size)
    return aligned, disparities


cdef struct StandardizedPoints:
    # One row per component, centered, and divided by `unit` so that no square overflows.
    MatrixView rows
    double* center
    double unit, square_sum


cdef class ProcrustesSolver:
    cdef Py_ssize_t n, k
    cdef StandardizedPoints source, target
    # Four k × k matrices, k singular values, and LAPACK's workspace of 5k.
    cdef double* factors
    cdef MatrixView rotated
    cdef Workspace workspace

    def __init__(self, reference):
        self.n, self.k = reference.shape
        cdef Py_ssize_t k = self.k, stride = pad_length(self.n)
        self.workspace = Workspace()
        self.workspace.reserve_zeros(3 * k * stride + 4 * k * k + 8 * k)
        self.source.rows = MatrixView(self.workspace.take(k * stride), k, stride)
        self.target.rows = MatrixView(self.workspace.take(k * stride), k, stride)
        self.rotated = MatrixView(self.workspace.take(k * stride), k, stride)
        self.source.center, self.target.center = self.workspace.take(k), self.workspace.take(k)
        self.factors = self.workspace.take(4 * k * k + 6 * k)
        self.standardize(get_float64_pointer(reference), &self.target)

    cdef double align(self, const double* points, bint scale, double* out) except? -1 nogil:
        """Write the aligned points, and return their disparity."""
        cdef Py_ssize_t n = self.n, k = self.k, stride = self.rotated.stride, c, i
        self.standardize(points, &self.source)
        if not isfinite(self.source.square_sum):
            for i in range(n * k):
                out[i] = NAN
            return NAN
        cdef double trace = self.find_rotation(), ratio = trace / self.source.square_sum
        cdef double factor = ratio * self.target.unit if scale else self.source.unit
        memset(self.rotated.data, 0, k * stride * sizeof(double))
        kernels.gemm_tn(self.source.rows, self.rotated, stride, self.factors, factor)
        for c in range(k):
            for i in range(n):
                out[i * k + c] = get_row(self.rotated, c)[i] + self.target.center[c]
        return max(1 - ratio * trace / self.target.square_sum, 0)

    cdef double find_rotation(self) except -1 nogil:
        """Write UVᵀ to the first of `factors`, and return ΣS."""
        cdef blas_int k = self.k, work_size = 5 * k, info = 0, a, b, c
        cdef double* rotation = self.factors
        cdef double* products = rotation + k * k
        cdef double* u = products + k * k
        cdef double* vt = u + k * k
        cdef double* values = vt + k * k
        cdef double trace = 0
        memset(rotation, 0, 2 * k * k * sizeof(double))
        kernels.gemm_nt(self.source.rows, self.target.rows, self.rotated.stride, products)
        # LAPACK sees the transpose, so its U and Vᵀ change roles.
        dgesvd(
            "A", "A", &k, &k, products, &k, values, vt, &k, u, &k, values + k, &work_size, &info
        )
        if info:
            with gil:
                raise np.linalg.LinAlgError(f"LAPACK's dgesvd returned info={info}.")
        for a in range(k):
            trace += values[a]
            for c in range(k):
                for b in range(k):
                    rotation[a * k + b] += u[a * k + c] * vt[c * k + b]
        return trace

    cdef void standardize(self, const double* points, StandardizedPoints* out) noexcept nogil:
        cdef Py_ssize_t n = self.n, k = self.k, size = k * out.rows.stride, c, i
        cdef double unit = DBL_MIN, mean, weight = 1.0 / n
        cdef double* row
        for c in range(k):
            row, mean = get_row(out.rows, c), 0
            for i in range(n):
                row[i] = points[i * k + c] - points[c]  # exactly 0 for identical points
                mean += weight * row[i]
                unit = max(unit, fabs(row[i]))
            for i in range(n):
                row[i] -= mean
            out.center[c] = points[c] + mean
        kernels.scale_vector(out.rows.data, size, 1 / unit)
        out.unit, out.square_sum = unit, dot(out.rows.data, out.rows.data, size) or 1
