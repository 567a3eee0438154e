# The input rules for distances. One read-only pass checks every entry and yields the row sums.
#
# Each triangle is mirrored and multiplied by the same probe vectors. NaN and infinity propagate to
# the products, and equal products imply a symmetric matrix without a transposed read.

# Deviations that count as rounding, relative to the median positive distance.
cdef double DIAGONAL_TOLERANCE = 0.05  # √(x·x − 2x·y + y·y) in float32
cdef double NEGATIVE_TOLERANCE = 1e-4  # 1 − r in float32
cdef double ASYMMETRY_TOLERANCE = 5e-3  # a file with four decimals; also relative to the pair
# If most samples are duplicates, the median is itself rounding error. It is therefore at least
# this proportion of the maximum distance, beside which its square is negligible.
cdef double MIN_MEDIAN_RATIO = 1e-10
ASYMMETRY_RTOL = ASYMMETRY_TOLERANCE

# An invalid entry is off by at least 2.5e-5 of the median entry, so the checksums detect it as
# long as no row sum exceeds the median entry by this factor.
cdef double CHECKSUM_RANGE = 3e7

cdef enum:
    SAMPLE_SIZE = 1001


class ValidationFailure(Exception):
    """Invalid input. `entry` locates a NONZERO_DIAGONAL or ASYMMETRIC `status`."""

    def __init__(self, status, entry=(-1, -1)):
        super().__init__(status, entry)
        self.status, self.entry = status, entry


cdef class DistanceSummary:
    """The result of validation: the scale, the row sums and start vectors for the solver."""

    def __cinit__(self):
        self.workspace = Workspace.__new__(Workspace)

    cpdef ElementTransform get_distance_transform(self) noexcept:
        """Return `transform`, changed so that v is the rescaled distance, clipped at 0."""
        cdef ElementTransform transform = self.transform
        if self.squared or self.value_range.minimum < 0:
            transform.needs_conversion, transform.take_sqrt, transform.floor = True, self.squared, 0
        return transform

    @property
    def maximum(self):
        """The largest stored value, after rescaling."""
        return self.value_range.maximum


def summarize_distances(
    DistanceScanner scanner, Py_ssize_t probe_count=2, unsigned long long seed=0
):
    """Validate every entry and return a `DistanceSummary`, or raise `ValidationFailure`."""
    cdef DistanceSummary summary = DistanceSummary.__new__(DistanceSummary)
    cdef ValidationStatus status
    with nogil:
        status = validate_item(scanner, 0, probe_count, seed, summary)
    if status:
        raise ValidationFailure(status, (summary.invalid_entry.i, summary.invalid_entry.j))
    return summary


def is_negative_beyond_rounding(double minimum, sample, bint squared):
    """Apply the rule for negative values to `minimum`, given a float64 sample of the values."""
    positive = sample[np.isfinite(sample) & (sample > 0)]
    if not positive.size:
        return minimum < 0
    cdef double median = to_distance(np.median(positive), squared)
    median = max(median, MIN_MEDIAN_RATIO * to_distance(positive.max(), squared))
    return to_distance(max(-minimum, 0), squared) > NEGATIVE_TOLERANCE * median


cdef ValidationStatus validate_item(
    DistanceScanner scanner, Py_ssize_t item, Py_ssize_t probe_count, unsigned long long seed,
    DistanceSummary summary,
) except ValidationStatus.RAISED nogil:
    """Validate one matrix, and write `summary` if it is valid."""
    cdef Py_ssize_t n = scanner.n, stride = pad_length(n), size = probe_count * stride, c, i
    cdef MatrixView probes
    cdef ScanResult scan
    cdef ValidationStatus status
    if not scanner.select_item(item):
        return NOT_FINITE
    summary.workspace.reserve_zeros(3 * size)
    probes = MatrixView(summary.workspace.take(size), probe_count, stride)
    scan.lower = MatrixView(summary.workspace.take(size), probe_count, stride)
    scan.upper = summary.products = MatrixView(summary.workspace.take(size), probe_count, stride)
    for i in range(n):
        probes.data[i] = 1
    for c in range(1, probe_count):
        for i in range(n):
            probes.data[c * stride + i] = draw_uniform(seed + c * n + i)

    summary.n, summary.squared, summary.pass_count = n, scanner.squared, 0
    summary.transform, summary.symmetrize = make_squaring_transform(scanner.squared), False
    run_scan(scanner, probes, summary, &scan)
    summary.exponent = get_rescaling_exponent(
        max(scan.value_range.maximum, -scan.value_range.minimum), scanner.squared
    )
    if summary.exponent:
        summary.transform.needs_conversion = True
        summary.transform.scale = ldexp(1, summary.exponent * (1 + scanner.squared))
        run_scan(scanner, probes, summary, &scan)
    status = check_scan(scanner, &scan, summary)
    if summary.symmetrize:
        for i in range(size):
            scan.upper.data[i] = (scan.upper.data[i] + scan.lower.data[i]) / 2
    return status


cdef int run_scan(
    DistanceScanner scanner, MatrixView probes, DistanceSummary summary, ScanResult* scan
) except -1 nogil:
    scan.value_range, scan.pilot_count = ValueRange(0, 0), 0
    scan.max_diagonal = Entry(i=0, j=0, magnitude=0)
    scanner.scan(&summary.transform, probes, scan)
    summary.value_range = scan.value_range
    summary.pass_count += 1 + scanner.two_sided
    return 0


cdef ValidationStatus check_scan(
    DistanceScanner scanner, ScanResult* scan, DistanceSummary summary
) except ValidationStatus.RAISED nogil:
    cdef double total = 0, max_row_sum = 0, median
    cdef double sample[SAMPLE_SIZE]
    cdef double diagonal = scan.max_diagonal.magnitude * summary.transform.scale
    cdef double negative = to_distance(-scan.value_range.minimum, scanner.squared)
    cdef double maximum = to_distance(scan.value_range.maximum, scanner.squared)
    cdef double required_median, checksum_resolution = 0
    cdef bint checksums_differ = scanner.two_sided and has_unequal_checksums(scan, scanner.n)
    cdef Py_ssize_t i, count
    for i in range(scanner.n):
        total += scan.upper.data[i] + scan.lower.data[i]
        max_row_sum = max(max_row_sum, scan.upper.data[i])
    if not (isfinite(total) and isfinite(scan.max_diagonal.magnitude)):
        return NOT_FINITE

    diagonal = to_distance(diagonal, scanner.squared)
    required_median = max(diagonal / DIAGONAL_TOLERANCE, negative / NEGATIVE_TOLERANCE)
    if scanner.two_sided:
        checksum_resolution = sqrt(max_row_sum / CHECKSUM_RANGE)
    if not checksums_differ:
        if required_median == checksum_resolution == 0:
            return VALID
        # Compute the 1,001-entry median only if the 9-entry estimate is inconclusive.
        median = get_median_distance(scan.pilot, scan.pilot_count, PILOT_SAMPLE_SIZE // 2, summary)
        if median > max(100 * required_median, 10 * checksum_resolution):
            return VALID
    count = scanner.sample_entries(sample, SAMPLE_SIZE)
    median = get_median_distance(sample, count, 1, summary) or maximum
    median = max(median, MIN_MEDIAN_RATIO * maximum)

    summary.invalid_entry = scan.max_diagonal
    if diagonal > DIAGONAL_TOLERANCE * median:
        return NONZERO_DIAGONAL
    if negative > NEGATIVE_TOLERANCE * median:
        return NEGATIVE
    if checksums_differ or median < checksum_resolution:
        summary.symmetrize = checksums_differ
        summary.invalid_entry = Entry(i=-1, j=-1, magnitude=ASYMMETRY_TOLERANCE)
        scanner.find_asymmetry(summary.transform, median, &summary.invalid_entry)
        summary.pass_count += 1
        if summary.invalid_entry.i >= 0:
            return ASYMMETRIC
    return VALID


cdef bint has_unequal_checksums(const ScanResult* scan, Py_ssize_t n) noexcept nogil:
    """Whether the products of the two triangles differ by more than rounding."""
    # Equal triangles differ by about eps times the row sum, or √n times that if one entry
    # dominates.
    cdef double rtol = DBL_EPSILON * (32 + sqrt(n))
    cdef const double* row_sums = scan.upper.data
    cdef const double* upper
    cdef const double* lower
    cdef bint differ = False
    cdef Py_ssize_t c, i
    for c in range(1, scan.upper.row_count):  # the row sums themselves have too much rounding error
        upper, lower = get_row(scan.upper, c), get_row(scan.lower, c)
        for i in range(n):
            differ |= fabs(upper[i] - lower[i]) > rtol * row_sums[i]
    return differ


cdef inline double to_distance(double value, bint squared) noexcept nogil:
    return sqrt(value) if squared else value


cdef double get_median_distance(
    double* values, Py_ssize_t count, Py_ssize_t min_count, DistanceSummary summary
) noexcept nogil:
    """The median positive distance, or 0 if fewer than `min_count` are positive."""
    cdef Py_ssize_t index, positive_count = 0
    for index in range(count):
        values[positive_count] = values[index]
        positive_count += values[index] > 0
    if positive_count < min_count:
        return 0
    return to_distance(
        select_median(values, positive_count) * summary.transform.scale, summary.squared
    )


cdef double select_median(double* values, Py_ssize_t count) noexcept nogil:
    """The lower median by branch-free quickselect. Reorders `values`."""
    cdef Py_ssize_t rank = (count - 1) // 2, below_count, above_count, index
    cdef double buffer[SAMPLE_SIZE]
    cdef double* above = buffer
    cdef double pivot, value
    while True:
        pivot, below_count, above_count = values[count // 2], 0, 0
        for index in range(count):
            value = values[below_count] = above[above_count] = values[index]
            below_count += value < pivot
            above_count += value > pivot
        if rank < below_count:
            count = below_count
        elif rank < count - above_count:
            return pivot
        else:
            rank, count = rank - (count - above_count), above_count
            values, above = above, values
