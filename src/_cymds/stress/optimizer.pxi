# Preconditioned limited-memory BFGS.
#
# The preconditioned gradient step is corrected by the curvature of the last few steps. A corrected
# step that does not reduce the stress is shortened once, and then replaced by the uncorrected one.

cdef enum:
    HISTORY_SIZE = 8
    # The reduction varies between iterations, so this many in a row must be below the tolerance.
    N_ITER_NO_CHANGE = 3

# `tol` is relative to the stress or to this, if larger. Otherwise exact fits would never converge.
cdef double MIN_REFERENCE_STRESS = 1e-4
# A lower stress counts as an exact fit.
cdef double EXACT_STRESS = 1e-10


cdef struct Correction:
    # The differences between two consecutive iterates.
    Iterate difference
    # s·y for the differences s and y of x and the gradient, and s·y / (y·preconditioned y).
    double curvature, scale


def minimize_stress(Geometry geometry, points, extras, Py_ssize_t max_iter, double tol):
    """Return the points, the extras, the stress, the iteration count, and whether it converged."""
    cdef Optimizer optimizer = Optimizer(geometry)
    cdef bint converged
    geometry.import_parameters(points, extras, optimizer.current.x)
    with nogil:
        converged = optimizer.minimize(max_iter, tol)
    return (
        *geometry.export_parameters(optimizer.current.x), optimizer.current.stress,
        optimizer.n_iter, converged,
    )


cdef class Optimizer:
    cdef Geometry geometry
    cdef Py_ssize_t size, n_iter, history_length
    cdef Workspace workspace
    cdef Iterate current, trial
    # The newest is first.
    cdef Correction history[HISTORY_SIZE]
    cdef double* direction
    # The step to `trial`, and a workspace while the direction is computed.
    cdef double* step

    def __init__(self, Geometry geometry):
        cdef Py_ssize_t index
        self.geometry, self.size, self.workspace = geometry, geometry.size, Workspace()
        self.workspace.reserve_zeros((3 * HISTORY_SIZE + 8) * self.size)
        self.direction, self.step = self.workspace.take(self.size), self.workspace.take(self.size)
        self.current = take_iterate(self.workspace, self.size)
        self.trial = take_iterate(self.workspace, self.size)
        for index in range(HISTORY_SIZE):
            self.history[index].difference = take_iterate(self.workspace, self.size)

    cdef int minimize(self, Py_ssize_t max_iter, double tol) except -1 nogil:
        """Move `current` from a start to a minimum, and return whether it has converged."""
        cdef Py_ssize_t stalled_count = 0
        cdef bint converged = False
        cdef double reduction
        self.n_iter = self.history_length = 0
        self.geometry.initialize(&self.current)
        self.geometry.evaluate(&self.current)
        self.geometry.precondition(&self.current)
        while self.n_iter < max_iter and not converged:
            self.geometry.stress.pool.check_interrupt(0)
            self.n_iter += 1
            converged = self.current.stress <= EXACT_STRESS or not self.find_descent()
            if not converged:
                reduction = self.current.stress - self.trial.stress
                self.accept_trial()
                stalled_count += 1
                if reduction > tol * max(self.current.stress, MIN_REFERENCE_STRESS):
                    stalled_count = 0
                converged = stalled_count == N_ITER_NO_CHANGE
        self.geometry.finalize(&self.current)
        return converged

    cdef int find_descent(self) except -1 nogil:
        """Search for a `trial` of lower stress, and return whether one was found."""
        cdef double length = 1
        if self.history_length:
            self.compute_direction()
            if self.try_step(self.direction, 1) or self.try_step(self.direction, 0.25):
                return True
            self.history_length = 0
        for _ in range(1 + self.geometry.max_backtrack_count):
            if self.try_step(self.current.preconditioned, length):
                return True
            length /= 4
        return False

    cdef int try_step(self, const double* direction, double length) except -1 nogil:
        cdef Py_ssize_t index
        for index in range(self.size):
            self.step[index] = length * direction[index]
        self.geometry.retract(self.current.x, self.step, self.trial.x)
        self.geometry.evaluate(&self.trial)
        return self.trial.stress < self.current.stress

    cdef void compute_direction(self) noexcept nogil:
        """The two-loop recursion. The preconditioner is linear, so it is not applied again."""
        cdef double alphas[HISTORY_SIZE]
        cdef double beta
        cdef double* gradient = self.step
        cdef const Correction* correction
        cdef Py_ssize_t index, size = self.size
        memcpy(gradient, self.current.gradient, size * sizeof(double))
        memcpy(self.direction, self.current.preconditioned, size * sizeof(double))
        for index in range(self.history_length):
            correction = &self.history[index]
            alphas[index] = dot(correction.difference.x, gradient, size) / correction.curvature
            axpy(gradient, -alphas[index], correction.difference.gradient, size)
            axpy(self.direction, -alphas[index], correction.difference.preconditioned, size)
        kernels.scale_vector(self.direction, size, self.history[0].scale)
        for index in reversed(range(self.history_length)):
            correction = &self.history[index]
            beta = dot(correction.difference.gradient, self.direction, size) / correction.curvature
            axpy(self.direction, alphas[index] - beta, correction.difference.x, size)

    cdef int accept_trial(self) except -1 nogil:
        """Move to `trial`, and record the differences if their curvature is positive."""
        cdef Iterate difference = self.current
        cdef double curvature, gradient_norm
        cdef Py_ssize_t index
        self.geometry.precondition(&self.trial)
        memcpy(difference.x, self.step, self.size * sizeof(double))
        axpy(difference.gradient, -1, self.trial.gradient, 2 * self.size)
        self.current, self.trial = self.trial, difference
        curvature = dot(difference.x, difference.gradient, self.size)
        gradient_norm = dot(difference.gradient, difference.preconditioned, self.size)
        if curvature > 0 and gradient_norm > 0:
            self.trial = self.history[HISTORY_SIZE - 1].difference
            for index in reversed(range(1, HISTORY_SIZE)):
                self.history[index] = self.history[index - 1]
            self.history[0] = Correction(difference, curvature, curvature / gradient_norm)
            self.history_length = min(self.history_length + 1, <Py_ssize_t>HISTORY_SIZE)
        return 0


cdef Iterate take_iterate(Workspace workspace, Py_ssize_t size) except *:
    cdef double* x = workspace.take(3 * size)
    return Iterate(x, x + size, x + 2 * size, StressSums(0, 0), 1)
