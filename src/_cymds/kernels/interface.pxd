# The function table that each instruction set fills in, and the argument types of its kernels.

from libc.stdint cimport uint8_t


cdef enum:
    MAX_TILE_ROWS = 64
    # In byte panels with `length` bytes per sample, byte b of sample i is at
    # (i − i % width)·length + b·width + i % width.
    BYTE_PANEL_WIDTH = 64
    # Terms per block of `accumulate_terms`. The rows of a tile then fit in the L2 cache.
    TERM_BLOCK_SIZE = 512


cdef struct Tile:
    # Rows `top` to `top + height` and columns `left` to `right` of a matrix. `left` is a multiple
    # of 8. Entry (top + r, j) is rows[r][j], and is valid only for start[r] <= j < stop[r].
    Py_ssize_t top, height, left, right
    bint is_float32
    const void* rows[MAX_TILE_ROWS]
    Py_ssize_t start[MAX_TILE_ROWS]
    Py_ssize_t stop[MAX_TILE_ROWS]


cdef struct ElementTransform:
    # Maps a stored value x to an entry of A, the matrix that is double-centered:
    # quadratic·v² + linear·v + constant off the diagonal, and 0 on it. Here v = x or, if
    # `needs_conversion`, v = max(x·scale, floor), followed by a square root if `take_sqrt`.
    double quadratic, linear, constant
    bint needs_conversion, take_sqrt
    double scale, floor


cdef struct ValueRange:
    double minimum, maximum


cdef struct VectorBlock:
    # Vectors in `group_count` groups, each stored as `length` × `width`, or transposed if the
    # width is 2. Row i of the matrix has index i, and column j has index `column_offset` + j.
    const double* x
    double* y
    Py_ssize_t group_count, width, length, column_offset
    double* workspace  # 64 doubles
    ValueRange* value_range  # extended to contain each v, unless NULL


cdef struct MatrixView:
    # A row-major matrix whose rows start `stride` doubles apart.
    double* data
    Py_ssize_t row_count, stride


cdef struct Float32Triangle:
    # An upper triangle with half the diagonal. Row i is stored from column i − i % 16 to `length`,
    # a multiple of 16, with zeros outside the triangle, and is followed by 16 unused floats.
    float* data
    Py_ssize_t length


cdef inline float* get_float32_row(Float32Triangle triangle, Py_ssize_t i) noexcept nogil:
    """The address of entry (i, 0), extrapolated."""
    cdef Py_ssize_t group = i >> 4
    return triangle.data + i * (triangle.length + 16) - 16 * group * (i - 8 * group - 7)


# The coordinates that the stress kernels read, with one row per coordinate.
cdef enum SpaceKind:
    FLAT
    SPHERE  # unit vectors
    POINCARE_BALL  # points p of the unit ball, followed by a row of factors 1 / (1 − |p|²)


cdef struct Space:
    SpaceKind kind
    double radius  # 1 / √|curvature|


cdef struct StressArguments:
    # An embedding, and the accumulator for half its stress gradient, which has the same shape.
    MatrixView x
    Space space
    double* gradient
    double* moment  # the accumulator for Σ w·(d − δ)·d, only in a curved space
    const double** weights  # indexed like the rows of the tile; NULL for unit weights
    double* spill  # workspace of 32 doubles per row of x


cdef struct SampleArguments:
    # A fixed embedding. The target distance from a new sample to sample j is `expansion` times
    # their distance clipped to [lower[j], upper[j]]. It is missing if lower[j] is NaN.
    MatrixView x
    Space space
    const double* lower
    const double* upper
    double expansion
    double* spill  # workspace of one row of x


cdef struct Pair:
    double distance
    int i, j


cdef struct IsotonicBlock:
    # The pairs from the end of the previous block to `stop` have the disparity total / weight.
    double total, weight
    Py_ssize_t stop


cdef struct PairList:
    # Pairs `start` to `stop` of an embedding with one row per sample, padded to an even `width`.
    # In the Poincaré ball, the last two entries of a row are its factor and 0.
    Pair* pairs
    const double* weights  # one per pair; NULL for unit weights
    Py_ssize_t start, stop, width
    const double* x
    Space space


cdef enum Dtype:
    FLOAT64, FLOAT32, FLOAT16, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64


# What a metric accumulates over the features u and v of two rows.
cdef enum MetricTerm:
    SQUARED_DIFFERENCE  # Σ (u − v)²
    ABSOLUTE_DIFFERENCE  # Σ |u − v|
    MAXIMUM_DIFFERENCE  # max |u − v|
    RELATIVE_DIFFERENCE  # Σ |u − v| / (|u| + |v|)
    JENSEN_SHANNON  # Σ (u·log(u / m) + v·log(v / m)) / 2, with m = (u + v) / 2
    UNEQUAL  # Σ [u ≠ v]
    UNEQUAL_BITS  # the same, on features packed as bits
    PRODUCT  # Σ u·v
    MINIMUM  # Σ min(u, v)
    # The same two, on features packed as 16-bit counts.
    COUNT_PRODUCT
    COUNT_MINIMUM
    # These skip each feature for which u or v is missing.
    OBSERVED_SQUARED_DIFFERENCE
    OBSERVED_ABSOLUTE_DIFFERENCE
    OBSERVED_UNEQUAL
    OBSERVED_UNEQUAL_ALLELES  # Σ |u − v| on 2-bit PLINK codes, by `accumulate_lookups`


# How a metric turns that total t into a distance, given a statistic s of each of the two rows.
cdef enum Finalizer:
    IDENTITY  # t
    SCALED  # factor·t
    SQUARE_ROOT  # factor·√t
    DIVIDE_BY_SUMS  # t / (sᵢ + sⱼ), or 0
    DIVIDE_BY_UNION  # 2t / (sᵢ + sⱼ + t), or 0
    HALF_CENTERED  # (t − (sᵢ − sⱼ)²) / 2
    ARC_LENGTH  # 2·arcsin(√t / 2)
    # For d binary features, of which t differ and a = (sᵢ + sⱼ − t) / 2 are 1 in both rows.
    ROGERS_TANIMOTO  # 2t / (d + t)
    RUSSELL_RAO  # (d − a) / d
    SOKAL_SNEATH  # 2t / (a + 2t)
    YULE  # 2b / (a·(d − a − t) + b) with b = (sᵢ − a)·(sⱼ − a), or 0


cdef struct RowValues:
    # One value per row, padded to a multiple of 8.
    double* statistics
    # If not NULL, the term is expanded: for a sum x of products or minima, t = aᵢ + aⱼ − 2·x.
    # These are the totals a of the rows against a zero row.
    double* totals
    # If not NULL, x is first multiplied by the scales of both rows.
    double* scales


cdef struct Finalization:
    Finalizer finalizer
    double factor, n_features
    RowValues rows, columns


cdef struct Panels:
    # Samples in panels of 8: feature f of sample i is at i / 8·`panel_step` + f·`step` + i % 8.
    const double* data
    Py_ssize_t panel_step, step


cdef struct CsrView:
    # Row i is at `starts[i]` to `starts[i + 1]` of `indices`, which ascend, and of `values`.
    const Py_ssize_t* starts
    const Py_ssize_t* indices
    const double* values


cdef struct SparseRow:
    const Py_ssize_t* indices
    const double* values
    Py_ssize_t count


cdef struct KernelTable:
    Py_ssize_t lanes

    # entries.pxi
    void (*convert_to_float64)(
        const char*, Py_ssize_t, Dtype, bint, double*, Py_ssize_t
    ) noexcept nogil
    void (*transform_row)(const Tile*, Py_ssize_t, const ElementTransform*, double*) noexcept nogil
    double (*shift_row)(
        const void*, bint, Py_ssize_t, const double*, double, double*
    ) noexcept nogil
    void (*center_tile)(
        const Tile*, const ElementTransform*, const double*, const double*, MatrixView
    ) noexcept nogil
    void (*center_tile_to_float32)(
        const Tile*, const ElementTransform*, const double*, const double*, double, Float32Triangle
    ) noexcept nogil

    # float32_product.pxi
    void (*multiply_float32_band)(
        Float32Triangle, Py_ssize_t, Py_ssize_t, const float*, float*, MatrixView
    ) noexcept nogil

    # product.pxi
    void (*multiply_tile)(const Tile*, const ElementTransform*, const VectorBlock*) noexcept nogil

    # basis.pxi
    void (*gemm_nt)(MatrixView, MatrixView, Py_ssize_t, double*) noexcept nogil
    void (*gemm_tn)(MatrixView, MatrixView, Py_ssize_t, const double*, double) noexcept nogil
    void (*scale_vector)(double*, Py_ssize_t, double) noexcept nogil

    # metrics.pxi. The last argument is the output, indexed by [row of the tile, column].
    void (*accumulate_terms)(
        const Tile*, MetricTerm, Panels, Panels, Py_ssize_t, bint, MatrixView
    ) noexcept nogil
    void (*accumulate_sparse_terms)(
        const Tile*, MetricTerm, CsrView, CsrView, MatrixView
    ) noexcept nogil
    double (*sum_sparse_terms)(MetricTerm, SparseRow, SparseRow) noexcept nogil
    void (*finalize_distances)(const Tile*, const Finalization*, MatrixView) noexcept nogil

    # lookup.pxi
    void (*accumulate_lookups)(
        const Tile*, const uint8_t*, const uint8_t*, const uint8_t*, Py_ssize_t, MatrixView
    ) noexcept nogil

    # tridiagonal.pxi
    void (*tridiagonalize)(MatrixView, double, double*, double*, double*, double*) noexcept nogil
    void (*apply_reflectors)(MatrixView, const double*, MatrixView) noexcept nogil
    void (*bisect_eigenvalues)(
        const double*, const double*, Py_ssize_t, double*, Py_ssize_t
    ) noexcept nogil

    # stress.pxi and pair_stress.pxi
    double (*compute_stress)(const Tile*, const StressArguments*) noexcept nogil
    double (*sum_residuals)(const Tile*, const StressArguments*) noexcept nogil
    void (*compute_pair_distances)(PairList) noexcept nogil
    double (*compute_pair_stress)(
        PairList, const IsotonicBlock*, double, double*, double*
    ) noexcept nogil
    double (*compute_sample_stress)(const SampleArguments*, MatrixView, double*) noexcept nogil
