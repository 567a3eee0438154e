# Sorting and partitioning of pairs by distance.

cdef enum:
    MAX_BUCKET_COUNT = 4096
    MAX_INSERTION_SORT_LENGTH = 24


cdef int sort_pairs(
    Pair* pairs, Pair* buffer, Py_ssize_t count, ThreadPool pool, Py_ssize_t partition_index,
    bint is_nested=False,
) except -1 nogil:
    """A stable bucket sort by distance, which must not be negative.

    The outer buckets have equal widths. Nested ones split the bit patterns, which bounds the depth.
    """
    cdef Py_ssize_t stops[MAX_BUCKET_COUNT + 1]
    cdef Py_ssize_t index, bucket, bucket_count, start = 0, max_bucket_size = 0
    cdef uint64_t min_key = UINT64_MAX, max_key = 0
    cdef double bias = 0, min_distance
    cdef int shift = 0
    if try_insertion_sort(pairs, pairs, count):  # near convergence, ties stay almost sorted
        return 0
    for index in range(count):
        min_key = min(min_key, get_sort_key(pairs[index].distance))
        max_key = max(max_key, get_sort_key(pairs[index].distance))
    if not is_nested:  # between h and 2h, the bit pattern of a number is almost linear in it
        memcpy(&bias, &max_key, 8)
        memcpy(&min_distance, &min_key, 8)
        min_key, max_key = get_sort_key(min_distance + bias), get_sort_key(bias + bias)
    while (max_key - min_key) >> shift >= <uint64_t>min(3 * count, <Py_ssize_t>MAX_BUCKET_COUNT):
        shift += 1
    bucket_count = ((max_key - min_key) >> shift) + 1

    memset(stops, 0, bucket_count * sizeof(Py_ssize_t))
    for index in range(count):
        stops[(get_sort_key(pairs[index].distance + bias) - min_key) >> shift] += 1
    for bucket in range(bucket_count):
        max_bucket_size = max(max_bucket_size, stops[bucket])
        stops[bucket], start = start, start + stops[bucket]
    for index in range(count):
        bucket = (get_sort_key(pairs[index].distance + bias) - min_key) >> shift
        buffer[stops[bucket]] = pairs[index]
        stops[bucket] += 1
    if max_bucket_size > MAX_INSERTION_SORT_LENGTH:
        start = 0
        for bucket in range(bucket_count):
            if stops[bucket] - start > MAX_INSERTION_SORT_LENGTH:
                sort_pairs(
                    buffer + start, pairs + start, stops[bucket] - start, pool, partition_index,
                    True,
                )
            start = stops[bucket]
    try_insertion_sort(buffer, pairs, count)
    return pool.check_interrupt(partition_index) if count > MAX_BUCKET_COUNT else 0


cdef inline uint64_t get_sort_key(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline bint try_insertion_sort(const Pair* pairs, Pair* out, Py_ssize_t count) noexcept nogil:
    """Sort into `out`. In place, stop and return False if the pairs are far from sorted."""
    cdef Py_ssize_t index, target, move_count = 0
    cdef bint may_stop = pairs == out and count > MAX_INSERTION_SORT_LENGTH
    cdef Pair pair
    for index in range(count):
        pair, target = pairs[index], index
        while target and out[target - 1].distance > pair.distance:
            out[target] = out[target - 1]
            target -= 1
        out[target] = pair
        move_count += index - target
        if may_stop and move_count > 3 * index + MAX_INSERTION_SORT_LENGTH:
            return False
    return True


cdef Py_ssize_t partition_pairs(
    Pair* pairs, Py_ssize_t start, Py_ssize_t stop, double pivot, Pair* buffer
) noexcept nogil:
    """Move the pairs below `pivot` to the front, without branches. Return the index after them."""
    cdef Py_ssize_t index, boundary = start
    cdef Pair pair
    for index in range(start, stop):
        pair = pairs[index]
        buffer[index - boundary] = pairs[boundary] = pair
        boundary += pair.distance < pivot
    memcpy(pairs + boundary, buffer, (stop - boundary) * sizeof(Pair))
    return boundary
