# Kruskal's non-metric stress: δ is the disparities of the embedding, scaled to a mean square of 1.

# The disparities of this many input distances are kept to project new samples.
cdef Py_ssize_t MAX_KNOT_COUNT = 2048


cdef struct Knot:
    # An input distance, and the range of the sorted pairs that have it.
    double distance
    Py_ssize_t start, stop


cdef class PairGradientTask(ParallelTask):
    """Each partition writes a gradient of `size` values, followed by its `StressSums`."""

    cdef IsotonicRegression regression
    cdef Py_ssize_t size
    cdef double scale
    cdef double* accumulators

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef PairList pair_list = self.regression.pair_list
        cdef Py_ssize_t start = pair_list.stop * partition_index // self.regression.pool.size
        cdef Py_ssize_t stop = pair_list.stop * (partition_index + 1) // self.regression.pool.size
        cdef double* gradient = self.accumulators + partition_index * (self.size + 8)
        memset(gradient, 0, (self.size + 2) * sizeof(double))
        gradient[self.size] = kernels.compute_pair_stress(
            slice_pairs(pair_list, start, stop),
            find_block(self.regression.blocks, self.regression.block_count, start),
            self.scale, gradient, gradient + self.size + 1,
        )
        return 0


cdef class OrdinalStress(Stress):
    # Whether δ has the mean of the disparities and a variance of 1 instead, which gives stress-2.
    cdef public bint normalizes_variance
    # Σ w·d̂² of the last regression, before it is normalized.
    cdef readonly double disparity_norm
    cdef IsotonicRegression regression
    cdef PairGradientTask task
    # The previous embedding, with one row per sample.
    cdef Workspace points, accumulators
    cdef Py_ssize_t row_count, knot_count
    cdef Knot* knots

    def __init__(self, Source source, DistanceSummary summary, weights, ThreadPool pool):
        Stress.__init__(self, summary.n, weights, pool)
        self.task, self.points, self.accumulators = PairGradientTask(), Workspace(), Workspace()
        self.regression = self.task.regression = IsotonicRegression(pool, self.n)
        distances = to_condensed(source, summary, pool)
        cdef double input_norm = self.regression.collect_pairs(
            get_float64_pointer(distances), self.pair_weights
        )
        del distances
        self.regression.sort_by_input()
        self.select_knots()
        if input_norm:  # the iterations are then independent of the scale of the input
            self.norm = self.laplacian.total_weight
            self.unit = sqrt(input_norm / self.norm)

    def get_disparity_table(self):
        """Return the regression of the last embedding, and the factor that normalizes it.

        Its columns are input distances, ascending, and their lowest and highest disparities.
        """
        table = np.empty((self.knot_count, 3))
        cdef double* row = get_float64_pointer(table)
        cdef const IsotonicBlock* block = self.regression.blocks
        cdef Knot knot
        for knot in self.knots[:self.knot_count]:
            while block.stop <= knot.start:
                block += 1
            row[0], row[1] = knot.distance, get_block_mean(block)
            while block.stop < knot.stop:
                block += 1
            row[2] = get_block_mean(block)
            row += 3
        return table, self.task.scale

    cdef int select_knots(self) except -1:
        """Record quantiles of the input distances, which the first evaluation overwrites."""
        cdef Py_ssize_t pair_count = self.regression.pair_list.stop, quantile, index, stop = 0
        cdef Py_ssize_t count = min(pair_count, MAX_KNOT_COUNT)
        cdef const Pair* pairs = self.regression.pair_list.pairs
        cdef const Tie* tie = self.regression.ties
        cdef Knot knot
        self.knots = <Knot*>self.regression.allocate(count, sizeof(Knot))
        for quantile in range(count):
            index = quantile * (pair_count - 1) // max(count - 1, 1)
            while tie.stop <= index:
                tie += 1
            if index >= stop:
                knot = Knot(pairs[index].distance, index, index + 1)
                if tie.start <= index:
                    knot.start, knot.stop = tie.start, tie.stop
                self.knots[self.knot_count], stop = knot, knot.stop
                self.knot_count += 1
        return 0

    cdef int evaluate(
        self, MatrixView x, Space space, double* gradient, StressSums* sums
    ) except -1 nogil:
        cdef double raw_offset = 0
        self.fit_disparities(x, space)
        if self.normalizes_variance:
            raw_offset = self.standardize_disparities()
        cdef Py_ssize_t width = self.regression.pair_list.width, c, i, column
        cdef Py_ssize_t size = pad_length(self.n * width)
        cdef double* total = self.accumulators.reserve(self.pool.size * (size + 8))
        self.task.accumulators, self.task.size = total, size
        self.pool.run(self.task)
        sum_partitions(total, self.pool.size, size + 8, size + 2)
        for c in range(x.row_count):
            column = get_pair_list_column(c, x, space)
            for i in range(self.n):
                gradient[c * x.stride + i] = total[i * width + column]
        sums[0] = StressSums(total[size] + raw_offset, total[size + 1])
        return 0

    cdef int sum_residuals(self, MatrixView x, Space space, double* out) except -1 nogil:
        """The residuals are those of the regression, before it is normalized."""
        self.fit_disparities(x, space)
        cdef PairList pair_list = self.regression.pair_list
        cdef const IsotonicBlock* block = self.regression.blocks
        cdef Py_ssize_t index, start = 0
        cdef double disparity, square
        cdef Pair pair
        memset(out, 0, x.stride * sizeof(double))
        while start < pair_list.stop:
            disparity = get_block_mean(block)
            for index in range(start, block.stop):
                pair = pair_list.pairs[index]
                square = (pair.distance - disparity) ** 2
                if pair_list.weights != NULL:
                    square *= pair_list.weights[index]
                out[pair.i] += square
                out[pair.j] += square
            start = block.stop
            block += 1
        return 0

    cdef int fit_disparities(self, MatrixView x, Space space) except -1 nogil:
        cdef const IsotonicBlock* blocks = self.regression.blocks
        cdef double square_sum = 0
        cdef Py_ssize_t index
        self.regression.fit(self.load_points(x, space))
        for index in range(self.regression.block_count):
            square_sum += blocks[index].total * get_block_mean(blocks + index)
        self.disparity_norm, self.task.scale = square_sum, sqrt(self.norm / square_sum)
        return 0

    cdef double standardize_disparities(self) noexcept nogil:
        """Scale the blocks about their mean. Return the part of `norm` that this cannot reach."""
        cdef IsotonicBlock* blocks = self.regression.blocks
        cdef Py_ssize_t count = self.regression.block_count, index
        cdef double mean = 0, square_sum = 0, scale, deviation
        for index in range(count):
            mean += blocks[index].total / self.laplacian.total_weight
        for index in range(count):
            square_sum += blocks[index].weight * (get_block_mean(blocks + index) - mean) ** 2
        scale = sqrt(self.norm / square_sum) if count > 1 and square_sum > 0 else 0
        for index in range(count):
            deviation = get_block_mean(blocks + index) - mean
            blocks[index].total = blocks[index].weight * (mean + scale * deviation)
        self.task.scale = 1
        return 0 if scale else self.norm

    cdef double load_points(self, MatrixView x, Space space) except -1 nogil:
        """Transpose x into the pair list, and return a bound on the change of any distance."""
        cdef Py_ssize_t width = (get_pair_list_column(x.row_count - 1, x, space) + 2) & ~1
        cdef PairList* pair_list = &self.regression.pair_list
        cdef bint is_comparable = x.row_count == self.row_count and space.kind == FLAT
        cdef double max_square = 0, square
        cdef double* entry
        cdef Py_ssize_t c, i
        if not is_comparable or pair_list.space.kind != FLAT:
            is_comparable = False
            pair_list.x = self.points.reserve_zeros(self.n * width)
        self.row_count, pair_list.width, pair_list.space = x.row_count, width, space
        for i in range(self.n):
            square = 0
            for c in range(x.row_count):
                entry = self.points.data + i * width + get_pair_list_column(c, x, space)
                square += (x.data[c * x.stride + i] - entry[0]) ** 2
                entry[0] = x.data[c * x.stride + i]
            max_square = max(max_square, square)
        return 2 * sqrt(max_square) if is_comparable else INFINITY


cdef inline Py_ssize_t get_pair_list_column(Py_ssize_t c, MatrixView x, Space space) noexcept nogil:
    """The column for row c of x. The factor of the Poincaré ball starts a duo of its own."""
    return (c + 1) & ~1 if space.kind == POINCARE_BALL and c == x.row_count - 1 else c
