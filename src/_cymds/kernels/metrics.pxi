# Distances between rows of features: a sum of terms over the features, then a finalizer.

cdef enum:
    # The register tile, as rows × vectors. Its accumulators use 1/2 to 3/4 of the registers.
    REGISTER_ROWS = REGISTERS // 4
    REGISTER_VECTORS = 1 + REGISTERS // 16

# Volatile, so that the compiler keeps the multiplication by 1. That moves an addition to the FMA
# units, which are otherwise idle on AMD.
cdef volatile double volatile_one = 1


cdef struct TermBlock:
    # The arguments of `accumulate_terms`, for at most TERM_BLOCK_SIZE terms.
    Panels rows, columns
    Py_ssize_t term_count
    bint overwrite
    MatrixView out


cdef inline vec add_term(MetricTerm term, vec total, vec u, vec v, double one) noexcept nogil:
    if term == SQUARED_DIFFERENCE:
        return total + (u - v) * (u - v)
    if term == ABSOLUTE_DIFFERENCE:
        return total + vabs(u - v) * one
    if term == MAXIMUM_DIFFERENCE:
        return vmax(total, vabs(u - v))
    if term == RELATIVE_DIFFERENCE:
        return total + vabs(u - v) / vmax(vabs(u) + vabs(v), splat(DBL_MIN))
    if term == JENSEN_SHANNON:
        return total + compute_jensen_shannon_term(vmin(u, v), vmax(u, v))
    if term == MINIMUM:
        return total + vmin(u, v)
    if term == UNEQUAL:
        return total + where_unequal(u, v, splat(1))
    # If its first argument is NaN, `vmax` returns the second.
    if term == OBSERVED_SQUARED_DIFFERENCE:
        return total + vmax((u - v) * (u - v), splat(0))
    if term == OBSERVED_ABSOLUTE_DIFFERENCE:
        return total + vmax(vabs(u - v), splat(0)) * one
    if term == OBSERVED_UNEQUAL:
        return total + where_less(splat(0), vabs(u - v), splat(1))
    return total + u * v


cdef inline uvec compute_integer_term(MetricTerm term, vec u, vec v) noexcept nogil:
    if term == COUNT_MINIMUM:
        return get_count_minima(u, v)
    return multiply_counts(u, v) if term == COUNT_PRODUCT else count_differing_bits(u, v)


cdef inline vec compute_jensen_shannon_term(vec smaller, vec larger) noexcept nogil:
    """Its error is relative to the difference. The offset of 1e-290 keeps both ratios finite."""
    cdef vec difference = larger - smaller
    return (
        larger * compute_log1p(difference / (larger + smaller + 1e-290))
        - smaller * compute_log1p(difference / (smaller * 2 + 1e-290))
    ) * 0.5


cdef inline void accumulate_register_tile(
    MetricTerm term, const TermBlock* block, Py_ssize_t i, Py_ssize_t j, double* out,
    int vector_count,
) noexcept nogil:
    cdef Panels rows = block.rows, columns = block.columns
    cdef const double* row = rows.data + (i >> 3) * rows.panel_step + (i & 7)
    cdef const double* column[REGISTER_VECTORS]
    cdef vec totals[REGISTER_ROWS][REGISTER_VECTORS]
    cdef uvec integer_totals[REGISTER_ROWS][REGISTER_VECTORS]
    cdef vec v[REGISTER_VECTORS]
    cdef Py_ssize_t feature, index, stride = block.out.stride
    cdef double one = volatile_one
    cdef bint overwrite = block.overwrite
    # The width of integer accumulators, or 0.
    cdef int bits = (
        16 * (term == COUNT_MINIMUM) + 32 * (term == COUNT_PRODUCT) + 64 * (term == UNEQUAL_BITS)
    )
    cdef int r, c
    for c in range(vector_count):
        index = j + c * LANES
        column[c] = columns.data + (index >> 3) * columns.panel_step + (index & 7)
        for r in range(REGISTER_ROWS):
            totals[r][c] = splat(0) if overwrite or bits else load(out + r * stride + index)
            integer_totals[r][c] = zero_integers()
    for feature in range(block.term_count):
        for c in range(vector_count):
            v[c] = load(column[c] + feature * columns.step)
        for r in range(REGISTER_ROWS):
            for c in range(vector_count):
                if bits:
                    integer_totals[r][c] += compute_integer_term(term, splat(row[r]), v[c])
                else:
                    totals[r][c] = add_term(term, totals[r][c], splat(row[r]), v[c], one)
        row += rows.step
    for r in range(REGISTER_ROWS):
        for c in range(vector_count):
            index = r * stride + j + c * LANES
            if bits:
                totals[r][c] = sum_integers(integer_totals[r][c], bits)
            if bits and not overwrite:
                totals[r][c] += load(out + index)
            store(out + index, totals[r][c])


cdef inline void accumulate_block(
    const Tile* tile, MetricTerm term, const TermBlock* block
) noexcept nogil:
    cdef Py_ssize_t left = tile.left, right, r, j
    cdef double* out
    # Logarithms need the registers for their own intermediate values.
    cdef int width = 1 if term == JENSEN_SHANNON else REGISTER_VECTORS
    while left < tile.right:
        right, r = min(left + width * LANES, tile.right), 0
        while r < tile.height:
            j, out = max(left, tile.start[r] & ~(LANES - 1)), block.out.data + r * block.out.stride
            if j + (width - 1) * LANES < right:
                accumulate_register_tile(term, block, tile.top + r, j, out, width)
            else:
                while width > 1 and j < right:
                    accumulate_register_tile(term, block, tile.top + r, j, out, 1)
                    j += LANES
            r += REGISTER_ROWS
        left = right


cdef void accumulate_terms(
    const Tile* tile, MetricTerm term, Panels rows, Panels columns, Py_ssize_t term_count,
    bint overwrite, MatrixView out,
) noexcept nogil:
    """Add the terms of `term_count` features to `out`, or to zeros if `overwrite`.

    The tile has one row, or its top is a multiple of 8. Whole register tiles are written around
    its entries.
    """
    cdef TermBlock block = TermBlock(rows, columns, 0, overwrite, out)
    while term_count > 0:
        block.term_count = min(term_count, TERM_BLOCK_SIZE)
        # A constant argument specializes the loops.
        if term == SQUARED_DIFFERENCE:
            accumulate_block(tile, SQUARED_DIFFERENCE, &block)
        elif term == ABSOLUTE_DIFFERENCE:
            accumulate_block(tile, ABSOLUTE_DIFFERENCE, &block)
        elif term == MAXIMUM_DIFFERENCE:
            accumulate_block(tile, MAXIMUM_DIFFERENCE, &block)
        elif term == RELATIVE_DIFFERENCE:
            accumulate_block(tile, RELATIVE_DIFFERENCE, &block)
        elif term == JENSEN_SHANNON:
            accumulate_block(tile, JENSEN_SHANNON, &block)
        elif term == UNEQUAL:
            accumulate_block(tile, UNEQUAL, &block)
        elif term == UNEQUAL_BITS:
            accumulate_block(tile, UNEQUAL_BITS, &block)
        elif term == MINIMUM:
            accumulate_block(tile, MINIMUM, &block)
        elif term == COUNT_PRODUCT:
            accumulate_block(tile, COUNT_PRODUCT, &block)
        elif term == COUNT_MINIMUM:
            accumulate_block(tile, COUNT_MINIMUM, &block)
        elif term == OBSERVED_SQUARED_DIFFERENCE:
            accumulate_block(tile, OBSERVED_SQUARED_DIFFERENCE, &block)
        elif term == OBSERVED_ABSOLUTE_DIFFERENCE:
            accumulate_block(tile, OBSERVED_ABSOLUTE_DIFFERENCE, &block)
        elif term == OBSERVED_UNEQUAL:
            accumulate_block(tile, OBSERVED_UNEQUAL, &block)
        else:
            accumulate_block(tile, PRODUCT, &block)
        block.rows.data += block.term_count * rows.step
        block.columns.data += block.term_count * columns.step
        term_count, block.overwrite = term_count - block.term_count, False


cdef inline vec compute_term(MetricTerm term, vec u, vec v) noexcept nogil:
    return add_term(term, splat(0), u, v, 1)


cdef double sum_sparse_terms(MetricTerm term, SparseRow a, SparseRow b) noexcept nogil:
    """The total of two sparse rows."""
    cdef double total = 0
    cdef Py_ssize_t p = 0, q = 0
    cdef bint has_u, has_v
    cdef vec u, v
    while p < a.count or q < b.count:
        has_u = q == b.count or p < a.count and a.indices[p] <= b.indices[q]
        has_v = p == a.count or q < b.count and b.indices[q] <= a.indices[p]
        u, v = splat(a.values[p] if has_u else 0), splat(b.values[q] if has_v else 0)
        total += lane(compute_term(term, u, v), 0)
        p, q = p + has_u, q + has_v
    return total


cdef void accumulate_sparse_terms(
    const Tile* tile, MetricTerm term, CsrView rows, CsrView features, MatrixView out
) noexcept nogil:
    """For sparse rows, add (t(u, 0) + t(0, v) − t(u, v)) / 2 for each shared feature.

    `rows` lists the features of each row, and `features` the columns that have each feature.
    """
    if term == SQUARED_DIFFERENCE:
        accumulate_shared_features(tile, SQUARED_DIFFERENCE, rows, features, out)
    elif term == ABSOLUTE_DIFFERENCE:
        accumulate_shared_features(tile, ABSOLUTE_DIFFERENCE, rows, features, out)
    elif term == UNEQUAL:
        accumulate_shared_features(tile, UNEQUAL, rows, features, out)
    else:
        accumulate_shared_features(tile, term, rows, features, out)


cdef inline void accumulate_shared_features(
    const Tile* tile, MetricTerm term, CsrView rows, CsrView features, MatrixView out
) noexcept nogil:
    cdef Py_ssize_t r, entry, feature, index, stop
    cdef double* target
    cdef double corrections[LANES]
    cdef vec u, v, row_term, correction
    cdef int c
    for r in range(tile.height):
        target = out.data + r * out.stride
        for entry in range(rows.starts[tile.top + r], rows.starts[tile.top + r + 1]):
            feature, u = rows.indices[entry], splat(rows.values[entry])
            stop, row_term = features.starts[feature + 1], compute_term(term, u, splat(0))
            index = features.starts[feature]
            index = find_lower_bound(features.indices, index, stop, tile.start[r])
            if index < stop and features.indices[stop - 1] >= tile.stop[r]:
                stop = find_lower_bound(features.indices, index, stop, tile.stop[r])
            while index < stop:
                v = load_until(features.values, index, False, stop)
                correction = row_term + compute_term(term, splat(0), v) - compute_term(term, u, v)
                store(corrections, correction * 0.5)
                for c in range(LANES):
                    if index + c < stop:
                        target[features.indices[index + c]] += corrections[c]
                index += LANES


cdef inline Py_ssize_t find_lower_bound(
    const Py_ssize_t* sorted_values, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t key
) noexcept nogil:
    """The first index whose value is at least `key`; `stop` if there is none."""
    cdef Py_ssize_t count = stop - start
    while count > 1:
        start += count // 2 if sorted_values[start + count // 2 - 1] < key else 0
        count -= count // 2
    return start + (count == 1 and sorted_values[start] < key)


cdef inline vec apply_finalizer(
    const Finalization* step, vec total, double row_value, vec column_values
) noexcept nogil:
    cdef vec sums = column_values + row_value, differences = column_values - row_value
    cdef vec shared = (sums - total) * 0.5, part
    if step.finalizer == IDENTITY:
        return total
    if step.finalizer == SCALED:
        return total * step.factor
    if step.finalizer == SQUARE_ROOT:
        return vsqrt(vmax(splat(0), total)) * step.factor
    if step.finalizer == DIVIDE_BY_SUMS:
        return where_less(splat(0), sums, total / sums)
    if step.finalizer == DIVIDE_BY_UNION:
        return (total + total) / vmax(sums + total, splat(DBL_MIN))
    if step.finalizer == HALF_CENTERED:
        return vmax(splat(0), total - differences * differences) * 0.5
    if step.finalizer == ROGERS_TANIMOTO:
        return (total + total) / (total + step.n_features)
    if step.finalizer == RUSSELL_RAO:
        return (step.n_features - shared) / splat(step.n_features)
    if step.finalizer == SOKAL_SNEATH:
        return total / (shared * 0.5 + total)
    if step.finalizer == YULE:
        part = (row_value - shared) * (column_values - shared)
        return part * 2 / vmax(shared * (step.n_features - shared - total) + part, splat(1))
    part = vmin(splat(1), total * 0.25)
    return compute_half_angle(part, 1 - part, vsqrt(part * (1 - part)) + DBL_MIN) * 2


cdef void finalize_distances(
    const Tile* tile, const Finalization* finalization, MatrixView out
) noexcept nogil:
    """Turn the sums of the terms into distances, in place."""
    cdef Finalization step = finalization[0]
    cdef RowValues rows = step.rows, columns = step.columns
    cdef Py_ssize_t r, i, j, stop
    cdef double* row
    cdef vec total
    for r in range(0 if step.finalizer == IDENTITY and rows.totals == NULL else tile.height):
        row, i = out.data + r * out.stride, tile.top + r
        j, stop = tile.start[r] & ~(LANES - 1), tile.stop[r]
        while j < stop:
            total = load(row + j)
            if rows.scales != NULL:
                total *= load(columns.scales + j) * rows.scales[i]
            if rows.totals != NULL:
                total = vmax(splat(0), load(columns.totals + j) + rows.totals[i] - total * 2)
            total = apply_finalizer(&step, total, rows.statistics[i], load(columns.statistics + j))
            store(row + j, total)
            j += LANES


kernels.accumulate_terms = accumulate_terms
kernels.accumulate_sparse_terms = accumulate_sparse_terms
kernels.sum_sparse_terms = sum_sparse_terms
kernels.finalize_distances = finalize_distances
