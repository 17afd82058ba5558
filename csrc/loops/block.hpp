// The running sums of one block of targets, and the tile of sources that is being added to them.
#pragma once

#include "interrupt.hpp"
#include "profiles.hpp"
#include "transform.hpp"

namespace kdefast::KDEFAST_LEVEL {

using Mask = std::uint64_t;  // One bit per target of a block.

KDEFAST_INLINE int pop_target(Mask& targets) {
  const int first = __builtin_ctzll(targets);
  targets &= targets - 1;
  return first;
}

// Calls body(first target, its lanes' bits) for each vector that holds one of the targets.
KDEFAST_INLINE void for_vectors(Mask targets, auto body) {
  constexpr Mask kOneVector = (1 << kLanes) - 1;
  while (targets) {
    const Index i = __builtin_ctzll(targets) / kLanes * kLanes;
    body(i, targets >> i & kOneVector);
    targets &= ~(kOneVector << i);
  }
}

constexpr Index kFewDims = 3;

struct Block {
  const Summation& summation;
  const Sources& sources;
  const TargetBlock& targets;
  const Index dims, columns, outputs, tile_capacity;

  // Views of the scratch memory. These have rows of tile_capacity:
  double *tile, *tile_weights, *tile_norms, *distances;
  // These have rows of kBlockSize:
  double* coordinates;       // In `frame`, as the tile is.
  double* tree_coordinates;  // In the frame of the tree's boxes.
  double* slack;             // Bounds the rounding of those.
  double *sums, *carries;    // Compensated: a sum is sums[i] + carries[i].
  double* spent;             // Of the error allowed, by the nodes dropped or expanded.
  // Sums are relative to the kernel at this key. In log mode it is the nearest source's, unless
  // that is near enough to need no shift; it is infinite until a source has been seen.
  double* shifts;
  double* variables;    // Of a series.
  double* target_rows;  // Per target, its coordinates; by products, -2 times them and their norm.
  double *anchor, *centre;  // One point each.

  Frame frame{};
  bool by_products = false;
  Work work{};

  Block(const Summation& summation, const Sources& sources, const TargetBlock& targets,
        double* scratch, bool shifted)
      : summation(summation),
        sources(sources),
        targets(targets),
        dims(sources.points.dims),
        columns(sources.weights.dims),
        outputs(summation.outputs(dims, columns)),
        tile_capacity(tile_size(dims)) {
    const ScratchLayout at(dims, outputs);
    tile = scratch + at.tile;
    tile_weights = scratch + at.tile_weights;
    tile_norms = scratch + at.tile_norms;
    distances = scratch + at.distances;
    coordinates = scratch + at.coordinates;
    tree_coordinates = scratch + at.tree_coordinates;
    slack = scratch + at.slack;
    sums = scratch + at.sums;
    carries = scratch + at.carries;
    spent = scratch + at.spent;
    shifts = scratch + at.shifts;
    variables = scratch + at.variables;
    target_rows = scratch + at.target_rows;
    anchor = scratch + at.anchor;
    centre = scratch + at.centre;
    for (Index i = at.coordinates; i < at.shifts; ++i) scratch[i] = 0;
    for (Index i = 0; i < kBlockSize; i += kLanes)
      store(shifts + i, broadcast(shifted ? kInfinity : 0));
  }

  Mask all_targets() const { return ~Mask{0} >> (kBlockSize - targets.points.count); }

  // Whitens the targets about the first of `waiting`, and returns those of them that are within
  // `reach` of it, where rounding is still harmless.
  Mask anchor_first(Mask waiting, double reach, bool use_products) {
    const int first = __builtin_ctzll(waiting);
    for (Index axis = 0; axis < dims; ++axis) anchor[axis] = targets.points.at(first, axis);
    by_products = use_products;
    frame = summation.metric.about(anchor);
    if (by_products) frame.origin = anchor;
    transform(targets.points, frame, coordinates, kBlockSize);

    Mask near = 0;
    for_vectors(waiting, [&](Index i, Mask lanes) {
      Vector norm{};
      for (Index axis = 0; axis < dims; ++axis) {
        const Vector u = load(coordinates + axis * kBlockSize + i);
        norm += u * u;
      }
      const double radius = summation.metric.radius;
      if (frame.origin) lanes &= lanes_at_most(norm, broadcast(reach * reach * radius * radius));
      near |= lanes << i;
      for (Mask rest = dims > kFewDims ? lanes : 0; rest;) {
        const int lane = pop_target(rest);
        double* row = target_rows + (i + lane) * (dims + 1);
        for (Index axis = 0; axis < dims; ++axis) {
          row[axis] = coordinates[axis * kBlockSize + i + lane] * (by_products ? -2 : 1);
        }
        row[dims] = norm[lane];
      }
    });
    return near;
  }

  // Loads up to tile_capacity sources, padded to whole vectors with weightless ones.
  void load_tile(Index begin, Index count) {
    if ((values_since_check_in_ += count * (dims + columns)) > 1 << 18) {
      values_since_check_in_ = 0;
      check_in();
    }
    const Index last_vector = (count - 1) / kLanes * kLanes;
    for (Index row = 0; row < dims + columns; ++row) {
      store(tile + row * tile_capacity + last_vector, Vector{});
    }
    const Sources some = sources.slice(begin, begin + count);
    transform(some.points, frame, tile, tile_capacity);
    transform(some.weights, kIdentity, tile_weights, tile_capacity);
    // Four chains at once hide the latency. Past `count` they read old values, to no effect.
    for (Index i = 0; by_products && i < count; i += 4 * kLanes) {
      Vector norms[4] = {};
      for (Index axis = 0; axis < dims; ++axis) {
        for (int v = 0; v < 4; ++v) {
          const Vector x = load(tile + axis * tile_capacity + i + v * kLanes);
          norms[v] += x * x;
        }
      }
      for (int v = 0; v < 4; ++v) store(tile_norms + i + v * kLanes, norms[v]);
    }
  }

  // Adds to one target's sum, or to those of a vector of targets.
  template <class Terms>
  KDEFAST_INLINE void add(Index column, Index target, Terms terms) {
    Terms& sum = *reinterpret_cast<Terms*>(sums + column * kBlockSize + target);
    Terms& carry = *reinterpret_cast<Terms*>(carries + column * kBlockSize + target);
    const Terms old = sum;
    sum = old + terms;
    carry += (max(old, terms) - sum) + min(old, terms);
  }

  void rescale(int target, double factor) {
    for (Index at = target; at < outputs * kBlockSize; at += kBlockSize) {
      sums[at] *= factor;
      carries[at] *= factor;
      spent[at] *= factor;
    }
  }

 private:
  Index values_since_check_in_ = 0;
};

KDEFAST_INLINE double squared_diagonal(const TreeView& tree, Index node, Index dims) {
  const double *low = tree.boxes + 2 * dims * node, *high = low + dims;
  double sum = 0;
  for (Index axis = 0; axis < dims; ++axis)
    sum += (high[axis] - low[axis]) * (high[axis] - low[axis]);
  return sum;
}

}  // namespace kdefast::KDEFAST_LEVEL
