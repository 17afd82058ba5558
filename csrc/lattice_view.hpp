// What the drivers of the binned method hand to the inner loops.
#pragma once

#include "points.hpp"

namespace kdefast {

constexpr int kMaxLatticeDims = 3;

// Stencil rows are padded to whole vectors, so they touch this many nodes along the last axis.
KDEFAST_INLINE constexpr int padded_order(int order) {
  return order == 1 ? 1 : order <= 4 ? 4 : (order + 7) / 8 * 8;
}

// The spline is the B-spline of its order plus multiples of its even derivatives, which keeps its
// support, degree and sign. Its spectrum is sinc(f)^order (1 - f^2)^alias_zeros, for f cycles a
// cell. More zeros would raise the second alias above the first.
KDEFAST_INLINE constexpr int alias_zeros(int order) { return order < 8 ? 1 : order / 2 - 2; }

// A C-ordered array of nodes, and how points attach to it. A point at v = frame(x) - corner, with
// low <= v <= high, touches the nodes floor(v) ... floor(v) + order - 1 along each axis, with the
// weights of the spline of that order. Other points touch nothing.
struct Lattice {
  double* nodes;
  int dims;
  int order;
  Index shape[kMaxLatticeDims];
  Frame frame;
  double corner[kMaxLatticeDims];
  double low[kMaxLatticeDims];
  double high[kMaxLatticeDims];
  // Between cells along the last axis. At padded_order, no two cells' stencils share a row.
  Index cell_stride = 1;
  // The points are known to be within [low, high], and rounding must not drop any.
  bool confines = false;

  KDEFAST_INLINE Index size() const {
    Index nodes_in_all = 1;
    for (int axis = 0; axis < dims; ++axis) nodes_in_all *= shape[axis];
    return nodes_in_all;
  }
};

// Points are located in runs of this many. The loops prefetch one run ahead, so a list of rows must
// be followed by this many more valid ones.
constexpr Index kRunLength = 128;

// The sliding filter makes its outputs in runs of this many.
constexpr Index kFilterRun = 64;

}  // namespace kdefast
