// Finding points' places in a pool of tiles, which stands for a lattice without an end.
#pragma once

#include "lattice_view.hpp"

namespace kdefast {

// The tile with the key k starts at k * side * step on each axis. In the pool, tiles are stacked
// along the first axis, `pitch` nodes apart.
struct Pool {
  Points keys;  // Whole numbers, one row for each tile.
  double steps[kMaxLatticeDims];
  double side;
  double pitch;
};

// Writes coordinate a of point i in the pool, in steps, to out[a * count + i]. For a point whose
// tile is not there, the first is -1. Returns how many of those there are.
Index place_in_pool(const Pool& pool, const Points& points, double* out);

}  // namespace kdefast
