# What the optimizer knows of a model: its stress and gradient, a preconditioner and a retraction.
#
# A parameter vector holds the points, as `row_count` padded rows, followed by `extra_count` values.

cdef object NO_EXTRAS = np.empty(0)


cdef struct Iterate:
    # Consecutive vectors: the parameters, half the gradient g, and g after preconditioning.
    double* x
    double* gradient
    double* preconditioned
    StressSums sums
    # The value to minimize: a stress, normalized to [0, 1] at the optimal scale.
    double stress


cdef class Geometry:
    cdef Stress stress
    cdef Py_ssize_t n, row_count, stride, extra_count, size
    # How often a preconditioned gradient step that increases the stress is shortened.
    cdef Py_ssize_t max_backtrack_count

    def __init__(self, Stress stress, Py_ssize_t row_count, Py_ssize_t extra_count=0):
        self.stress, self.n, self.stride = stress, stress.n, pad_length(stress.n)
        self.row_count, self.extra_count = row_count, extra_count
        self.size = row_count * self.stride + pad_length(extra_count)
        self.max_backtrack_count = 10

    def sum_residuals(self, points, extras):
        """Return Σⱼ w·(d − δ)² for each sample i, at parameters from `minimize_stress`."""
        cdef Workspace workspace = Workspace()
        workspace.reserve_zeros(self.size + self.stride)
        cdef double* x = workspace.take(self.size)
        cdef double* out = workspace.take(self.stride)
        cdef MatrixView coordinates
        cdef Space space
        self.import_parameters(points, extras, x)
        with nogil:
            coordinates = self.get_coordinates(x, &space)
            self.stress.sum_residuals(coordinates, space, out)
        return copy_to_array(MatrixView(out, 1, 0), self.n)[0]

    cdef MatrixView get_points(self, const double* vector) noexcept nogil:
        return MatrixView(<double*>vector, self.row_count, self.stride)

    cdef double* get_extras(self, const double* vector) noexcept nogil:
        return <double*>vector + self.row_count * self.stride

    cdef int import_parameters(self, points, extras, double* x) except -1:
        """Copy n × `row_count` points and a vector of extras to x."""
        copy_from_array(self.get_points(x), self.n, points.T)
        if self.extra_count:
            copy_from_array(MatrixView(self.get_extras(x), 1, 0), self.extra_count, [extras])
        return 0

    cdef tuple export_parameters(self, const double* x):
        extras = NO_EXTRAS
        if self.extra_count:
            extras = copy_to_array(MatrixView(self.get_extras(x), 1, 0), self.extra_count)[0]
        return copy_to_array(self.get_points(x), self.n).T, extras

    cdef MatrixView get_coordinates(self, const double* x, Space* space) noexcept nogil:
        """Return the coordinates that the kernels read, and write their space."""
        space[0] = FLAT_SPACE
        return self.get_points(x)

    cdef int initialize(self, Iterate* iterate) except -1 nogil:
        """Adjust a start before its first evaluation."""
        return 0

    cdef int evaluate(self, Iterate* iterate) except -1 nogil:
        """Write the gradient, the sums and the stress."""
        raise NotImplementedError

    cdef int precondition(self, Iterate* iterate) except -1 nogil:
        """Apply a constant, positive definite estimate of the inverse Hessian to the gradient."""
        return self.stress.laplacian.solve_definite(
            self.get_points(iterate.gradient), iterate.preconditioned
        )

    cdef void retract(self, const double* x, double* step, double* out) noexcept nogil:
        """Write the parameters that follow x − `step`, and update `step` to what was applied."""
        memcpy(out, x, self.size * sizeof(double))
        axpy(out, -1, step, self.size)

    cdef void finalize(self, Iterate* iterate) noexcept nogil:
        """Adjust the minimum, and its stress, before it is returned."""


cdef class EuclideanGeometry(Geometry):
    """The stress is stress-1, which is independent of the scale.

    The preconditioned gradient step x − V⁺g is the Guttman transform, which never increases it.
    """

    def __init__(self, Stress stress, Py_ssize_t n_components):
        Geometry.__init__(self, stress, n_components)
        self.max_backtrack_count = 0

    cdef int initialize(self, Iterate* iterate) except -1 nogil:
        """Scale to Σ w·d² = Σ w·δ², near which `compute_stress_1` is accurate."""
        cdef double square_sum
        self.stress.laplacian.center_rows(self.get_points(iterate.x))
        self.stress.laplacian.multiply(self.get_points(iterate.x), iterate.preconditioned)
        square_sum = dot(iterate.x, iterate.preconditioned, self.size)
        if square_sum > 0:
            kernels.scale_vector(iterate.x, self.size, sqrt(self.stress.norm / square_sum))
        return 0

    cdef int evaluate(self, Iterate* iterate) except -1 nogil:
        evaluate_flat(self.stress, self.get_points(iterate.x), iterate.gradient, &iterate.sums)
        iterate.stress = compute_stress_1(iterate.sums, self.stress.norm)
        return 0

    cdef int precondition(self, Iterate* iterate) except -1 nogil:
        return self.stress.laplacian.solve(
            self.get_points(iterate.gradient), iterate.preconditioned
        )

    cdef void finalize(self, Iterate* iterate) noexcept nogil:
        kernels.scale_vector(
            iterate.x, self.size, compute_optimal_scale(iterate.sums, self.stress.norm)
        )


cdef int evaluate_flat(
    Stress stress, MatrixView x, double* gradient, StressSums* sums
) except -1 nogil:
    """In a flat space, the moment Σ w·(d − δ)·d equals x·g."""
    stress.evaluate(x, FLAT_SPACE, gradient, sums)
    sums.moment = dot(x.data, gradient, x.row_count * x.stride)
    return 0


cdef inline double sum_squared_distances(StressSums sums, double norm) noexcept nogil:
    """Σ w·d²."""
    return norm - sums.raw + 2 * sums.moment


cdef inline double compute_optimal_scale(StressSums sums, double norm) noexcept nogil:
    """The factor on all distances that minimizes the raw stress."""
    cdef double square_sum = sum_squared_distances(sums, norm)
    return 1 - sums.moment / square_sum if square_sum > 0 else 1


cdef inline double compute_stress_1(StressSums sums, double norm) noexcept nogil:
    """Stress-1 is √(raw stress / norm) at the optimal scale."""
    cdef double square_sum = sum_squared_distances(sums, norm)
    if not square_sum > 0:
        return 1
    return sqrt(max(sums.raw - sums.moment * (sums.moment / square_sum), 0) / norm)
