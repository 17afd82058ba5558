# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: auto_pickle=False
"""The binding of the C++ core: it lends out arrays and releases the GIL. See _core.pyi."""

import os
import threading

import numpy as np

from cython.operator cimport dereference
from libc.stdint cimport uint8_t
from libcpp cimport bool
from libcpp.vector cimport vector

from kdefast cimport _csrc as c
from kdefast._csrc cimport Index

cdef extern from "Python.h":
    int PyErr_CheckSignals()
    unsigned long PyThread_get_thread_ident() nogil

# Interruption. Python runs signal handlers on its main thread only, so no other asks for the GIL.

cdef unsigned long main_thread = threading.main_thread().ident


def _adopt_main_thread():
    global main_thread
    main_thread = PyThread_get_thread_ident()


cdef bool handler_raised() noexcept nogil:
    if PyThread_get_thread_ident() != main_thread:
        return False
    with gil:
        return PyErr_CheckSignals() != 0


c.set_interrupt_poll(handler_raised)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_adopt_main_thread)


BLOCK_SIZE = c.kBlockSize
TABLE_CELLS = c.kTableCells
MOST_STAMP_DIMS = c.kMaxStampDims
STAMP_SLACK = c.kStampSlack


def thread_count():
    return c.threads_for(1e300)


def simd_levels():
    return [c.simd_level_name(level).decode() for level in range(c.simd_level_count())]


def use_simd_level(name):
    c.use_simd_level(simd_levels().index(name))


# Views

cdef object empty = np.empty
cdef double unit_weight = 1


cdef c.Points points_of(const double[:, :] table) noexcept nogil:
    cdef Index size = sizeof(double)
    return c.Points(&table[0, 0], table.shape[0], table.shape[1], table.strides[0] // size,
                    table.strides[1] // size, NULL, NULL, c'f', size)


include "_binding/tables.pxi"


cdef c.Sources sources_of(points, const double[:, :] weights) except *:
    cdef c.Points view = any_points(points)
    require(view.count > 0)
    if weights is None:
        return c.Sources(
            view, c.Points(&unit_weight, view.count, 1, 0, 0, NULL, NULL, c'f', sizeof(double)))
    require(weights.shape[0] == view.count)
    return c.Sources(view, points_of(weights))


cdef int squeeze(c.Points& points, const double[::1] squeezes) except -1:
    if squeezes is not None:
        require(squeezes.shape[0] == points.count)
        points.squeezes = &squeezes[0]
    return 0


cdef const Index* skip_of(const Index[::1] skip, Index count) except? NULL:
    if skip is None:
        return NULL
    require(skip.shape[0] == count)
    return &skip[0]


cdef int require(bint shapes_agree) except -1:
    if not shapes_agree:
        raise ValueError("the core was given arrays whose shapes do not agree")
    return 0


cdef class Frame:
    cdef vector[double] origin, matrix

    def __cinit__(self, origin, matrix):
        self.origin = origin
        self.matrix = matrix


cdef c.Frame frame_of(Frame frame, size_t dims) except *:
    if frame is None:
        return c.Frame(NULL, NULL, True)
    require(frame.origin.size() == dims and frame.matrix.size() in (dims, dims * dims))
    return c.Frame(frame.origin.data(), frame.matrix.data(), frame.matrix.size() == dims)


cdef class Metric:
    cdef vector[double] whitening
    cdef double radius, rounding

    def __cinit__(self, whitening, double radius, double rounding):
        self.whitening = whitening
        self.radius = radius
        self.rounding = rounding

    cdef c.Metric view(self, size_t dims) except *:
        require(self.whitening.size() in (dims, dims * dims))
        return c.Metric(self.whitening.data(), self.whitening.size() == dims, self.radius,
                        self.rounding)


cdef class Summation:
    cdef int kernel, order
    cdef Metric metric
    cdef double rtol
    cdef vector[double] atol
    cdef bint log
    cdef const double[::1] table

    def __cinit__(self, int kernel, Metric metric not None, double rtol, atol, bint log,
                  const double[::1] table=None, int order=0):
        require(order == 0 or (0 < order <= 2 and len(atol) == 1))
        self.order = order
        require(table is None or table.shape[0] == c.kTableCells + 1)
        self.table = table
        self.kernel = kernel
        self.metric = metric
        self.rtol = rtol
        self.atol = atol
        self.log = log

    cdef c.Summation view(self, c.Sources sources, Index target_dims) except *:
        require(sources.points.dims == target_dims)
        require(sources.weights.dims == <Index>self.atol.size())
        cdef const double* table = NULL
        if self.table is not None:
            table = &self.table[0]
        return c.Summation(<c.Kernel>self.kernel, self.metric.view(target_dims), self.rtol,
                           self.atol.data(), self.log, table, self.order)

    cdef Index outputs(self, Index dims) noexcept:
        return self.atol.size() + (self.order > 0) * dims + (self.order > 1) * dims * dims


include "_binding/listening.pxi"
include "_binding/scans.pxi"
include "_binding/sums.pxi"
include "_binding/lattices.pxi"
include "_binding/boxes.pxi"
include "_binding/distributions.pxi"
include "_binding/pools.pxi"
