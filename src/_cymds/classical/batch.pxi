# Many fits of one size. Each thread fits whole items, without the GIL.

cdef class BatchWorker:
    """The eigenproblem and workspaces of one thread."""

    def __cinit__(self):
        self.pairs, self.signs = Eigenpairs(), Workspace()

    cdef bint load_item(self, Py_ssize_t item, Py_ssize_t k) except -1 nogil:
        """Make `problem` that of one item. Returns False if the item is invalid."""
        raise NotImplementedError


cdef class DistanceBatchWorker(BatchWorker):
    cdef DistanceScanner scanner
    cdef DistanceSummary summary
    cdef Py_ssize_t probe_count

    def __init__(self, TilePasses reader, Py_ssize_t k):
        self.scanner, self.summary = reader.make_scanner(), DistanceSummary()
        self.probe_count = reader.count_probes(reader.source.n_rows, k, Solver.AUTO)
        self.summary.products.data = self.summary.workspace.reserve_zeros(reader.source.n_rows)
        self.problem = GramProblem(reader, self.summary)

    cdef bint load_item(self, Py_ssize_t item, Py_ssize_t k) except -1 nogil:
        if validate_item(self.scanner, item, self.probe_count, 0, self.summary):
            return False
        (<GramProblem>self.problem).update(self.summary)
        return True


def solve_batch(
    ThreadPool pool, list workers, bint stop_on_error, coordinates, eigenvalues, explained,
    warning_flags,
):
    """Fill the four C-contiguous arrays, with one of `workers` per thread of the pool.

    An invalid item gets NaN and `WarningFlag.FAILED`. With `stop_on_error`, later items may then
    stay uninitialized.
    """
    cdef BatchTask task = BatchTask()
    cdef Workspace workspace = Workspace()
    cdef Py_ssize_t index
    task.pool, task.stop_on_error = pool, stop_on_error
    task.item_count, task.n, task.k = coordinates.shape
    task.coordinates = get_float64_pointer(coordinates)
    task.eigenvalues = get_float64_pointer(eigenvalues)
    task.explained = get_float64_pointer(explained)
    task.warning_flags = get_uint8_pointer(warning_flags)
    # Small items are claimed in chunks, so that threads seldom share a cache line.
    task.chunk_size = max(min(4096 // task.n, task.item_count // (8 * pool.size)), 1)
    task.workers = <void**>workspace.reserve(pool.size)
    for index in range(pool.size):
        task.workers[index] = <void*><BatchWorker?>workers[index]
    with nogil:
        pool.run(task)


cdef class BatchTask(ParallelTask):
    cdef ThreadPool pool
    cdef void** workers
    cdef bint stop_on_error
    cdef Py_ssize_t item_count, n, k, chunk_size, next_item, stopped
    cdef double* coordinates
    cdef double* eigenvalues
    cdef double* explained
    cdef uint8_t* warning_flags

    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        cdef Py_ssize_t start, stop, item
        while not atomic_get(&self.stopped):
            start = atomic_add(&self.next_item, self.chunk_size)
            stop = min(start + self.chunk_size, self.item_count)
            if start >= stop:
                break
            for item in range(start, stop):
                self.fit_item(<BatchWorker>self.workers[partition_index], item)
            self.pool.advance(partition_index, stop - start)
        return 0

    cdef int fit_item(self, BatchWorker worker, Py_ssize_t item) except -1 nogil:
        cdef Py_ssize_t n = self.n, k = self.k, i
        cdef SolutionView out
        out.coordinates = MatrixView(self.coordinates + item * n * k, n, k)
        out.eigenvalues, out.explained = self.eigenvalues + item * k, self.explained + item * k
        out.signs = worker.signs.reserve(k)
        if worker.load_item(item, k):
            worker.problem.dense.is_written = False
            worker.problem.solve(k, worker.pairs)
            write_solution(
                <CenteredOperator>worker.problem.operator, worker.pairs, 0, INFINITY, &out
            )
            self.warning_flags[item] = out.warning_flags
            return 0
        self.warning_flags[item] = FAILED
        for i in range(n * k):
            out.coordinates.data[i] = NAN
        for i in range(k):
            out.eigenvalues[i] = out.explained[i] = NAN
        if self.stop_on_error:
            atomic_set(&self.stopped, True)
        return 0
