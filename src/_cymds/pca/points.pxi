# Passes over the rows of a dense table of points, one chunk at a time.

cdef enum PointOperation:
    MOMENTS, MULTIPLY, PROJECT


cdef struct Moments:
    # The weighted sums of 1, ‖z‖² and ‖z‖⁴.
    double weight, second, fourth


def project_points(table, ThreadPool pool, origin, components):
    """Return (table − origin)·componentsᵀ. The result of a row does not depend on other rows."""
    cdef PointReduction points = PointReduction(table, pool)
    coordinates = np.empty((points.n_samples, len(components)))
    padded_components = np.zeros((len(components), points.stride))
    padded_components[:, :points.n_features] = components
    cdef MatrixView vectors = get_matrix_view(padded_components), out = get_matrix_view(coordinates)
    points.select_item(0)
    memcpy(points.origin, get_float64_pointer(origin), points.n_features * sizeof(double))
    with nogil:
        points.project(vectors, out)
    return coordinates


cdef enum:
    MOMENTS_SIZE = 8  # doubles: `Moments`, padded to a cache line


cdef class PointReduction(ParallelTask):
    """A table of points, or a stack of tables. Partitions are ranges of rows."""

    cdef object table
    cdef ThreadPool pool
    cdef ArrayLayout stack_layout, layout
    cdef readonly Py_ssize_t n_samples, n_features
    cdef Py_ssize_t row_count, stride, chunk_size, pass_count
    cdef const double* weights
    # A point x is read as z = scale·(x − origin), with the `deflated` unit vectors projected out.
    cdef double* origin
    cdef double scale
    cdef MatrixView deflated
    # Set by `compute_moments`: the mean of z and, on request, the upper triangle of Σw·z·zᵀ.
    cdef double* mean
    cdef Moments moments
    cdef MatrixView products
    # The arguments of the current pass.
    cdef PointOperation operation
    cdef bint in_place
    cdef MatrixView vectors, out
    cdef Py_ssize_t sum_count, partition_size
    cdef Workspace origin_workspace, workspace, offsets

    def __init__(self, table, ThreadPool pool):
        self.table, self.pool = table, pool
        self.stack_layout = get_layout(table, table.ndim == 3)
        self.n_samples = self.row_count = table.shape[table.ndim - 2]
        self.n_features = table.shape[table.ndim - 1]
        self.stride = pad_length(self.n_features)
        self.origin_workspace, self.workspace, self.offsets = Workspace(), Workspace(), Workspace()

    cdef int select_item(self, Py_ssize_t item) except -1 nogil:
        """Select one table, and reset the origin and the mean to zero."""
        self.layout = self.stack_layout
        self.layout.data += item * self.layout.item_stride
        self.origin_workspace.reserve_zeros(4 * self.stride)
        self.origin = self.origin_workspace.take(self.stride)
        # Also holds the three rows of `set_origin_to_median`.
        self.mean = self.origin_workspace.take(3 * self.stride)
        self.scale, self.pass_count = 1, 0
        self.deflated.row_count = self.products.row_count = 0
        return 0

    cdef void read_row(self, Py_ssize_t i, double* out) noexcept nogil:
        cdef const char* row = self.layout.data + i * self.layout.row_stride
        read_as_float64(&self.layout, row, out, self.n_features)

    cdef void set_origin_to_median(self) noexcept nogil:
        """Use the median of the first, middle and last row, which one outlier cannot move."""
        cdef Py_ssize_t j, stride = self.stride
        cdef double* rows = self.mean
        cdef double a, b, c
        for j in range(3):
            self.read_row(j * (self.row_count - 1) // 2, rows + j * stride)
        for j in range(self.n_features):
            a, b, c = rows[j], rows[stride + j], rows[2 * stride + j]
            self.origin[j] = max(min(a, b), min(max(a, b), c))

    cdef void move_origin(self, bint to_zero) noexcept nogil:
        """Move the origin to the mean or, so that rows can be read in place, to zero."""
        cdef Py_ssize_t j
        cdef double origin
        for j in range(self.n_features):
            origin = 0 if to_zero else self.origin[j] + self.mean[j] / self.scale
            self.mean[j] -= (origin - self.origin[j]) * self.scale
            self.origin[j] = origin

    cdef int compute_moments(self, bint with_products) except -1 nogil:
        """Set `moments`, `mean` and optionally `products`, which the next pass invalidates."""
        cdef Py_ssize_t stride = self.stride | 8, j
        self.products = MatrixView(NULL, self.stride if with_products else 0, stride)
        cdef double* sums = self.reduce(
            MOMENTS, MatrixView(NULL, 0, 0), MOMENTS_SIZE + (1 + self.products.row_count) * stride
        )
        self.moments = (<Moments*>sums)[0]
        self.products.data = sums + MOMENTS_SIZE + stride
        for j in range(self.n_features):
            self.mean[j] = sums[MOMENTS_SIZE + j] / self.moments.weight
        return 0

    cdef int multiply(self, MatrixView x, MatrixView y) except -1 nogil:
        """y = Σ w·z·((z − mean)·x)."""
        cdef const double* sums = self.reduce(MULTIPLY, x, x.row_count * self.stride)
        cdef Py_ssize_t c
        self.products.row_count = 0
        for c in range(x.row_count):
            memset(get_row(y, c), 0, self.stride * sizeof(double))
            memcpy(get_row(y, c), sums + c * self.stride, self.n_features * sizeof(double))
        return 0

    cdef int project(self, MatrixView components, MatrixView out) except -1 nogil:
        """Write (z − mean)·component / scale to the leading columns of `out`."""
        self.out, self.products.row_count = out, 0
        self.reduce(PROJECT, components, 0)
        return 0

    cdef double compute_spread(self) except -1 nogil:
        """The maximum difference of a feature from the origin; infinite if one is not finite."""
        cdef double* row = self.workspace.reserve(self.n_features)
        cdef double spread = 0
        cdef Py_ssize_t i, j
        for i in range(self.row_count):
            self.read_row(i, row)
            for j in range(self.n_features):
                if not isfinite(row[j]):
                    return INFINITY
                spread = max(spread, fabs(row[j] - self.origin[j]))
        return spread

    cdef double* reduce(
        self, PointOperation operation, MatrixView vectors, Py_ssize_t sum_count
    ) except NULL nogil:
        """Run one pass, and return its `sum_count` sums."""
        cdef Py_ssize_t j
        cdef double* sums
        self.operation, self.vectors, self.sum_count = operation, vectors, sum_count
        self.in_place = (
            operation != MOMENTS and self.scale == 1 and not self.deflated.row_count
            and is_native_float(&self.layout) and self.layout.dtype == Dtype.FLOAT64
            and self.layout.row_stride == 8 * self.n_features
        )
        for j in range(self.n_features):
            self.in_place &= self.origin[j] == 0
        # A chunk stays in cache while it is used twice. The outer products need a taller one.
        self.chunk_size = pad_length(min(1 + 16384 // self.stride, 32))
        if operation == MOMENTS and self.products.row_count > 64:
            self.chunk_size = 128
        self.partition_size = sum_count + self.chunk_size * (
            (self.stride | 8) + 2 + max(vectors.row_count, self.deflated.row_count)
        )
        sums = self.workspace.reserve(self.pool.size * self.partition_size)
        kernels.gemm_nt(
            MatrixView(self.mean, 1, 0), vectors, self.stride,
            self.offsets.reserve_zeros(vectors.row_count),
        )
        self.pass_count += 1
        self.pool.begin_stage(self.row_count)
        self.pool.run(self)
        return sum_partitions(sums, self.pool.size, self.partition_size, sum_count)

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        # A partition has its sums, a buffer for one chunk, and a few values per row of the chunk.
        cdef Py_ssize_t top = self.row_count * partition_index // self.pool.size, unreported = 0
        cdef Py_ssize_t stop = self.row_count * (partition_index + 1) // self.pool.size
        cdef double* sums = self.workspace.data + partition_index * self.partition_size
        cdef MatrixView buffer = MatrixView(sums + self.sum_count, 0, self.stride | 8), z
        cdef double* row_values = get_row(buffer, self.chunk_size)
        memset(sums, 0, self.sum_count * sizeof(double))
        while top < stop:
            buffer.row_count = min(self.chunk_size, stop - top)
            z = self.read_chunk(top, buffer, row_values)
            if self.operation == MOMENTS:
                self.accumulate_moments(top, z, sums, row_values)
            else:
                self.apply_vectors(top, z, sums, row_values)
            top += z.row_count
            unreported += z.row_count
            if unreported * self.n_features > 100_000 or top == stop:
                self.pool.advance(partition_index, unreported)
                unreported = 0
        return 0

    cdef MatrixView read_chunk(
        self, Py_ssize_t top, MatrixView buffer, double* squared_norms
    ) noexcept nogil:
        """Return z for some rows. Unless read in place, write their norms before deflation."""
        cdef const char* first = self.layout.data + top * self.layout.row_stride
        cdef bint is_native = is_native_float(&self.layout)
        cdef bint is_float32 = is_native and self.layout.dtype == Dtype.FLOAT32
        cdef double* coefficients = squared_norms + self.chunk_size
        cdef const void* point
        cdef Py_ssize_t r
        # In place, the padding of a row is the start of the next row, and is multiplied by zeros.
        if self.in_place and (self.row_count - top - buffer.row_count) * self.n_features >= 8:
            return MatrixView(<double*>first, buffer.row_count, self.n_features)
        for r in range(buffer.row_count):
            point = first + r * self.layout.row_stride
            if not is_native:
                self.read_row(top + r, get_row(buffer, r))
                point = get_row(buffer, r)
            squared_norms[r] = kernels.shift_row(
                point, is_float32, self.n_features, self.origin, self.scale, get_row(buffer, r)
            )
        if self.deflated.row_count:
            memset(coefficients, 0, buffer.row_count * self.deflated.row_count * sizeof(double))
            kernels.gemm_nt(self.deflated, buffer, self.stride, coefficients)
            kernels.gemm_tn(self.deflated, buffer, self.stride, coefficients, -1)
        return buffer

    cdef void apply_vectors(
        self, Py_ssize_t top, MatrixView z, double* sums, double* scores
    ) noexcept nogil:
        cdef Py_ssize_t k = self.vectors.row_count, r, c
        cdef double unit = 1 / self.scale, score
        memset(scores, 0, z.row_count * k * sizeof(double))
        kernels.gemm_nt(z, self.vectors, self.stride, scores)
        for c in range(k):
            for r in range(z.row_count):
                score = scores[r * k + c] - self.offsets.data[c]
                if self.operation == PROJECT:
                    get_row(self.out, top + r)[c] = score * unit
                else:
                    scores[r * k + c] = score * get_weight(self.weights, top + r)
        if self.operation == MULTIPLY:
            kernels.gemm_tn(z, MatrixView(sums, k, self.stride), self.stride, scores, 1)

    cdef void accumulate_moments(
        self, Py_ssize_t top, MatrixView z, double* sums, double* row_values
    ) noexcept nogil:
        """`row_values` holds the squared norms, which are replaced by the weights."""
        cdef Moments moments = Moments(0, 0, 0)
        cdef Panels features = Panels(z.data, 8, z.stride)  # zᵀ: features take the role of samples
        cdef Py_ssize_t r, band
        cdef double weight
        cdef Tile tile
        for r in range(z.row_count):
            weight = get_weight(self.weights, top + r)
            moments.weight += weight
            moments.second += weight * row_values[r]
            moments.fourth += weight * row_values[r] * row_values[r]
            row_values[r] = weight
        sums[0] += moments.weight
        sums[1] += moments.second
        sums[2] += moments.fourth
        kernels.gemm_tn(z, MatrixView(sums + MOMENTS_SIZE, 1, 0), self.stride, row_values, 1)
        if not self.products.row_count:
            return
        for r in range(z.row_count if self.weights != NULL else 0):
            kernels.scale_vector(get_row(z, r), self.stride, sqrt(row_values[r]))
        for band in range((self.n_features + MAX_TILE_ROWS - 1) // MAX_TILE_ROWS):
            tile.top = tile.left = band * MAX_TILE_ROWS
            tile.height = min(MAX_TILE_ROWS, self.n_features - tile.top)
            tile.right = self.n_features
            for r in range(tile.height):
                tile.start[r] = tile.top + r
            kernels.accumulate_terms(
                &tile, MetricTerm.PRODUCT, features, features, z.row_count, False,
                MatrixView(sums + MOMENTS_SIZE + (1 + tile.top) * z.stride, tile.height, z.stride),
            )


cdef inline double get_weight(const double* weights, Py_ssize_t i) noexcept nogil:
    return 1 if weights == NULL else weights[i]
