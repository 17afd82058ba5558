// Adding a run of sources to a block of targets, pair by pair.
#pragma once

#include "distances.hpp"
#include "slopes.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Makes a target's sums relative to the kernel at `key`, if that is nearer than any before.
template <class Profile>
void lower_shift(Block& block, const Profile& profile, int target, double key) {
  constexpr double kUnshiftedExponent = 100;
  const double shift = key * profile.rate < kUnshiftedExponent ? 0 : key;
  if (shift >= block.shifts[target]) return;
  // The factor alone can underflow while the sum, with its headroom, still counts.
  const double root = __builtin_exp(0.5 * profile.rate * (shift - block.shifts[target]));
  block.rescale(target, root);
  block.rescale(target, root);
  block.shifts[target] = shift;
}

template <class Profile>
double nearest_key(double* q, Index count) {
  for (Index i = count; i < whole_vectors(count); ++i) q[i] = kAbsent;
  Vector nearest = broadcast(kAbsent);
  for (Index i = 0; i < count; i += kLanes) nearest = min(nearest, load(q + i));
  return least_lane(Profile::key(nearest));
}

template <int Targets, class Profile>
void add_tile(Block& block, const Profile profile, const int* group, Index begin, Index count) {
  const Index capacity = block.tile_capacity;
  double* __restrict q = block.distances;
  measure<Targets>(block, group, count);

  Vector shifts[Targets];
  for (int g = 0; g < Targets; ++g) {
    const int target = group[g];
    if (const double* squeezes = block.sources.points.squeezes) {
      for (Index i = 0; i < count; ++i) q[g * capacity + i] *= squeezes[begin + i];
    }
    if (const double* squeezes = block.targets.points.squeezes) {
      for (Index i = 0; i < count; ++i) q[g * capacity + i] *= squeezes[target];
    }
    if (const Index* skip = block.targets.skip) {
      const Index own = skip[target] - begin;
      if (0 <= own && own < count) q[g * capacity + own] = kAbsent;
    }
    if constexpr (Profile::kDecays) {
      if (block.shifts[target] > 0) {
        lower_shift(block, profile, target, nearest_key<Profile>(q + g * capacity, count));
      }
    }
    shifts[g] = broadcast(block.shifts[target]);
  }

  if (block.summation.order) {
    for (int g = 0; g < Targets; ++g) add_slopes(block, profile, group[g], q + g * capacity, count);
    return;
  }

  const auto add_column = [&](Index column, auto kernel) __attribute__((always_inline)) {
    const double* __restrict weights = block.tile_weights + column * capacity;
    Vector sums[Targets] = {};
    for (Index i = 0; i < count; i += kLanes) {
#pragma GCC unroll 4
      for (int g = 0; g < Targets; ++g) sums[g] += load(weights + i) * kernel(g, i);
    }
    for (int g = 0; g < Targets; ++g) block.add(column, group[g], sum_lanes(sums[g]));
  };
  const auto kernel = [&](int g, Index i) __attribute__((always_inline)) {
    return profile(load(q + g * capacity + i), shifts[g]);
  };
  if (block.columns == 1) return add_column(0, kernel);
  for (int g = 0; g < Targets; ++g) {
    for (Index i = 0; i < count; i += kLanes) store(q + g * capacity + i, kernel(g, i));
  }
  for (Index column = 0; column < block.columns; ++column) {
    add_column(column, [&](int g, Index i) { return load(q + g * capacity + i); });
  }
}

// Adds the sources [begin, end) to the sums of some targets.
template <class Profile>
void add_sources(Block& block, const Profile& profile, Mask targets, Index begin, Index end) {
  int list[kBlockSize], listed = 0;
  while (targets) list[listed++] = pop_target(targets);
  for (; begin < end; begin += block.tile_capacity) {
    const Index count = min(block.tile_capacity, end - begin);
    block.load_tile(begin, count);
    block.work.loads += count;
    block.work.tiles += listed;
    block.work.pairs += listed * whole_vectors(count);
    int done = 0;
    for (; done + kGroup <= listed; done += kGroup) {
      add_tile<kGroup>(block, profile, list + done, begin, count);
    }
    for (; done < listed; ++done) add_tile<1>(block, profile, list + done, begin, count);
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
