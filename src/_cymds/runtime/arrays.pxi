# Typed access to C-contiguous NumPy arrays. A pointer is valid while the caller keeps the array
# alive. This costs a tenth of a typed memoryview; dtypes are asserted in debug builds.

cdef void* get_buffer_pointer(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef double* get_float64_pointer(array) except? NULL:
    assert array.dtype.char == "d"
    return <double*>get_buffer_pointer(array)


cdef Py_ssize_t* get_index_pointer(array) except? NULL:
    assert array.dtype == np.intp
    return <Py_ssize_t*>get_buffer_pointer(array)


cdef uint8_t* get_uint8_pointer(array) except? NULL:
    assert array.dtype.char == "B"
    return <uint8_t*>get_buffer_pointer(array)


cdef MatrixView get_matrix_view(array) except *:
    return MatrixView(get_float64_pointer(array), array.shape[0], array.shape[1])


cdef object copy_to_array(MatrixView matrix, Py_ssize_t column_count):
    array = np.empty((matrix.row_count, column_count))
    cdef double* out = get_float64_pointer(array)
    cdef Py_ssize_t r
    for r in range(matrix.row_count):
        memcpy(out + r * column_count, get_row(matrix, r), column_count * sizeof(double))
    return array


cdef int copy_from_array(MatrixView matrix, Py_ssize_t column_count, array) except -1:
    """Copy an array into `matrix`, and zero the padding of each row."""
    cdef Py_ssize_t r
    array = np.ascontiguousarray(array, np.float64)
    if array.shape != (matrix.row_count, column_count):
        raise ValueError(f"Expected shape {matrix.row_count, column_count}; got {array.shape}.")
    cdef const double* values = get_float64_pointer(array)
    for r in range(matrix.row_count):
        memset(get_row(matrix, r), 0, pad_length(column_count) * sizeof(double))
        memcpy(get_row(matrix, r), values + r * column_count, column_count * sizeof(double))
    return 0


cdef void copy_upper_to_lower(MatrixView matrix, double factor, bint average) noexcept nogil:
    """Set the lower triangle to `factor` times the upper, after averaging the two if `average`."""
    cdef Py_ssize_t n = matrix.row_count, stride = matrix.stride, band, left, i, j
    cdef double* data = matrix.data
    # Eight rows at a time cannot evict each other from the cache, whatever the stride.
    for band in range((n + 255) // 256):
        for left in range(min(32 * band + 32, (n + 7) // 8)):
            for i in range(256 * band, min(256 * band + 256, n)):
                for j in range(8 * left, min(8 * left + 8, i)):
                    if average:
                        data[j * stride + i] = (data[j * stride + i] + data[i * stride + j]) / 2
                    data[i * stride + j] = factor * data[j * stride + i]
