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
                    table.strides[1] // size, NULL)


cdef c.Sources sources_of(const double[:, :] points, const double[:, :] weights) except *:
    if weights is None:
        return c.Sources(points_of(points), c.Points(&unit_weight, points.shape[0], 1, 0, 0, NULL))
    require(weights.shape[0] == points.shape[0])
    return c.Sources(points_of(points), points_of(weights))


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
    cdef int kernel
    cdef Metric metric
    cdef double rtol
    cdef vector[double] atol
    cdef bint log

    def __cinit__(self, int kernel, Metric metric not None, double rtol, atol, bint log):
        self.kernel = kernel
        self.metric = metric
        self.rtol = rtol
        self.atol = atol
        self.log = log

    cdef c.Summation view(self, c.Sources sources, Index target_dims) except *:
        require(sources.points.dims == target_dims)
        require(sources.weights.dims == <Index>self.atol.size())
        return c.Summation(<c.Kernel>self.kernel, self.metric.view(target_dims), self.rtol,
                           self.atol.data(), self.log)


# Scans

def extent(const double[:, :] points, Frame frame=None, double[:, ::1] copy=None):
    cdef c.Frame view = frame_of(frame, points.shape[1])
    cdef vector[double] low, high
    cdef double* copy_to = NULL
    low.resize(points.shape[1])
    high.resize(points.shape[1])
    if copy is not None:
        require(copy.shape[0] == points.shape[1] and copy.shape[1] == points.shape[0])
        copy_to = &copy[0, 0]
    with nogil:
        c.extent(points_of(points), view, low.data(), high.data(), copy_to)
    return low, high


def extent_inside(const double[:, :] points, Frame frame, vector[double] low, vector[double] high):
    cdef c.Region region = c.Region(frame_of(frame, points.shape[1]), low.data(), high.data())
    cdef vector[double] least = low, most = high
    require(low.size() == high.size() == <size_t>points.shape[1])
    with nogil:
        c.extent_inside(points_of(points), region, least.data(), most.data())
    return least, most


def weight_inside(const double[:, :] points, const double[:, :] weights, Frame frame,
                  vector[double] low, vector[double] high, uint8_t[::1] marks=None):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Region region = c.Region(frame_of(frame, points.shape[1]), low.data(), high.data())
    cdef uint8_t* marks_at = NULL
    cdef double weight
    require(low.size() == high.size() == <size_t>points.shape[1] and sources.weights.dims == 1)
    if marks is not None:
        require(marks.shape[0] == points.shape[0])
        marks_at = &marks[0]
    with nogil:
        weight = c.weight_inside(sources, region, marks_at)
    return weight


def moments(const double[:, :] points, const double[:, :] weights, Frame frame):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Frame view = frame_of(frame, points.shape[1])
    require(sources.weights.dims == 1)
    result = np.zeros((points.shape[1] + 1, points.shape[1] + 1))
    cdef double[:, ::1] sums = result
    with nogil:
        c.moments(sources, view, &sums[0, 0])
    return result


# Sums

def direct_sum(Summation summation not None, const double[:, :] points,
               const double[:, :] weights, const double[:, :] targets, const Index[::1] skip):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Summation view = summation.view(sources, targets.shape[1])
    cdef const Index* skipped = skip_of(skip, targets.shape[0])
    result = empty((sources.weights.dims, targets.shape[0]))
    cdef double[:, ::1] out = result
    with nogil:
        c.direct_sum(view, sources, points_of(targets), skipped, &out[0, 0])
    return result


cdef class Tree:
    cdef c.Tree* tree
    cdef readonly object slots

    def __cinit__(self, const double[:, :] points, const double[:, :] weights,
                  Metric metric not None):
        cdef c.Sources sources = sources_of(points, weights)
        cdef c.Metric view = metric.view(points.shape[1])
        self.slots = empty(points.shape[0], np.intp)
        cdef Index[::1] slots = self.slots
        with nogil:
            self.tree = new c.Tree(sources, view, &slots[0])

    def __dealloc__(self):
        del self.tree

    @property
    def size(self):
        return self.tree.size()

    def weights(self):
        cdef c.Points weights = self.tree.sources().weights
        cdef double[:, ::1] stored = <double[:weights.dims, :weights.count]><double*>weights.data
        return np.array(stored)


cdef class Walk:
    cdef readonly Tree sources
    cdef c.Expansions* expansions

    def __cinit__(self, Tree sources not None, double rtol, double farthest, Index most_terms):
        cdef c.Tree* tree = sources.tree
        self.sources = sources
        if most_terms > 0:
            self.expansions = new c.Expansions(tree.node_count(), tree.sources(), rtol, farthest,
                                               most_terms)

    def __dealloc__(self):
        del self.expansions

    def sum(self, Summation summation not None, Tree targets not None, const Index[::1] skip):
        cdef c.Tree* tree = self.sources.tree
        cdef c.Summation view = summation.view(tree.sources(), targets.tree.sources().points.dims)
        cdef const Index* skipped = skip_of(skip, targets.tree.size())
        result = empty((tree.sources().weights.dims, targets.tree.size()))
        cdef double[:, ::1] out = result
        with nogil:
            tree.sum(view, self.expansions, dereference(targets.tree), skipped, &out[0, 0])
        return result

    def rehearse(self, Summation summation not None, Tree targets not None, const Index[::1] skip):
        cdef c.Tree* tree = self.sources.tree
        cdef c.Summation view = summation.view(tree.sources(), targets.tree.sources().points.dims)
        cdef const Index* skipped = skip_of(skip, targets.tree.size())
        cdef c.Work work
        with nogil:
            work = tree.rehearse(view, self.expansions, dereference(targets.tree), skipped)
        return work


def sweep(const double[:, :] points, const double[:, :] weights, Frame frame, shape, radii,
          int power):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Sweep grid
    cdef double weight, chunk_width = 0
    require(points.shape[1] == 2 and sources.weights.dims == 1)
    result = empty(shape)
    cdef double[:, ::1] values = result
    grid.values = &values[0, 0]
    grid.shape = shape
    grid.frame = frame_of(frame, 2)
    grid.radii = radii
    grid.power = power
    with nogil:
        weight = c.sweep(grid, sources, chunk_width)
    return result, weight, chunk_width


# Lattices

def alias_zeros(int order):
    return c.alias_zeros(order)


cdef class Lattice:
    cdef c.Lattice view
    cdef Frame frame
    cdef double[::1] nodes

    def __cinit__(self, double[::1] nodes, shape, int order, Frame frame, corner, low, high):
        cdef Index size = 1
        cdef int axis
        require(1 <= len(shape) <= 3)
        self.nodes = nodes
        self.frame = frame
        self.view.nodes = &nodes[0]
        self.view.dims = len(shape)
        self.view.order = order
        self.view.frame = frame_of(frame, len(shape))
        for axis in range(self.view.dims):
            self.view.shape[axis] = shape[axis]
            self.view.corner[axis] = corner[axis]
            self.view.low[axis] = low[axis]
            self.view.high[axis] = high[axis]
            size *= self.view.shape[axis]
        require(size == nodes.shape[0])

    def spread(self, const double[:, :] points, const double[:, :] weights):
        cdef c.Sources sources = sources_of(points, weights)
        require(points.shape[1] == self.view.dims and sources.weights.dims == 1)
        with nogil:
            c.spread(self.view, sources)

    def block_sums(self, Index block):
        result = empty(self.nodes.shape[0] // <Index>(<double>block ** self.view.dims))
        cdef double[::1] sums = result
        for axis in range(self.view.dims):
            require(self.view.shape[axis] % block == 0)
        with nogil:
            c.block_sums(self.view, block, &sums[0])
        return result

    def gather(self, const double[:, :] points, onto=None):
        cdef bint merge = onto is not None
        result = onto if merge else empty(points.shape[0])
        cdef double[::1] out = result
        require(points.shape[1] == self.view.dims and points.shape[0] == out.shape[0])
        with nogil:
            c.gather(self.view, points_of(points), merge, &out[0])
        return result


def smooth(double[::1] nodes, shape, int axis, const double[::1] taps):
    cdef Index length = shape[axis], inner = 1
    for later in shape[axis + 1:]:
        inner *= later
    require(nodes.shape[0] % (length * inner) == 0 and taps.shape[0] % 2 == 1)
    with nogil:
        c.smooth(&nodes[0], nodes.shape[0] // (length * inner), length, inner, &taps[0],
                 taps.shape[0])
