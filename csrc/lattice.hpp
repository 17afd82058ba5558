// Moving weights from points to the nodes of a lattice, and values back.
#pragma once

#include "lattice_view.hpp"

namespace kdefast {

// Sets the nodes to what they receive of the sources' one column of weights.
void spread(const Lattice& lattice, const Sources& sources);

// What becomes of the value that a point has.
enum class Gathering {
  write,    // It is replaced, by NaN if the point touches nothing.
  replace,  // It is replaced if the point touches the lattice.
  add       // It is added to.
};

// Interpolates the nodes at each point.
void gather(const Lattice& lattice, const Points& points, Gathering mode, double* out);

// Writes the sums over cubes of `block` nodes a side, which divides the lattice's shape.
void block_sums(const Lattice& lattice, Index block, double* sums);

}  // namespace kdefast
