# Tabulated functions of one variable, and the strides of mean shift.

cdef c.Pieces pieces_of(const double[::1] knots, const double[:, ::1] coefficients) except *:
    require(0 < coefficients.shape[0] == knots.shape[0] - 1 < 1 << 30)
    require(0 < coefficients.shape[1] <= c.kMostPieceTerms)
    return c.Pieces(&knots[0], &coefficients[0, 0], coefficients.shape[0], coefficients.shape[1])


def evaluate_pieces(const double[::1] knots, const double[:, ::1] coefficients, values,
                    Frame frame=None, const double[:, ::1] second=None,
                    const double[::1] factors=None):
    cdef c.Points places = any_points(values)
    cdef c.Addend addend = c.Addend(NULL, NULL)
    cdef c.Pieces pieces = pieces_of(knots, coefficients)
    cdef c.Frame view = frame_of(frame, 1)
    require(places.count > 0 and places.dims == 1)
    if second is not None:
        require(pieces_of(knots, second).terms == pieces.terms)
        require(factors is not None and factors.shape[0] == places.count)
        addend = c.Addend(&second[0, 0], &factors[0])
    result = empty(places.count)
    cdef double[::1] out = result
    with nogil:
        c.evaluate(pieces, addend, places, view, &out[0])
    return result


def solve_pieces(const double[::1] knots, const double[:, ::1] coefficients,
                 const double[::1] levels, values):
    cdef c.Points places = any_points(values)
    cdef c.Pieces pieces = pieces_of(knots, coefficients)
    require(levels.shape[0] == knots.shape[0] and places.count > 0 and places.dims == 1)
    result = empty(places.count)
    cdef double[::1] out = result
    with nogil:
        c.solve(pieces, &levels[0], places, &out[0])
    return result


def move_with_pieces(const double[::1] knots, const double[:, ::1] moves, values):
    cdef c.Points places = any_points(values)
    cdef c.Pieces pieces = pieces_of(knots, moves)
    require(pieces.terms == 4 and places.count > 0 and places.dims == 1)
    result = empty(places.count)
    cdef double[::1] out = result
    with nogil:
        c.move_with_pieces(pieces, places, &out[0])
    return result


def strides(const double[:, :] slopes, Index dims, double damping, double longest, double noise):
    require(slopes.shape[0] > 0 and slopes.shape[1] == dims * (dims + 1) > 0)
    result = empty((dims + 1, slopes.shape[0]))
    cdef double[:, ::1] out = result
    with nogil:
        c.strides(c.Climb(damping, longest, noise), points_of(slopes), dims, &out[0, 0])
    return result
