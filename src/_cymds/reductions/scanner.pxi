# The passes that validation needs, over a source or through Python callbacks.

cdef class DistanceScanner:
    cdef bint select_item(self, Py_ssize_t item) except -1 nogil:
        """Select one matrix of a stack. Returns False if it is already known to be invalid."""
        return True

    cdef int scan(
        self, const ElementTransform* transform, MatrixView probes, ScanResult* result
    ) except -1 nogil:
        """Multiply each stored triangle by `probes`, and fill in `result`."""
        raise NotImplementedError

    cdef Py_ssize_t sample_entries(self, double* out, Py_ssize_t count) except -1 nogil:
        """Write the stored values of `get_sampled_pair`, and return their number."""
        raise NotImplementedError

    cdef int find_asymmetry(
        self, ElementTransform transform, double median_distance, Entry* worst
    ) except -1 nogil:
        """See `SymmetryReduction.find_worst`."""
        raise NotImplementedError


cdef class TileScanner(DistanceScanner):
    cdef Source source
    cdef ProductReduction product
    cdef SymmetryReduction symmetry

    def __init__(self, Source source, ThreadPool pool):
        self.source, self.n, self.two_sided = source, source.n_rows, source.two_sided
        self.product = ProductReduction(source, pool)

    cdef bint select_item(self, Py_ssize_t item) except -1 nogil:
        self.source.select_item(item)
        self.squared = self.source.squared
        return not (self.source.has_invalid_rows or self.source.has_undefined_pairs)

    cdef int scan(
        self, const ElementTransform* transform, MatrixView probes, ScanResult* result
    ) except -1 nogil:
        cdef Py_ssize_t i
        self.product.multiply(UPPER, transform, probes, result.upper, &result.value_range)
        if self.two_sided:
            self.product.multiply(LOWER, transform, probes, result.lower, &result.value_range)
            for i in range(self.n):
                update_max_diagonal(&result.max_diagonal, i, self.source.read_entry(i, i))
            result.pilot_count = self.sample_entries(result.pilot, PILOT_SAMPLE_SIZE)
        return 0

    cdef Py_ssize_t sample_entries(self, double* out, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t index, i = 0, j = 0
        for index in range(get_sample_size(self.n, count)):
            get_sampled_pair(self.n, count, index, &i, &j)
            out[index] = self.source.read_entry(i, j)
        return get_sample_size(self.n, count)

    cdef int find_asymmetry(
        self, ElementTransform transform, double median_distance, Entry* worst
    ) except -1 nogil:
        if self.symmetry is None:
            with gil:
                self.symmetry = SymmetryReduction(self.source, self.product.pool, self.source)
        return self.symmetry.find_worst(transform, median_distance, worst)


cdef class CallbackScanner(DistanceScanner):
    """Delegates the passes to Python functions, whose signatures are in the type stub."""

    cdef object scan_callback, entry_callback, asymmetry_callback

    def __init__(self, Py_ssize_t n, bint squared, scan, read_entries, find_asymmetry=None):
        self.n, self.squared, self.two_sided = n, squared, find_asymmetry is not None
        self.scan_callback, self.entry_callback = scan, read_entries
        self.asymmetry_callback = find_asymmetry

    cdef int scan(
        self, const ElementTransform* transform, MatrixView probes, ScanResult* result
    ) except -1 nogil:
        cdef Py_ssize_t index
        with gil:
            indices = np.empty((2, 0), np.intp)
            if self.two_sided:
                diagonal = np.tile(np.arange(self.n), (2, 1))
                indices = np.hstack([diagonal, get_sampled_pairs(self.n, PILOT_SAMPLE_SIZE)])
            upper, lower, minimum, maximum, entries = self.scan_callback(
                transform[0], copy_to_array(probes, self.n), indices[0], indices[1]
            )
            copy_from_array(result.upper, self.n, upper)
            result.value_range = ValueRange(minimum, maximum)
            if self.two_sided:
                copy_from_array(result.lower, self.n, lower)
                index = np.abs(entries[:self.n]).argmax()  # the first NaN, if there is one
                update_max_diagonal(&result.max_diagonal, index, entries[index])
                result.pilot_count = copy_values(result.pilot, entries[self.n:])
        return 0

    cdef Py_ssize_t sample_entries(self, double* out, Py_ssize_t count) except -1 nogil:
        with gil:
            return copy_values(out, self.entry_callback(*get_sampled_pairs(self.n, count)))

    cdef int find_asymmetry(
        self, ElementTransform transform, double median_distance, Entry* worst
    ) except -1 nogil:
        with gil:
            worst[0] = self.asymmetry_callback(transform, median_distance, worst[0])
        return 0


cdef inline void update_max_diagonal(Entry* maximum, Py_ssize_t i, double value) noexcept nogil:
    """NaN counts as infinite."""
    if not fabs(value) <= maximum.magnitude:
        maximum[0] = Entry(i=i, j=i, magnitude=INFINITY if isnan(value) else fabs(value))


cdef inline Py_ssize_t get_sample_size(Py_ssize_t n, Py_ssize_t count) noexcept nogil:
    return min(n * (n - 1) // 2, count)


cdef void get_sampled_pair(
    Py_ssize_t n, Py_ssize_t count, Py_ssize_t index, Py_ssize_t* i, Py_ssize_t* j
) noexcept nogil:
    """Set pair `index`, with i < j, of a fixed random sample of `count` pairs.

    If there are no more pairs than that, advance (i, j), which start at (0, 0), to the next pair.
    """
    cdef unsigned long long bits = splitmix64(index)
    cdef Py_ssize_t first = (bits >> 32) * n >> 32, second = (bits & 0xFFFFFFFFULL) * (n - 1) >> 32
    if n * (n - 1) // 2 > count:
        second += second >= first
        i[0], j[0] = min(first, second), max(first, second)
    elif j[0] + 1 < n:
        j[0] += 1
    else:
        i[0], j[0] = i[0] + 1, i[0] + 2


cdef object get_sampled_pairs(Py_ssize_t n, Py_ssize_t count):
    cdef Py_ssize_t size = get_sample_size(n, count), index, i = 0, j = 0
    pairs = np.empty((2, size), np.intp)
    cdef Py_ssize_t* out = get_index_pointer(pairs)
    for index in range(size):
        get_sampled_pair(n, count, index, &i, &j)
        out[index], out[size + index] = i, j
    return pairs


cdef Py_ssize_t copy_values(double* out, values) except -1:
    cdef Py_ssize_t index
    for index in range(len(values)):
        out[index] = values[index]
    return len(values)
