# Distances and stress of a list of pairs, for ordinal fits. A row of x is `duo_count` duos.

cdef enum:
    # The distances of this many pairs are buffered, so that a separate loop can be vectorized.
    PAIR_BUFFER_SIZE = 256


cdef inline duo subtract_rows(
    const double* x, const Pair* pair, Py_ssize_t duo_count, Py_ssize_t index
) noexcept nogil:
    """Return coordinates 2·index and 2·index + 1 of xᵢ − xⱼ."""
    cdef const duo* duos = <const duo*>x
    cdef duo difference = duos[pair.i * duo_count + index] - duos[pair.j * duo_count + index]
    return difference if index else difference + make_duo(COINCIDENCE_OFFSET, 0)


cdef inline double sum_squared_differences(
    const double* x, const Pair* pair, Py_ssize_t duo_count, SpaceKind kind
) noexcept nogil:
    cdef duo square = make_duo(MIN_SQUARE, 0), difference
    cdef Py_ssize_t index
    for index in range(duo_count - (kind == POINCARE_BALL)):
        difference = subtract_rows(x, pair, duo_count, index)
        square += difference * difference
    return duo_sum(square)


cdef inline double multiply_factors(
    const double* x, const Pair* pair, Py_ssize_t duo_count, SpaceKind kind
) noexcept nogil:
    if kind == SPHERE:
        return 0.25
    return x[2 * duo_count * (pair.i + 1) - 2] * x[2 * duo_count * (pair.j + 1) - 2]


cdef inline void write_pair_distances(
    PairList pair_list, Py_ssize_t duo_count, SpaceKind kind
) noexcept nogil:
    cdef double buffer[PAIR_BUFFER_SIZE + 8]
    cdef Py_ssize_t index, count
    cdef vec square, slope
    cdef Pair* pairs
    while pair_list.start < pair_list.stop:
        pairs = pair_list.pairs + pair_list.start
        count = min(pair_list.stop - pair_list.start, <Py_ssize_t>PAIR_BUFFER_SIZE)
        store(buffer + count, splat(1))
        for index in range(count):
            buffer[index] = sum_squared_differences(pair_list.x, pairs + index, duo_count, kind)
            if kind == POINCARE_BALL:
                buffer[index] *= multiply_factors(pair_list.x, pairs + index, duo_count, kind)
        for index in range((count + LANES - 1) // LANES):
            square = load(buffer + index * LANES)
            store(
                buffer + index * LANES,
                compute_geodesic(square, splat(1), kind, pair_list.space.radius, &slope),
            )
        for index in range(count):
            pairs[index].distance = buffer[index]
        pair_list.start += count


cdef void compute_pair_distances(PairList pair_list) noexcept nogil:
    """Write the embedded distance of each pair."""
    if pair_list.space.kind != FLAT and pair_list.width == 4:
        write_pair_distances(pair_list, 2, pair_list.space.kind)
    elif pair_list.space.kind != FLAT:
        write_pair_distances(pair_list, pair_list.width // 2, pair_list.space.kind)
    elif pair_list.width == 2:
        write_pair_distances(pair_list, 1, FLAT)
    elif pair_list.width == 4:
        write_pair_distances(pair_list, 2, FLAT)
    else:
        write_pair_distances(pair_list, pair_list.width // 2, FLAT)


cdef inline double accumulate_pair_stress(
    PairList pair_list, const IsotonicBlock* block, double scale, duo* gradient, double* moment,
    Py_ssize_t duo_count, SpaceKind kind,
) noexcept nogil:
    cdef Py_ssize_t index, c, stop
    cdef double total = 0, moment_sum = 0, disparity, residual, weighted, coefficient
    cdef double square, factor, q
    cdef duo term
    cdef Pair pair
    while pair_list.start < pair_list.stop:
        disparity, stop = scale * block.total / block.weight, min(block.stop, pair_list.stop)
        for index in range(pair_list.start, stop):
            pair = pair_list.pairs[index]
            residual = weighted = pair.distance - disparity
            if pair_list.weights != NULL:
                weighted *= pair_list.weights[index]
            total += weighted * residual
            if kind == FLAT:
                coefficient = weighted / pair.distance
            else:  # the slope of `compute_geodesic`
                square = sum_squared_differences(pair_list.x, &pair, duo_count, kind)
                factor = multiply_factors(pair_list.x, &pair, duo_count, kind)
                q = square * factor
                coefficient = weighted * 2 * pair_list.space.radius * factor
                coefficient /= sqrt(q * lane(get_complement(splat(q), kind), 0))
                moment_sum += weighted * pair.distance
                if kind == POINCARE_BALL:
                    term = make_duo(coefficient * square, 0)
                    gradient[(pair.i + 1) * duo_count - 1] += term
                    gradient[(pair.j + 1) * duo_count - 1] += term
            for c in range(duo_count - (kind == POINCARE_BALL)):
                term = subtract_rows(pair_list.x, &pair, duo_count, c) * coefficient
                gradient[pair.i * duo_count + c] += term
                gradient[pair.j * duo_count + c] -= term
        pair_list.start = stop
        block += 1
    moment[0] += moment_sum
    return total


cdef double compute_pair_stress(
    PairList pair_list, const IsotonicBlock* block, double scale, double* gradient, double* moment
) noexcept nogil:
    """As `compute_stress`, for pairs with distances. δ is `scale` times the mean of their block."""
    cdef SpaceKind kind = pair_list.space.kind
    cdef Py_ssize_t duo_count = pair_list.width // 2
    cdef duo* sums = <duo*>gradient
    if kind != FLAT and duo_count == 2:
        return accumulate_pair_stress(pair_list, block, scale, sums, moment, 2, kind)
    if kind != FLAT:
        return accumulate_pair_stress(pair_list, block, scale, sums, moment, duo_count, kind)
    if duo_count == 1:
        return accumulate_pair_stress(pair_list, block, scale, sums, moment, 1, FLAT)
    if duo_count == 2:
        return accumulate_pair_stress(pair_list, block, scale, sums, moment, 2, FLAT)
    return accumulate_pair_stress(pair_list, block, scale, sums, moment, duo_count, FLAT)


kernels.compute_pair_distances = compute_pair_distances
kernels.compute_pair_stress = compute_pair_stress
