# The d × d scatter matrix Σw·(x − mean)(x − mean)ᵀ, which has the non-zero eigenvalues of B.

# Sums about an origin lose under one digit if its squared distance from the mean is at most this
# many variances.
cdef double MAX_ORIGIN_OFFSET = 8


cdef class ScatterOperator(CenteredOperator):
    cdef PointReduction points
    cdef ScatterCosts costs

    def __init__(self, PointReduction points, weights=None):
        CenteredOperator.__init__(self, points.n_features, points.n_samples, weights)
        self.points, points.weights = points, self.relative_weights
        self.costs = ScatterCosts(points.n_samples, points.n_features, points.pool.size)

    cdef bint load_item(self, Py_ssize_t item, Py_ssize_t k, Solver solver) except -1 nogil:
        """Compute the mean, scale and trace of one table. Returns whether it is finite."""
        cdef bint with_products = not prefers_iterative(self.size, k, self.costs, solver)
        cdef const Moments* moments = &self.points.moments
        cdef double spread, mean_square = 0
        cdef Py_ssize_t j
        self.points.select_item(item)
        self.points.set_origin_to_median()
        self.points.compute_moments(with_products)
        self.exponent = 0
        if not 1e-60 < moments.second < 1e60:
            spread = self.points.compute_spread()
            if not isfinite(spread):
                return False
            self.exponent = -get_rescaling_exponent(spread, False)
            self.points.scale = ldexp(1, -self.exponent)
            self.points.compute_moments(with_products)
        if self.get_mean_term() > MAX_ORIGIN_OFFSET / (MAX_ORIGIN_OFFSET + 1) * moments.second:
            self.points.move_origin(False)
            self.points.compute_moments(with_products)
        self.trace = max(moments.second - self.get_mean_term(), 0)
        # As for a Gram matrix, whose row means are ‖z‖² + trace / Σw.
        self.tolerance.background_norm = sqrt(
            (moments.weight * moments.fourth + self.trace ** 2) / 2
        )

        for j in range(self.size):
            mean_square += (self.points.origin[j] * self.points.scale + self.points.mean[j]) ** 2
        if not with_products and mean_square <= MAX_ORIGIN_OFFSET * self.trace / moments.weight:
            self.points.move_origin(True)
        return True

    cdef double get_mean_term(self) noexcept nogil:
        """The contribution of the mean to the sum of squares about the origin."""
        cdef const double* mean = self.points.mean
        return self.points.moments.weight * dot(mean, mean, self.points.stride)

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        return self.points.multiply(x, y)

    cdef Py_ssize_t get_pass_count(self) noexcept:
        return self.points.pass_count

    cdef int write_coordinates(self, Eigenpairs pairs, const SolutionView* out) except -1 nogil:
        cdef MatrixView vectors = slice_rows(pairs.vectors, 0, out.positive_count)
        return self.points.project(vectors, out.coordinates)

    def compute_projection(self, Eigenpairs pairs, ClassicalSolution solution):
        """Return origin, components and offset: x maps to (x − origin)·componentsᵀ + offset."""
        cdef Py_ssize_t d = self.size, k = pairs.vectors.row_count, c, j
        origin = copy_to_array(MatrixView(self.points.origin, 1, 0), d)[0]
        result = origin, np.zeros((k, d)), np.zeros(k)
        cdef double* components = get_float64_pointer(result[1])
        cdef double* offset = get_float64_pointer(result[2])
        cdef const double* vector
        cdef double sign
        for c in range(solution.view.positive_count):
            vector, sign = get_row(pairs.vectors, c), solution.view.signs[c]
            for j in range(d):
                components[c * d + j] = sign * vector[j]
            offset[c] = -sign * dot(self.points.mean, vector, pad_length(d)) / self.points.scale
        return result


cdef class DenseScatter(DenseMatrix):
    cdef PointReduction points

    def __init__(self, ScatterOperator scatter):
        DenseMatrix.__init__(self, scatter.size)
        self.points = scatter.points

    cdef int write_upper(self, MatrixView out) except -1 nogil:
        cdef const double* mean = self.points.mean
        cdef const double* products
        cdef Py_ssize_t i, j
        if not self.points.products.row_count:
            self.points.compute_moments(True)
        for i in range(self.size):
            products = get_row(self.points.products, i)
            for j in range(i, self.size):
                get_row(out, i)[j] = products[j] - self.points.moments.weight * mean[i] * mean[j]
        return 0
