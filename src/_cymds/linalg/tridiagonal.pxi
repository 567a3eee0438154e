# The leading eigenpairs of a symmetric tridiagonal matrix T, by bisection and inverse iteration.

# Relative to ‖T‖. Eigenvectors with a larger gap are orthogonal to eps / 1e-4 without projection.
cdef double REORTHOGONALIZATION_GAP = 1e-4
cdef int MAX_INVERSE_ITERATIONS = 5


cdef struct FactorRow:
    # One row of the factorization P(T − shift·I) = LU, with the row of U divided by its pivot.
    double multiplier, inverse_pivot, first_upper, second_upper
    Py_ssize_t swapped


@cython.final
cdef class TridiagonalSolver:
    """Call `resize`, then write `diagonal` and `off_diagonal`."""

    cdef Py_ssize_t n
    cdef double* diagonal
    cdef double* off_diagonal
    cdef double* work
    # Gershgorin's bound of ‖T‖, set by `find_eigenvalues`.
    cdef double norm
    cdef Workspace workspace

    def __cinit__(self):
        self.workspace = Workspace.__new__(Workspace)

    cdef int resize(self, Py_ssize_t n) except -1 nogil:
        cdef Py_ssize_t stride = pad_length(n)
        self.n = n
        self.workspace.reserve(7 * stride)
        self.diagonal = self.workspace.take(stride)
        self.off_diagonal = self.workspace.take(stride)
        self.work = self.workspace.take(5 * stride)
        self.off_diagonal[n - 1] = 0
        return 0

    cdef double find_eigenvalues(self, double* values, Py_ssize_t count) noexcept nogil:
        """Write the `count` largest eigenvalues, descending, and return the lowest."""
        cdef double* squares = self.work
        cdef double* diagonal = self.work + pad_length(self.n)
        cdef double* ranks = self.work + 2 * pad_length(self.n)
        cdef double previous = 0, norm = 0
        cdef Py_ssize_t i
        for i in range(self.n):
            norm = max(norm, fabs(self.diagonal[i]) + fabs(self.off_diagonal[i]) + previous)
            previous = fabs(self.off_diagonal[i])
        self.norm = norm
        for i in range(self.n):
            diagonal[i] = self.diagonal[i] / (norm or 1)
            squares[i] = max((self.off_diagonal[i] / (norm or 1)) ** 2, DBL_EPSILON ** 4)
        for i in range(count + 4):
            ranks[i] = self.n - 1 - i if i < count else 0
        kernels.bisect_eigenvalues(diagonal, squares, self.n, ranks, count + 1)
        for i in range(count):
            values[i] = norm * ranks[i]
        return norm * ranks[count]

    cdef bint find_eigenvectors(self, const double* values, MatrixView vectors) noexcept nogil:
        """Write an eigenvector for each value. Returns False if one misses full accuracy."""
        cdef Py_ssize_t n = self.n, length = pad_length(n), first = 0, c, i
        cdef double tolerance = 8 * sqrt(n) * DBL_EPSILON * self.norm, shift = 0
        cdef double* z
        cdef int iteration
        for c in range(vectors.row_count):
            z = get_row(vectors, c)
            memset(z, 0, length * sizeof(double))
            if self.norm == 0:
                z[c] = 1
                continue
            while values[first] - values[c] > REORTHOGONALIZATION_GAP * self.norm:
                first += 1
            # Equal shifts would amplify the same vector again.
            shift = min(values[c], shift - DBL_EPSILON * self.norm) if c else values[c]
            self.factorize(shift)
            for i in range(n):
                z[i] = draw_uniform(c * n + i) * self.norm
            for iteration in range(MAX_INVERSE_ITERATIONS):
                self.solve_factored(z, iteration > 0)
                for i in range(2 * (c - first)):
                    project_out(z, get_row(vectors, first + i % (c - first)), length)
                if iteration > 0:
                    kernels.scale_vector(z, length, 1 / sqrt(dot(z, z, length)))
                    if self.compute_residual(values[c], z) <= tolerance:
                        break
                kernels.scale_vector(z, length, self.norm)
            else:
                return False
        return True

    cdef void factorize(self, double shift) noexcept nogil:
        """Gaussian elimination with partial pivoting."""
        cdef FactorRow* rows = <FactorRow*>self.work
        cdef double min_pivot = DBL_EPSILON * self.norm, inverse, multiplier
        # The current row is (pivot, upper, 0), and the next one is (a, b, c).
        cdef double pivot = self.diagonal[0] - shift, upper = self.off_diagonal[0], a, b, c
        cdef Py_ssize_t i
        for i in range(self.n):
            a, b, c = self.off_diagonal[i], 0, 0
            if i + 1 < self.n:
                b, c = self.diagonal[i + 1] - shift, self.off_diagonal[i + 1]
            pivot = copysign(max(fabs(pivot), min_pivot), pivot)
            if fabs(pivot) >= fabs(a):
                inverse = 1 / pivot
                multiplier = a * inverse
                rows[i] = FactorRow(multiplier, inverse, upper * inverse, 0, False)
                pivot, upper = b - multiplier * upper, c
            else:
                inverse = 1 / a
                multiplier = pivot * inverse
                rows[i] = FactorRow(multiplier, inverse, b * inverse, c * inverse, True)
                pivot, upper = upper - multiplier * b, -multiplier * c

    cdef void solve_factored(self, double* z, bint forward) noexcept nogil:
        """Solve (T − shift·I)x = z in place. A random z needs no forward substitution."""
        cdef const FactorRow* rows = <FactorRow*>self.work
        cdef double carry = z[0], first = 0, second = 0, current
        cdef Py_ssize_t i
        if forward:
            for i in range(self.n - 1):
                current = z[i + 1]
                if rows[i].swapped:
                    carry, current = current, carry
                z[i], carry = carry, current - rows[i].multiplier * carry
            z[self.n - 1] = carry
        for i in range(self.n - 1, -1, -1):
            current = z[i] * rows[i].inverse_pivot - rows[i].second_upper * second
            z[i] = current = current - rows[i].first_upper * first
            first, second = current, first

    cdef double compute_residual(self, double value, const double* z) noexcept nogil:
        cdef double total = 0, previous = 0, entry
        cdef Py_ssize_t i
        for i in range(self.n):
            entry = previous + (self.diagonal[i] - value) * z[i]
            if i + 1 < self.n:
                entry += self.off_diagonal[i] * z[i + 1]
            previous = self.off_diagonal[i] * z[i]
            total += entry * entry
        return sqrt(total)
