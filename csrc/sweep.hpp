// The kernel (1 - r^2)^power on a 2-D grid, by a sweep along each of its rows.
//
// Along a row, a source adds one polynomial to a run of nodes. So its coefficients are added where
// the run starts and taken off where it ends, and a running sum gives every node's polynomial.
#pragma once

#include "points.hpp"

namespace kdefast {

struct Sweep {
  double* values;  // C-ordered.
  Index shape[2];
  Frame frame;      // To the grid's indices.
  double radii[2];  // Of the support, in nodes.
  int power;        // 1, 2 or 3.
};

// Sources that lie close together are swept this many at a time, which keeps rounding local.
constexpr Index kSweepChunk = 256;
constexpr Index kSweepTerms = 8;  // Seven coefficients, and a count of the runs.
// Neighbouring sources change the same nodes. Each of this many has its own copy of a row's
// changes, so that it need not wait for the last one's store.
constexpr int kSweepCopies = 4;

// Overwrites the values. Returns a bound on the weight that has been swept past any one node, and
// writes the width, in nodes, within which the sources of a chunk lie.
double sweep(const Sweep& grid, const Sources& sources, double& chunk_width);

}  // namespace kdefast
