# The spatial median: the point with the least sum of distances to given points.

# Relative to the mean distance: the last step, and the distance between coincident points.
cdef double STEP_RTOL = 1e-11, COINCIDENCE_RTOL = 1e-8
# Only nearly collinear points, whose median is barely determined, take more than a hundred.
cdef Py_ssize_t MEDIAN_MAX_ITER = 2000
# With more columns, the mean is as good a start as the median of each, and much cheaper.
cdef Py_ssize_t MAX_MEDIAN_START_COLUMNS = 32


def compute_median_distances(points):
    """Return the distance of each row from the spatial median of the rows.

    Where the median is not unique, on a line with an even count, the start decides: that is the
    midpoint of the range, for few columns.
    """
    cdef SpatialMedian solver = SpatialMedian(points)
    cdef ThreadPool pool = ThreadPool(1)
    with nogil:
        solver.compute_distances(solver.center)
        for _ in range(MEDIAN_MAX_ITER if solver.mean_distance else 0):
            if solver.iterate():
                break
            pool.check_interrupt(0)
    return copy_to_array(MatrixView(solver.distances, 1, 0), solver.n)[0]


cdef class SpatialMedian:
    cdef MatrixView points  # one row per coordinate
    cdef Py_ssize_t n
    cdef double* center
    # The results of two consecutive updates of `center`.
    cdef double* first
    cdef double* second
    # From the last argument of `compute_distances`.
    cdef double* distances
    cdef double mean_distance
    cdef double* weights
    cdef Workspace workspace

    def __init__(self, points):
        cdef Py_ssize_t d = points.shape[1], stride = pad_length(len(points))
        self.n, self.workspace = len(points), Workspace()
        self.workspace.reserve_zeros((d + 2) * stride + 3 * pad_length(d))
        self.points = MatrixView(self.workspace.take(d * stride), d, stride)
        self.distances, self.weights = self.workspace.take(stride), self.workspace.take(stride)
        self.center = self.workspace.take(3 * pad_length(d))
        self.first, self.second = self.center + pad_length(d), self.center + 2 * pad_length(d)
        start = (np.median if 0 < d <= MAX_MEDIAN_START_COLUMNS else np.mean)(points, axis=0)
        copy_from_array(self.points, self.n, points.T)
        copy_from_array(MatrixView(self.center, 1, 0), d, start[None])

    cdef bint iterate(self) noexcept nogil:
        """Two updates and a squared extrapolation (Varadhan and Roland, 2008). True at the end."""
        cdef double step_square = 0, curvature_square = 0, step, curvature, factor, threshold
        cdef Py_ssize_t d = self.points.row_count, c
        self.update_center(self.first)
        for c in range(d):
            step_square += (self.first[c] - self.center[c]) ** 2
        if sqrt(step_square) <= STEP_RTOL * self.mean_distance:
            return True
        self.update_center(self.second)
        for c in range(d):
            curvature_square += (self.second[c] - 2 * self.first[c] + self.center[c]) ** 2
        threshold = self.mean_distance
        if step_square > curvature_square > 0:
            factor = sqrt(step_square / curvature_square)
            for c in range(d):
                step = self.first[c] - self.center[c]
                curvature = self.second[c] - self.first[c] - step
                self.center[c] += factor * (2 * step + factor * curvature)
            self.compute_distances(self.center)
            if self.mean_distance <= threshold:
                return False
            self.compute_distances(self.second)
        memcpy(self.center, self.second, d * sizeof(double))
        return False

    cdef void update_center(self, double* out) noexcept nogil:
        """Weiszfeld's update, except that the distance to the nearest point is not majorized.

        The iteration then converges linearly to a median that is at or near one of the points.
        """
        cdef Py_ssize_t d = self.points.row_count, nearest = 0, coincident_count = 0, c, i
        cdef double tolerance = COINCIDENCE_RTOL * self.mean_distance, total = 0, square, norm
        for i in range(self.n):
            if self.distances[i] < self.distances[nearest]:
                nearest = i
        for i in range(self.n):
            self.weights[i] = 1 / max(self.distances[i], tolerance)
            if self.distances[i] <= self.distances[nearest] + tolerance:
                square = 0
                for c in range(d):
                    square += (get_row(self.points, c)[i] - get_row(self.points, c)[nearest]) ** 2
                if sqrt(square) <= tolerance:
                    self.weights[i], coincident_count = 0, coincident_count + 1
            total += self.weights[i]
        for c in range(d):
            out[c] = -total * get_row(self.points, c)[nearest]
        kernels.gemm_nt(self.points, MatrixView(self.weights, 1, 0), self.points.stride, out)
        norm = sqrt(dot(out, out, pad_length(d)))
        cdef double factor = (1 - coincident_count / norm) / total if norm > coincident_count else 0
        for c in range(d):
            out[c] = get_row(self.points, c)[nearest] + factor * out[c]
        self.compute_distances(out)

    cdef void compute_distances(self, const double* center) noexcept nogil:
        cdef double* distances = self.distances
        cdef const double* row
        cdef double total = 0, coordinate
        cdef Py_ssize_t c, i
        memset(distances, 0, self.n * sizeof(double))
        for c in range(self.points.row_count):
            row, coordinate = get_row(self.points, c), center[c]
            for i in range(self.n):
                distances[i] += (row[i] - coordinate) ** 2
        for i in range(self.n):
            distances[i] = sqrt(distances[i])
            total += distances[i]
        self.mean_distance = total / self.n
