# The Gram matrix of a set of distances: B = −½·R·J·A·Jᵀ·R.
#
# A holds the entries (squared distances, possibly corrected), J subtracts weighted means, and R is
# the diagonal matrix of the square roots of the weights. B is applied without being formed.

# With a smaller √w, B is graded: its rows differ so much in scale that an approximation with
# uniform errors would lose the small ones.
cdef double MIN_UNGRADED_ROW_SCALE = 1e-2


cdef class TileOperator(LinearOperator):
    """A without its constant, over the tiles of a source."""

    cdef ProductReduction product
    cdef ElementTransform transform
    cdef bint symmetrize

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        cdef ElementTransform transform = self.transform
        if not self.symmetrize:
            return self.product.multiply(Region.UPPER, &transform, x, y, NULL)
        transform.quadratic, transform.linear = transform.quadratic / 2, transform.linear / 2
        return self.product.multiply(Region.OFF_DIAGONAL, &transform, x, y, NULL)


cdef class GramOperator(CenteredOperator):
    """B for A = `entry_operator` + `transform.constant` off the diagonal.

    `entry_operator.matmat` must allow its output to be its input.
    """

    cdef LinearOperator entry_operator
    cdef ElementTransform transform
    cdef bint symmetrize
    cdef double total_weight
    cdef readonly Py_ssize_t pass_count
    cdef double* weights
    cdef double* sqrt_weights
    cdef double* row_means
    cdef double* shifts
    cdef Workspace workspace

    def __init__(self, LinearOperator entry_operator, weights):
        CenteredOperator.__init__(self, entry_operator.size, entry_operator.size, weights)
        self.entry_operator, self.workspace = entry_operator, Workspace.__new__(Workspace)
        self.initialize_weights()

    cdef int initialize_weights(self) except -1:
        # The centering kernel reads one register past the end of each vector.
        cdef Py_ssize_t stride = pad_length(self.size) + 8, i
        cdef bint is_weighted = self.relative_weights != NULL
        cdef double total = 0, minimum = 1, factor
        self.workspace.reserve_zeros(5 * stride)
        self.constraints = MatrixView(self.workspace.take(stride), 1, stride)
        self.weights, self.sqrt_weights = self.workspace.take(stride), self.workspace.take(stride)
        self.row_means, self.shifts = self.workspace.take(stride), self.workspace.take(stride)
        for i in range(self.size):
            self.weights[i] = self.relative_weights[i] if is_weighted else 1
            self.sqrt_weights[i] = sqrt(self.weights[i]) if is_weighted else 1
            total, minimum = total + self.weights[i], min(minimum, self.sqrt_weights[i])
        self.total_weight, factor = total, 1 / sqrt(total)
        for i in range(self.size):
            self.constraints.data[i] = self.sqrt_weights[i] * factor
        if is_weighted:
            self.tolerance.row_scales, self.tolerance.min_row_scale = self.sqrt_weights, minimum
        return 0

    cdef int initialize_row_sums(self, DistanceSummary summary) except -1 nogil:
        """Set the row means, trace and tolerance. Takes a pass unless `summary` suffices."""
        cdef Py_ssize_t stride = pad_length(self.size), i
        cdef double mean_sum = 0, square_sum = 0, factor = 1 / self.total_weight, row_sum
        cdef double multiple = self.get_multiple_of(summary.transform)
        cdef const double* sums = summary.products.data
        if not multiple or self.relative_weights != NULL:
            self.pass_count += 1
            self.entry_operator.matmat(
                MatrixView(self.weights, 1, stride), MatrixView(self.row_means, 1, stride)
            )
            sums, multiple = self.row_means, 1
        for i in range(self.size):
            row_sum = self.transform.constant * (self.total_weight - self.weights[i])
            self.row_means[i] = (row_sum + multiple * sums[i]) * factor
            mean_sum += self.weights[i] * self.row_means[i]
            square_sum += self.weights[i] * self.row_means[i] * self.row_means[i]
        self.trace = mean_sum / 2
        # Σwᵢwⱼaᵢⱼ² = Σwᵢwⱼ(meanᵢ + meanⱼ − grand mean)² + ‖2B‖²
        square_sum *= 2 * self.total_weight
        self.tolerance.background_norm = sqrt(square_sum - mean_sum * mean_sum) / 2
        return 0

    cdef double get_multiple_of(self, ElementTransform other) noexcept nogil:
        """Return ±1 if the entries without their constant are ± those of `other`, else 0."""
        cdef ElementTransform own = self.transform
        cdef double sign = -1 if own.quadratic + own.linear < 0 else 1
        return sign * (
            own.quadratic == sign * other.quadratic and own.linear == sign * other.linear
            and own.take_sqrt == other.take_sqrt and own.floor == other.floor
        )

    cdef const double* compute_shifts(self) noexcept nogil:
        """Return the row means minus half the grand mean, which double centering subtracts."""
        cdef double half_grand_mean = self.trace / self.total_weight
        cdef Py_ssize_t i
        for i in range(self.size):
            self.shifts[i] = self.row_means[i] - half_grand_mean
        return self.shifts

    cdef bint is_graded(self) noexcept nogil:
        return (
            self.relative_weights != NULL and self.tolerance.min_row_scale < MIN_UNGRADED_ROW_SCALE
        )

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        cdef bint is_weighted = self.relative_weights != NULL
        cdef const double* scales = self.sqrt_weights
        cdef double constant = self.transform.constant
        cdef const double* vector
        cdef double* product
        cdef Py_ssize_t c, i
        for c in range(x.row_count if is_weighted else 0):
            vector, product = get_row(x, c), get_row(y, c)
            for i in range(self.size):
                product[i] = scales[i] * vector[i]
        self.pass_count += 1
        self.entry_operator.matmat(y if is_weighted else x, y)
        for c in range(x.row_count):
            vector, product = get_row(x, c), get_row(y, c)
            # The constant adds c·(11ᵀ − I) to A, and centering removes 11ᵀ.
            for i in range(self.size):
                product[i] = 0.5 * scales[i] * (constant * scales[i] * vector[i] - product[i])
            project_out(product, self.constraints.data, pad_length(self.size))
        return 0

    cdef Py_ssize_t get_pass_count(self) noexcept:
        return self.pass_count

    cdef int write_coordinates(self, Eigenpairs pairs, const SolutionView* out) except -1 nogil:
        """Coordinates are v·√λ / √w."""
        cdef Py_ssize_t k = out.coordinates.stride, c, i
        cdef double length, unit = ldexp(1, self.exponent) if self.exponent else 1
        cdef const double* vector
        cdef double* column
        for c in range(out.positive_count):
            vector, column = get_row(pairs.vectors, c), out.coordinates.data + c
            length = sqrt(pairs.values[c]) * unit
            for i in range(self.size):
                column[i * k] = vector[i] * length
            for i in range(self.size if self.relative_weights != NULL else 0):
                column[i * k] /= self.sqrt_weights[i]
        return 0

    def compute_loadings(self, Eigenpairs pairs, ClassicalSolution solution):
        """Gower's formula: a new sample with entries a has the coordinates [a, 1]·loadings.

        Row j is −½·wⱼ·xⱼ/λ, and the last row subtracts the row means from a.
        """
        cdef Py_ssize_t n = self.size, k = pairs.vectors.row_count, c, i
        result = zeros((n + 1, k))
        cdef double* loadings = get_float64_pointer(result)
        cdef double* vector
        cdef double factor, offset
        for c in range(solution.view.positive_count):
            vector, offset = get_row(pairs.vectors, c), 0
            # Rounding mixes √w into the vector of a small eigenvalue. The entries have a large
            # component along √w, which the formula would divide by √λ.
            project_out(vector, self.constraints.data, pad_length(n))
            factor = ldexp(-0.5, self.exponent) / sqrt(pairs.values[c]) * solution.view.signs[c]
            for i in range(n):
                loadings[i * k + c] = factor * vector[i] * self.sqrt_weights[i]
                offset -= loadings[i * k + c] * self.row_means[i]
            loadings[n * k + c] = offset
        return result


cdef class DenseGram(DenseMatrix):
    """The dense form of `gram`, squared and double-centered from `source` in one pass.

    `out` may be the matrix of the source itself.
    """

    cdef GramOperator gram
    cdef CenteringReduction centering

    def __init__(self, GramOperator gram, Source source, ThreadPool pool, out):
        DenseMatrix.__init__(self, gram.size, out)
        self.gram, self.centering = gram, CenteringReduction(source, pool)

    cdef int write_upper(self, MatrixView out) except -1 nogil:
        self.write_region(Region.WHOLE if self.gram.symmetrize else Region.UPPER, out)
        if self.gram.symmetrize:
            copy_upper_to_lower(out, 1, True)
        return 0

    cdef int write_region(self, Region region, MatrixView out) except -1 nogil:
        self.gram.pass_count += 1
        return self.centering.write(
            region, &self.gram.transform, self.gram.compute_shifts(), self.gram.sqrt_weights, out
        )
