# Sums of A within groups, for many groupings, by the "Four Russians" method.
#
# For each 8 consecutive entries of a row, a table holds the sums of all 256 subsets. The members
# of a group are a bit mask, so each byte of it selects the sum of up to 8 entries. The tables are
# shared by all groupings, and the cost does not depend on the number of groups.
#
# A mask per group would take memory proportional to the number of groups. There is instead a mask
# per value of each hexadecimal digit of the codes, and a group's mask is the AND over its digits.

cdef enum:
    WORD_BITS = 64
    TABLE_COUNT = 8
    TABLE_SIZE = 256
    DIGIT_BITS = 4
    RADIX = 16


def sum_within_groups(
    Source source, ThreadPool pool, ElementTransform transform, bint symmetrize, samples, codes,
    weights,
):
    """For each row g of `codes`, return Σ weights[gᵢ]·aᵢⱼ over the pairs i < j with gᵢ = gⱼ.

    `samples` holds the ascending index of the sample for each column of `codes`. Each code must be
    an index of `weights`.
    """
    cdef GroupSumReduction reduction = GroupSumReduction(source, pool)
    cdef GroupMasks masks = GroupMasks(codes, len(weights), pool)
    positions = np.searchsorted(samples, np.arange(source.n_rows + 1))
    reduction.masks, reduction.count = masks, len(codes)
    reduction.samples = get_index_pointer(samples)
    reduction.positions = get_index_pointer(positions)
    reduction.weights = get_float64_pointer(weights)
    return reduction.compute_sums(transform, symmetrize, TABLE_COUNT * TABLE_SIZE)


cdef class GroupMasks(ParallelTask):
    """The masks, indexed by [word, grouping, digit, value], and the codes by [sample, grouping]."""

    cdef const int32_t* codes
    cdef int32_t* transposed_codes
    cdef uint64_t* words
    cdef Py_ssize_t count, n, digit_count, mask_count, partition_count
    cdef Workspace workspace

    def __init__(self, codes, Py_ssize_t group_count, ThreadPool pool):
        cdef Py_ssize_t maximum = group_count - 1, word_count
        self.codes, self.partition_count = get_code_pointer(codes), pool.size
        self.count, self.n = codes.shape
        self.digit_count = 1
        while maximum >= RADIX:
            self.digit_count, maximum = self.digit_count + 1, maximum // RADIX
        self.mask_count = RADIX * (self.digit_count - 1) + maximum + 1
        word_count = (self.n + WORD_BITS - 1) // WORD_BITS * self.count * self.mask_count
        self.workspace = Workspace()
        self.words = <uint64_t*>self.workspace.reserve(word_count + self.n * self.count // 2 + 1)
        self.transposed_codes = <int32_t*>(self.words + word_count)
        with nogil:
            pool.run(self)

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t count = self.count, n = self.n, word, first, length, index, digit, bit
        cdef Py_ssize_t start = count * partition_index // self.partition_count
        cdef Py_ssize_t stop = count * (partition_index + 1) // self.partition_count
        cdef const int32_t* codes
        cdef int32_t* transposed
        cdef uint64_t* masks
        for word in range((n + WORD_BITS - 1) // WORD_BITS):
            first = word * WORD_BITS
            length = min(WORD_BITS, n - first)
            masks = self.words + (word * count + start) * self.mask_count
            memset(masks, 0, (stop - start) * self.mask_count * sizeof(uint64_t))
            for index in range(start, stop):
                codes = self.codes + index * n + first
                transposed = self.transposed_codes + first * count + index
                for bit in range(length):
                    transposed[bit * count] = codes[bit]
                for digit in range(self.digit_count):
                    for bit in range(length):
                        masks[get_mask_index(codes[bit], digit)] |= 1ULL << bit
                masks += self.mask_count
        return 0


cdef class GroupSumReduction(PairSumReduction):
    cdef GroupMasks masks
    cdef const Py_ssize_t* samples
    # For each row of the source, the number of `samples` before it.
    cdef const Py_ssize_t* positions
    cdef const double* weights

    cdef int visit_tile(self, Tile* tile, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t first = self.positions[tile.left], stop = self.positions[tile.right]
        cdef Py_ssize_t word, row
        for word in range(first // WORD_BITS, (stop + WORD_BITS - 1) // WORD_BITS):
            for row in range(self.positions[tile.top], self.positions[tile.top + tile.height]):
                self.add_word(tile, row, word, self.get_sums(partition_index))
            self.pool.advance(partition_index, 0)
        return 0

    cdef void add_word(
        self, const Tile* tile, Py_ssize_t row, Py_ssize_t word, double* sums
    ) noexcept nogil:
        """Add the entries of one row in 64 columns. Both are counted among `samples`."""
        cdef Py_ssize_t r = self.samples[row] - tile.top, first = word * WORD_BITS, bit, table
        cdef Py_ssize_t count = self.count, mask_count = self.masks.mask_count
        cdef Py_ssize_t start = max(self.positions[tile.start[r]], first)
        cdef Py_ssize_t stop = min(self.positions[tile.stop[r]], first + WORD_BITS)
        cdef const uint64_t* masks = self.masks.words + word * count * mask_count
        cdef const int32_t* codes = self.masks.transposed_codes + row * count
        cdef double* tables = sums + pad_length(count)
        cdef double entries[WORD_BITS]
        if start >= stop:
            return
        memset(entries, 0, sizeof(entries))
        for bit in range(start - first, stop - first):
            entries[bit] = get_entry(tile, &self.transform, r, self.samples[first + bit])
        for table in range(TABLE_COUNT):
            write_subset_sums(entries + 8 * table, tables + table * TABLE_SIZE)
        # A constant digit count lets the compiler unroll.
        if self.masks.digit_count == 1:
            add_lookups(tables, masks, mask_count, 1, codes, self.weights, sums, count)
        elif self.masks.digit_count == 2:
            add_lookups(tables, masks, mask_count, 2, codes, self.weights, sums, count)
        else:
            add_lookups(
                tables, masks, mask_count, self.masks.digit_count, codes, self.weights, sums, count
            )


cdef inline Py_ssize_t get_mask_index(Py_ssize_t code, Py_ssize_t digit) noexcept nogil:
    return digit * RADIX + ((code >> digit * DIGIT_BITS) & (RADIX - 1))


cdef inline void write_subset_sums(const double* entries, double* table) noexcept nogil:
    """table[m] is the sum of the entries at the set bits of m."""
    cdef double low[16]
    cdef double high[16]
    cdef Py_ssize_t bit, i, j
    low[0] = high[0] = 0
    for bit in range(4):
        for i in range(1 << bit):
            low[(1 << bit) + i] = low[i] + entries[bit]
            high[(1 << bit) + i] = high[i] + entries[4 + bit]
    for i in range(16):
        for j in range(16):
            table[16 * i + j] = high[i] + low[j]


cdef inline void add_lookups(
    const double* tables, const uint64_t* masks, Py_ssize_t mask_count, Py_ssize_t digit_count,
    const int32_t* codes, const double* weights, double* sums, Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t index, code, digit
    cdef uint64_t mask
    for index in range(count):
        code = codes[index]
        mask = masks[code if digit_count == 1 else get_mask_index(code, 0)]
        for digit in range(1, digit_count):
            mask &= masks[get_mask_index(code, digit)]
        sums[index] += weights[code] * (
            sum_four_tables(tables, mask) + sum_four_tables(tables + 4 * TABLE_SIZE, mask >> 32)
        )
        masks += mask_count


cdef inline double sum_four_tables(const double* tables, uint64_t mask) noexcept nogil:
    cdef uint64_t high = <unsigned int>mask >> 16
    return (tables[mask & 255] + tables[TABLE_SIZE + (mask >> 8 & 255)]) + (
        tables[2 * TABLE_SIZE + (high & 255)] + tables[3 * TABLE_SIZE + (high >> 8)]
    )
