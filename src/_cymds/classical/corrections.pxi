# The constants that make distances Euclidean, computed from the lowest eigenpair of B alone.

# The Cailliez iteration converges quadratically, so a relative step this small is the last.
cdef double CAILLIEZ_RTOL = 1e-8
cdef Py_ssize_t MAX_CAILLIEZ_ITERATIONS = 100


cdef class CorrectionSolver:
    """The constants ignore sample weights, and are in the rescaled units of `summary`."""

    cdef TilePasses reader
    cdef DistanceSummary summary
    cdef unsigned long long seed
    # The leading pair of −B, for the entries of the last solve.
    cdef Eigenpairs pairs
    cdef readonly Py_ssize_t pass_count

    def __init__(self, TilePasses reader, DistanceSummary summary, unsigned long long seed):
        self.reader, self.summary, self.seed = reader, summary, seed

    cpdef double find_lingoes_constant(self) except -1:
        return self.find_lowest_magnitude(self.summary.transform)

    def find_cailliez_constant(self):
        """Return the least c for which B + 2c·B₁ + ½c²·J is semidefinite.

        B₁ is the double-centered matrix of the distances themselves. With v the lowest eigenvector
        of B + 2c·B₁, the next c is the larger root of vᵀBv + 2c·vᵀB₁v + ½c² = 0. The sequence
        increases to the solution in four to six iterations.
        """
        cdef double c = 0, previous, linear, constant, root
        cdef double magnitude = self.find_lingoes_constant()
        cdef ElementTransform transform = self.summary.get_distance_transform()
        transform.quadratic, transform.linear = 0, 1
        cdef LinearOperator distances = self.reader.make_operator(
            transform, self.summary.symmetrize
        )
        cdef Workspace workspace = Workspace()
        cdef Py_ssize_t length = pad_length(distances.size)
        cdef MatrixView product = MatrixView(workspace.reserve_zeros(length), 1, length)
        for _ in range(MAX_CAILLIEZ_ITERATIONS):
            if not magnitude:
                return c
            with nogil:
                distances.matmat(self.pairs.vectors, product)
            self.pass_count += 1
            linear = -0.5 * dot(self.pairs.vectors.data, product.data, length)  # vᵀB₁v
            constant = -magnitude - 2 * c * linear  # vᵀBv
            root = sqrt(max(4 * linear * linear - 2 * constant, 0))
            previous = c
            c = -2 * constant / (root + 2 * linear) if linear > 0 else root - 2 * linear
            if c - previous <= CAILLIEZ_RTOL * c:
                return max(c, previous)
            transform.quadratic, transform.linear = 1, 2 * c
            magnitude = self.find_lowest_magnitude(transform)
        raise LinAlgError("The Cailliez constant did not converge. Use Lingoes' correction.")

    cdef double find_lowest_magnitude(self, ElementTransform transform) except -1:
        """Return the magnitude of the lowest eigenvalue, or 0 within rounding."""
        cdef GramProblem problem = GramProblem.__new__(GramProblem)
        problem.seed = self.seed
        problem.initialize(self.reader, self.summary, negate_entries(transform), None, None)
        if self.pairs is not None:  # the eigenvector changes little between iterations
            problem.start_vectors = self.pairs.vectors
            problem.start_workspace = self.pairs.workspace
        self.pairs = eigsh(problem, 1)
        self.pass_count += problem.gram.pass_count
        return self.pairs.values[0] if self.pairs.values[0] > self.pairs.zero_threshold else 0


cpdef ElementTransform negate_entries(ElementTransform transform) noexcept:
    """Return the entries of −B, whose leading eigenpair is the lowest one of B."""
    transform.quadratic, transform.linear = -transform.quadratic, -transform.linear
    transform.constant = -transform.constant
    return transform
