# The raw stress Σ w·(d − δ)², which is all that the geometries know of the data.

cdef Space FLAT_SPACE = Space(FLAT, 0)


cdef class Stress:
    """The objective for validated distances, and condensed weights or None."""

    cdef readonly Py_ssize_t n
    cdef ThreadPool pool
    cdef Laplacian laplacian
    cdef object weights
    cdef const double* pair_weights
    # Σ w·δ², the raw stress of coincident samples.
    cdef readonly double norm
    # The length, in the units of the `DistanceSummary`, of a δ of 1.
    cdef readonly double unit

    def __init__(self, Py_ssize_t n, weights, ThreadPool pool):
        self.n, self.pool, self.weights, self.unit = n, pool, weights, 1
        self.laplacian = Laplacian(n, weights, pool)
        if weights is not None:
            self.pair_weights = get_float64_pointer(weights)

    @property
    def rms_distance(self):
        """The weighted root mean square of δ."""
        return sqrt(self.norm / self.laplacian.total_weight) if self.norm else 0.0

    cdef int evaluate(
        self, MatrixView x, Space space, double* gradient, StressSums* sums
    ) except -1 nogil:
        """Write the sums and half the gradient, for an embedding with one row per coordinate."""
        raise NotImplementedError

    cdef int sum_residuals(self, MatrixView x, Space space, double* out) except -1 nogil:
        """Write the raw stress of the pairs of each sample to one padded row."""
        raise NotImplementedError


cdef class MetricStress(Stress):
    """δ is the input. It is read in place unless its triangles have to be averaged."""

    cdef StressReduction reduction
    cdef ElementTransform transform

    def __init__(self, Source source, DistanceSummary summary, weights, ThreadPool pool):
        Stress.__init__(self, summary.n, weights, pool)
        self.transform = summary.get_distance_transform()
        if summary.symmetrize:
            source = ArraySource(to_condensed(source, summary, pool), self.n)
            self.transform = make_squaring_transform(False)
            source.select_item(0)
        self.reduction = StressReduction(source, pool)
        self.reduction.weights = self.pair_weights
        if weights is None and summary.value_range.minimum >= 0:
            self.norm = sum_vector(summary.products.data, self.n) / 2  # the row sums of δ²
        elif summary.value_range.maximum > 0:
            self.norm = self.evaluate_at_origin()

    cdef double evaluate_at_origin(self) except -1:
        cdef Workspace workspace = Workspace()
        cdef Py_ssize_t stride = pad_length(self.n)
        cdef MatrixView origin
        cdef StressSums sums
        with nogil:
            workspace.reserve_zeros(4 * stride)
            origin = MatrixView(workspace.take(2 * stride), 2, stride)
            self.evaluate(origin, FLAT_SPACE, workspace.take(2 * stride), &sums)
        return sums.raw

    cdef int evaluate(
        self, MatrixView x, Space space, double* gradient, StressSums* sums
    ) except -1 nogil:
        return self.reduction.accumulate(&self.transform, x, space, False, gradient, sums)

    cdef int sum_residuals(self, MatrixView x, Space space, double* out) except -1 nogil:
        cdef StressSums sums
        return self.reduction.accumulate(&self.transform, x, space, True, out, &sums)
