# The tiles of a sketch.

def place_in_pool(const double[:, :] keys, steps, double side, double pitch,
                  const double[:, :] points):
    cdef c.Pool pool
    cdef Index absent
    require(keys.shape[0] > 0 and points.shape[0] > 0)
    require(len(steps) == keys.shape[1] == points.shape[1] <= 3)
    pool.keys, pool.side, pool.pitch = points_of(keys), side, pitch
    for axis, step in enumerate(steps):
        pool.steps[axis] = step
    result = empty((points.shape[1], points.shape[0]))
    cdef double[:, ::1] out = result
    with nogil:
        absent = c.place_in_pool(pool, points_of(points), &out[0, 0])
    return result.T, absent
