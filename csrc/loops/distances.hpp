// Squared distances from a few targets to a tile of sources, blocked to stay in registers.
#pragma once

#include "block.hpp"

namespace kdefast::KDEFAST_LEVEL {

template <int Targets, int Dims>
void measure_in_few_dims(Block& block, const int* group, Index count) {
  const double* __restrict from = block.tile;
  double* __restrict to = block.distances;
  const Index capacity = block.tile_capacity;
  double target[Targets][Dims];
  for (int g = 0; g < Targets; ++g) {
    for (int axis = 0; axis < Dims; ++axis) {
      target[g][axis] = block.coordinates[axis * kBlockSize + group[g]];
    }
  }
  for (Index i = 0; i < count; i += kLanes) {
    for (int g = 0; g < Targets; ++g) {
      Vector gap = load(from + i) - target[g][0], q = gap * gap;
      for (int axis = 1; axis < Dims; ++axis) {
        gap = load(from + axis * capacity + i) - target[g][axis];
        q += gap * gap;
      }
      store(to + g * capacity + i, q);
    }
  }
}

// By products, |x - t|^2 = |x|^2 + |t|^2 - 2 x . t takes one instruction an axis in place of two.
template <int Targets, int Vectors, bool ByProducts>
KDEFAST_INLINE void measure_vectors(Block& block, const int* group, Index first) {
  const Index dims = block.dims, capacity = block.tile_capacity;
  const double* sources = block.tile + first;
  const double* targets[Targets];
  Vector q[Targets][Vectors] = {};
#pragma GCC unroll 4
  for (int g = 0; g < Targets; ++g) {
    targets[g] = block.target_rows + group[g] * (dims + 1);
#pragma GCC unroll 4
    for (int v = 0; ByProducts && v < Vectors; ++v) {
      q[g][v] = load(block.tile_norms + first + v * kLanes) + targets[g][dims];
    }
  }
  Index axis = 0;
  do {
    Vector x[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) x[v] = load(sources + axis * capacity + v * kLanes);
#pragma GCC unroll 4
    for (int g = 0; g < Targets; ++g) {
      const double t = targets[g][axis];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) q[g][v] += ByProducts ? x[v] * t : (x[v] - t) * (x[v] - t);
    }
  } while (++axis < dims);
  double* out = block.distances + first;
#pragma GCC unroll 4
  for (int g = 0; g < Targets; ++g) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) store(out + g * capacity + v * kLanes, q[g][v]);
  }
}

template <int Targets, bool ByProducts>
void measure_in_many_dims(Block& block, const int* group, Index count) {
  constexpr int kWidest = kLanes == 8 ? 4 : 2;  // As many as the registers hold.
  Index i = 0;
  for (; i + (kWidest - 1) * kLanes < count; i += kWidest * kLanes) {
    measure_vectors<Targets, kWidest, ByProducts>(block, group, i);
  }
  if (kWidest > 2 && i + kLanes < count) {
    measure_vectors<Targets, 2, ByProducts>(block, group, i);
    i += 2 * kLanes;
  }
  if (i < count) measure_vectors<Targets, 1, ByProducts>(block, group, i);
}

// Fills row g of block.distances with the squared distances from target group[g] to the tile.
template <int Targets>
void measure(Block& block, const int* group, Index count) {
  if (block.by_products) return measure_in_many_dims<Targets, true>(block, group, count);
  if (block.dims > kFewDims) return measure_in_many_dims<Targets, false>(block, group, count);
  with_constant<1, 2, 3>(block.dims, [&](auto dims) {
    measure_in_few_dims<Targets, dims.value>(block, group, count);
  });
}

}  // namespace kdefast::KDEFAST_LEVEL
