# The Gram matrix B restricted to a subspace, or to its complement. Q has orthonormal rows that are
# orthogonal to the constraints of B, and H = QᵀQ.

cdef class RestrictedOperator(CenteredOperator):
    """Has the units of `gram`. `total` is the denominator of the proportions."""

    cdef CenteredOperator gram
    cdef MatrixView basis
    cdef Workspace workspace

    def __init__(self, CenteredOperator gram, basis, double total):
        cdef Py_ssize_t count = gram.constraints.row_count, stride = pad_length(gram.size), c
        self.gram, self.size, self.n_samples = gram, gram.size, gram.n_samples
        self.trace, self.tolerance = total, gram.tolerance
        self.exponent, self.weight_unit = gram.exponent, gram.weight_unit
        self.workspace = Workspace()
        self.constraints = MatrixView(NULL, count + len(basis), stride)
        self.constraints.data = self.workspace.reserve(self.constraints.row_count * stride)
        for c in range(count):
            memcpy(get_row(self.constraints, c), get_row(gram.constraints, c), 8 * stride)
        self.basis = slice_rows(self.constraints, count, len(basis))
        copy_from_array(self.basis, gram.size, basis)

    cdef Py_ssize_t get_pass_count(self) noexcept:
        return self.gram.get_pass_count()


cdef class ResidualOperator(RestrictedOperator):
    """(I − H)·B·(I − H)."""

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        cdef Py_ssize_t c, index
        self.gram.matmat(x, y)
        for c in range(x.row_count):
            for index in range(self.basis.row_count):
                project_out(get_row(y, c), get_row(self.basis, index), self.basis.stride)
        return 0

    cdef int write_coordinates(self, Eigenpairs pairs, const SolutionView* out) except -1 nogil:
        return self.gram.write_coordinates(pairs, out)


cdef class DenseResidual(DenseMatrix):
    """(I − H)·B·(I − H) = B − QᵀW − WᵀQ, for `update` = W = QB − ½·QBQᵀQ."""

    cdef DenseMatrix gram
    cdef MatrixView left, right
    cdef Workspace factors

    def __init__(self, DenseMatrix gram, basis, update):
        DenseMatrix.__init__(self, gram.size)
        cdef Py_ssize_t count = 2 * len(basis), stride = pad_length(gram.size)
        self.gram, self.factors = gram, Workspace()
        self.factors.reserve(count * stride + self.size * pad_length(count))
        self.right = MatrixView(self.factors.take(count * stride), count, stride)
        self.left = MatrixView(NULL, self.size, pad_length(count))
        self.left.data = self.factors.take(self.size * self.left.stride)
        copy_from_array(self.left, count, np.concatenate([basis, update]).T)
        copy_from_array(self.right, self.size, np.concatenate([update, basis]))

    cdef int write_upper(self, MatrixView out) except -1 nogil:
        cdef Py_ssize_t length = pad_length(self.size), i, start
        cdef MatrixView right = self.right
        self.gram.write_upper(out)
        for i in range(self.size):
            # Whole registers extend into the lower triangle and the padding, which are workspace.
            start = i & ~7
            memset(get_row(out, i) + start, 0, 8 * (i - start))
            memset(get_row(out, i) + self.size, 0, 8 * (length - self.size))
            right.data = self.right.data + start
            kernels.gemm_tn(
                right, MatrixView(get_row(out, i) + start, 1, 0), length - start,
                get_row(self.left, i), -1,
            )
        return 0


cdef class SubspaceOperator(RestrictedOperator):
    """H·B·H in the basis Q, which is QBQᵀ, padded with zeros to `size`. It has no `matmat`."""

    def __init__(self, CenteredOperator gram, basis, double total, Py_ssize_t size):
        RestrictedOperator.__init__(self, gram, basis, total)
        self.size, self.constraints.row_count = size, 0
        # QBQᵀ has the rounding errors of B, which can be much larger.
        self.tolerance = Tolerance(gram.size, gram.tolerance.background_norm + gram.trace)

    cdef int write_coordinates(self, Eigenpairs pairs, const SolutionView* out) except -1 nogil:
        cdef Py_ssize_t k = pairs.vectors.row_count, stride = self.basis.stride, c
        with gil:
            expanded = Eigenpairs()
            expanded.allocate(self.n_samples, k)
            memset(expanded.vectors.data, 0, 8 * k * stride)
            for c in range(out.positive_count):
                expanded.values[c] = pairs.values[c]
                kernels.gemm_tn(
                    self.basis, slice_rows(expanded.vectors, c, 1), stride,
                    get_row(pairs.vectors, c), 1,
                )
            return self.gram.write_coordinates(expanded, out)


def make_subspace_problem(CenteredOperator gram, basis, matrix, double total):
    """Return the dense eigenproblem of `matrix`, which is QBQᵀ, padded with zeros."""
    cdef SubspaceOperator subspace = SubspaceOperator(gram, basis, total, len(matrix))
    dense = DenseMatrix(len(matrix), matrix)
    return Eigenproblem(subspace, dense, tolerance=subspace.tolerance, solver=Solver.SYEVR)
