# Block Lanczos with thick restarts, for the k algebraically largest eigenpairs.
#
# With a preconditioner, the basis first grows by preconditioned residuals (Davidson's method). If
# those stagnate, the unpreconditioned iteration is the fallback. That one may run on a float32
# copy, whose result Davidson's method then verifies and corrects. The stopping rule is always the
# same: float64 residuals.

# This relative residual leaves an eigenvector accurate to 1e-6 if its gap is 1 %.
cdef double RESIDUAL_RTOL = 1e-8
# A negative Ritz value gives no component. It only has to show that no positive one is missing.
cdef double NEGATIVE_RTOL = 1e-4
# Relative to the lowest eigenvalue, the residual at which a Ritz value counts as zero. A residual r
# can conceal a positive eigenvalue of √n·r. After a restart RESIDUAL_RTOL applies instead,
# because a spectrum that accumulates at zero would not converge.
cdef double ZERO_RESIDUAL_RTOL = 1e-12
# Eigenvalues with this relative gap may converge as if they were one.
cdef double CLUSTER_RTOL = 1e-6
# Within a cluster, the error of a Ritz value is linear in its residual, not quadratic.
cdef double CLUSTER_RESIDUAL_RTOL = 3e-11
# `log_ratio` is log₁₀(residual / allowed residual). This is its value for a random start.
cdef double INITIAL_LOG_RATIO = 9
# A preconditioned iteration lowers it by 1 to 2. Below this average, they are abandoned.
cdef double MIN_PRECONDITIONED_RATE = 0.4
cdef Py_ssize_t MAX_PRECONDITIONED_ITERATIONS = 24
# Relative to the spectral radius, the least λₖ and the least gap that the copy resolves.
cdef double MIN_FLOAT32_VALUE = 1e-3
cdef double MIN_FLOAT32_GAP = 1e-5
# Those limits assume at most this error, which the copy exceeds if constraints remove most of it.
cdef double MAX_FLOAT32_RESIDUAL = 1e-6


cdef inline double get_spectral_radius(Eigenpairs pairs) noexcept nogil:
    return max(pairs.values[0], -pairs.lowest)


@cython.final
cdef class LanczosSolver:
    cdef LinearOperator operator
    cdef OperatorCosts costs
    cdef Tolerance tolerance
    cdef ThreadPool pool
    cdef KrylovBasis krylov
    cdef DenseSolver dense_solver
    cdef Preconditioner preconditioner
    cdef Float32Matrix float32_copy
    cdef Workspace ritz_workspace, restart_workspace
    cdef double* ritz_values
    cdef double* residuals
    cdef MatrixView ritz_coefficients
    cdef double lowest, budget_ns, zero_rtol
    cdef bint is_over_budget

    def __init__(self, Eigenproblem problem):
        self.costs, self.tolerance, self.pool = problem.costs, problem.tolerance, problem.pool
        self.operator, self.krylov = problem.operator, KrylovBasis(problem.operator, self.pool)
        if problem.approximation is not None:
            self.preconditioner = Preconditioner(problem.approximation, self.krylov.products)
        self.float32_copy = problem.float32_copy if problem.solver == AUTO else None
        self.dense_solver = DenseSolver(problem.solver != AUTO, 1)
        self.ritz_workspace = Workspace.__new__(Workspace)
        self.restart_workspace = Workspace.__new__(Workspace)

    cdef bint solve(
        self, MatrixView start_vectors, unsigned long long seed, double budget_ns, Eigenpairs pairs
    ) except -1 nogil:
        """Return whether the pairs converged within about `budget_ns` of the cost model."""
        cdef Py_ssize_t k = pairs.vectors.row_count, block_size = self.costs.get_block_size(k)
        self.budget_ns, self.is_over_budget, self.lowest = budget_ns, False, INFINITY
        self.zero_rtol = ZERO_RESIDUAL_RTOL
        self.krylov.random_counter = ~seed // 2  # far from the counters that made `start_vectors`
        cdef Py_ssize_t float32_block_size = 0
        if self.float32_copy is not None and self.float32_copy.is_supported():
            float32_block_size = choose_float32_block_size(pairs.size, k)
        if (
            self.preconditioner is not None
            and (not float32_block_size or prefers_preconditioner_to_float32(pairs.size))
            and self.preconditioner.build(k, self.operator.constraints)
            and self.iterate_preconditioned(pairs)
            and not self.is_block_saturated(pairs)
        ):
            return self.write_vectors(pairs)
        if float32_block_size and self.float32_copy.materialize():
            if (
                self.iterate(self.float32_copy, pairs, float32_block_size, start_vectors)
                and self.refine_in_float64(pairs)
            ):
                return self.write_vectors(pairs)
            if self.is_over_budget:
                return False
            self.lowest, self.zero_rtol = INFINITY, ZERO_RESIDUAL_RTOL
        while self.iterate(self.operator, pairs, block_size, start_vectors):
            if not (self.krylov.pending_count and self.is_block_saturated(pairs)):
                return self.write_vectors(pairs)
            # A block finds at most as many copies of an eigenvalue as it has vectors.
            block_size, start_vectors.row_count = 2 * block_size, 0
        return False

    cdef bint write_vectors(self, Eigenpairs pairs) except -1 nogil:
        cdef Py_ssize_t count = min(pairs.vectors.row_count, self.krylov.size)
        cdef MatrixView vectors = slice_rows(pairs.vectors, 0, count)
        self.krylov.compute_ritz_vectors(self.ritz_coefficients, vectors)
        return True

    cdef bint iterate_preconditioned(self, Eigenpairs pairs) except -1 nogil:
        cdef Py_ssize_t k = pairs.vectors.row_count, start_count = self.preconditioner.start_count
        cdef Py_ssize_t width = min(self.preconditioner.approximation.block_size, start_count)
        cdef Py_ssize_t capacity = start_count + min(MAX_PRECONDITIONED_ITERATIONS * width, 256)
        cdef Py_ssize_t iteration = 0, count
        cdef MatrixView vectors
        cdef double log_ratio
        self.krylov.initialize(start_count, capacity, MatrixView(NULL, 0, 0), NULL)
        self.preconditioner.add_start_vectors(self.krylov.get_next_block(start_count), pairs.size)
        self.krylov.accept_block(start_count)
        while self.krylov.pending_count and not self.krylov.is_full():
            iteration += 1
            count = min(max(k + 1, width), self.krylov.size + self.krylov.pending_count)
            self.extend_with_residuals(self.operator, count)
            vectors = self.krylov.get_next_block(count)
            log_ratio = log10(self.compute_residual_ratio(pairs, k + 1))
            if log_ratio <= 0 and count > k:
                return pairs.values[k - 1] > pairs.zero_threshold
            if INITIAL_LOG_RATIO + 2 - log_ratio < MIN_PRECONDITIONED_RATE * iteration:
                break
            vectors.row_count = self.select_residuals(pairs, vectors, width, width)
            self.preconditioner.apply(vectors, self.ritz_values)
            self.krylov.accept_block(vectors.row_count)
        return False

    cdef bint refine_in_float64(self, Eigenpairs pairs) except -1 nogil:
        """Compute the residuals of the float32 pairs in float64, and iterate on large ones."""
        cdef Py_ssize_t k = pairs.vectors.row_count, c
        cdef double gap = pairs.values[k - 1] - pairs.values[k], radius = get_spectral_radius(pairs)
        cdef MatrixView vectors
        if gap < MIN_FLOAT32_GAP * radius or self.is_block_saturated(pairs):
            return False
        # The rounding errors of the copy must not make the bound lower than the eigenvalue.
        cdef double lowest = self.lowest + MIN_FLOAT32_GAP * radius
        self.write_vectors(pairs)
        # Real data takes one to three iterations, and a flat spectrum a dozen.
        self.krylov.initialize(k, min(24 * k, 4 * k + 160), pairs.vectors, NULL)
        self.krylov.accept_block(k)
        while self.krylov.pending_count and not self.krylov.is_full():
            # Corrections have coefficients of about 1e-7, which make float32 errors negligible.
            if self.krylov.size:
                self.extend_with_residuals(self.float32_copy, k)
            else:
                self.extend_with_residuals(self.operator, k)
                for c in range(k):
                    if self.residuals[c] > MAX_FLOAT32_RESIDUAL * radius:
                        return False
            vectors, self.lowest = self.krylov.get_next_block(k), lowest
            if self.compute_residual_ratio(pairs, k) <= 1:
                return True
            self.krylov.accept_block(self.select_residuals(pairs, vectors, 0, k))
        return False

    cdef int extend_with_residuals(self, LinearOperator matrix, Py_ssize_t count) except -1 nogil:
        """One iteration of Davidson's method. The next block receives `count` residuals."""
        cdef Py_ssize_t length = self.krylov.products.length, c
        self.krylov.extend_and_store(matrix)
        self.pool.check_interrupt(0)
        self.solve_projected(count)
        cdef MatrixView vectors = self.krylov.get_next_block(count)
        self.krylov.compute_residual_vectors(self.ritz_values, self.ritz_coefficients, vectors)
        for c in range(count):
            self.residuals[c] = sqrt(dot(get_row(vectors, c), get_row(vectors, c), length))
        return 0

    cdef Py_ssize_t select_residuals(
        self, Eigenpairs pairs, MatrixView vectors, Py_ssize_t min_count, Py_ssize_t max_count
    ) noexcept nogil:
        """Drop converged pairs, and return the count. Reorders `ritz_values` like the vectors."""
        cdef Py_ssize_t k = pairs.vectors.row_count, count = 0, c
        for c in range(vectors.row_count):
            if count == max_count or (
                c < k and count + vectors.row_count - c > min_count
                and self.residuals[c] <= self.get_allowed_residual(pairs, c)
            ):
                continue
            memmove(get_row(vectors, count), get_row(vectors, c), vectors.stride * sizeof(double))
            self.ritz_values[count] = self.ritz_values[c]
            count += 1
        return count

    cdef bint iterate(
        self, LinearOperator matrix, Eigenpairs pairs, Py_ssize_t block_size,
        MatrixView start_vectors,
    ) except -1 nogil:
        cdef Py_ssize_t k = pairs.vectors.row_count, n = pairs.size, iteration = 0, last_check = 0
        cdef Py_ssize_t next_check = 2 * k // block_size + 1, c
        cdef double log_ratio = INITIAL_LOG_RATIO, previous_log_ratio, rate, cost, check_cost
        # With this capacity, real data seldom needs a restart.
        cdef Py_ssize_t capacity = 4 * k + max(56, min(20 * block_size, 256), 4 * block_size)
        cdef double elapsed_ns = 0
        self.krylov.initialize(block_size, capacity, start_vectors, self.tolerance.row_scales)
        self.krylov.accept_block(block_size)
        while True:
            self.krylov.extend(matrix)
            self.pool.check_interrupt(0)
            iteration += 1
            cost = estimate_iteration_ns(self.costs, n, block_size, self.krylov.size)
            elapsed_ns += cost
            if iteration < next_check and self.krylov.pending_count and not self.krylov.is_full():
                continue
            self.solve_projected(k + 1)
            for c in range(self.ritz_coefficients.row_count):
                self.residuals[c] = self.krylov.compute_residual(get_row(self.ritz_coefficients, c))
            check_cost = estimate_dense_solve_ns(self.krylov.size, k)
            elapsed_ns += check_cost
            previous_log_ratio = log_ratio
            log_ratio = log10(self.compute_residual_ratio(pairs, k + 1))
            if matrix is self.float32_copy and (
                pairs.values[k - 1] + pairs.residuals[k - 1]
                < MIN_FLOAT32_VALUE * get_spectral_radius(pairs)
            ):
                return False
            if log_ratio <= 0:
                return True
            self.is_over_budget = self.exceeds_cost_budget(k, iteration, log_ratio, elapsed_ns)
            if self.is_over_budget:
                return False
            # If checks are expensive, skip those that the rate of convergence predicts to fail.
            rate = 0.35 * min(sqrt(block_size), 2 * block_size / sqrt(k))  # typical
            rate = max(1.25 * (previous_log_ratio - log_ratio) / (iteration - last_check), rate)
            last_check = next_check = iteration
            if check_cost > 0.02 * cost:
                next_check += <Py_ssize_t>min(
                    max(log_ratio / rate, sqrt(check_cost / cost)), iteration + 1
                )
            if self.krylov.is_full():
                self.restart(k)

    cdef bint exceeds_cost_budget(
        self, Py_ssize_t k, Py_ssize_t iteration, double log_ratio, double elapsed_ns
    ) noexcept nogil:
        """Also true if, when real data would have nearly converged, the rest would exceed it."""
        cdef Py_ssize_t block_size = self.krylov.block_size
        cdef double remaining = min(log_ratio / max(INITIAL_LOG_RATIO - log_ratio, 1), 1.5)
        return elapsed_ns > 1.5 * self.budget_ns or (
            iteration * block_size > 0.6 * estimate_basis_size(k, block_size)
            and elapsed_ns * remaining > self.budget_ns
        )

    cdef int solve_projected(self, Py_ssize_t count) except -1 nogil:
        """Rayleigh–Ritz: `count` eigenpairs of T, and its lowest eigenvalue."""
        cdef Py_ssize_t size = self.krylov.size, stride = pad_length(size)
        self.ritz_values = self.ritz_workspace.reserve((2 + count) * stride)
        self.residuals = self.ritz_values + stride
        self.ritz_coefficients = MatrixView(self.residuals + stride, min(count, size), stride)
        self.dense_solver.find_leading(
            self.krylov.projected, self.ritz_values, min(count, size), self.ritz_coefficients,
            -INFINITY,
        )
        self.lowest = min(self.lowest, self.dense_solver.lowest)
        return 0

    cdef double compute_residual_ratio(self, Eigenpairs pairs, Py_ssize_t count) noexcept nogil:
        """Write `count` of `pairs`; return their maximum of residual / allowed residual."""
        cdef Py_ssize_t c
        cdef double ratio = DBL_MIN
        pairs.lowest = self.lowest
        for c in range(count):
            pairs.values[c] = self.ritz_values[c] if c < self.krylov.size else 0
        pairs.zero_threshold = self.tolerance.get_zero_threshold(get_spectral_radius(pairs))
        for c in range(count):
            pairs.residuals[c] = self.residuals[c] if c < self.krylov.size else 0
            ratio = max(ratio, pairs.residuals[c] / self.get_allowed_residual(pairs, c))
        return ratio

    cdef double get_allowed_residual(self, Eigenpairs pairs, Py_ssize_t c) noexcept nogil:
        cdef double value = pairs.values[c], allowed = RESIDUAL_RTOL * value
        cdef double noise = self.tolerance.get_noise_level(get_spectral_radius(pairs))
        if c == pairs.vectors.row_count:
            # An eigenvalue lies within the residual of pair k + 1, which must rule out a tie.
            if value <= pairs.zero_threshold:
                return INFINITY
            allowed = max(pairs.values[c - 1] - value, CLUSTER_RESIDUAL_RTOL * value)
        elif value <= pairs.zero_threshold:  # no residual is small relative to a zero eigenvalue
            allowed = max(-self.zero_rtol * self.lowest, -NEGATIVE_RTOL * value)
        elif value - pairs.values[c + 1] <= CLUSTER_RTOL * value:
            allowed = CLUSTER_RESIDUAL_RTOL * value
        return max(allowed, noise, DBL_MIN)

    cdef int restart(self, Py_ssize_t k) except -1 nogil:
        cdef Py_ssize_t count = k + (self.krylov.size - k) // 3, stride = self.krylov.basis.stride
        cdef MatrixView vectors = MatrixView(
            self.restart_workspace.reserve(count * stride), count, stride
        )
        self.zero_rtol = RESIDUAL_RTOL
        self.solve_projected(count)
        self.krylov.compute_ritz_vectors(self.ritz_coefficients, vectors)
        return self.krylov.thick_restart(self.ritz_values, vectors)

    cdef bint is_block_saturated(self, Eigenpairs pairs) noexcept nogil:
        """Whether a block of equal eigenvalues precedes a smaller one, so a copy may be missing."""
        cdef const double* values = pairs.values
        cdef Py_ssize_t multiplicity = 1, c
        for c in range(pairs.vectors.row_count):
            if values[c] <= pairs.zero_threshold:
                break
            if values[c] - values[c + 1] <= CLUSTER_RTOL * values[c] + pairs.zero_threshold:
                multiplicity += 1
            elif multiplicity >= self.krylov.block_size:
                return True
            else:
                multiplicity = 1
        return False
