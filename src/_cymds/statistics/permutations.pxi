# Permutations of integer codes within strata.
#
# `order` lists the sample indices stratum by stratum, and `starts[i]` is the position in `order`
# at which the stratum of position i begins.

def shuffle_codes(codes, order, starts, uint64_t seed, uint64_t first_index, out, ThreadPool pool):
    """Write random permutations of `codes` to the rows of `out`, numbered from `first_index`.

    A permutation depends only on `seed` and its number, so not on the batch or the thread count.
    """
    cdef ShuffleTask task = ShuffleTask()
    task.codes, task.out = get_code_pointer(codes), get_code_pointer(out)
    task.order, task.starts = get_index_pointer(order), get_index_pointer(starts)
    task.count, task.n = out.shape
    task.seed, task.partition_count = seed + first_index * task.n, pool.size
    with nogil:
        pool.run(task)


def enumerate_codes(codes, order, starts, out):
    """Write the distinct permutations that follow `codes` to the rows of `out`.

    The sequence is lexicographic and cyclic, so it passes through all others before it repeats.
    """
    cdef Py_ssize_t count = len(out), n = len(codes), index, stop
    cdef const Py_ssize_t* positions = get_index_pointer(order)
    cdef const Py_ssize_t* first = get_index_pointer(starts)
    cdef const int32_t* previous = get_code_pointer(codes)
    cdef int32_t* row = get_code_pointer(out)
    for index in range(count):
        memcpy(row, previous, n * sizeof(int32_t))
        stop = n
        while stop and not advance_stratum(row, positions, first[stop - 1], stop - 1):
            stop = first[stop - 1]
        previous, row = row, row + n


def sum_by_group(codes, groups, values):
    """Return the sums of the rows of `values` per group, for each of the m rows of `codes`.

    In row r, sample i is in the group ``groups[codes[r, i]]``. The result is groups × m × columns.
    """
    cdef Py_ssize_t m = len(codes), n = len(values), width = values.shape[1], block, r, i, c
    cdef Py_ssize_t group_stride = pad_length(m) * width
    sums = np.zeros((groups.max() + 1, pad_length(m), width))
    cdef const int32_t* first_row = get_code_pointer(codes)
    cdef const int32_t* lookup = get_code_pointer(groups)
    cdef const double* summands = get_float64_pointer(values)
    cdef double* out = get_float64_pointer(sums)
    # Eight rows alternate, so that no addition waits for the previous one.
    cdef const int32_t* rows[8]
    cdef double* targets[8]
    cdef double value
    with nogil:
        for block in range(pad_length(m) // 8):
            for r in range(8):
                rows[r] = first_row + min(8 * block + r, m - 1) * n
            for i in range(n):
                for r in range(8):
                    targets[r] = out + lookup[rows[r][i]] * group_stride + (8 * block + r) * width
                for c in range(width):
                    value = summands[i * width + c]
                    for r in range(8):
                        targets[r][c] += value
    return sums[:, :m]


cdef class ShuffleTask(ParallelTask):
    cdef const int32_t* codes
    cdef const Py_ssize_t* order
    cdef const Py_ssize_t* starts
    cdef int32_t* out
    cdef Py_ssize_t count, n, partition_count
    cdef uint64_t seed

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        """Fisher–Yates, in the form that writes a shuffled copy."""
        cdef Py_ssize_t n = self.n, index, i, j
        cdef const Py_ssize_t* order = self.order
        cdef const Py_ssize_t* starts = self.starts
        cdef const int32_t* codes = self.codes
        cdef int32_t* row
        cdef uint64_t counter
        for index in range(
            self.count * partition_index // self.partition_count,
            self.count * (partition_index + 1) // self.partition_count,
        ):
            row, counter = self.out + index * n, self.seed + index * n
            for i in range(n):
                j = order[starts[i] + draw_below(counter + i, i + 1 - starts[i])]
                row[order[i]] = row[j]
                row[j] = codes[order[i]]
        return 0


cdef inline Py_ssize_t draw_below(uint64_t counter, uint64_t bound) noexcept nogil:
    """The high word of 64 random bits times `bound`, which is below 2³²."""
    cdef uint64_t bits = splitmix64(counter)
    return ((bits >> 32) * bound + ((bits & 0xFFFFFFFFULL) * bound >> 32)) >> 32


cdef bint advance_stratum(
    int32_t* row, const Py_ssize_t* order, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    """Move to the next permutation. After the last, move to the first and return False."""
    cdef Py_ssize_t suffix = last, j = last
    while suffix > first and row[order[suffix - 1]] >= row[order[suffix]]:
        suffix -= 1
    cdef bint has_next = suffix > first
    if has_next:
        while row[order[j]] <= row[order[suffix - 1]]:
            j -= 1
        row[order[j]], row[order[suffix - 1]] = row[order[suffix - 1]], row[order[j]]
    while suffix < last:
        row[order[suffix]], row[order[last]] = row[order[last]], row[order[suffix]]
        suffix, last = suffix + 1, last - 1
    return has_next


cdef int32_t* get_code_pointer(array) except? NULL:
    if array.dtype != np.int32:
        raise TypeError(f"Expected codes of dtype int32; got {array.dtype}.")
    return <int32_t*>get_uint8_pointer(array.view(np.uint8))
