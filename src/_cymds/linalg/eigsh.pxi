# `eigsh` and `eigvalsh`: the choice between the iterative and the dense solver.

# Uniform noise, the worst case, takes a few hundred iterations.
cdef Py_ssize_t MAX_ITERATIONS = 20_000
# With row scales below this, the rounding errors of a dense solver reach the eleventh digit.
cdef double MIN_UNREFINED_ROW_SCALE = sqrt(1e-5)
cdef tuple SOLVER_NAMES = ("auto", "syevr", "lanczos", "bisection")


def eigsh(Eigenproblem problem, Py_ssize_t k):
    """Return the k algebraically largest `Eigenpairs`."""
    cdef Eigenpairs pairs = Eigenpairs.__new__(Eigenpairs)
    with nogil:
        problem.solve(k, pairs)
    problem.iterative_solver = problem.dense_solver = None  # frees their workspaces
    return pairs


def eigvalsh(Eigenproblem problem):
    """Return all eigenvalues, descending. Those below the zero threshold are exactly 0."""
    cdef DenseMatrix dense = problem.dense
    cdef DenseSolver dense_solver = DenseSolver(problem.solver != AUTO, problem.pool.size)
    spectrum = np.empty(dense.size)
    cdef double* values = get_float64_pointer(spectrum)
    cdef double threshold
    cdef Py_ssize_t i
    with nogil:
        dense.materialize()
        dense_solver.find_spectrum(dense.view, values)
        threshold = problem.tolerance.get_zero_threshold(max(values[0], -values[dense.size - 1]))
        for i in range(dense.size):
            if fabs(values[i]) <= threshold:
                values[i] = 0
    return spectrum


cdef bint prefers_iterative(
    Py_ssize_t size, Py_ssize_t k, OperatorCosts costs, Solver solver, DenseMatrix dense=None
) except -1 nogil:
    cdef Py_ssize_t block_size = costs.get_block_size(k)
    cdef Py_ssize_t basis_size = estimate_basis_size(k, block_size)
    if size == 1 or dense is not None and dense.overwrite_a and dense.is_written:
        return False  # in the latter case, the operator's data may have been overwritten
    if solver != AUTO:
        return solver == LANCZOS
    return (
        estimate_iteration_ns(costs, size, block_size, basis_size // 2) * basis_size / block_size
        + 3 * estimate_dense_solve_ns(basis_size, k)
        < estimate_dense_fit_ns(costs, size, k)
    ) or not can_materialize(size, k, costs, dense)


cdef bint can_materialize(
    Py_ssize_t size, Py_ssize_t k, OperatorCosts costs, DenseMatrix dense
) except -1 nogil:
    """Callers test this last, as it may query the memory limits."""
    if isinf(costs.estimate_dense_ns()):
        return False
    if size <= MAX_UNCHECKED_SIZE or dense is not None and (dense.overwrite_a or dense.is_written):
        return True
    with gil:
        return fits_in_memory(8.0 * size * (size * costs.get_dense_copy_count() + k))


cdef class Eigenpairs:
    def __cinit__(self):
        self.workspace = Workspace.__new__(Workspace)

    cdef int allocate(self, Py_ssize_t size, Py_ssize_t k) except -1 nogil:
        cdef Py_ssize_t stride = pad_length(size), length = pad_length(k + 1)
        self.size = size
        memset(self.workspace.reserve(2 * length + k * stride), 0, 2 * length * sizeof(double))
        self.values, self.residuals = self.workspace.take(length), self.workspace.take(length)
        self.vectors = MatrixView(self.workspace.take(k * stride), k, stride)
        return 0

    @property
    def eigenvalues(self):
        """The k eigenvalues, descending."""
        return copy_to_array(MatrixView(self.values, 1, 0), self.vectors.row_count)[0]

    @property
    def eigenvectors(self):
        """The vectors of the eigenvalues above `zero_threshold`, as rows."""
        cdef Py_ssize_t count = 0, c
        for c in range(self.vectors.row_count):
            count += self.values[c] > self.zero_threshold
        return copy_to_array(slice_rows(self.vectors, 0, count), self.size)

    @property
    def solver_name(self):
        return SOLVER_NAMES[<int>self.solver]


cdef class Eigenproblem:
    """A symmetric operator, what else is known of it, and the workspaces of its solvers.

    The dense solver is available only with `dense`, and `costs` decide between the two. An
    `approximation` preconditions the iterative solver.
    """

    def __init__(
        self, LinearOperator operator, DenseMatrix dense=None, OperatorCosts costs=None,
        Tolerance tolerance=None, ThreadPool pool=None, Solver solver=AUTO,
        unsigned long long seed=0, LowRankApproximation approximation=None,
    ):
        self.operator, self.dense, self.approximation = operator, dense, approximation
        self.costs, self.tolerance = costs or OperatorCosts(), tolerance or Tolerance(operator.size)
        self.pool, self.solver, self.seed = pool or ThreadPool(1), solver, seed

    def restrict(self, LinearOperator operator, DenseMatrix dense):
        """Return the problem of this operator with further constraints."""
        cdef Eigenproblem problem = Eigenproblem(
            operator, dense, self.costs, self.tolerance, self.pool, self.solver, self.seed,
            self.approximation,
        )
        problem.float32_copy = self.float32_copy
        problem.start_vectors, problem.start_workspace = self.start_vectors, self.start_workspace
        return problem

    def is_iterative(self, Py_ssize_t k):
        """Return whether `eigsh` would start with the iterative solver."""
        return self.dense is None or prefers_iterative(
            self.operator.size, k, self.costs, self.solver, self.dense
        )

    cdef int solve(self, Py_ssize_t k, Eigenpairs pairs) except -1 nogil:
        cdef Py_ssize_t n = self.operator.size
        cdef double budget_ns = estimate_dense_fit_ns(self.costs, n, k)
        cdef double max_ns = MAX_ITERATIONS * estimate_iteration_ns(self.costs, n, 8, 4 * k + 160)
        pairs.allocate(n, k)
        if self.dense is not None:
            if not prefers_iterative(n, k, self.costs, self.solver, self.dense):
                return self.solve_densely(pairs)
            if self.solver == AUTO:
                if self.solve_iteratively(min(budget_ns, max_ns), pairs):
                    return 0
                if can_materialize(n, k, self.costs, self.dense):
                    return self.solve_densely(pairs)
        if not self.solve_iteratively(max_ns, pairs):
            raise LinAlgError("The iterative eigensolver did not converge.")
        return 0

    cdef bint solve_iteratively(self, double budget_ns, Eigenpairs pairs) except -1 nogil:
        pairs.solver = LANCZOS
        if self.operator.size == self.operator.constraints.row_count:
            return True
        if self.iterative_solver is None:
            with gil:
                self.iterative_solver = LanczosSolver(self)
        return (<LanczosSolver>self.iterative_solver).solve(
            self.start_vectors, self.seed, budget_ns, pairs
        )

    cdef int solve_densely(self, Eigenpairs pairs) except -1 nogil:
        cdef Py_ssize_t n = self.operator.size, k = pairs.vectors.row_count, c, index
        cdef double floor = self.tolerance.get_zero_threshold(0)
        cdef double* vector
        if self.dense_solver is None:
            with gil:
                self.dense_solver = DenseSolver(self.solver in (SYEVR, LANCZOS), self.pool.size)
        pairs.allocate(n, k)
        self.dense.materialize()
        (<DenseSolver>self.dense_solver).find_leading(
            self.dense.view, pairs.values, min(k + 1, n), slice_rows(pairs.vectors, 0, min(k, n)),
            floor,
        )
        pairs.lowest = (<DenseSolver>self.dense_solver).lowest
        pairs.zero_threshold = self.tolerance.get_zero_threshold(
            max(pairs.values[0], -pairs.lowest)
        )
        pairs.solver = SYEVR if (<DenseSolver>self.dense_solver).used_syevr else BISECTION
        if self.tolerance.row_scales == NULL:
            return 0
        for c in range(k if self.tolerance.min_row_scale < MIN_UNREFINED_ROW_SCALE else 0):
            if pairs.values[c] > floor:
                vector = get_row(pairs.vectors, c)
                refine_eigenvector(
                    self.dense.view, pairs.values[c], vector,
                    (<DenseSolver>self.dense_solver).workspace,
                )
                for index in range(self.operator.constraints.row_count):
                    project_out(vector, get_row(self.operator.constraints, index), pad_length(n))
        return 0
