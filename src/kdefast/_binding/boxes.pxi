# The mass in a box.

TAIL_TERMS = c.kTailTerms
MOST_NODES = c.kMostNodes


cdef class Radial:
    cdef c.Radial view
    cdef object arrays

    def __cinit__(self, int kernel, const double[:, ::1] correlations not None,
                  const double[:, ::1] tail not None, double cells_per_unit, bint is_planar,
                  const double[:, ::1] rules not None):
        require(correlations.shape[0] == correlations.shape[1] == 3)
        require(tail.shape[0] > 0 and tail.shape[1] == c.kTailTerms)
        require(rules.shape[0] == c.kMostNodes and rules.shape[1] == 2 * c.kMostNodes)
        self.arrays = correlations, tail, rules
        self.view = c.Radial(<c.Kernel>kernel, &correlations[0, 0], &tail[0, 0], tail.shape[0],
                             cells_per_unit, is_planar, &rules[0, 0])


def box_mass(points, const double[:, :] weights, const double[::1] widths,
             vector[double] low, vector[double] high, vector[double] scales, Radial radial,
             double tolerance):
    cdef c.Sources sources = sources_of(points, weights)
    cdef c.Box box = c.Box(low.data(), high.data(), scales.data(), NULL, tolerance)
    cdef const c.Radial* view = NULL
    cdef double mass
    require(low.size() == high.size() == scales.size() == <size_t>sources.points.dims)
    if widths is not None:
        require(widths.shape[0] == sources.points.count)
        box.widths = &widths[0]
    if radial is not None:
        require(sources.points.dims <= 3 - radial.view.is_planar)
        view = &radial.view
    with nogil:
        mass = c.box_mass(sources, box, view)
    return mass
