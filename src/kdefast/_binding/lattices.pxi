# Lattices, and what is done to their nodes.

def alias_zeros(int order):
    return c.alias_zeros(order)


cdef class Lattice:
    cdef c.Lattice view
    cdef Frame frame
    cdef object nodes
    cdef Index size

    def __cinit__(self, nodes, shape, int order, Frame frame, corner, low, high):
        cdef Index size = 1
        cdef int axis
        require(1 <= len(shape) <= 3)
        self.nodes = nodes
        self.frame = frame
        self.view.nodes = doubles(nodes, &self.size)
        self.view.dims = len(shape)
        self.view.order = order
        self.view.frame = frame_of(frame, len(shape))
        for axis in range(self.view.dims):
            self.view.shape[axis] = shape[axis]
            self.view.corner[axis] = corner[axis]
            self.view.low[axis] = low[axis]
            self.view.high[axis] = high[axis]
            size *= self.view.shape[axis]
        require(size == self.size)

    def spread(self, points, const double[:, :] weights):
        cdef c.Sources sources = sources_of(points, weights)
        require(sources.points.dims == self.view.dims and sources.weights.dims == 1)
        with nogil:
            c.spread(self.view, sources)

    def block_sums(self, Index block):
        cdef Index count = self.size // <Index>(<double>block ** self.view.dims)
        result = empty(count)
        cdef double* sums = doubles(result, &count)
        for axis in range(self.view.dims):
            require(self.view.shape[axis] % block == 0)
        with nogil:
            c.block_sums(self.view, block, sums)
        return result

    def gather(self, points, result=None, int mode=0):
        cdef c.Points places = any_points(points)
        if result is None:
            result = empty(places.count)
        cdef Index count = 0
        cdef double* out = doubles(result, &count)
        require(places.dims == self.view.dims and places.count == count)
        with nogil:
            c.gather(self.view, places, <c.Gathering>mode, out)
        return result


def blur(points, const double[:, :] weights,
         const double[::1] squeezes not None, Frame frame, corner, shape, double widest,
         double kept, double reach, bint is_precise):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Blur lattice
    require(len(shape) == sources.points.dims <= 3 and sources.weights.dims == 1)
    squeeze(sources.points, squeezes)
    result = empty(shape)
    cdef double[::1] nodes = result.reshape(-1)
    lattice.nodes = &nodes[0]
    for axis, length in enumerate(shape):
        lattice.shape[axis] = length
        lattice.corner[axis] = corner[axis]
    lattice.frame = frame_of(frame, sources.points.dims)
    lattice.widest, lattice.kept, lattice.reach = widest, kept, reach
    lattice.is_precise = is_precise
    with nogil:
        c.blur(lattice, sources)
    return result


def smooth(nodes, shape, int axis, taps):
    cdef Index length = shape[axis], inner = 1, size = 0, tap_count = 0
    cdef double* values = doubles(nodes, &size)
    cdef const double* weights = doubles(taps, &tap_count, 0)
    for later in shape[axis + 1:]:
        inner *= later
    require(size % (length * inner) == 0 and tap_count % 2 == 1)
    with nogil:
        c.smooth(values, size // (length * inner), length, inner, weights, tap_count)


def hermite_sums(const double[::1] weights, int dims, Index extent, vector[double] whitening,
                 double reach, int order):
    require(dims > 0 and order >= 0 and whitening.size() == <size_t>(dims * dims))
    require(weights.shape[0] == (extent + 1) * (2.0 * extent + 1) ** (dims - 1))
    result = np.zeros(<Index>((order + 1.0) ** dims))
    cdef double[::1] sums = result
    with nogil:
        c.hermite_sums(c.LagTable(&weights[0], dims, extent),
                       c.HermiteSums(whitening.data(), reach, order, &sums[0]))
    return result
