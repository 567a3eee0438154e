# The Nyström approximation of the Gram matrix from a sample of its rows: landmark MDS.

# Below this n, or above this k for stored distances, it costs as much as the passes that it saves.
cdef Py_ssize_t MIN_NYSTROM_N = 1500
cdef Py_ssize_t MAX_NYSTROM_K = 4
cdef Py_ssize_t MAX_RECOMPUTED_NYSTROM_K = 16

cdef enum:
    # The shape of the buffer for sampled entries, which stays in the L2 cache.
    SAMPLE_ROWS = 16
    SAMPLE_COLUMNS = 512


cdef Py_ssize_t choose_landmark_count(Py_ssize_t k, TileCosts costs) noexcept nogil:
    """The number of rows to sample, a multiple of SAMPLE_ROWS, or 0 for no approximation."""
    cdef Py_ssize_t count = min(costs.n // 24, 1024) // SAMPLE_ROWS * SAMPLE_ROWS
    cdef Py_ssize_t max_k = MAX_RECOMPUTED_NYSTROM_K if costs.distance_ns else MAX_NYSTROM_K
    if costs.n < MIN_NYSTROM_N or k > max_k:
        return 0
    # The decomposition of the sample is serial, so it must stay a small part of a threaded pass.
    while count > 64 and (
        estimate_dense_solve_ns(count, choose_rank(count, k)) > 0.3 * costs.estimate_matmat_ns(2)
    ):
        count -= SAMPLE_ROWS
    return max(count, 64)


cdef inline Py_ssize_t choose_rank(Py_ssize_t landmark_count, Py_ssize_t k) noexcept nogil:
    return pad_length(<Py_ssize_t>(1.7 * sqrt(landmark_count)) + k)


cdef class NystromApproximation(LowRankApproximation):
    """F = −½·Λ^(−½)·Uᵀ·A[landmarks, :]·R, for the leading pairs (Λ, U) of the landmarks' B.

    The solver centers F by projecting out the constraints.
    """

    cdef GramOperator gram
    cdef TileCosts costs
    cdef RowSampler sampler
    cdef unsigned long long seed

    def __init__(
        self, GramOperator gram, Source source, ThreadPool pool, TileCosts costs,
        unsigned long long seed,
    ):
        self.gram, self.costs, self.seed = gram, costs, seed
        self.sampler, self.workspace = RowSampler(source, pool), Workspace()

    cdef bint compute(self, Py_ssize_t k) except -1 nogil:
        cdef Py_ssize_t count = choose_landmark_count(k, self.costs), n = self.gram.size, c, i
        cdef Py_ssize_t stride = pad_length(n) | 8, rank = choose_rank(count, k)
        cdef const double* scales = self.gram.sqrt_weights
        cdef double* vector
        cdef ElementTransform transform = self.gram.transform
        cdef bint is_weighted = self.gram.relative_weights != NULL
        if not count or self.gram.is_graded() or is_weighted and transform.constant:
            return False
        self.sampler.transform = transform
        self.shift, self.block_size = transform.constant / 2, k + k % 2
        if self.costs.distance_ns:
            self.block_size = self.costs.get_block_size(k)
        with gil:
            self.sampler.select_rows(count, self.seed)
            self.sampler.loadings = self.compute_loadings(count, rank)
        self.factor = MatrixView(self.workspace.reserve_zeros(rank * stride), rank, stride)
        self.sampler.multiply(self.factor)
        for c in range(rank if is_weighted else 0):
            vector = get_row(self.factor, c)
            for i in range(n):
                vector[i] *= scales[i]
        return True

    cdef object compute_loadings(self, Py_ssize_t count, Py_ssize_t rank):
        """Return −½·U·Λ^(−½), with zero columns beyond the rank of the sample."""
        matrix = self.sampler.read_submatrix()
        matrix -= matrix.mean(axis=0)
        matrix -= matrix.mean(axis=1, keepdims=True)
        matrix *= -0.5
        dense = DenseMatrix(count, matrix)
        pairs = eigsh(
            Eigenproblem(CallbackOperator(count, None), dense, solver=Solver.BISECTION), rank
        )
        values = pairs.eigenvalues
        # The inverse of a tiny eigenvalue would amplify rounding errors.
        vectors = pairs.eigenvectors[:np.count_nonzero(values > 1e-8 * values[0])]
        loadings = zeros((count, rank))
        loadings[:, :len(vectors)] = vectors.T / (-2 * np.sqrt(values[:len(vectors)]))
        return loadings


cdef class RowSampler(ParallelTask):
    """Reads sampled rows of A, without its constant. Partitions are ranges of columns."""

    cdef Source source
    cdef ThreadPool pool
    cdef ElementTransform transform
    # The sample consists of runs of consecutive rows, of which these are the first rows.
    cdef object run_array, loadings
    cdef const Py_ssize_t* run_starts
    cdef Py_ssize_t run_length, row_count, tile_width, partition_size
    cdef MatrixView coefficients, out
    # The source has no lower triangle, so the left part of a row is read from its column.
    cdef bint upper_only
    cdef Workspace buffers

    def __init__(self, Source source, ThreadPool pool):
        self.source, self.pool, self.buffers = source, pool, Workspace()
        self.upper_only = isinstance(source, CallbackSource) or not (
            source.two_sided or source.distance_ns
        )

    cdef int select_rows(self, Py_ssize_t count, unsigned long long seed) except -1:
        """Draw one run from each of equal ranges of rows, which also suits sorted rows."""
        # Computed tiles have 8 rows, and a run shares the cache lines of a stored column.
        self.run_length = 8 if self.source.distance_ns else 1 if self.source.two_sided else 4
        cdef Py_ssize_t slot_count = self.source.n_rows // self.run_length, index, first, stop
        cdef Py_ssize_t run_count = count // self.run_length
        self.run_array, self.row_count = empty(run_count, np.intp), count
        cdef Py_ssize_t* starts = get_index_pointer(self.run_array)
        for index in range(run_count):
            first, stop = index * slot_count // run_count, (index + 1) * slot_count // run_count
            starts[index] = self.run_length * (first + splitmix64(seed + index) % (stop - first))
        self.run_starts, self.tile_width = starts, min(SAMPLE_COLUMNS, self.source.tile_width)
        self.partition_size = (SAMPLE_ROWS + 8) * (SAMPLE_COLUMNS + 16)
        self.buffers.reserve(self.pool.size * self.partition_size)
        return 0

    cdef object read_submatrix(self):
        cdef Py_ssize_t count = self.row_count, length = self.run_length, r, c, left
        matrix = zeros((count, count))
        cdef double* data = get_float64_pointer(matrix)
        with nogil:
            for r in range(count // length):
                self.pool.check_interrupt(0)
                for c in range(r, count // length):
                    left = self.run_starts[c]
                    self.read_block(
                        self.run_starts[r], length, left, left + length, True,
                        data + (r * count + c) * length, count, 1, self.buffers.data,
                    )
        return matrix + matrix.T

    cdef int multiply(self, MatrixView out) except -1 nogil:
        """Add loadingsᵀ·A[rows, :] to `out`."""
        with gil:
            self.coefficients, self.out = get_matrix_view(self.loadings), out
        return self.pool.run(self)

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef double* buffer = self.buffers.data + partition_index * self.partition_size
        cdef MatrixView rows = MatrixView(
            buffer + 8 * (SAMPLE_COLUMNS + 16), SAMPLE_ROWS, SAMPLE_COLUMNS + 8
        )
        cdef MatrixView out = self.out
        cdef Py_ssize_t n = self.source.n_rows, count = self.pool.size, right, group, r
        cdef Py_ssize_t left = pad_length(n * partition_index // count)
        cdef Py_ssize_t stop = min(pad_length(n * (partition_index + 1) // count), n)
        while left < stop:
            right, out.data = min(left + self.tile_width, stop), self.out.data + left
            for group in range(self.row_count // SAMPLE_ROWS):
                memset(rows.data, 0, SAMPLE_ROWS * rows.stride * sizeof(double))
                for r in range(SAMPLE_ROWS // self.run_length):
                    self.read_run(
                        self.run_starts[group * SAMPLE_ROWS // self.run_length + r], left, right,
                        slice_rows(rows, r * self.run_length, self.run_length), buffer,
                    )
                kernels.gemm_tn(
                    rows, out, pad_length(right - left),
                    get_row(self.coefficients, group * SAMPLE_ROWS), 1,
                )
                self.pool.check_interrupt(partition_index)
            left = right
        return 0

    cdef int read_run(
        self, Py_ssize_t top, Py_ssize_t left, Py_ssize_t right, MatrixView out, double* buffer
    ) except -1 nogil:
        """Write the columns [left, right) of one run to `out`, which holds zeros."""
        cdef Py_ssize_t bottom = top + out.row_count, j = left, height
        self.read_block(
            top, out.row_count, left, right, self.upper_only, out.data, out.stride, 1, buffer
        )
        while self.upper_only and j < min(right, bottom):
            height = min(MAX_TILE_ROWS, right - j, bottom - j)
            self.read_block(
                j, height, top, bottom, True, out.data + j - left, 1, out.stride, buffer
            )
            j += height
        return 0

    cdef int read_block(
        self, Py_ssize_t top, Py_ssize_t height, Py_ssize_t left, Py_ssize_t right,
        bint upper_only, double* out, Py_ssize_t row_stride, Py_ssize_t column_stride,
        double* buffer,
    ) except -1 nogil:
        """Write a block of A. Skip the diagonal and, if `upper_only`, the entries below it."""
        cdef double quadratic = self.transform.quadratic, linear = self.transform.linear, v
        cdef Py_ssize_t r, j
        cdef double* row
        cdef Tile tile
        tile.top, tile.height, tile.left, tile.right = top, height, left & ~7, right
        for r in range(height):
            tile.start[r] = min(max(top + r + 1, left), right) if upper_only else left
            tile.stop[r] = right
        self.source.load_tile(&tile, &self.transform, buffer)
        for r in range(height):
            row = out + r * row_stride - left * column_stride
            for j in range(tile.start[r], right):
                v = get_tile_entry(&tile, r, j)
                row[j * column_stride] = (quadratic * v + linear) * v
            if not upper_only and left <= top + r < right:
                row[(top + r) * column_stride] = 0
        return 0
