// What the drivers of the direct and tree methods hand to the inner loops.
#pragma once

#include "points.hpp"

namespace kdefast {

// In the order of the kernel table in kernels.py.
enum class Kernel {
  gaussian,
  epanechnikov,
  uniform,
  triangular,
  biweight,
  triweight,
  tricube,
  cosine,
  exponential
};

// The sums over sources of weight * K(u) / K(0), each wanted to within atol + rtol * sum.
struct Summation {
  Kernel kernel;
  Metric metric;
  double rtol;
  const double* atol;  // One per column of weights.
  bool log;            // Return the logarithm, which must not underflow.
};

// Targets are summed in blocks of at most this many, one bit of a mask each.
constexpr Index kBlockSize = 64;

struct TargetBlock {
  Points points;
  const Index* skip;  // If not null, the source that each target leaves out.
  double* out;        // Column c of target i goes to out[c * out_stride + i].
  Index out_stride;
};

// Sources are whitened a tile at a time, small enough to stay in the first-level cache.
KDEFAST_INLINE Index tile_size(Index dims) { return dims <= 8 ? 256 : dims <= 24 ? 128 : 64; }

// Doubles of working memory that one block needs.
KDEFAST_INLINE Index block_scratch_size(Index dims, Index columns) {
  return (dims + columns + 4) * tile_size(dims) + (2 * dims + 3 * columns) * kBlockSize + dims;
}

// The points [begin, end) of a tree. Its children are the nodes `left` and `left + 1`.
struct Node {
  Index begin;
  Index end;
  Index left;  // Zero for a leaf.
};

struct TreeView {
  const Node* nodes;
  const double* origin;  // Of the frame that the boxes are in.
  const double* boxes;   // Per node, the lowest and then the highest whitened coordinates.
  const double* masses;  // Per node, the total of each column of weights.
};

}  // namespace kdefast
