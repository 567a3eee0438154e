# Eigenpairs of a dense symmetric matrix.
#
# The upper triangle and the diagonal are read and preserved; the lower triangle is workspace.

# Up to this size the matrix stays in the L2 cache, and our reduction is faster than sytrd.
cdef Py_ssize_t MAX_KERNEL_REDUCTION_SIZE = 320
# For a full spectrum beyond this size, LAPACK's QR iteration is faster than bisection.
cdef Py_ssize_t MAX_BISECTION_SPECTRUM_SIZE = 32


@cython.final
cdef class DenseSolver:
    """Vectorized bisection with syevr as the fallback or, if `always_syevr`, syevr alone."""

    cdef bint always_syevr
    cdef Py_ssize_t n_threads
    # Set by `find_leading`.
    cdef double lowest
    cdef bint used_syevr
    cdef TridiagonalSolver tridiagonal
    cdef Workspace workspace
    cdef Lapack lapack

    def __init__(self, bint always_syevr, Py_ssize_t n_threads):
        self.always_syevr = always_syevr
        self.n_threads = n_threads
        self.tridiagonal = TridiagonalSolver.__new__(TridiagonalSolver)
        self.workspace = Workspace.__new__(Workspace)

    cdef int find_leading(
        self, MatrixView matrix, double* values, Py_ssize_t count, MatrixView vectors, double floor
    ) except -1 nogil:
        """Write the `count` largest eigenvalues, descending, and the vectors of the first ones.

        The vectors of eigenvalues at or below `floor` may be left uninitialized.
        """
        self.used_syevr = (
            self.always_syevr or not self.solve_by_bisection(matrix, values, count, vectors, floor)
        )
        if self.used_syevr:
            with gil:
                self.solve_by_syevr(matrix, values, count, vectors)
        return 0

    cdef int find_spectrum(self, MatrixView matrix, double* values) except -1 nogil:
        """Write all eigenvalues, descending."""
        cdef Py_ssize_t n = matrix.row_count
        if n <= MAX_BISECTION_SPECTRUM_SIZE and not self.always_syevr:
            self.solve_by_bisection(matrix, values, n, MatrixView(NULL, 0, 0), 0)
        else:
            with gil:
                memcpy(values, self.call_syevr(matrix, n, False), n * sizeof(double))
        return 0

    cdef bint solve_by_bisection(
        self, MatrixView matrix, double* values, Py_ssize_t count, MatrixView vectors, double floor
    ) except -1 nogil:
        cdef Py_ssize_t n = matrix.row_count, stride = pad_length(n), i
        cdef bint uses_kernel = n <= MAX_KERNEL_REDUCTION_SIZE
        self.workspace.reserve_zeros((3 + n * uses_kernel) * stride)
        cdef double* scales = self.workspace.take(stride)
        cdef double* work = self.workspace.take(2 * stride)
        cdef MatrixView copy = MatrixView(self.workspace.take(n * uses_kernel * stride), n, stride)
        self.tridiagonal.resize(n)
        if uses_kernel:
            for i in range(n):
                memcpy(get_row(copy, i) + i, get_row(matrix, i) + i, (n - i) * sizeof(double))
            copy_upper_to_lower(copy, 1, False)
            kernels.tridiagonalize(
                copy, DBL_EPSILON ** 4 * dot(copy.data, copy.data, n * stride),
                self.tridiagonal.diagonal, self.tridiagonal.off_diagonal, scales, work,
            )
        else:
            prepare_lower_triangle(matrix, 1, work)
            with gil:
                self.get_lapack().tridiagonalize(
                    matrix, self.tridiagonal.diagonal, self.tridiagonal.off_diagonal, scales
                )
            restore_diagonal(matrix, work)

        self.lowest = self.tridiagonal.find_eigenvalues(values, count)
        while vectors.row_count and values[vectors.row_count - 1] <= floor:
            vectors.row_count -= 1
        if not self.tridiagonal.find_eigenvectors(values, vectors):
            return False
        if uses_kernel:
            kernels.apply_reflectors(copy, scales, vectors)
        elif vectors.row_count:
            with gil:
                self.lapack.apply_reflectors(matrix, scales, vectors)
        return True

    cdef int solve_by_syevr(
        self, MatrixView matrix, double* values, Py_ssize_t count, MatrixView vectors
    ) except -1:
        cdef Py_ssize_t n = matrix.row_count, stride = pad_length(n), c
        cdef const double* result = self.call_syevr(matrix, vectors.row_count, True)
        cdef bint agrees = True
        for c in range(vectors.row_count):
            memcpy(get_row(vectors, c), result + (1 + c) * stride, stride * sizeof(double))
        # syevr leaves its tridiagonal form in the matrix, from which more eigenvalues are cheap.
        # LAPACK does not guarantee that, so they must agree with those that syevr has found.
        self.lowest = self.tridiagonal.find_eigenvalues(values, count)
        for c in range(vectors.row_count):
            agrees &= fabs(values[c] - result[c]) <= 1e-13 * self.tridiagonal.norm
        if not agrees:
            result = self.call_syevr(matrix, n, False)
            self.lowest = result[n - 1]
        memcpy(values, result, (vectors.row_count if agrees else count) * sizeof(double))
        return 0

    cdef const double* call_syevr(
        self, MatrixView matrix, Py_ssize_t count, bint with_vectors
    ) except NULL:
        """Return rows of pad_length(n): the `count` largest eigenvalues, then their vectors.

        Requests the lowest of −A, because syevr loses tied eigenvalues among the highest of A.
        """
        cdef Py_ssize_t n = matrix.row_count, stride = pad_length(n), requested, found, i
        cdef MatrixView vectors = MatrixView(NULL, 0, stride)
        cdef double* diagonal
        cdef double* values
        self.tridiagonal.resize(n)
        for requested in (count, n):
            self.workspace.reserve_zeros((2 + requested * with_vectors) * stride)
            diagonal, values = self.workspace.take(stride), self.workspace.take(stride)
            if with_vectors:
                vectors.data = self.workspace.take(requested * stride)
            with nogil:
                prepare_lower_triangle(matrix, -1, diagonal)
            found = self.get_lapack().find_lowest_eigenpairs(matrix, requested, values, vectors)
            for i in range(n):
                values[i] = -values[i]
                self.tridiagonal.diagonal[i] = -get_row(matrix, i)[i]
                if i:
                    self.tridiagonal.off_diagonal[i - 1] = get_row(matrix, i)[i - 1]
            restore_diagonal(matrix, diagonal)
            if found == requested:
                return values
        raise LinAlgError("LAPACK's syevr did not converge.")

    cdef Lapack get_lapack(self):
        if self.lapack is None:
            self.lapack = Lapack(self.n_threads)
        return self.lapack


cdef void prepare_lower_triangle(MatrixView matrix, double sign, double* diagonal) noexcept nogil:
    """Write `sign` times the matrix to the part that LAPACK destroys, and save the diagonal."""
    cdef Py_ssize_t i
    copy_upper_to_lower(matrix, sign, False)
    for i in range(matrix.row_count):
        diagonal[i] = get_row(matrix, i)[i]
        get_row(matrix, i)[i] *= sign


cdef void restore_diagonal(MatrixView matrix, const double* diagonal) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(matrix.row_count):
        get_row(matrix, i)[i] = diagonal[i]


cdef int refine_eigenvector(
    MatrixView matrix, double value, double* vector, Workspace workspace
) except -1 nogil:
    """Set vᵢ = (Av)ᵢ/λ for each row i whose norm is below λ.

    A dense solver leaves an absolute error of eps in each entry of v, which dominates the small
    entries of a graded matrix. The product scales that error by ‖row‖/λ.
    """
    cdef Py_ssize_t n = matrix.row_count, i, j
    workspace.reserve_zeros(2 * n)
    cdef double* product = workspace.take(n)
    cdef double* squares = workspace.take(n)
    cdef const double* row
    cdef double total, square_sum
    for i in range(n):
        row = get_row(matrix, i)
        total, square_sum = product[i] + row[i] * vector[i], squares[i] + row[i] * row[i]
        for j in range(i + 1, n):
            total, square_sum = total + row[j] * vector[j], square_sum + row[j] * row[j]
            product[j] += row[j] * vector[i]
            squares[j] += row[j] * row[j]
        if sqrt(square_sum) < value:
            vector[i] = total / value
    return 0
