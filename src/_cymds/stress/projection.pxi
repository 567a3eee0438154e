# Projection of new samples: each minimizes its own stress against the fixed embedding.

cdef enum:
    # The starts of a sample are the nearest fitted samples, and the best of a few arbitrary ones.
    NEAREST_START_COUNT = 2
    CANDIDATE_START_COUNT = 2
    CANDIDATE_COUNT = 16
    PROJECTION_MAX_ITER = 300

cdef double PROJECTION_TOL = 1e-10


cdef class SampleStress(Stress):
    """The stress of one new sample. See `SampleArguments` for its target distances."""

    cdef SampleArguments arguments
    cdef Py_ssize_t column_count
    # Makes the raw stress of the kernel non-negative.
    cdef double offset
    cdef Workspace workspace

    def __init__(self, Py_ssize_t column_count, double expansion, ThreadPool pool):
        Stress.__init__(self, 1, None, pool)
        self.column_count, self.arguments.expansion = column_count, expansion
        self.workspace = Workspace()
        self.workspace.reserve(3 * pad_length(column_count))
        self.arguments.lower = self.workspace.take(pad_length(column_count))
        self.arguments.upper = self.workspace.take(pad_length(column_count))
        self.arguments.spill = self.workspace.take(pad_length(column_count))

    cdef void set_targets(self, const double* lower, const double* upper) noexcept nogil:
        cdef double* padded_lower = <double*>self.arguments.lower
        cdef double* padded_upper = <double*>self.arguments.upper
        cdef double expansion = self.arguments.expansion, square_sum = 0
        cdef Py_ssize_t j, known_count = 0
        for j in range(pad_length(self.column_count)):
            padded_lower[j] = padded_upper[j] = NAN
            if j < self.column_count and not isnan(lower[j]):
                padded_lower[j], padded_upper[j] = lower[j], upper[j]
                square_sum += upper[j] * upper[j]
                known_count += 1
        self.norm, self.laplacian.n = square_sum or 1, known_count
        self.offset = max(expansion * (expansion - 1), 0) * square_sum

    cdef int evaluate(
        self, MatrixView x, Space space, double* gradient, StressSums* sums
    ) except -1 nogil:
        cdef double raw = kernels.compute_sample_stress(&self.arguments, x, gradient)
        sums[0] = StressSums(raw + self.offset, 0)
        return 0

    @property
    def rms_distance(self):
        """Only the unit of the parameter t of a curved geometry, which is fixed here."""
        return 1.0


cdef class FixedScaleGeometry(Geometry):
    """Euclidean geometry for points that may be neither centered nor scaled."""

    cdef int evaluate(self, Iterate* iterate) except -1 nogil:
        evaluate_flat(self.stress, self.get_points(iterate.x), iterate.gradient, &iterate.sums)
        iterate.stress = sqrt(max(iterate.sums.raw, 0) / self.stress.norm)
        return 0


cdef class SampleProjector:
    """The state of one thread. `make_geometry(stress)` returns the geometry of an objective."""

    cdef SampleStress stress
    cdef Geometry geometry, fitted_geometry
    cdef Optimizer optimizer
    cdef Workspace workspace
    cdef double* fitted

    def __init__(self, make_geometry, points, extras, double expansion, ThreadPool pool):
        self.stress = SampleStress(len(points), expansion, pool)
        self.geometry = make_geometry(self.stress)
        self.optimizer = Optimizer(self.geometry)
        # A geometry of all fitted points converts them to the coordinates of the kernels.
        cdef SampleStress placeholder = SampleStress(0, 1, pool)
        placeholder.n = len(points)
        self.fitted_geometry, self.workspace = make_geometry(placeholder), Workspace()
        self.fitted = self.workspace.reserve_zeros(self.fitted_geometry.size)
        self.fitted_geometry.import_parameters(points, extras, self.fitted)
        self.stress.arguments.x = self.fitted_geometry.get_coordinates(
            self.fitted, &self.stress.arguments.space
        )

    cdef int project(self, const double* lower, const double* upper, double* out) except -1 nogil:
        cdef Py_ssize_t starts[NEAREST_START_COUNT + CANDIDATE_START_COUNT]
        cdef Py_ssize_t start_count, index, c
        cdef double min_stress = INFINITY
        self.stress.set_targets(lower, upper)
        start_count = self.select_starts(lower, starts)
        for index in range(start_count):
            self.load_start(starts[index])
            self.optimizer.minimize(PROJECTION_MAX_ITER, PROJECTION_TOL)
            # The margin keeps rounding from selecting among equal minima.
            if index == 0 or self.optimizer.current.stress < min_stress - 1e-9:
                min_stress = self.optimizer.current.stress
                for c in range(self.geometry.row_count):
                    out[c] = self.optimizer.current.x[c * self.geometry.stride]
            if min_stress <= EXACT_STRESS:
                break
        return 0

    cdef Py_ssize_t select_starts(self, const double* lower, Py_ssize_t* starts) except -1 nogil:
        """Write the indices of the fitted samples to start from, and return their number."""
        cdef Py_ssize_t n = self.stress.column_count, candidate_count, index, j
        cdef double keys[NEAREST_START_COUNT + CANDIDATE_START_COUNT]
        for index in range(NEAREST_START_COUNT + CANDIDATE_START_COUNT):
            starts[index], keys[index] = 0, INFINITY
        for j in range(n):
            insert_smallest(keys, starts, NEAREST_START_COUNT, lower[j], j)
        if keys[0] == 0 and keys[1] > 0:  # a fitted sample stays in the minimum of the fit
            return 1
        candidate_count = min(n, <Py_ssize_t>CANDIDATE_COUNT)
        for index in range(candidate_count):
            j = index * n // candidate_count
            self.load_start(j)
            self.geometry.evaluate(&self.optimizer.current)
            insert_smallest(
                &keys[NEAREST_START_COUNT], starts + NEAREST_START_COUNT, CANDIDATE_START_COUNT,
                self.optimizer.current.stress, j,
            )
        return NEAREST_START_COUNT + CANDIDATE_START_COUNT

    cdef void load_start(self, Py_ssize_t j) noexcept nogil:
        cdef double* x = self.optimizer.current.x
        cdef Py_ssize_t c
        for c in range(self.geometry.row_count):
            x[c * self.geometry.stride] = self.fitted[c * self.fitted_geometry.stride + j]
        for c in range(self.geometry.extra_count):
            self.geometry.get_extras(x)[c] = self.fitted_geometry.get_extras(self.fitted)[c]


cdef inline void insert_smallest(
    double* keys, Py_ssize_t* indices, Py_ssize_t count, double key, Py_ssize_t index
) noexcept nogil:
    """Keep the `count` smallest keys, ascending, with their indices. NaN is ignored."""
    cdef Py_ssize_t position
    for position in range(count):
        if key < keys[position]:
            keys[position], key = key, keys[position]
            indices[position], index = index, indices[position]


cdef class ProjectionTask(ParallelTask):
    cdef list projectors
    cdef MatrixView lower, upper, out
    cdef ThreadPool pool

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t row = partition_index
        cdef void* projector
        with gil:
            projector = <void*>self.projectors[partition_index]
        while row < self.out.row_count:
            (<SampleProjector>projector).project(
                get_row(self.lower, row), get_row(self.upper, row), get_row(self.out, row)
            )
            row += self.pool.size
        return 0


def project_by_stress(make_geometry, points, extras, lower, upper, expansion, ThreadPool pool):
    """Return the points of m new samples, for C-contiguous m × n bounds of their distances.

    Each row of `lower` must have a value that is not NaN.
    """
    cdef ProjectionTask task = ProjectionTask()
    out = np.empty((len(lower), points.shape[1]))
    task.lower, task.upper = get_matrix_view(lower), get_matrix_view(upper)
    task.out, task.pool = get_matrix_view(out), pool
    task.projectors = [
        SampleProjector(make_geometry, points, extras, expansion, ThreadPool(1, None, pool, index))
        for index in range(pool.size)
    ]
    with nogil:
        pool.run(task)
    return out
