# Access to a NumPy array of any real dtype, byte order and strides, without a copy.

cdef dict DTYPES = {
    np.dtype(order + name): (code, not np.dtype(order + name).isnative)
    for order in "<>"
    for name, code in {
        "f8": Dtype.FLOAT64, "f4": Dtype.FLOAT32, "f2": Dtype.FLOAT16, "?": Dtype.UINT8,
        "i1": Dtype.INT8, "i2": Dtype.INT16, "i4": Dtype.INT32, "i8": Dtype.INT64,
        "u1": Dtype.UINT8, "u2": Dtype.UINT16, "u4": Dtype.UINT32, "u8": Dtype.UINT64,
    }.items()
}
SUPPORTED_DTYPES = frozenset(DTYPES)


cdef ArrayLayout get_layout(array, bint stacked) except *:
    """Valid while the caller keeps the array alive. If `stacked`, its first axis indexes items."""
    cdef ArrayLayout layout
    cdef Py_buffer view
    layout.dtype, layout.byte_swapped = DTYPES[array.dtype]
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    layout.data, layout.itemsize = <const char*>view.buf, view.itemsize
    layout.item_stride = view.strides[0] if stacked else 0
    layout.row_stride = view.strides[view.ndim - 2] if view.ndim - stacked == 2 else 0
    layout.column_stride = view.strides[view.ndim - 1]
    layout.aligned = (
        (<Py_ssize_t>view.buf | layout.item_stride | layout.row_stride) % layout.itemsize == 0
    )
    PyBuffer_Release(&view)
    return layout
