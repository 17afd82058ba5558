// Moving weights from points to the nodes of a lattice, and values back.
#pragma once

#include "lattice_view.hpp"

namespace kdefast {

// Adds the sources' one column of weights to the nodes.
void spread(const Lattice& lattice, const Sources& sources);

// Interpolates the nodes at each point; NaN for a point that touches nothing.
void gather(const Lattice& lattice, const Points& points, double* out);

}  // namespace kdefast
