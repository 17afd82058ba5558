# The direct, tree, stamps, sweep and cells methods.

def direct_sum(Summation summation not None, points, const double[:, :] weights, targets,
               const Index[::1] skip, const double[::1] source_squeezes=None,
               const double[::1] target_squeezes=None):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Points places = any_points(targets)
    cdef c.Summation view = summation.view(sources, places.dims)
    cdef const Index* skipped = skip_of(skip, places.count)
    require(places.count > 0)
    squeeze(sources.points, source_squeezes)
    squeeze(places, target_squeezes)
    result = empty((summation.outputs(places.dims), places.count))
    cdef double[:, ::1] out = result
    with nogil:
        c.direct_sum(view, sources, places, skipped, &out[0, 0])
    return result


cdef class Tree:
    cdef c.Tree* tree
    cdef readonly object slots

    def __cinit__(self, points, const double[:, :] weights,
                  Metric metric not None, const double[::1] squeezes=None, bint merges=True):
        cdef c.Sources sources = sources_of(points, weights)
        cdef c.Metric view = metric.view(sources.points.dims)
        squeeze(sources.points, squeezes)
        self.slots = empty(sources.points.count, np.intp)
        cdef Index[::1] slots = self.slots
        with nogil:
            self.tree = new c.Tree(sources, view, merges, &slots[0])

    def __dealloc__(self):
        del self.tree

    @property
    def size(self):
        return self.tree.size()

    def weights(self):
        cdef c.Points weights = self.tree.sources().weights
        cdef double[:, ::1] stored = <double[:weights.dims, :weights.count]><double*>weights.data
        return np.array(stored)

    def radii_holding(self, Metric metric not None, Tree targets not None, double weight):
        cdef Index dims = self.tree.sources().points.dims
        cdef c.Metric view = metric.view(dims)
        require(targets.tree.sources().points.dims == dims)
        result = empty(targets.tree.size())
        cdef double[::1] out = result
        with nogil:
            c.radii_holding(dereference(self.tree), view, dereference(targets.tree), weight, &out[0])
        return result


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
        result = empty((summation.outputs(tree.sources().points.dims), targets.tree.size()))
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


def stamp(Summation summation not None, points, const double[:, :] weights, axes, steps,
          double reach, extents):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Summation view = summation.view(sources, len(axes))
    cdef c.StampGrid grid
    cdef const double[::1] nodes
    cdef Index size = 1
    require(len(axes) <= c.kMaxStampDims and sources.weights.dims == 1)
    for axis in range(len(axes)):
        nodes = axes[axis]
        grid.axes[axis] = &nodes[0]
        grid.shape[axis] = nodes.shape[0]
        grid.per_step[axis] = 1 / steps[axis]
        grid.extents[axis] = extents[axis]
        require(0 < grid.per_step[axis] < 1e301 and grid.extents[axis] < 1e10)
        size *= nodes.shape[0]
    result = np.zeros((1, size))
    cdef double[:, ::1] values = result
    grid.values = &values[0, 0]
    grid.dims = len(axes)
    grid.reach = reach
    with nogil:
        c.stamp(view, grid, sources)
    return result


def sweep(points, const double[:, :] weights, Frame frame, shape, radii, int power):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Sweep grid
    cdef double weight, chunk_width = 0
    require(sources.points.dims == 2 and sources.weights.dims == 1)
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


def cell_moments(points, const double[:, :] weights, Frame frame, double shift, Index count, starts):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Cells cells
    require(sources.points.dims == sources.weights.dims == 1)
    require(0 < len(starts) <= c.kMostParts and 0 < count < 1 << 28)
    result = empty((count, len(starts), c.kCellMoments))
    cdef double[:, :, ::1] moments = result
    cells.moments = &moments[0, 0, 0]
    cells.count = count
    cells.parts = len(starts)
    for part, start in enumerate(starts):
        cells.starts[part] = start
    cells.frame = frame_of(frame, 1)
    cells.shift = shift
    with nogil:
        c.cell_moments(cells, sources)
    return result


def sum_windows(const double[::1] values, Index stride, const double[::1] taps):
    require(stride > 0 and values.shape[0] >= taps.shape[0])
    result = empty((values.shape[0] - taps.shape[0]) // stride + 1)
    cdef double[::1] out = result
    with nogil:
        c.sum_windows(&values[0], stride, &taps[0], taps.shape[0], &out[0], out.shape[0])
    return result
