# The disparities of an embedding: the isotonic regression of its distances, with primary ties.
#
# The pairs are sorted once, by input distance. For each embedding, each group of ties is sorted by
# embedded distance, and adjacent violators are pooled. Each thread does that for one partition.

# The number of pairs whose distances are computed, sorted and pooled while they are in cache.
cdef Py_ssize_t PAIR_BATCH_SIZE = 4096
# A tie of this many pairs is sorted only where its order can matter. At n = 600 that saves a
# fifth on Jaccard distances, while a limit of 32 costs two fifths on ties of about that length.
cdef Py_ssize_t MIN_LONG_TIE_LENGTH = 64


cdef struct Tie:
    Py_ssize_t start, stop


cdef struct LongTie:
    Py_ssize_t start, stop
    # The range of its disparities for the previous embedding.
    double minimum, maximum


cdef struct PairPartition:
    Py_ssize_t start, stop, block_count
    # Its first tie and its first long tie, and a buffer for the longest.
    const Tie* tie
    const LongTie* long_tie
    Pair* buffer


cdef class IsotonicRegression(ParallelTask):
    cdef ThreadPool pool
    cdef Py_ssize_t n, block_count
    cdef PairList pair_list
    cdef const double* condensed_weights
    # Each array ends with a sentinel after the last pair. Long ties are in both.
    cdef Tie* ties
    cdef LongTie* long_ties
    cdef PairPartition* partitions
    cdef IsotonicBlock* blocks
    cdef Py_ssize_t* previous_stops
    cdef double max_change
    cdef list workspaces

    def __init__(self, ThreadPool pool, Py_ssize_t n):
        self.pool, self.n, self.workspaces = pool, n, []

    cdef void* allocate(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        """Return space for `count` + 1 items."""
        cdef Workspace workspace = Workspace()
        self.workspaces.append(workspace)
        return workspace.reserve((count + 1) * item_size // sizeof(double))

    cdef double collect_pairs(self, const double* distances, const double* weights) except -1:
        """List the pairs of positive weight, and return their Σ w·δ²."""
        cdef Py_ssize_t i, j, index = 0, count = 0
        cdef Pair* pairs = <Pair*>self.allocate(self.n * (self.n - 1) // 2, sizeof(Pair))
        cdef double norm = 0, weight
        with nogil:
            for i in range(self.n):
                for j in range(i + 1, self.n):
                    weight = 1 if weights == NULL else weights[index]
                    pairs[count] = Pair(fabs(distances[index]), i, j)  # −0 would sort last
                    norm += weight * distances[index] * distances[index]
                    count += weight > 0
                    index += 1
                self.pool.check_interrupt(0)
        self.pair_list.pairs, self.pair_list.stop, self.condensed_weights = pairs, count, weights
        return norm

    cdef int sort_by_input(self) except -1:
        """Sort the list, find its ties, and partition it."""
        cdef Py_ssize_t count = self.pair_list.stop, start = 0, stop
        cdef Pair* pairs = self.pair_list.pairs
        cdef Tie* tie = <Tie*>self.allocate(count // 2, sizeof(Tie))
        cdef LongTie* long_tie = <LongTie*>self.allocate(
            count // MIN_LONG_TIE_LENGTH, sizeof(LongTie)
        )
        self.ties, self.long_ties = tie, long_tie
        self.blocks = <IsotonicBlock*>self.allocate(count, sizeof(IsotonicBlock))
        self.previous_stops = <Py_ssize_t*>self.allocate(count, sizeof(Py_ssize_t))
        if self.condensed_weights != NULL:
            self.pair_list.weights = <double*>self.allocate(count, sizeof(double))
        with nogil:
            sort_pairs(pairs, <Pair*>self.blocks, count, self.pool, 0)
            self.gather_weights(0, count)
            for stop in range(1, count + 1):
                if stop == count or pairs[stop].distance != pairs[start].distance:
                    tie[0], long_tie[0] = Tie(start, stop), LongTie(start, stop, 0, INFINITY)
                    tie += stop - start > 1
                    long_tie += stop - start >= MIN_LONG_TIE_LENGTH
                    start = stop
        tie[0], long_tie[0] = Tie(count, count + 1), LongTie(count, count + 1, 0, 0)
        return self.make_partitions()

    cdef int make_partitions(self) except -1:
        """Split the list as evenly as is possible without splitting a tie."""
        cdef Py_ssize_t partition_index, start = 0, stop, max_tie_length
        cdef const Tie* tie = self.ties
        cdef const LongTie* long_tie = self.long_ties
        cdef PairPartition* partition
        self.partitions = <PairPartition*>self.allocate(self.pool.size, sizeof(PairPartition))
        for partition_index in range(self.pool.size):
            partition, max_tie_length = self.partitions + partition_index, 0
            while long_tie.start < start:
                long_tie += 1
            partition.start, partition.tie, partition.long_tie = start, tie, long_tie
            stop = max(self.pair_list.stop * (partition_index + 1) // self.pool.size, start)
            while tie.start + tie.stop <= 2 * stop:
                max_tie_length = max(max_tie_length, tie.stop - tie.start)
                stop = max(stop, tie.stop)
                tie += 1
            partition.stop = start = min(stop, tie.start)
            partition.buffer = <Pair*>self.allocate(max_tie_length, sizeof(Pair))
            partition.block_count, self.previous_stops[partition.start] = 1, partition.stop
        return 0

    cdef void gather_weights(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef const Pair* pairs = self.pair_list.pairs
        cdef double* weights = <double*>self.pair_list.weights
        cdef Py_ssize_t index, offset
        if weights != NULL:
            for index in range(start, stop):
                offset = get_condensed_offset(self.n, pairs[index].i)
                weights[index] = self.condensed_weights[offset + pairs[index].j]

    cdef double get_disparity(self, Py_ssize_t pair_index) noexcept nogil:
        return get_block_mean(find_block(self.blocks, self.block_count, pair_index))

    cdef int fit(self, double max_change) except -1 nogil:
        """Fit the embedding in `pair_list`. No distance has changed by more than `max_change`."""
        cdef Py_ssize_t partition_index, index, count
        cdef const PairPartition* partition
        cdef LongTie* tie = self.long_ties
        self.max_change = max_change
        self.pool.begin_stage(self.pair_list.stop)
        self.pool.run(self)
        count = self.partitions[0].block_count
        for partition_index in range(1, self.pool.size):
            partition = self.partitions + partition_index
            for index in range(partition.block_count):
                count = push_block(self.blocks, count, self.blocks[partition.start + index])
        self.block_count = count
        while tie.start < self.pair_list.stop:
            tie.minimum = self.get_disparity(tie.start)
            tie.maximum = self.get_disparity(tie.stop - 1)
            tie += 1
        return 0

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        """Fit one partition, split at its long ties and at the blocks of the previous embedding."""
        cdef PairPartition partition = self.partitions[partition_index]
        cdef IsotonicBlock* blocks = self.blocks + partition.start
        cdef const Py_ssize_t* previous_stop = self.previous_stops + partition.start
        cdef Py_ssize_t count = 0, start = partition.start, computed_stop = start, stop, index
        cdef bint is_long_tie
        while start < partition.stop:
            while previous_stop[0] <= start:
                previous_stop += 1
            is_long_tie = partition.long_tie.start == start
            stop = min(previous_stop[0], partition.long_tie.start)
            if is_long_tie:
                stop = partition.long_tie.stop
            while min(computed_stop, partition.tie.start) < stop:
                computed_stop = self.compute_batch(&partition, computed_stop, partition_index)
            if is_long_tie:
                count = self.pool_long_tie(partition.long_tie[0], count, partition_index)
                partition.long_tie += 1
            else:
                count = pool_violators(slice_pairs(self.pair_list, start, stop), blocks, count)
            start = stop
        for index in range(count):
            self.previous_stops[partition.start + index] = blocks[index].stop
        self.partitions[partition_index].block_count = count
        return 0

    cdef Py_ssize_t compute_batch(
        self, PairPartition* partition, Py_ssize_t start, Py_ssize_t partition_index
    ) except -1 nogil:
        """Compute one batch of distances, sort the short ties it completes, and return its stop."""
        cdef Py_ssize_t stop = min(start + PAIR_BATCH_SIZE, partition.stop), length, is_swapped
        cdef Pair* pairs
        cdef const Tie* tie = partition.tie
        kernels.compute_pair_distances(slice_pairs(self.pair_list, start, stop))
        self.pool.advance(partition_index, stop - start)
        while tie.stop <= stop:
            pairs, length = self.pair_list.pairs + tie.start, tie.stop - tie.start
            if length == 2:  # the most common length, for which a branch would be unpredictable
                is_swapped = pairs[0].distance > pairs[1].distance
                pairs[0], pairs[1] = pairs[is_swapped], pairs[1 - is_swapped]
            elif length <= MAX_INSERTION_SORT_LENGTH:
                try_insertion_sort(pairs, pairs, length)
            elif length < MIN_LONG_TIE_LENGTH:
                sort_pairs(pairs, partition.buffer, length, self.pool, partition_index)
            if self.pair_list.weights != NULL and length < MIN_LONG_TIE_LENGTH:
                self.gather_weights(tie.start, tie.stop)
            tie += 1
        partition.tie = tie
        return stop

    cdef Py_ssize_t pool_long_tie(
        self, LongTie tie, Py_ssize_t count, Py_ssize_t partition_index
    ) except -1 nogil:
        """Extend the `count` blocks of a partition by a tie, and return the new count.

        The disparities of a tie are its distances, clipped to a range, and no disparity changes by
        more than `max_change`. So the pairs that far below the previous range form one block in any
        order, and so do those that far above it.
        """
        cdef PairList pair_list = self.pair_list
        cdef Pair* pairs = pair_list.pairs
        cdef Pair* buffer = self.partitions[partition_index].buffer
        cdef IsotonicBlock* blocks = self.blocks + self.partitions[partition_index].start
        cdef Py_ssize_t low, high
        low = partition_pairs(pairs, tie.start, tie.stop, tie.minimum - self.max_change, buffer)
        high = partition_pairs(pairs, low, tie.stop, tie.maximum + self.max_change, buffer)
        sort_pairs(pairs + low, buffer, high - low, self.pool, partition_index)
        self.gather_weights(tie.start, tie.stop)
        if tie.start < low:
            count = push_block(blocks, count, make_block(slice_pairs(pair_list, tie.start, low)))
        count = pool_violators(slice_pairs(pair_list, low, high), blocks, count)
        if high < tie.stop:
            count = push_block(blocks, count, make_block(slice_pairs(pair_list, high, tie.stop)))
        return count
