// Moving weights from points to the nodes of a lattice, and values back.
#pragma once

#include "lattice_view.hpp"

namespace kdefast {

// Sets the nodes to what they receive of the sources' one column of weights.
void spread(const Lattice& lattice, const Sources& sources);

// Interpolates the nodes at each point; a point that touches nothing gets NaN or, with `merge`,
// keeps the value that it has.
void gather(const Lattice& lattice, const Points& points, bool merge, double* out);

// Writes the sums over cubes of `block` nodes a side, which divides the lattice's shape.
void block_sums(const Lattice& lattice, Index block, double* sums);

}  // namespace kdefast
