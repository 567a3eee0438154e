# Wrappers for SciPy's LAPACK. Each is called with the GIL and releases it.
#
# Matrices are row-major, and vectors are rows. Every routine reads and destroys the lower triangle
# and the diagonal, and preserves the upper triangle.

# LAPACK's block size is at most 64, and syevr needs 26 more doubles per row.
cdef Py_ssize_t WORKSPACE_PER_ROW = 96
# Below this size, waking the BLAS threads costs more than it saves.
cdef Py_ssize_t MIN_THREADED_SIZE = 300
# With tied eigenvalues, syevr can write before the start of `iwork`.
cdef Py_ssize_t IWORK_PADDING = 64


cdef class Lapack:
    def __init__(self, Py_ssize_t n_threads):
        self.n_threads = n_threads
        self.real_workspace = Workspace()
        self.integer_workspace = Workspace()

    cdef limit_threads(self, Py_ssize_t n):
        return limit_blas_threads(self.n_threads if n >= MIN_THREADED_SIZE else 1)

    cdef Py_ssize_t find_lowest_eigenpairs(
        self, MatrixView matrix, Py_ssize_t count, double* values, MatrixView vectors
    ) except -2:
        """syevr: the `count` lowest eigenpairs, ascending.

        Returns the number found, or -1 if the algorithm failed and the caller must fall back.
        `values` must have length n. If `vectors.data` is NULL, only eigenvalues are computed.
        """
        cdef blas_int n = matrix.row_count, lda = matrix.stride, first = 1, last = count
        cdef blas_int ldz = max(vectors.stride, 1), lwork = WORKSPACE_PER_ROW * n, liwork = 10 * n
        cdef blas_int found = 0, info = 0
        cdef double unused = 0, tolerance = 0
        cdef double* work = self.real_workspace.reserve(lwork)
        cdef blas_int* support = <blas_int*>self.integer_workspace.reserve(12 * n + IWORK_PADDING)
        cdef char job = b"N" if vectors.data == NULL else b"V"
        cdef char selection = b"A" if count == n else b"I"
        with self.limit_threads(n), nogil:
            dsyevr(
                &job, &selection, "U", &n, matrix.data, &lda, &unused, &unused, &first, &last,
                &tolerance, &found, values, vectors.data, &ldz, support, work, &lwork,
                support + 2 * n + IWORK_PADDING, &liwork, &info,
            )
        if info > 0:
            return -1
        check_info("dsyevr", info)
        return found

    cdef int tridiagonalize(
        self, MatrixView matrix, double* diagonal, double* off_diagonal, double* scales
    ) except -1:
        """sytrd: T = QᵀAQ, with Q stored as reflectors in `matrix` and `scales`."""
        cdef blas_int n = matrix.row_count, lda = matrix.stride, lwork = WORKSPACE_PER_ROW * n
        cdef blas_int info = 0
        cdef double* work = self.real_workspace.reserve(lwork)
        with self.limit_threads(n), nogil:
            dsytrd("U", &n, matrix.data, &lda, diagonal, off_diagonal, scales, work, &lwork, &info)
        return check_info("dsytrd", info)

    cdef int apply_reflectors(
        self, MatrixView matrix, double* scales, MatrixView vectors
    ) except -1:
        """ormtr: multiply each vector by the Q of `tridiagonalize`."""
        cdef blas_int n = matrix.row_count, lda = matrix.stride, lwork = WORKSPACE_PER_ROW * n
        cdef blas_int column_count = vectors.row_count, ldc = vectors.stride, info = 0
        cdef double* work = self.real_workspace.reserve(lwork)
        with self.limit_threads(n), nogil:
            dormtr(
                "L", "U", "N", &n, &column_count, matrix.data, &lda, scales, vectors.data, &ldc,
                work, &lwork, &info,
            )
        return check_info("dormtr", info)


cdef int check_info(str routine, Py_ssize_t info) except -1:
    if info:
        raise np.linalg.LinAlgError(f"LAPACK's {routine} returned info={info}.")
    return 0
