# Single passes over a point set.

def extent(points, Frame frame=None, double[:, ::1] copy=None):
    cdef c.Points places = any_points(points)
    cdef c.Frame view = frame_of(frame, places.dims)
    cdef vector[double] low, high
    cdef double* copy_to = NULL
    low.resize(places.dims)
    high.resize(places.dims)
    if copy is not None:
        require(copy.shape[0] == places.dims and copy.shape[1] == places.count)
        copy_to = &copy[0, 0]
    with nogil:
        c.extent(places, view, low.data(), high.data(), copy_to)
    return low, high


def extent_inside(points, Frame frame, vector[double] low, vector[double] high):
    cdef c.Points places = any_points(points)
    cdef c.Region region = c.Region(frame_of(frame, places.dims), low.data(), high.data())
    cdef vector[double] least = low, most = high
    require(low.size() == high.size() == <size_t>places.dims)
    with nogil:
        c.extent_inside(places, region, least.data(), most.data())
    return least, most


def weight_inside(points, const double[:, :] weights, Frame frame,
                  vector[double] low, vector[double] high, uint8_t[::1] marks=None):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Region region = c.Region(frame_of(frame, sources.points.dims), low.data(), high.data())
    cdef uint8_t* marks_at = NULL
    cdef double weight
    require(low.size() == high.size() == <size_t>sources.points.dims and sources.weights.dims == 1)
    if marks is not None:
        require(marks.shape[0] == sources.points.count)
        marks_at = &marks[0]
    with nogil:
        weight = c.weight_inside(sources, region, marks_at)
    return weight


def slabs(column, const double[:, :] weights, vector[double] lows, vector[double] highs):
    cdef c.Sources sources = sources_of(column, weights)
    cdef bint is_weighted = weights is not None
    cdef vector[c.Slab] found
    require(sources.points.dims == sources.weights.dims == 1 and lows.size() == highs.size())
    with nogil:
        found = c.slabs(sources, is_weighted, lows, highs)
    return [arrays_of(found[i], is_weighted) for i in range(found.size())]


cdef arrays_of(c.Slab& slab, bint is_weighted):
    rows = empty((1 + is_weighted, slab.size()))
    cdef double[:, ::1] view = rows
    below = slab.copy_to(&view[0, 0], &view[is_weighted, 0])
    return rows[0], rows[1] if is_weighted else None, below


def moments(points, const double[:, :] weights, Frame frame):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Frame view = frame_of(frame, sources.points.dims)
    require(sources.weights.dims == 1)
    result = np.zeros((sources.points.dims + 1, sources.points.dims + 1))
    cdef double[:, ::1] sums = result
    with nogil:
        c.moments(sources, view, &sums[0, 0])
    return result
