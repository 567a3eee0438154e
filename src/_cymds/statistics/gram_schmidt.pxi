# Classical Gram–Schmidt with reorthogonalization, which skips linearly dependent vectors.

# A unit vector whose residual is shorter than this is aliased, as in R's `qr`.
cdef double ALIASING_TOLERANCE = 1e-7
# If a projection leaves less than this of a unit vector, its rounding errors need a second one.
cdef double MIN_RESIDUAL_NORM = 0.7


def orthonormalize_rows(rows):
    """Return an orthonormal basis of the rows, and the index of the row that added each vector."""
    cdef Py_ssize_t count = len(rows), stride = pad_length(rows.shape[1]), index
    cdef Workspace workspace = Workspace()
    cdef ThreadPool pool = ThreadPool(1)
    workspace.reserve(count * stride + count)
    cdef MatrixView vectors = MatrixView(workspace.take(count * stride), count, stride)
    cdef MatrixView basis = slice_rows(vectors, 0, 0), vector
    cdef double* coefficients = workspace.take(count)
    cdef double norm
    indices = np.empty(count, np.intp)
    cdef Py_ssize_t* basis_indices = get_index_pointer(indices)
    copy_from_array(vectors, rows.shape[1], rows)
    with nogil:
        for index in range(count):
            vector = slice_rows(vectors, index, 1)
            normalize_vector(vector.data, stride)
            norm = 0
            for _ in range(2):
                memset(coefficients, 0, basis.row_count * sizeof(double))
                kernels.gemm_nt(basis, vector, stride, coefficients)
                kernels.gemm_tn(basis, vector, stride, coefficients, -1)
                norm = normalize_vector(vector.data, stride)
                if not ALIASING_TOLERANCE < norm < MIN_RESIDUAL_NORM:
                    break
            if norm > ALIASING_TOLERANCE:
                memmove(get_row(basis, basis.row_count), vector.data, stride * sizeof(double))
                basis_indices[basis.row_count] = index
                basis.row_count += 1
            pool.check_interrupt(0)
    return copy_to_array(basis, rows.shape[1]), indices[:basis.row_count]


cdef double normalize_vector(double* vector, Py_ssize_t length) noexcept nogil:
    """Scale a non-zero vector to unit length, and return its previous norm."""
    cdef double norm = sqrt(dot(vector, vector, length))
    kernels.scale_vector(vector, length, 1 / norm if norm else 0)
    return norm
