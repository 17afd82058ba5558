// The running sums of one block of targets, and their distances to a tile of sources.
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

// Targets take their turn against a tile this many at a time, which shares the loads of sources.
constexpr int kGroup = 4;

struct Block {
  const Summation& summation;
  const Sources& sources;
  const TargetBlock& targets;
  const Index dims, columns, tile_capacity;

  // Views of the scratch memory. Per-target arrays have rows of kBlockSize, and per-source ones
  // rows of tile_capacity.
  double *tile, *tile_weights, *distances;
  double *coordinates, *tree_coordinates;
  double *sums, *carries;  // Compensated: a sum is sums[i] + carries[i].
  double* spent;           // Of the error allowed, by the sources passed over.
  double* anchor;          // The origin of `coordinates` and `tile`.
  // Sums are relative to the kernel at this key. In log mode it is the nearest source's, unless
  // that is near enough to need no shift; it is infinite until a source has been seen.
  alignas(64) double shifts[kBlockSize];
  Index sources_since_check_in = 0;

  Block(const Summation& summation, const Sources& sources, const TargetBlock& targets,
        double* scratch, bool shifted)
      : summation(summation),
        sources(sources),
        targets(targets),
        dims(sources.points.dims),
        columns(sources.weights.dims),
        tile_capacity(tile_size(dims)),
        tile(scratch),
        tile_weights(tile + dims * tile_capacity),
        distances(tile_weights + columns * tile_capacity),
        coordinates(distances + kGroup * tile_capacity),
        tree_coordinates(coordinates + dims * kBlockSize),
        sums(tree_coordinates + dims * kBlockSize),
        carries(sums + columns * kBlockSize),
        spent(carries + columns * kBlockSize),
        anchor(spent + columns * kBlockSize) {
    for (double* at = coordinates; at < anchor; ++at) *at = 0;
    for (double& shift : shifts) shift = shifted ? kInfinity : 0;
  }

  Mask all_targets() const { return ~Mask{0} >> (kBlockSize - targets.points.count); }

  // Whitens the targets about the first of `waiting`, and returns those of them that are within
  // `reach` of it, where rounding is still harmless.
  Mask anchor_first(Mask waiting, double reach) {
    const int first = __builtin_ctzll(waiting);
    for (Index axis = 0; axis < dims; ++axis) anchor[axis] = targets.points.at(first, axis);
    transform(targets.points, summation.metric.about(anchor), coordinates, kBlockSize);
    if (summation.metric.rounding == 0) return waiting;
    Mask near = 0;
    for (Index i = 0; i < targets.points.count; i += kLanes) {
      Vector largest{};
      for (Index axis = 0; axis < dims; ++axis) {
        const Vector u = load(coordinates + axis * kBlockSize + i);
        largest = max(largest, max(u, -u));
      }
      near |= lanes_at_most(largest, broadcast(reach)) << i;
    }
    return near & waiting;
  }

  // Loads up to tile_capacity sources, padded to whole vectors with weightless ones.
  void load_tile(Index begin, Index count) {
    if ((sources_since_check_in += count * (dims + columns)) > 1 << 18) {
      sources_since_check_in = 0;
      check_in();
    }
    const Index last_vector = (count - 1) / kLanes * kLanes;
    for (Index row = 0; row < dims + columns; ++row) {
      store(tile + row * tile_capacity + last_vector, Vector{});
    }
    const Sources some = sources.slice(begin, begin + count);
    transform(some.points, summation.metric.about(anchor), tile, tile_capacity);
    transform(some.weights, kIdentity, tile_weights, tile_capacity);
  }

  // Fills row g of `distances` with the squared distances from target group[g] to the tile.
  template <int Targets>
  void measure(const int* group, Index count) {
    if (with_constant<1, 2, 3>(dims, [&](auto d) { measure<Targets, d.value>(group, count); })) {
      return;
    }
    Index i = 0;
    const auto in_steps_of = [&](auto vectors) __attribute__((always_inline)) {
      for (; i + (vectors.value - 1) * kLanes < count; i += vectors.value * kLanes) {
        Vector q[Targets][vectors.value] = {};
        for (Index axis = 0; axis < dims; ++axis) {
          for (int g = 0; g < Targets; ++g) {
            for (int v = 0; v < vectors.value; ++v) {
              const Vector gap = load(tile + axis * tile_capacity + i + v * kLanes) -
                                 coordinates[axis * kBlockSize + group[g]];
              q[g][v] += gap * gap;
            }
          }
        }
        for (int g = 0; g < Targets; ++g) {
          for (int v = 0; v < vectors.value; ++v) {
            store(distances + g * tile_capacity + i + v * kLanes, q[g][v]);
          }
        }
      }
    };
    in_steps_of(Constant<2>{});
    in_steps_of(Constant<1>{});
  }

  template <int Targets, int Dims>
  void measure(const int* group, Index count) {
    const double* __restrict from = tile;
    double* __restrict to = distances;
    const Index capacity = tile_capacity;
    double target[Targets][Dims];
    for (int g = 0; g < Targets; ++g) {
      for (int axis = 0; axis < Dims; ++axis) {
        target[g][axis] = coordinates[axis * kBlockSize + group[g]];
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

  KDEFAST_INLINE void add(Index column, int target, double term) {
    const Index at = column * kBlockSize + target;
    const double old = sums[at], sum = old + term;
    carries[at] += (max(old, term) - sum) + min(old, term);
    sums[at] = sum;
  }

  void rescale(int target, double factor) {
    for (Index at = target; at < columns * kBlockSize; at += kBlockSize) {
      sums[at] *= factor;
      carries[at] *= factor;
      spent[at] *= factor;
    }
  }
};

}  // namespace kdefast::KDEFAST_LEVEL
