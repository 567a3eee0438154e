# Spherical and hyperbolic geometry, with a fixed or a fitted curvature.
#
# The one extra parameter is the radius R = 1 / √|curvature|. The optimizer sees it as
# t = log(1 + (L / R)²), for the root mean square distance L. The stress is smooth in t at t = 0,
# so Euclidean data converges to the lower bound in a few iterations.

# The range of L / R for a fitted curvature. At the lower bound, distances are flat to 1e-10. The
# stress of a tree decreases without end as R shrinks, but little beyond the upper bound.
cdef double MIN_RMS_ANGLE = 3e-5, MAX_HYPERBOLIC_RMS_ANGLE = 15
# Farther from the origin, in units of R, float64 coordinates in the Poincaré ball are too coarse.
cdef double MAX_HYPERBOLIC_NORM = 25
# An estimate of the second derivative of raw stress / (2·norm) by t.
cdef double CURVATURE_HESSIAN = 0.02


cdef class CurvedGeometry(Geometry):
    cdef bint fits_curvature
    cdef double rms_distance, min_t, max_t

    def __init__(self, Stress stress, Py_ssize_t row_count, bint fits_curvature, double max_angle):
        Geometry.__init__(self, stress, row_count, 1)
        self.fits_curvature, self.rms_distance = fits_curvature, stress.rms_distance
        self.min_t, self.max_t = log1p(MIN_RMS_ANGLE ** 2), log1p(max_angle ** 2)

    cdef double get_radius(self, const double* x) noexcept nogil:
        return self.rms_distance / sqrt(expm1(self.get_extras(x)[0]))

    cdef void set_radius(self, double* x, double radius) noexcept nogil:
        self.get_extras(x)[0] = log1p((self.rms_distance / radius) ** 2)

    cdef int import_parameters(self, points, extras, double* x) except -1:
        Geometry.import_parameters(self, points, extras, x)
        self.set_radius(x, self.get_extras(x)[0])
        return 0

    cdef tuple export_parameters(self, const double* x):
        return Geometry.export_parameters(self, x)[0], np.array([self.get_radius(x)])

    cdef void scale_distances(self, double* x, double factor) noexcept nogil:
        """Multiply all distances by `factor`, together with the radius."""
        self.set_radius(x, self.get_radius(x) * factor)

    cdef int initialize(self, Iterate* iterate) except -1 nogil:
        """Scale the start together with its radius to the least stress, unless that is fixed."""
        cdef double scale
        if self.fits_curvature:
            self.evaluate(iterate)
            scale = compute_optimal_scale(iterate.sums, self.stress.norm)
            if scale > 0:
                self.scale_distances(iterate.x, scale)
        return 0

    cdef void finish_evaluation(self, Iterate* iterate, double dilation_slope) noexcept nogil:
        """`dilation_slope` is half the derivative of raw stress along the dilation in `retract`."""
        cdef double t = self.get_extras(iterate.x)[0]
        cdef double slope = (dilation_slope - iterate.sums.moment) * exp(t) / (2 * expm1(t))
        if not self.fits_curvature or (t <= self.min_t if slope > 0 else t >= self.max_t):
            slope = 0
        self.get_extras(iterate.gradient)[0] = slope
        iterate.stress = sqrt(max(iterate.sums.raw, 0) / self.stress.norm)

    cdef int precondition(self, Iterate* iterate) except -1 nogil:
        self.get_extras(iterate.preconditioned)[0] = (
            self.get_extras(iterate.gradient)[0] / (CURVATURE_HESSIAN * self.stress.norm)
        )
        return Geometry.precondition(self, iterate)

    cdef void retract_curvature(self, const double* x, double* step, double* out) noexcept nogil:
        """Clip t to its bounds, or to its current value if that is outside them."""
        cdef double t = self.get_extras(x)[0], new_t = t - self.get_extras(step)[0]
        new_t = min(max(new_t, min(self.min_t, t)), max(self.max_t, t))
        self.get_extras(out)[0], self.get_extras(step)[0] = new_t, t - new_t

    cdef void finalize(self, Iterate* iterate) noexcept nogil:
        if self.fits_curvature:
            self.scale_distances(iterate.x, compute_optimal_scale(iterate.sums, self.stress.norm))
            iterate.stress = compute_stress_1(iterate.sums, self.stress.norm)


cdef class SphericalGeometry(CurvedGeometry):
    """Points are unit vectors. Gradients and steps are tangent vectors in units of distance.

    A change of R dilates the stereographic projection about the last axis, which keeps the
    distances of a cap around that axis constant to first order.
    """

    def __init__(self, Stress stress, Py_ssize_t n_components, bint fits_curvature):
        CurvedGeometry.__init__(self, stress, n_components + 1, fits_curvature, M_PI)

    cdef MatrixView get_coordinates(self, const double* x, Space* space) noexcept nogil:
        space[0] = Space(SPHERE, self.get_radius(x))
        return self.get_points(x)

    cdef int evaluate(self, Iterate* iterate) except -1 nogil:
        cdef Space space
        cdef MatrixView points = self.get_coordinates(iterate.x, &space)
        cdef MatrixView gradient = self.get_points(iterate.gradient)
        cdef Py_ssize_t i
        self.stress.evaluate(points, space, gradient.data, &iterate.sums)
        for i in range(self.n):
            combine_columns(gradient, 1, points, -dot_columns(gradient, points, i), i, gradient)
        cdef double dilation_slope = -sum_vector(get_row(gradient, self.row_count - 1), self.n)
        kernels.scale_vector(gradient.data, self.row_count * self.stride, 1 / space.radius)
        self.finish_evaluation(iterate, dilation_slope)
        return 0

    cdef void retract(self, const double* x, double* step, double* out) noexcept nogil:
        cdef MatrixView points = self.get_points(x), steps = self.get_points(step)
        cdef MatrixView moved = self.get_points(out)
        cdef double* heights = get_row(moved, self.row_count - 1)
        cdef double radius = self.get_radius(x), dilation, height
        cdef Py_ssize_t i
        self.retract_curvature(x, step, out)
        dilation = radius / self.get_radius(out)
        for i in range(self.n):
            combine_columns(steps, 1, points, -dot_columns(steps, points, i), i, steps)
            combine_columns(points, 1, steps, -1 / radius, i, moved)
            normalize_column(moved, i)
            if dilation != 1:  # multiplies tan(θ / 2), for the angle θ from the last axis
                height = heights[i]
                heights[i] = (1 + height - dilation * dilation * (1 - height)) / (2 * dilation)
                normalize_column(moved, i)


cdef class HyperbolicGeometry(CurvedGeometry):
    """Points are normal coordinates: the direction from the origin times the distance from it.

    Unlike coordinates in the Poincaré ball, these keep their meaning when R changes, and rotating a
    distant cluster takes a step of moderate length.
    """

    cdef MatrixView ball, ball_gradient
    cdef Workspace workspace

    def __init__(self, Stress stress, Py_ssize_t n_components, bint fits_curvature):
        cdef double max_angle = MAX_HYPERBOLIC_RMS_ANGLE
        if isinstance(stress, OrdinalStress) and stress.normalizes_variance:
            max_angle /= 3  # L is then the standard deviation of the distances
        CurvedGeometry.__init__(self, stress, n_components, fits_curvature, max_angle)
        cdef Py_ssize_t row_count = n_components + 1, size = row_count * self.stride
        self.workspace = Workspace()
        self.workspace.reserve_zeros(2 * size)
        self.ball = MatrixView(self.workspace.take(size), row_count, self.stride)
        self.ball_gradient = MatrixView(self.workspace.take(size), row_count, self.stride)

    cdef void scale_distances(self, double* x, double factor) noexcept nogil:
        kernels.scale_vector(x, self.row_count * self.stride, factor)
        CurvedGeometry.scale_distances(self, x, factor)

    cdef int initialize(self, Iterate* iterate) except -1 nogil:
        self.clip_norms(iterate.x)
        return CurvedGeometry.initialize(self, iterate)

    cdef void clip_norms(self, double* x) noexcept nogil:
        cdef MatrixView points = self.get_points(x)
        cdef double max_norm = MAX_HYPERBOLIC_NORM * self.get_radius(x), norm
        cdef Py_ssize_t i
        for i in range(self.n):
            norm = get_column_norm(points, i)
            if norm > max_norm:
                combine_columns(points, max_norm / norm, points, 0, i, points)

    cdef MatrixView get_coordinates(self, const double* x, Space* space) noexcept nogil:
        """At ρ·R from the origin, |p| = tanh(ρ / 2), and the factor is cosh²(ρ / 2)."""
        cdef MatrixView points = self.get_points(x)
        cdef double* factors = get_row(self.ball, self.row_count)
        cdef double norm, growth
        cdef Py_ssize_t i
        space[0] = Space(POINCARE_BALL, self.get_radius(x))
        for i in range(self.n):
            norm = get_column_norm(points, i)
            growth = expm1(norm / space.radius)
            combine_columns(points, growth / (growth + 2) / norm, points, 0, i, self.ball)
            factors[i] = (growth + 2) ** 2 / (4 * (growth + 1))
        return self.ball

    cdef int evaluate(self, Iterate* iterate) except -1 nogil:
        cdef MatrixView points = self.get_points(iterate.x)
        cdef MatrixView gradient = self.get_points(iterate.gradient)
        cdef const double* factors = get_row(self.ball, self.row_count)
        cdef const double* factor_slopes = get_row(self.ball_gradient, self.row_count)
        cdef double norm, ball_norm, outward, radial, tangential, dilation_slope = 0
        cdef Space space
        cdef Py_ssize_t i
        self.get_coordinates(iterate.x, &space)
        self.stress.evaluate(self.ball, space, self.ball_gradient.data, &iterate.sums)
        for i in range(self.n):
            norm = get_column_norm(points, i)
            ball_norm = max(dot_columns(points, self.ball, i) / norm, 1e-100 / space.radius / 2)
            outward = dot_columns(points, self.ball_gradient, i) / norm
            radial = (outward / factors[i] + factor_slopes[i] * ball_norm) / (2 * space.radius)
            tangential = ball_norm / norm * get_tangential_scale(norm / space.radius)
            combine_columns(
                points, (radial - tangential * outward) / norm, self.ball_gradient, tangential, i,
                gradient,
            )
            dilation_slope += radial * norm
        self.finish_evaluation(iterate, dilation_slope)
        return 0

    cdef void retract(self, const double* x, double* step, double* out) noexcept nogil:
        cdef MatrixView points = self.get_points(x), steps = self.get_points(step)
        cdef MatrixView moved = self.get_points(out)
        cdef double radius = self.get_radius(x), norm, radial, scale
        cdef Py_ssize_t i
        self.retract_curvature(x, step, out)
        for i in range(self.n):
            norm = get_column_norm(points, i)
            radial = dot_columns(points, steps, i) / norm
            scale = get_tangential_scale(norm / radius)
            combine_columns(points, 1 + (scale - 1) * radial / norm, steps, -scale, i, moved)
        self.clip_norms(out)


cdef inline double get_tangential_scale(double rho) noexcept nogil:
    """A preconditioner for steps around the origin, at a distance of ρ·R from it.

    A rotation by a small angle changes a typical distance by 2R·sinh(ρ / 2) times that angle.
    """
    return rho / (2 * sinh(rho / 2))


cdef inline double dot_columns(MatrixView a, MatrixView b, Py_ssize_t i) noexcept nogil:
    """The inner product of column i of both matrices, over the rows of `a`."""
    cdef double total = 0
    cdef Py_ssize_t c
    for c in range(a.row_count):
        total += a.data[c * a.stride + i] * b.data[c * b.stride + i]
    return total


cdef inline double get_column_norm(MatrixView a, Py_ssize_t i) noexcept nogil:
    """The norm, raised to a value that is safe as a divisor."""
    return max(sqrt(dot_columns(a, a, i)), 1e-100)


cdef inline void combine_columns(
    MatrixView a, double alpha, MatrixView b, double beta, Py_ssize_t i, MatrixView out
) noexcept nogil:
    """out = alpha·a + beta·b in column i, over the rows of `a`. All strides are equal."""
    cdef Py_ssize_t c, index
    for c in range(a.row_count):
        index = c * a.stride + i
        out.data[index] = alpha * a.data[index] + beta * b.data[index]


cdef inline void normalize_column(MatrixView a, Py_ssize_t i) noexcept nogil:
    combine_columns(a, 1 / get_column_norm(a, i), a, 0, i, a)
