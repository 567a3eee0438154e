# From eigenpairs to coordinates, for both the Gram and the scatter operator.

# With this relative gap, rounding errors determine the eigenvectors.
cdef double TIE_RTOL = 1e-9


cdef class CenteredOperator(LinearOperator):
    """An operator whose non-zero eigenvalues are those of the Gram matrix B."""

    def __init__(self, Py_ssize_t size, Py_ssize_t n_samples, weights):
        self.size, self.n_samples, self.weight_unit = size, n_samples, 1
        self.tolerance = Tolerance.__new__(Tolerance)
        self.tolerance.term_count = n_samples
        if weights is not None:
            self.set_weights(weights)

    cdef int set_weights(self, weights) except -1:
        self.weight_unit = weights.max()
        self.weight_array = np.maximum(weights / self.weight_unit, 1e-200)  # none may round to 0
        self.relative_weights = get_float64_pointer(self.weight_array)
        return 0

    cdef double to_input_units(self, double value) noexcept nogil:
        value *= self.weight_unit
        return ldexp(value, 2 * self.exponent) if self.exponent else value

    cpdef bint is_out_of_range(self, double value) noexcept:
        """Whether a positive eigenvalue overflows or underflows in the caller's units."""
        return value > 0 and not is_normal(self.to_input_units(value))

    def convert_units(self, values):
        """Convert a C-contiguous float64 array of eigenvalues or entries of B, in place."""
        cdef double* data = get_float64_pointer(values)
        cdef Py_ssize_t i, size = values.size
        for i in range(size if self.exponent or self.weight_unit != 1 else 0):
            data[i] = self.to_input_units(data[i])

    cdef Py_ssize_t get_pass_count(self) noexcept:
        return 0

    cdef int write_coordinates(self, Eigenpairs pairs, const SolutionView* out) except -1 nogil:
        """Write the first `positive_count` columns, in the caller's units and with any sign."""
        raise NotImplementedError


cdef class ClassicalSolution:
    """Coordinates, eigenvalues and solver diagnostics, in the caller's units."""

    @property
    def min_eigenvalue(self):
        return self.view.min_eigenvalue

    @property
    def warning_flags(self):
        return self.view.warning_flags


def scale_eigenvectors(
    CenteredOperator operator, Eigenpairs pairs, double total=0, double lowest=INFINITY
):
    """Return the `ClassicalSolution` with coordinates v·√λ.

    `total` is the denominator of the proportions, by default the trace. `lowest` is the lowest
    eigenvalue, if it is known.
    """
    cdef ClassicalSolution solution = ClassicalSolution.__new__(ClassicalSolution)
    cdef Py_ssize_t k = pairs.vectors.row_count, c
    solution.coordinates = empty((operator.n_samples, k))
    solution.eigenvalues, solution.explained = empty(k), empty(k)
    solution.workspace = Workspace.__new__(Workspace)
    solution.view.coordinates = MatrixView(
        get_float64_pointer(solution.coordinates), operator.n_samples, k
    )
    solution.view.eigenvalues = get_float64_pointer(solution.eigenvalues)
    solution.view.explained = get_float64_pointer(solution.explained)
    solution.view.signs = solution.workspace.reserve(k)
    with nogil:
        write_solution(operator, pairs, total, lowest, &solution.view)
    solution.residuals = tuple([operator.to_input_units(pairs.residuals[c]) for c in range(k)])
    solution.solver, solution.pass_count = pairs.solver_name, operator.get_pass_count()
    return solution


cdef int write_solution(
    CenteredOperator operator, Eigenpairs pairs, double total, double lowest, SolutionView* out
) except -1 nogil:
    cdef const double* values = pairs.values
    cdef Py_ssize_t k = pairs.vectors.row_count, c
    total, lowest = total or operator.trace, min(lowest, pairs.lowest)
    cdef double zero = operator.tolerance.get_zero_threshold(max(values[0], -lowest))
    out.min_eigenvalue = operator.to_input_units(lowest) if lowest < -zero else 0
    out.positive_count = out.warning_flags = 0
    for c in range(k):
        out.eigenvalues[c] = out.explained[c] = 0
        if values[c] > zero:
            out.positive_count += 1
            out.eigenvalues[c] = operator.to_input_units(values[c])
            out.explained[c] = values[c] / total
            if not is_normal(out.eigenvalues[c]):
                out.warning_flags |= OUT_OF_RANGE
    if out.positive_count < k:
        out.warning_flags |= ZERO_COMPONENTS
        memset(out.coordinates.data, 0, operator.n_samples * k * sizeof(double))
    elif values[k] > zero and values[k - 1] - values[k] <= TIE_RTOL * values[k] + zero:
        out.warning_flags |= TIED_EIGENVALUES
    if -lowest > (1 + TIE_RTOL) * values[0] + zero:
        out.warning_flags |= NEGATIVE_DOMINATES
    operator.write_coordinates(pairs, out)
    flip_signs(out.coordinates, out.signs)
    return 0


cdef inline bint is_normal(double value) noexcept nogil:
    return DBL_MIN <= value <= DBL_MAX


def apply_sign_convention(coordinates):
    """Apply `flip_signs` in place to C-contiguous float64 coordinates."""
    signs = empty(coordinates.shape[1])
    flip_signs(get_matrix_view(coordinates), get_float64_pointer(signs))


cdef void flip_signs(MatrixView coordinates, double* signs) noexcept nogil:
    """In each column, make the first entry within 1e-6 of the largest magnitude positive."""
    cdef Py_ssize_t n = coordinates.row_count, k = coordinates.stride, c, i
    cdef double maximum
    cdef double* column
    for c in range(k):
        column, maximum = coordinates.data + c, 0
        for i in range(n):
            maximum = max(maximum, fabs(column[i * k]))
        i = 0
        while fabs(column[i * k]) < (1 - 1e-6) * maximum:
            i += 1
        signs[c] = -1 if column[i * k] < 0 else 1
        for i in range(n if signs[c] < 0 else 0):
            column[i * k] = 0 - column[i * k]  # unlike negation, this leaves no −0
