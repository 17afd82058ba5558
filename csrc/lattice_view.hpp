// What the drivers of the binned method hand to the inner loops.
#pragma once

#include "points.hpp"

namespace kdefast {

constexpr int kMaxLatticeDims = 3;

// Stencil rows are padded to whole vectors, so they touch this many nodes along the last axis.
KDEFAST_INLINE constexpr int padded_order(int order) {
  return order == 1 ? 1 : order <= 4 ? 4 : (order + 7) / 8 * 8;
}

// A C-ordered array of nodes, and how points attach to it. A point at v = frame(x) - corner, with
// low <= v <= high, touches the nodes floor(v) ... floor(v) + order - 1 along each axis, with the
// weights of the B-spline of that order. Other points touch nothing.
struct Lattice {
  double* nodes;
  int dims;
  int order;
  Index shape[kMaxLatticeDims];
  Frame frame;
  double corner[kMaxLatticeDims];
  double low[kMaxLatticeDims];
  double high[kMaxLatticeDims];

  KDEFAST_INLINE Index size() const {
    Index nodes_in_all = 1;
    for (int axis = 0; axis < dims; ++axis) nodes_in_all *= shape[axis];
    return nodes_in_all;
  }
};

// The sliding filter makes its outputs in runs of this many.
constexpr Index kFilterRun = 64;

}  // namespace kdefast
