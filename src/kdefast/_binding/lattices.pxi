# Lattices, and what is done to their nodes.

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

    def spread(self, points, const double[:, :] weights):
        cdef c.Sources sources = sources_of(points, weights)
        require(sources.points.dims == self.view.dims and sources.weights.dims == 1)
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

    def gather(self, points, result=None, int mode=0):
        cdef c.Points places = any_points(points)
        if result is None:
            result = empty(places.count)
        cdef double[::1] out = result
        require(places.dims == self.view.dims and places.count == out.shape[0])
        with nogil:
            c.gather(self.view, places, <c.Gathering>mode, &out[0])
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


def smooth(double[::1] nodes, shape, int axis, const double[::1] taps):
    cdef Index length = shape[axis], inner = 1
    for later in shape[axis + 1:]:
        inner *= later
    require(nodes.shape[0] % (length * inner) == 0 and taps.shape[0] % 2 == 1)
    with nogil:
        c.smooth(&nodes[0], nodes.shape[0] // (length * inner), length, inner, &taps[0],
                 taps.shape[0])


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
