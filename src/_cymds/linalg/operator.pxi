# What the eigensolvers know of a matrix: its product, and optionally its dense form and accuracy.

# Up to this size, a matrix is allocated without querying the memory limits, which takes 0.4 ms.
cdef Py_ssize_t MAX_UNCHECKED_SIZE = 2000


cdef class LinearOperator:
    """A symmetric matrix. Vectors are rows of `size` values, zero-padded to a multiple of 8."""

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        """Write the products with the rows of x, which are orthogonal to `constraints`, to y."""
        raise NotImplementedError

    def multiply(self, x):
        """`matmat` for an array of shape (count, size)."""
        cdef Workspace x_workspace = Workspace(), y_workspace = Workspace()
        cdef MatrixView x_view = load_vectors(x, self.size, x_workspace), y_view = x_view
        y_view.data = y_workspace.reserve_zeros(x_view.row_count * x_view.stride)
        with nogil:
            self.matmat(x_view, y_view)
        return copy_to_array(y_view, self.size)


cdef class CallbackOperator(LinearOperator):
    """`matmat(x)` is a Python function from an array of shape (count, size) to another.

    `constraints` is an array of shape (q, size) with orthonormal rows.
    """

    cdef object callback
    cdef Workspace workspace

    def __init__(self, Py_ssize_t size, matmat, constraints=None):
        self.size, self.callback, self.workspace = size, matmat, Workspace()
        self.constraints = load_vectors(constraints, size, self.workspace)

    cdef int matmat(self, MatrixView x, MatrixView y) except -1 nogil:
        with gil:
            return copy_from_array(y, self.size, self.callback(copy_to_array(x, self.size)))


cdef class DenseMatrix:
    """The dense form of an operator, written on first use to `out` or to a new workspace.

    `out` is a C-contiguous float64 square array. Its upper triangle is the matrix unless a subclass
    overrides `write_upper`.
    """

    def __init__(self, Py_ssize_t size, out=None):
        self.size, self.out, self.overwrite_a = size, out, out is not None
        self.workspace = Workspace.__new__(Workspace)
        if self.overwrite_a:
            self.view = get_matrix_view(out)

    cdef int write_upper(self, MatrixView out) except -1 nogil:
        """Write the upper triangle and the diagonal."""
        return 0

    cdef int materialize(self) except -1 nogil:
        """Write `view`, unless that has been done."""
        cdef Py_ssize_t stride = pad_length(self.size) | 8
        if self.is_written:
            return 0
        if not self.overwrite_a:
            self.view = MatrixView(self.workspace.reserve(self.size * stride), self.size, stride)
        self.write_upper(self.view)
        self.is_written = True
        return 0


cdef class Tolerance:
    """The rounding errors of an operator, which limit residuals and define a zero eigenvalue."""

    def __init__(self, Py_ssize_t term_count, double background_norm=0):
        self.term_count, self.background_norm = term_count, background_norm

    cdef double get_noise_level(self, double spectral_radius) noexcept nogil:
        return DBL_EPSILON * sqrt(self.background_norm ** 2 + spectral_radius ** 2)

    cdef double get_zero_threshold(self, double spectral_radius) noexcept nogil:
        return 4 * sqrt(self.term_count) * self.get_noise_level(spectral_radius)


cdef MatrixView load_vectors(array, Py_ssize_t size, Workspace workspace) except *:
    """Copy the rows of an array, or of None, to padded vectors in `workspace`."""
    cdef MatrixView view = MatrixView(NULL, 0, pad_length(size))
    if array is not None:
        view.row_count = len(array)
        view.data = workspace.reserve(view.row_count * view.stride)
        copy_from_array(view, size, array)
    return view
