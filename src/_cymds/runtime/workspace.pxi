# Workspaces, which are allocated once and reused without the GIL.

# Under AddressSanitizer nothing is cached and the padding is poisoned, so that neither hides a bug.
cdef extern from * nogil:
    """
    #ifdef __SANITIZE_ADDRESS__
    #include <sanitizer/asan_interface.h>
    #define SANITIZED 1
    #define poison(start, stop) ASAN_POISON_MEMORY_REGION(start, (char *)(stop) - (char *)(start))
    #else
    #define SANITIZED 0
    #define poison(start, stop)
    #endif
    """
    const bint SANITIZED
    void poison(void* start, void* stop)

# From this many doubles on, NumPy allocates: it requests huge pages, and tracemalloc counts it.
cdef Py_ssize_t MIN_NUMPY_SIZE = 1 << 13
# Arrays up to this size are cached for the next call. If freed, their page faults would take as
# long as a whole fit of 300 samples.
cdef Py_ssize_t MAX_CACHED_SIZE = 0 if SANITIZED else 1 << 18
cdef object array_cache = deque(maxlen=8)


@cython.no_gc
@cython.freelist(32)
cdef class Workspace:
    """A buffer of doubles, aligned to a cache line, that grows on demand."""

    def __dealloc__(self):
        free(self.allocation)
        if self.array is not None and self.size <= MAX_CACHED_SIZE and array_cache is not None:
            array_cache.append(self.array)

    cdef double* reserve(self, Py_ssize_t count) except NULL nogil:
        """Return space for `count` doubles. Growing discards the contents."""
        cdef void* start
        self.offset = 0
        if self.data != NULL and count <= self.size:
            return self.data
        free(self.allocation)
        self.allocation = self.data = NULL
        if count < MIN_NUMPY_SIZE:
            start = self.allocation = malloc((count + 8) * sizeof(double))
            if start == NULL:
                with gil:
                    raise MemoryError
        else:
            with gil:
                self.array = None
                self.array = allocate_array(count + 8)
                start = get_float64_pointer(self.array)
        self.data = <double*>((<size_t>start + 63) & ~(<size_t>63))
        self.size = count
        poison(start, self.data)
        poison(self.data + count, <double*>start + count + 8)
        return self.data

    cdef double* reserve_zeros(self, Py_ssize_t count) except NULL nogil:
        return <double*>memset(self.reserve(count), 0, count * sizeof(double))

    cdef double* take(self, Py_ssize_t count) except NULL nogil:
        """Return the next `count` doubles of the reserved space."""
        self.offset += count
        if self.offset > self.size:
            with gil:
                raise AssertionError("The workspace is smaller than its partitions.")
        return self.data + self.offset - count


cdef allocate_array(Py_ssize_t count):
    for _ in range(len(array_cache)):
        try:
            array = array_cache.popleft()
        except IndexError:  # another thread emptied the cache
            break
        if count <= len(array) <= 2 * count:
            return array
        array_cache.append(array)
    if not fits_in_memory(8.0 * count):
        raise MemoryError(
            f"A workspace of {8e-9 * count:,.2f} GB exceeds the available memory. Request fewer "
            "components or threads."
        )
    return np.empty(count)
