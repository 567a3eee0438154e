# Isotonic regression by the pool-adjacent-violators algorithm, on a stack of blocks.


cdef inline Py_ssize_t push_block(
    IsotonicBlock* blocks, Py_ssize_t count, IsotonicBlock block
) noexcept nogil:
    """Append `block`, merged with preceding blocks of no lower mean. Return the new count."""
    while count and (
        blocks[count - 1].total * block.weight >= block.total * blocks[count - 1].weight
    ):
        count -= 1
        block.total += blocks[count].total
        block.weight += blocks[count].weight
    blocks[count] = block
    return count + 1


cdef inline double get_block_mean(const IsotonicBlock* block) noexcept nogil:
    return block.total / block.weight


cdef inline const IsotonicBlock* find_block(
    const IsotonicBlock* blocks, Py_ssize_t count, Py_ssize_t pair_index
) noexcept nogil:
    """Return the block that contains a pair, by binary search."""
    while count > 1:
        blocks += count // 2 * (blocks[count // 2 - 1].stop <= pair_index)
        count -= count // 2
    return blocks


cdef inline PairList slice_pairs(
    PairList pair_list, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    pair_list.start, pair_list.stop = start, stop
    return pair_list


cdef inline IsotonicBlock make_block(PairList pair_list) noexcept nogil:
    """Pool all these pairs into one block."""
    cdef IsotonicBlock block = IsotonicBlock(0, 0, pair_list.stop)
    cdef double weight
    cdef Py_ssize_t index
    for index in range(pair_list.start, pair_list.stop):
        weight = 1 if pair_list.weights == NULL else pair_list.weights[index]
        block.total += weight * pair_list.pairs[index].distance
        block.weight += weight
    return block


cdef Py_ssize_t pool_violators(
    PairList pair_list, IsotonicBlock* blocks, Py_ssize_t count
) noexcept nogil:
    """Extend `count` blocks by a range of pairs, and return the new count.

    A block can only end where the cumulative sum is below its chord over the range. If the range
    was one block in the previous iteration, few pairs reach the unpredictable `push_block`.
    """
    cdef IsotonicBlock pooled = make_block(pair_list), block = IsotonicBlock(0, 0, 0)
    cdef double weight = 1, mean = get_block_mean(&pooled), deviation = 0, distance
    cdef Py_ssize_t index
    for index in range(pair_list.start, pair_list.stop):
        distance = pair_list.pairs[index].distance
        if pair_list.weights != NULL:
            weight = pair_list.weights[index]
        block = IsotonicBlock(block.total + weight * distance, block.weight + weight, index + 1)
        deviation += weight * (distance - mean)
        if deviation < 0 or block.stop == pair_list.stop:
            count = push_block(blocks, count, block)
            block.total = block.weight = 0
    return count
