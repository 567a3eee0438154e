# The range of 64-bit integers, which float64 may not represent.

def has_large_integers(array):
    """Whether a 64-bit integer array may have a magnitude of 2⁵³ or more."""
    cdef Py_buffer view
    cdef uint64_t bits = 0, offset = 1ULL << 52 if array.dtype.kind == "i" else 0
    cdef const uint64_t* values
    cdef Py_ssize_t index
    if not (array.flags.forc and array.flags.aligned and array.dtype.isnative):
        return bool(array.size) and max(-int(array.min()), int(array.max())) >= 2**52
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    values = <const uint64_t*>view.buf
    with nogil:
        for index in range(view.len // 8):
            bits |= values[index] + offset
    PyBuffer_Release(&view)
    return bits >> 53 != 0
