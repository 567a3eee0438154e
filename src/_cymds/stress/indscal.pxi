# INDSCAL: subject s sees the common points with component c multiplied by a[s, c].


cdef class IndscalGeometry(Geometry):
    """The stress is the root mean square over the subjects of √(raw stress / norm).

    The extras are the m × k factors a. Points times factors are in units of each subject's root
    mean square distance, so a start should have distances and factors of about 1.
    """

    cdef list subjects
    cdef Py_ssize_t subject_count
    cdef MatrixView scaled, subject_gradient
    # Per subject: its root mean square distance, its norm, and its last `StressSums`.
    cdef double* units
    cdef double* norms
    cdef StressSums* subject_sums
    # The diagonal preconditioner: one value for the points, and one per component for the factors.
    cdef double point_scale
    cdef double* factor_scales
    cdef Workspace workspace

    def __init__(self, list subjects, Py_ssize_t n_components):
        cdef Py_ssize_t m = len(subjects), s
        Geometry.__init__(self, subjects[0], n_components, m * n_components)
        cdef Py_ssize_t size = n_components * self.stride
        self.subjects, self.subject_count, self.workspace = subjects, m, Workspace()
        self.workspace.reserve_zeros(2 * size + 4 * m + n_components)
        self.scaled = self.get_points(self.workspace.take(size))
        self.subject_gradient = self.get_points(self.workspace.take(size))
        self.units, self.norms = self.workspace.take(m), self.workspace.take(m)
        self.subject_sums = <StressSums*>self.workspace.take(2 * m)
        self.factor_scales = self.workspace.take(n_components)
        for s in range(m):
            self.units[s], self.norms[s] = subjects[s].rms_distance, subjects[s].norm

    def evaluate_subjects(self, points, extras):
        """Return the stress-1 of each subject, and the optimal scale of its distances."""
        cdef Workspace workspace = Workspace()
        cdef Iterate iterate
        workspace.reserve_zeros(3 * self.size)
        iterate = take_iterate(workspace, self.size)
        self.import_parameters(points, extras, iterate.x)
        with nogil:
            self.evaluate(&iterate)
        return np.array([
            [
                compute_stress_1(self.subject_sums[s], self.norms[s]),
                compute_optimal_scale(self.subject_sums[s], self.norms[s]),
            ]
            for s in range(self.subject_count)
        ]).T

    cdef int initialize(self, Iterate* iterate) except -1 nogil:
        """Invert the diagonal of the majorizing Hessian, as it is for unit weights and factors."""
        cdef MatrixView points = self.get_points(iterate.x)
        cdef Py_ssize_t c
        cdef double square_sum
        self.stress.laplacian.center_rows(points)
        self.point_scale = (self.n - 1) / 2.0
        for c in range(self.row_count):
            # The bound is for a component that is zero at the start, and may grow.
            square_sum = dot(get_row(points, c), get_row(points, c), self.stride)
            square_sum = max(square_sum, 0.01 * self.n)
            self.factor_scales[c] = self.subject_count * self.point_scale / square_sum
        return 0

    cdef int evaluate(self, Iterate* iterate) except -1 nogil:
        cdef MatrixView points = self.get_points(iterate.x)
        cdef MatrixView gradient = self.get_points(iterate.gradient)
        cdef const double* factors = self.get_extras(iterate.x)
        cdef double* factor_gradient = self.get_extras(iterate.gradient)
        cdef Py_ssize_t k = self.row_count, s, c, size = k * self.stride
        cdef double total = 0, weight
        cdef void* subject
        cdef const double* row
        memset(gradient.data, 0, size * sizeof(double))
        for s in range(self.subject_count):
            with gil:
                subject = <void*>self.subjects[s]
            memset(self.scaled.data, 0, size * sizeof(double))
            for c in range(k):
                weight = factors[s * k + c] * self.units[s]
                axpy(get_row(self.scaled, c), weight, get_row(points, c), self.stride)
            evaluate_flat(
                <Stress>subject, self.scaled, self.subject_gradient.data, self.subject_sums + s
            )
            total += self.subject_sums[s].raw / self.norms[s]
            weight = self.units[s] / (self.norms[s] * self.subject_count)
            for c in range(k):
                row = get_row(self.subject_gradient, c)
                axpy(get_row(gradient, c), weight * factors[s * k + c], row, self.stride)
                factor_gradient[s * k + c] = weight * dot(row, get_row(points, c), self.stride)
        iterate.stress = sqrt(total / self.subject_count)
        return 0

    cdef int precondition(self, Iterate* iterate) except -1 nogil:
        cdef Py_ssize_t size = self.row_count * self.stride, index
        for index in range(size):
            iterate.preconditioned[index] = iterate.gradient[index] * self.point_scale
        for index in range(self.extra_count):
            iterate.preconditioned[size + index] = (
                iterate.gradient[size + index] * self.factor_scales[index % self.row_count]
            )
        return 0
