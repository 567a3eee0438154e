# From validated distances to the eigenproblem of their Gram matrix.

cdef class TilePasses:
    """The passes of a fit over the tiles of `source`. A subclass may compute them otherwise."""

    cdef public Source source
    cdef public ThreadPool pool

    def __init__(self, Source source, ThreadPool pool):
        self.source, self.pool = source, pool

    cpdef DistanceScanner make_scanner(self):
        return TileScanner(self.source, self.pool)

    cpdef LinearOperator make_operator(self, ElementTransform transform, bint symmetrize):
        cdef TileOperator entries = TileOperator.__new__(TileOperator)
        entries.size, entries.product = self.source.n_rows, ProductReduction(self.source, self.pool)
        entries.transform, entries.symmetrize = transform, symmetrize
        return entries

    cpdef OperatorCosts make_costs(self, bint symmetrize):
        cdef TileCosts costs = TileCosts.__new__(TileCosts)
        costs.n, costs.distance_ns = self.source.n_rows, self.source.distance_ns
        costs.two_sided, costs.symmetrize = self.source.two_sided, symmetrize
        costs.n_threads = self.pool.size
        return costs

    def make_approximation(self, transform):
        """Only called without a `source`, whose rows `NystromApproximation` would sample."""

    cpdef Py_ssize_t count_probes(self, Py_ssize_t n, Py_ssize_t k, Solver solver) except -1:
        """Validation needs two vectors. More give the iterative solver a better start."""
        cdef OperatorCosts costs = self.make_costs(False)
        return costs.get_probe_count(k) if prefers_iterative(n, k, costs, solver) else 2


cdef class GramProblem(Eigenproblem):
    """B for the entries of `transform`, by default the squared distances.

    Distances under `transform`, times 2 to the power `exponent`, are in the units of the input.
    If the dense form is needed, it is written to `out`, if given.
    """

    cdef GramOperator gram

    def __init__(
        self, TilePasses reader, DistanceSummary summary, weights=None, Solver solver=Solver.AUTO,
        unsigned long long seed=0, out=None, transform=None, int exponent=0,
    ):
        self.solver, self.seed = solver, seed
        if transform is None:
            self.initialize(reader, summary, summary.transform, weights, out)
        else:
            self.initialize(reader, summary, transform, weights, out)
        self.gram.exponent = -summary.exponent if transform is None else exponent

    cdef int initialize(
        self, TilePasses reader, DistanceSummary summary, ElementTransform transform, weights, out
    ) except -1:
        cdef GramOperator gram = GramOperator(
            reader.make_operator(transform, summary.symmetrize), weights
        )
        gram.transform, gram.symmetrize = transform, summary.symmetrize
        self.operator = self.gram = gram
        self.costs, self.tolerance = reader.make_costs(summary.symmetrize), gram.tolerance
        self.pool = reader.pool
        # Start vectors and a sample approximate the largest eigenvalues of B, not the lowest.
        cdef bint is_negated = transform.quadratic + transform.linear < 0
        if not is_negated:
            self.start_workspace = summary.workspace
            self.start_vectors = slice_rows(summary.products, 1, summary.products.row_count - 1)
        if reader.source is not None:
            self.dense = DenseGram(gram, reader.source, self.pool, out)
        elif weights is None and not is_negated:
            self.approximation = reader.make_approximation(transform)
        if choose_float32_block_size(gram.size, 1) and isinstance(self.costs, TileCosts):
            self.float32_copy = Float32Gram(gram, reader.source, self.pool)
            if gram.size >= MIN_NYSTROM_N and not is_negated:
                self.approximation = NystromApproximation(
                    gram, reader.source, self.pool, self.costs, self.seed
                )
        with nogil:
            gram.initialize_row_sums(summary)
        return 0

    def write_both_triangles(self):
        """Write all of B to `out`."""
        cdef DenseGram dense = self.dense
        cdef bint two_sided = dense.centering.source.two_sided
        with nogil:
            dense.write_region(Region.WHOLE if two_sided else Region.UPPER, dense.view)
            if self.gram.symmetrize or not two_sided:
                copy_upper_to_lower(dense.view, 1, self.gram.symmetrize)

    cdef int update(self, DistanceSummary summary) except -1 nogil:
        """Reuse a problem of plain, unweighted tiles for the next item of their source."""
        self.gram.transform = (<TileOperator>self.gram.entry_operator).transform = summary.transform
        self.gram.symmetrize = summary.symmetrize
        (<TileOperator>self.gram.entry_operator).symmetrize = summary.symmetrize
        (<TileCosts>self.costs).symmetrize = summary.symmetrize
        self.gram.exponent = -summary.exponent
        if self.float32_copy is not None:
            self.float32_copy.is_written = False
        self.gram.initialize_row_sums(summary)
        self.start_vectors = slice_rows(summary.products, 1, summary.products.row_count - 1)
        return 0
