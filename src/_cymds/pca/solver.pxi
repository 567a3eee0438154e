# The eigenpairs of the scatter matrix, with deflation for very small eigenvalues.

# The scatter matrix gives a component to eps·λ₁/λ. If some λ/λ₁ is below MIN_ACCURATE_RATIO, the
# components above MIN_DEFLATED_RATIO are projected out of the points, and the rest are computed
# again. That is as accurate as an SVD.
cdef double MIN_ACCURATE_RATIO = 1e-8
cdef double MIN_DEFLATED_RATIO = 1e-5


cdef class ScatterProblem(Eigenproblem):
    def __init__(self, PointReduction points, weights, Solver solver, unsigned long long seed):
        cdef ScatterOperator scatter = ScatterOperator(points, weights)
        self.operator, self.dense, self.costs = scatter, DenseScatter(scatter), scatter.costs
        self.tolerance, self.pool = scatter.tolerance, points.pool
        self.solver, self.seed = solver, seed

    def validate(self, Py_ssize_t k):
        """Read the points for a solve for k components, or raise `ValidationFailure`."""
        cdef bint is_finite
        with nogil:
            is_finite = (<ScatterOperator>self.operator).load_item(0, k, self.solver)
        if not is_finite:
            raise ValidationFailure(ValidationStatus.NOT_FINITE)

    cdef int solve(self, Py_ssize_t k, Eigenpairs pairs) except -1 nogil:
        cdef Py_ssize_t large_count = 0, c
        cdef bint has_small = False
        Eigenproblem.solve(self, k, pairs)
        cdef const double* values = pairs.values
        cdef double zero = self.tolerance.get_zero_threshold(values[0])
        for c in range(k):
            large_count += values[c] > MIN_DEFLATED_RATIO * values[0]
            has_small |= zero < values[c] < MIN_ACCURATE_RATIO * values[0]
        if has_small:
            with gil:
                self.solve_deflated(k, large_count, pairs)
        pairs.lowest = 0
        return 0

    cdef int solve_deflated(self, Py_ssize_t k, Py_ssize_t large_count, Eigenpairs pairs) except -1:
        """Replace all but the first `large_count` pairs by those of the deflated points."""
        cdef Eigenpairs small = Eigenpairs()
        cdef PointReduction points = (<ScatterOperator>self.operator).points
        cdef Py_ssize_t stride = pairs.vectors.stride, count = k - large_count, c, index
        cdef double background_norm = self.tolerance.background_norm
        with nogil:
            self.set_deflation(
                points, slice_rows(pairs.vectors, 0, large_count),
                background_norm * sqrt(pairs.values[large_count] / pairs.values[0]),
            )
            Eigenproblem.solve(self, k, small)
            self.set_deflation(points, MatrixView(NULL, 0, 0), background_norm)
            for c in range(count):
                for index in range(large_count):  # their rounding errors would dominate
                    project_out(get_row(small.vectors, c), get_row(pairs.vectors, index), stride)
        memcpy(pairs.values + large_count, small.values, (count + 1) * sizeof(double))
        memcpy(pairs.residuals + large_count, small.residuals, count * sizeof(double))
        memcpy(get_row(pairs.vectors, large_count), small.vectors.data, 8 * count * stride)
        pairs.solver = small.solver
        return 0

    cdef int set_deflation(
        self, PointReduction points, MatrixView vectors, double background_norm
    ) except -1 nogil:
        points.deflated, self.tolerance.background_norm = vectors, background_norm
        self.dense.is_written = False
        points.set_origin_to_median()
        if vectors.row_count:  # the median of each feature lies outside the span of the points
            points.compute_moments(False)
            points.move_origin(False)
        return points.compute_moments(False)


cdef class PointBatchWorker(BatchWorker):
    def __init__(self, PointReduction points):
        self.problem = ScatterProblem(points, None, Solver.AUTO, 0)

    cdef bint load_item(self, Py_ssize_t item, Py_ssize_t k) except -1 nogil:
        return (<ScatterOperator>self.problem.operator).load_item(item, k, Solver.AUTO)
