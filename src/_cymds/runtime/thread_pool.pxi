# A pool of Python threads that lives for one call and runs tasks without the GIL.
#
# A pass over a matrix in cache takes about 30 µs, less than waking a thread, so idle workers spin
# before they sleep. A task has `size` partitions. Any thread may run any partition, and the result
# of a partition depends only on its index, so results are reproducible.

# Seconds between checks for signals and progress updates, each of which takes the GIL.
cdef double CHECK_INTERVAL = 0.05
# About 0.2 ms: longer than the serial work between two passes of the iterative solver.
cdef Py_ssize_t SPIN_COUNT = 10000
# With more threads than free cores, a spinning thread may occupy the core of the one it waits for.
cdef Py_ssize_t YIELD_INTERVAL = 256


class Cancelled(Exception):
    """Unwinds a worker after the calling thread has failed. It never reaches the caller."""


cdef class ParallelTask:
    cdef int run(self, Py_ssize_t partition_index) except -1 nogil:
        raise NotImplementedError


@cython.final
cdef class ThreadPool:
    """`size` threads, including the calling thread. Use it as a context manager.

    `progress(stage, completed, total)` is called on the calling thread during long tasks. A pool
    that runs inside partition `parent_partition` of another pool's task is cancelled with it.
    """

    def __init__(
        self, Py_ssize_t size, progress=None, ThreadPool parent=None, Py_ssize_t parent_partition=0
    ):
        self.size = size
        self.progress = progress
        self.parent = parent
        self.parent_partition = parent_partition

    def __enter__(self):
        return self

    def __exit__(self, exception_type, exception, traceback):
        self.close()

    cpdef close(self):
        """Signal the worker threads to exit."""
        atomic_set(&self.closed, True)
        self.error = None  # its traceback refers to this pool
        if self.progress is not None and self.stage:
            self.progress(self.stage, self.completed, self.total)

    cdef int run(self, ParallelTask task) except -1 nogil:
        """Run all partitions of `task`. The first exception is raised once all have stopped."""
        cdef Py_ssize_t remaining = self.size
        cdef bint finished = False
        if self.size == 1:
            return task.run(0)
        if not self.started:
            with gil:
                self.start_workers()
        self.task = <void*>task
        atomic_set(&self.unfinished_count, self.size)
        atomic_set(&self.unclaimed_count, self.size - 1)
        try:
            while remaining > 0:
                atomic_add(&self.unfinished_count, -1)  # the calling thread waits only for others
                task.run(self.size - remaining)
                remaining = atomic_add(&self.unclaimed_count, -1)
            self.wait_for_workers(True)
            finished = True
        finally:
            if not finished:
                atomic_set(&self.cancelled, True)
                self.wait_for_workers(False)
        return self.check_interrupt(1) if atomic_get(&self.cancelled) else 0

    cpdef void begin_stage(self, Py_ssize_t total) noexcept nogil:
        """Reset the progress to 0 of `total` units of work."""
        self.stage += 1
        self.completed = 0
        self.total = total

    cpdef int advance(self, Py_ssize_t partition_index, Py_ssize_t amount) except -1 nogil:
        """Record `amount` units of progress, then call `check_interrupt`."""
        if self.progress is not None:
            atomic_add(&self.completed, amount)
        return self.check_interrupt(partition_index)

    cdef int check_interrupt(self, Py_ssize_t partition_index) except -1 nogil:
        """Raise if the task was cancelled. Partition 0, on the calling thread, handles signals."""
        cdef double now
        if self.parent is not None:
            return self.parent.check_interrupt(self.parent_partition)
        if atomic_get(&self.cancelled):
            with gil:
                raise self.error or Cancelled
        if partition_index != 0:
            return 0
        now = get_monotonic_seconds()
        if now > self.next_check_time:
            if self.next_check_time:
                with gil:
                    PyErr_CheckSignals()
                    if self.progress is not None:
                        self.progress(self.stage, atomic_get(&self.completed), self.total)
            self.next_check_time = now + CHECK_INTERVAL
        return 0

    cdef int start_workers(self) except -1:
        self.started = True
        for _ in range(self.size - 1):
            # threading.Thread.start would block until each thread is running.
            try:
                start_new_thread(self.run_worker, ())
            except RuntimeError:  # a resource limit; the running threads claim all partitions
                break
        return 0

    def run_worker(self):
        while not atomic_get(&self.closed):
            try:
                with nogil:
                    self.process_partitions()
            except BaseException as error:
                if atomic_add(&self.failure_count, 1) == 0 and not atomic_get(&self.cancelled):
                    self.error = error
                    atomic_set(&self.cancelled, True)
                atomic_add(&self.unfinished_count, -1)

    cdef int process_partitions(self) except -1 nogil:
        """Claim and run partitions until the pool is closed."""
        cdef Py_ssize_t idle_count = 0, remaining
        while not atomic_get(&self.closed):
            remaining = 0
            if atomic_get(&self.unclaimed_count) > 0:
                remaining = atomic_add(&self.unclaimed_count, -1)
            if remaining > 0:
                (<ParallelTask>self.task).run(self.size - remaining)
                atomic_add(&self.unfinished_count, -1)
                idle_count = 0
            backoff(idle_count)
            idle_count += 1
        return 0

    cdef int wait_for_workers(self, bint interruptible) except -1 nogil:
        cdef Py_ssize_t idle_count = 0
        while atomic_get(&self.unfinished_count):
            backoff(idle_count)
            idle_count += 1
            if interruptible and idle_count > SPIN_COUNT:
                self.check_interrupt(0)
        return 0


cdef inline void backoff(Py_ssize_t idle_count) noexcept nogil:
    """Spin at first, then sleep for 20 µs, then for 1 ms."""
    if idle_count < SPIN_COUNT:
        cpu_relax()
        if idle_count % YIELD_INTERVAL == YIELD_INTERVAL - 1:
            yield_thread()
    else:
        sleep_microseconds(20 if idle_count < SPIN_COUNT + 200 else 1000)
