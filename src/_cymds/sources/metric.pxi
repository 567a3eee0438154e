# What the dense and sparse metric sources share. The metrics are defined in mds/_metrics.

# The transform applied to each row, and the statistic s that it passes to the finalizer.
cdef enum RowTransform:
    RAW  # none
    SUMMED  # non-negative values; s is their sum
    PROPORTIONS  # non-negative values, divided by their sum
    NORMALIZED  # unit norm
    STANDARDIZED  # zero mean and unit norm; for a sparse row, s is its scaled mean
    BINARIZED  # x ≠ 0; s is the number of ones
    MASKED  # NaN is a missing value
    GENOTYPES  # words of 2-bit PLINK codes

cdef dict ROW_TRANSFORMS = {
    "raw": RAW, "summed": SUMMED, "proportions": PROPORTIONS, "normalized": NORMALIZED,
    "standardized": STANDARDIZED, "binarized": BINARIZED, "masked": MASKED, "genotypes": GENOTYPES,
}
cdef dict TERMS = {
    "squared_difference": MetricTerm.SQUARED_DIFFERENCE,
    "absolute_difference": MetricTerm.ABSOLUTE_DIFFERENCE,
    "maximum_difference": MetricTerm.MAXIMUM_DIFFERENCE,
    "relative_difference": MetricTerm.RELATIVE_DIFFERENCE,
    "jensen_shannon": MetricTerm.JENSEN_SHANNON,
    "unequal": MetricTerm.UNEQUAL,
    "observed_squared_difference": MetricTerm.OBSERVED_SQUARED_DIFFERENCE,
    "observed_absolute_difference": MetricTerm.OBSERVED_ABSOLUTE_DIFFERENCE,
    "observed_unequal_alleles": MetricTerm.OBSERVED_UNEQUAL_ALLELES,
}
cdef dict FINALIZERS = {
    "identity": Finalizer.IDENTITY,
    "mean": Finalizer.SCALED,
    "square_root": Finalizer.SQUARE_ROOT,
    "divide_by_sums": Finalizer.DIVIDE_BY_SUMS,
    "divide_by_union": Finalizer.DIVIDE_BY_UNION,
    "half_centered": Finalizer.HALF_CENTERED,
    "arc_length": Finalizer.ARC_LENGTH,
    "rogers_tanimoto": Finalizer.ROGERS_TANIMOTO,
    "russell_rao": Finalizer.RUSSELL_RAO,
    "sokal_sneath": Finalizer.SOKAL_SNEATH,
    "yule": Finalizer.YULE,
}
# Below this spread of the features, their squared differences lose digits to underflow.
cdef double MIN_SQUARED_SPREAD = 1e-146
# An expanded term of rows that are not centered may lose this factor of accuracy for typical pairs.
cdef double MAX_CANCELLATION = 32
cdef Py_ssize_t SAMPLED_PAIR_COUNT = 32


cdef struct RowCounts:
    # Rows that are not finite or outside the domain of the metric, and all-zero rows.
    Py_ssize_t invalid_count, empty_count


cdef class MetricKernel:
    """A metric as three steps: transform each row, accumulate a term per feature, finalize.

    With `yields_squares`, a source omits the final square root where the squares are in range.
    """

    cdef RowTransform row_transform
    cdef MetricTerm term
    cdef Finalizer finalizer
    cdef bint yields_squares, is_euclidean, is_squared_euclidean
    # Whether the sparse source, and `ExpandedMetricSource`, support it.
    cdef readonly bint is_additive, is_expandable
    cdef bint takes_square_root

    def __init__(self, str row_transform, str term, str finalizer, bint yields_squares=False):
        self.row_transform, self.yields_squares = ROW_TRANSFORMS[row_transform], yields_squares
        self.term, self.finalizer = TERMS[term], FINALIZERS[finalizer]
        self.is_euclidean = finalizer == "square_root" and term.endswith("squared_difference")
        self.is_squared_euclidean = finalizer == "identity" and term == "squared_difference"
        self.is_additive = term != "maximum_difference" and not term.startswith("observed")
        self.takes_square_root = finalizer in ("square_root", "arc_length")
        self.is_expandable = (
            term in ("squared_difference", "absolute_difference") and not self.takes_square_root
        )

    cdef Py_ssize_t get_term_count(self, Py_ssize_t n_features) noexcept nogil:
        """Dense binarized rows are packed 64 features to a word."""
        return (n_features + 63) // 64 if self.row_transform == BINARIZED else n_features

    cpdef double estimate_distance_ns(self, Py_ssize_t n_features) noexcept:
        if self.term == MetricTerm.JENSEN_SHANNON:
            return 5 * estimate_dense_metric_ns(n_features, True)
        return estimate_dense_metric_ns(
            self.get_term_count(n_features),
            self.term in (MetricTerm.RELATIVE_DIFFERENCE, MetricTerm.OBSERVED_UNEQUAL_ALLELES),
        ) + 2 * (self.finalizer == Finalizer.ARC_LENGTH)


cdef class MetricSource(Source):
    cdef MetricKernel kernel
    cdef Py_ssize_t n_features
    cdef Finalization finalization

    def __init__(self, MetricKernel kernel, Py_ssize_t n_features):
        self.kernel, self.n_features = kernel, n_features
        self.finalization.finalizer, self.finalization.n_features = kernel.finalizer, n_features
        self.finalization.factor = 1.0 / n_features if kernel.finalizer == Finalizer.SCALED else 1

    cdef double transform_row(
        self, double* values, Py_ssize_t count, RowCounts* counts
    ) noexcept nogil:
        """Transform a row, or the stored values of a sparse row, in place; return its s."""
        cdef double total = 0, maximum = 0, norm = 0, first
        cdef Py_ssize_t j, non_finite_count = 0, negative_count = 0
        cdef RowTransform transform = self.kernel.row_transform
        if transform == MASKED:
            for j in range(count):
                counts.invalid_count += fabs(values[j]) == INFINITY
            return 0
        if self.kernel.term == MetricTerm.RELATIVE_DIFFERENCE:
            # The term is scale invariant, but needs a normal and finite |u| + |v|.
            for j in range(count):
                values[j] *= 2.0**52
                non_finite_count += fabs(values[j]) > DBL_MAX / 2
        for j in range(count):
            non_finite_count += not isfinite(values[j])
            negative_count += values[j] < 0
        counts.invalid_count += non_finite_count > 0
        if transform == RAW:
            return 0
        if transform == BINARIZED:
            for j in range(count):
                values[j] = values[j] != 0
            return sum_values(values, count, False)
        if transform == SUMMED or transform == PROPORTIONS:
            total = sum_values(values, count, False)
            counts.invalid_count += negative_count > 0 or total > DBL_MAX / 4
            counts.empty_count += total == 0
            if transform == PROPORTIONS:
                counts.invalid_count += total == 0
                for j in range(count):
                    values[j] /= total
            return total

        if transform == STANDARDIZED and count == self.n_features:
            first = values[0]  # makes a constant row exactly zero
            for j in range(count):
                values[j] -= first
            subtract_mean(values, count)
        norm = sum_values(values, count, True)
        if not 1e-200 < norm < 1e200:
            for j in range(count):
                maximum = max(maximum, fabs(values[j]))
            counts.invalid_count += maximum == 0
            for j in range(count):
                values[j] /= maximum
            if transform == STANDARDIZED and count == self.n_features:
                subtract_mean(values, count)  # again, because a subnormal mean is inexact
            norm = sum_values(values, count, True)
        if transform == STANDARDIZED and count < self.n_features:
            # Centering would make the row dense, so the finalizer does it.
            total = sum_values(values, count, False) / sqrt(self.n_features)
        norm = 1 / sqrt(norm - total * total)
        for j in range(count):
            values[j] *= norm
        return total * norm

    cdef void set_validity(self, RowCounts rows, RowCounts columns) noexcept nogil:
        self.has_invalid_rows = rows.invalid_count or columns.invalid_count
        self.has_undefined_pairs = self.kernel.finalizer == Finalizer.DIVIDE_BY_SUMS and (
            rows.empty_count > 0 and columns.empty_count > 0 if self.rectangular
            else rows.empty_count > 1
        )

    cpdef bint has_little_cancellation(self) except -1:
        """For an expanded term: whether most sampled sums are comparable to the totals."""
        cdef const double* totals = self.finalization.rows.totals
        cdef Py_ssize_t half = self.n_rows // 2, large_count = 0, index, i
        cdef Finalizer finalizer = self.finalization.finalizer
        if finalizer != Finalizer.HALF_CENTERED:  # only that one subtracts further
            self.finalization.finalizer = Finalizer.IDENTITY
        for index in range(SAMPLED_PAIR_COUNT):
            i = index * half // SAMPLED_PAIR_COUNT
            large_count += (
                self.read_entry(i, i + half) * MAX_CANCELLATION > max(totals[i], totals[i + half])
            )
        self.finalization.finalizer = finalizer
        return 2 * large_count > SAMPLED_PAIR_COUNT

    cdef double set_euclidean_scale(self, double spread) noexcept nogil:
        """Return the factor for Euclidean features that differ by up to `spread`."""
        cdef int exponent = get_rescaling_exponent(spread, False)
        self.squared = self.kernel.yields_squares and exponent == 0
        self.finalization.finalizer = Finalizer.IDENTITY if self.squared else Finalizer.SQUARE_ROOT
        self.finalization.factor = ldexp(1, -exponent)
        return ldexp(1, exponent)


cdef inline void subtract_mean(double* values, Py_ssize_t count) noexcept nogil:
    cdef double mean = sum_values(values, count, False) / count
    cdef Py_ssize_t j
    for j in range(count):
        values[j] -= mean


cdef inline double sum_values(const double* values, Py_ssize_t count, bint squares) noexcept nogil:
    """Uses four accumulators, so that the additions overlap."""
    cdef double a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t j
    for j in range(count // 4):
        a += values[4 * j] * (values[4 * j] if squares else 1)
        b += values[4 * j + 1] * (values[4 * j + 1] if squares else 1)
        c += values[4 * j + 2] * (values[4 * j + 2] if squares else 1)
        d += values[4 * j + 3] * (values[4 * j + 3] if squares else 1)
    for j in range(count & ~3, count):
        a += values[j] * (values[j] if squares else 1)
    return (a + b) + (c + d)
