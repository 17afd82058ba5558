# Telling Python how far a job has got.

cdef extern from "Python.h":
    ctypedef struct PyObject
    PyObject* PyObject_CallMethod(object, const char*, const char*, ...)
    void Py_DecRef(PyObject*)

cdef object this_thread = threading.local()


# Through the C API, an exception stays set until the core has unwound.
cdef bool listener_raised(double share, double seconds) noexcept nogil:
    cdef PyObject* result
    with gil:
        result = PyObject_CallMethod(this_thread, "listener", "dd", share, seconds)
        Py_DecRef(result)
    return result == NULL


def set_listener(listener):
    this_thread.listener = listener
    if listener is None:
        c.set_listener(NULL)
    else:
        c.set_listener(listener_raised)
