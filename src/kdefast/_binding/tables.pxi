# Points of any real type, read where they lie.

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBUF_RECORDS_RO, PyBUF_WRITABLE, PyBuffer_Release,
    PyObject_CheckBuffer, PyObject_GetBuffer
)

cdef extern from "Python.h":
    const bint PY_LITTLE_ENDIAN


cdef c.Points any_points(table) except *:
    """Of an array or a `Narrow`. The view is good for as long as the caller holds that."""
    cdef Py_buffer view
    cdef Index size
    cdef char kind
    PyObject_GetBuffer(table if PyObject_CheckBuffer(table) else table.stored, &view,
                       PyBUF_RECORDS_RO)
    try:
        size, kind = view.itemsize, kind_of(view.format)
        require(view.ndim == 2)
        return c.Points(view.buf, view.shape[0], view.shape[1], view.strides[0] // size,
                        view.strides[1] // size, NULL, NULL, kind, size)
    finally:
        PyBuffer_Release(&view)


cdef double* doubles(array, Index* count, int flags=PyBUF_WRITABLE) except NULL:
    """Of a flat array, for as long as the caller holds it. A memoryview takes longer to make."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | flags)
    try:
        require(view.ndim == 1 and view.format[0] == c'd' and view.len > 0)
        count[0] = view.shape[0]
        return <double*>view.buf
    finally:
        PyBuffer_Release(&view)


cdef char kind_of(const char* format) except 0:
    if format[0] in b"@=" or format[0] == (c'<' if PY_LITTLE_ENDIAN else c'>'):
        format += 1
    if format[0] in b"df":
        return c'f'
    if format[0] in b"bhilq":
        return c'i'
    if format[0] in b"BHILQ":
        return c'u'
    raise ValueError("the core was given an array of a type that it cannot read")
