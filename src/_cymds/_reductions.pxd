from _cymds._runtime cimport ParallelTask, ThreadPool, Workspace
from _cymds._sources cimport Source
from _cymds.kernels.interface cimport ElementTransform, MatrixView, Tile, ValueRange, VectorBlock

# reductions/tile_loop.pxi

cpdef enum Region:
    UPPER = 1  # above the diagonal
    LOWER = 2  # below it
    OFF_DIAGONAL = 3
    WHOLE = 4


cdef class TileReduction(ParallelTask):
    cdef Source source
    cdef ThreadPool pool
    cdef ElementTransform transform
    cdef Region region
    cdef Py_ssize_t tile_height, tile_width, buffer_size
    cdef Workspace buffers

    cdef int reduce(self, Region region, const ElementTransform* transform) except -1 nogil
    cdef void choose_tile_shape(self) noexcept nogil
    cdef int visit_band(
        self, Region region, Py_ssize_t top, Py_ssize_t partition_index
    ) except -1 nogil
    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil


cdef ElementTransform make_squaring_transform(bint squared) noexcept nogil

# reductions/product.pxi

cdef class ProductReduction(TileReduction):
    cdef VectorBlock shape
    cdef Workspace workspace
    cdef Py_ssize_t packed_size, partition_size
    cdef bint tracks_range

    cdef int multiply(
        self, Region region, const ElementTransform* transform, MatrixView x, MatrixView y,
        ValueRange* value_range,
    ) except -1 nogil
    cdef VectorBlock get_block(self, Py_ssize_t partition_index) noexcept nogil

# reductions/centering.pxi

cdef class CenteringReduction(TileReduction):
    cdef const double* shifts
    cdef const double* sqrt_weights
    cdef MatrixView out

    cdef int write(
        self, Region region, const ElementTransform* transform, const double* shifts,
        const double* sqrt_weights, MatrixView out,
    ) except -1 nogil

# reductions/scanner.pxi

cdef enum:
    PILOT_SAMPLE_SIZE = 9


cdef struct Entry:
    Py_ssize_t i, j
    double magnitude


cdef struct ScanResult:
    # The products of the probe vectors with each triangle, mirrored to a symmetric matrix.
    MatrixView upper, lower
    ValueRange value_range
    # Only for a two-sided source: the largest diagonal entry, and a few sampled entries.
    Entry max_diagonal
    double pilot[PILOT_SAMPLE_SIZE]
    Py_ssize_t pilot_count


cdef class DistanceScanner:
    cdef Py_ssize_t n
    cdef bint squared, two_sided

    cdef bint select_item(self, Py_ssize_t item) except -1 nogil
    cdef int scan(
        self, const ElementTransform* transform, MatrixView probes, ScanResult* result
    ) except -1 nogil
    cdef Py_ssize_t sample_entries(self, double* out, Py_ssize_t count) except -1 nogil
    cdef int find_asymmetry(
        self, ElementTransform transform, double median_distance, Entry* worst
    ) except -1 nogil

# reductions/validation.pxi

cpdef enum ValidationStatus:
    RAISED = -1  # a Python exception
    VALID = 0, NOT_FINITE, NONZERO_DIAGONAL, NEGATIVE, ASYMMETRIC


cdef class DistanceSummary:
    # Maps the stored values to squared distances, rescaled.
    cdef readonly ElementTransform transform
    # Distances are multiplied by 2 to this power as they are loaded.
    cdef readonly int exponent
    # The triangles differ by rounding, so each entry is the mean of the two.
    cdef readonly bint symmetrize
    cdef readonly bint squared
    cdef readonly ValueRange value_range
    cdef readonly Py_ssize_t n, pass_count
    # A·1, followed by the products of A with random vectors.
    cdef MatrixView products
    # The location of a NONZERO_DIAGONAL or ASYMMETRIC status.
    cdef Entry invalid_entry
    cdef Workspace workspace

    cpdef ElementTransform get_distance_transform(self) noexcept


cdef ValidationStatus validate_item(
    DistanceScanner scanner, Py_ssize_t item, Py_ssize_t probe_count, unsigned long long seed,
    DistanceSummary summary,
) except ValidationStatus.RAISED nogil
