# The raw stress Σ w·(d − δ)² and half its gradient, Σⱼ w·(d − δ)·∂d/∂xᵢ, in one pass.
#
# In the Poincaré ball, the last row of the gradient is the derivative by the log of the factor,
# and is not halved.

cdef enum:
    # Rows that are processed together, and share the loads and stores of their columns.
    STRESS_STRIP_ROWS = REGISTERS // 8
    # For up to this many rows of x, the row sums of a strip stay in registers.
    MAX_REGISTER_COORDINATES = 4


cdef struct StressVariant:
    # Constant at each call site, so that each variant is compiled separately.
    Py_ssize_t coordinate_count
    SpaceKind kind
    bint uses_registers
    # Whether to write Σⱼ w·(d − δ)² of each sample in place of the gradient.
    bint sums_residuals


cdef inline vec accumulate_stress_columns(
    const Tile* tile, Py_ssize_t first_row, Py_ssize_t j, StressArguments arguments,
    StressVariant variant, vec* row_sums, vec* moment, bint is_masked,
) noexcept nogil:
    """Process one vector of columns of a strip, and return its raw stress."""
    cdef Py_ssize_t stride = arguments.x.stride, i = tile.top + first_row, c, start, stop
    cdef Py_ssize_t k = variant.coordinate_count
    cdef const double* x = arguments.x.data
    cdef const double* weights
    cdef const void* row
    cdef double* column_sums
    cdef vec coefficients[STRESS_STRIP_ROWS]
    cdef vec first_differences[STRESS_STRIP_ROWS]
    cdef vec total = splat(0), symmetric_sum = splat(0), factor = splat(0)
    cdef vec difference, square, slope, distance, residual, weighted, column, column_sum, term
    cdef int r
    for r in range(STRESS_STRIP_ROWS):
        row, start, stop = (
            tile.rows[first_row + r], tile.start[first_row + r], tile.stop[first_row + r]
        )
        first_differences[r] = (x[i + r] - load(x + j)) + COINCIDENCE_OFFSET
        square = first_differences[r] * first_differences[r] + MIN_SQUARE
        for c in range(1, k):
            difference = x[c * stride + i + r] - load(x + c * stride + j)
            square += difference * difference
        if variant.kind == POINCARE_BALL:
            factor = load(x + k * stride + j) * x[k * stride + i + r]
        distance = compute_geodesic(square, factor, variant.kind, arguments.space.radius, &slope)
        if is_masked:
            residual = distance - load_within(row, j, tile.is_float32, start, stop)
            residual = where_less(splat(start - j - 1), ramp(), residual)
            residual = where_less(ramp(), splat(stop - j), residual)
        else:
            residual = distance - load_row(row, j, tile.is_float32)
        weighted = residual
        if arguments.weights != NULL:
            weights = arguments.weights[first_row + r]
            if is_masked:
                weighted *= load_within(weights, j, False, start, stop)
            else:
                weighted *= load(weights + j)
        total += weighted * residual
        coefficients[r] = weighted * slope
        if variant.kind != FLAT:
            moment[0] += weighted * distance
        if variant.sums_residuals:
            term = weighted * residual
            row_sums[r] += term
            symmetric_sum += term
        elif variant.kind == POINCARE_BALL:
            term = coefficients[r] * square
            row_sums[k * STRESS_STRIP_ROWS + r] += term
            symmetric_sum += term

    if variant.sums_residuals or variant.kind == POINCARE_BALL:
        column_sums = arguments.gradient + (0 if variant.sums_residuals else k * stride) + j
        store(column_sums, load(column_sums) + symmetric_sum)
    for c in range(0 if variant.sums_residuals else k):
        column_sums = arguments.gradient + c * stride + j
        column, column_sum = load(x + c * stride + j), load(column_sums)
        for r in range(STRESS_STRIP_ROWS):
            difference = x[c * stride + i + r] - column if c else first_differences[r]
            row_sums[c * STRESS_STRIP_ROWS + r] += coefficients[r] * difference
            column_sum -= coefficients[r] * difference
        store(column_sums, column_sum)
    return total


cdef inline double accumulate_stress_strip(
    const Tile* tile, Py_ssize_t first_row, StressArguments arguments, StressVariant variant
) noexcept nogil:
    # The columns that are valid in any row of the strip, and those that are valid in all rows.
    cdef Py_ssize_t start = tile.right, stop = 0, common_start = 0, common_stop = tile.right
    cdef Py_ssize_t sum_count = variant.coordinate_count + (variant.kind == POINCARE_BALL), i, j, c
    cdef vec local_sums[MAX_REGISTER_COORDINATES * STRESS_STRIP_ROWS]
    cdef vec* row_sums = &local_sums[0] if variant.uses_registers else <vec*>arguments.spill
    cdef vec total = splat(0), moment = splat(0)
    cdef int r
    if variant.sums_residuals:
        sum_count = 1
    for r in range(STRESS_STRIP_ROWS):
        i = first_row + r
        common_start, common_stop = max(common_start, tile.start[i]), min(common_stop, tile.stop[i])
        if tile.start[i] < tile.stop[i]:
            start, stop = min(start, tile.start[i]), max(stop, tile.stop[i])
        for c in range(sum_count):
            row_sums[c * STRESS_STRIP_ROWS + r] = splat(0)

    j = start & ~(LANES - 1)
    while j < stop:
        while common_start <= j and j + LANES <= common_stop:
            total += accumulate_stress_columns(
                tile, first_row, j, arguments, variant, row_sums, &moment, False
            )
            j += LANES
        if j < stop:
            total += accumulate_stress_columns(
                tile, first_row, j, arguments, variant, row_sums, &moment, True
            )
            j += LANES

    for c in range(sum_count):
        for r in range(STRESS_STRIP_ROWS):
            i = c * arguments.x.stride + tile.top + first_row + r
            arguments.gradient[i] += lane_sum(row_sums[c * STRESS_STRIP_ROWS + r])
    if variant.kind != FLAT:
        arguments.moment[0] += lane_sum(moment)
    return lane_sum(total)


cdef inline double accumulate_stress_tile(
    const Tile* tile, const StressArguments* arguments, StressVariant variant
) noexcept nogil:
    cdef Py_ssize_t first_row = 0
    cdef double total = 0
    while first_row < tile.height:
        total += accumulate_stress_strip(tile, first_row, arguments[0], variant)
        first_row += STRESS_STRIP_ROWS
    return total


cdef double compute_stress(const Tile* tile, const StressArguments* arguments) noexcept nogil:
    """Add to the gradient for a tile of the upper triangle of δ, and return its raw stress."""
    cdef SpaceKind kind = arguments.space.kind
    cdef Py_ssize_t k = arguments.x.row_count - (kind == POINCARE_BALL)
    if kind == SPHERE and k == 3:
        return accumulate_stress_tile(tile, arguments, StressVariant(3, SPHERE, True, False))
    if kind == POINCARE_BALL and k == 2:
        return accumulate_stress_tile(tile, arguments, StressVariant(2, POINCARE_BALL, True, False))
    if kind != FLAT:
        return accumulate_stress_tile(tile, arguments, StressVariant(k, kind, False, False))
    if k == 2:
        return accumulate_stress_tile(tile, arguments, StressVariant(2, FLAT, True, False))
    if k == 3:
        return accumulate_stress_tile(tile, arguments, StressVariant(3, FLAT, True, False))
    if k == 4:
        return accumulate_stress_tile(tile, arguments, StressVariant(4, FLAT, True, False))
    return accumulate_stress_tile(tile, arguments, StressVariant(k, FLAT, False, False))


cdef double sum_residuals(const Tile* tile, const StressArguments* arguments) noexcept nogil:
    """As `compute_stress`, but add each sample's raw stress to the first row of the gradient."""
    cdef SpaceKind kind = arguments.space.kind
    cdef Py_ssize_t k = arguments.x.row_count - (kind == POINCARE_BALL)
    if kind == FLAT and k == 2:
        return accumulate_stress_tile(tile, arguments, StressVariant(2, FLAT, True, True))
    return accumulate_stress_tile(tile, arguments, StressVariant(k, kind, True, True))


cdef double compute_sample_stress(
    const SampleArguments* arguments, MatrixView point, double* gradient
) noexcept nogil:
    """Return the raw stress of one new sample up to a constant, and write half its gradient.

    The sample and its gradient are the first columns of matrices with the shape of `point`.
    """
    cdef Space space = arguments.space
    cdef Py_ssize_t k = point.row_count - (space.kind == POINCARE_BALL), c, j = 0
    cdef Py_ssize_t stride = arguments.x.stride
    cdef const double* x = arguments.x.data
    cdef double expansion = arguments.expansion
    cdef vec total = splat(0), factor_sum = splat(0), factor = splat(0), gradient_sum
    cdef vec difference, square, slope, distance, lower, clipped, term
    while j < stride:
        difference = (point.data[0] - load(x + j)) + COINCIDENCE_OFFSET
        square = difference * difference + MIN_SQUARE
        for c in range(1, k):
            difference = point.data[c * point.stride] - load(x + c * stride + j)
            square += difference * difference
        if space.kind == POINCARE_BALL:
            factor = load(x + k * stride + j) * point.data[k * point.stride]
        distance = compute_geodesic(square, factor, space.kind, space.radius, &slope)
        lower = load(arguments.lower + j)
        clipped = vmin(vmax(distance, lower), load(arguments.upper + j))
        # The antiderivative of 2·(distance − expansion·clipped). A comparison with NaN is false.
        term = (distance - clipped) * (distance - clipped) * expansion
        total += where_less(splat(-1), lower, term + distance * distance * (1 - expansion))
        term = where_less(splat(-1), lower, (distance - clipped * expansion) * slope)
        store(arguments.spill + j, term)
        factor_sum += term * square
        j += LANES

    for c in range(k):
        gradient_sum, j = splat(0), 0
        while j < stride:
            difference = point.data[c * point.stride] - load(x + c * stride + j)
            gradient_sum += load(arguments.spill + j) * (difference + COINCIDENCE_OFFSET * (c == 0))
            j += LANES
        gradient[c * point.stride] = lane_sum(gradient_sum)
    if space.kind == POINCARE_BALL:
        gradient[k * point.stride] = lane_sum(factor_sum)
    return lane_sum(total)


kernels.compute_stress = compute_stress
kernels.sum_residuals = sum_residuals
kernels.compute_sample_stress = compute_sample_stress
