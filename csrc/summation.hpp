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
  exponential,
  tabulated  // Zero past r = 1, and linear between the kTableCells + 1 values up to there.
};

constexpr Index kTableCells = 1 << 16;

// The sums over sources of weight * K(u) / K(0), each wanted to within atol + rtol * sum.
struct Summation {
  Kernel kernel;
  Metric metric;
  double rtol;
  const double* atol;   // One per column of weights.
  bool log;             // Return the logarithm, which must not underflow.
  const double* table;  // Of the tabulated kernel.
  // Above zero there is one column and no squeeze. Its sum is followed by the d of its gradient
  // with respect to u and, for order 2, the d * d of its Hessian. In log mode they are over the
  // sum.
  int order;

  KDEFAST_INLINE Index outputs(Index dims, Index columns) const {
    return columns + (order > 0) * dims + (order > 1) * dims * dims;
  }
};

// Targets are summed in blocks of at most this many, one bit of a mask each.
constexpr Index kBlockSize = 64;

// Targets take their turn against a tile this many at a time, which shares the loads of sources.
constexpr int kGroup = 4;

struct TargetBlock {
  Points points;
  const Index* skip;  // If not null, the source that each target leaves out.
  double* out;        // Output c of target i goes to out[c * out_stride + i], unless null.
  Index out_stride;
};

// Sources are whitened a tile at a time, which stays in the cache while a block of targets meets
// it.
KDEFAST_INLINE constexpr Index tile_size(Index dims) {
  return dims <= 16 ? 256 : dims <= 64 ? 128 : 64;
}

// Where one block keeps its arrays in its working memory. loops/block.hpp says what they hold.
struct ScratchLayout {
  Index tile, tile_weights, tile_norms, distances;
  Index coordinates, tree_coordinates, slack, sums, carries, spent, shifts, variables, target_rows;
  Index anchor, centre;
  Index size = 0;  // In doubles.

  KDEFAST_INLINE ScratchLayout(Index dims, Index outputs) {
    const Index capacity = tile_size(dims);
    tile = take(dims * capacity);
    tile_weights = take(outputs * capacity);
    tile_norms = take(capacity);
    distances = take(kGroup * capacity);
    coordinates = take(dims * kBlockSize);
    tree_coordinates = take(dims * kBlockSize);
    slack = take(kBlockSize);
    sums = take(outputs * kBlockSize);
    carries = take(outputs * kBlockSize);
    spent = take(outputs * kBlockSize);
    shifts = take(kBlockSize);
    variables = take((dims + 1) * kBlockSize);
    target_rows = take((dims + 1) * kBlockSize);
    anchor = take(dims);
    centre = take(dims);
  }

  KDEFAST_INLINE Index take(Index count) { return (size += count) - count; }
};

// The points [begin, end) of a tree. Its children are the nodes `left` and `left + 1`.
struct Node {
  Index begin;
  Index end;
  Index left;  // Zero for a leaf.
};

constexpr int kMostOrders = 32;  // Of a series.
// Polynomials recurse once per variable, and in more dimensions no series is short enough to help.
constexpr Index kMostSeriesDims = 32;

struct ExpansionsView {
  // Per node; null until made, and then set atomically. See loops/clusters.hpp.
  double** summaries;
  double** coefficients;
  const Index* term_counts;
  double rtol;
  double farthest;  // In bandwidths, between a source and a target that orders are chosen for.
  double terms_per_source;  // The most that a node's series may have.
  Index most_terms;

  // The monomials of degree below `order`.
  KDEFAST_INLINE Index term_count(Index variables, int order) const {
    return term_counts[variables * (kMostOrders + 1) + order];
  }
};

struct TreeView {
  const Node* nodes;
  const double* origin;  // Of the frame that the boxes are in.
  const double* boxes;   // Per node, the lowest and then the highest whitened coordinates.
  const double* masses;  // Per node, the total of each column of weights.
  const ExpansionsView* expansions;  // Null for none.
  bool is_rehearsal;  // Only the work is wanted, so series are neither made nor evaluated.
};

// What some sums took, for the planner.
struct Work {
  double visits;  // Lanes that measured their distance to a node.
  double loads;   // Sources read into a tile.
  double tiles;   // Targets that met a tile.
  double pairs;
  double fits;          // Lanes that bounded the error of a series.
  double terms;         // Of series, evaluated.
  double coefficients;  // Sources times terms of the series used, once for each target that did.
};

}  // namespace kdefast
