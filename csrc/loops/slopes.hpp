// Adding a tile of sources to one target's sum and to its derivatives.
//
// For a radial kernel, with u the target's offset from the source in bandwidths, the gradient is
// -first * u and the Hessian is second * u u' - first * I, where first = -K'(r) / r and
// second = -first'(r) / r. At a kink they are those of the outside, and at a cusp zero.
#pragma once

#include "block.hpp"

namespace kdefast::KDEFAST_LEVEL {

struct Slopes {
  Vector first, second;  // The second only for kernels whose gradient is continuous.
};

template <Kernel Kind>
KDEFAST_INLINE Slopes slopes_at(Vector squared, Vector kernel) {
  if constexpr (Kind == Kernel::gaussian) return {kernel, kernel};
  const Vector r = sqrt(squared), per_r = squared > 1e-200 ? 1 / r : Vector{};
  if constexpr (Kind == Kernel::exponential) return {kernel * per_r, Vector{}};
  const Vector s = max(1 - squared, Vector{}), inside = s > 0 ? broadcast(1) : Vector{};
  if constexpr (Kind == Kernel::epanechnikov) return {2 * inside, Vector{}};
  if constexpr (Kind == Kernel::triangular) return {inside * per_r, Vector{}};
  if constexpr (Kind == Kernel::biweight) return {4 * s, 8 * inside};
  if constexpr (Kind == Kernel::triweight) return {6 * s * s, 24 * s};
  if constexpr (Kind == Kernel::tricube) {
    const Vector near = min(r, broadcast(1)), base = 1 - near * near * near;
    return {9 * near * base * base, base * (54 * near * near - 9 * base * per_r)};
  }
  if constexpr (Kind == Kernel::cosine) {
    Vector slope{};
    for (int i = 0; i < 8; ++i) slope = slope * s + (8 - i) * kCosine[i];
    return {2 * slope * inside, Vector{}};
  }
  return {Vector{}, Vector{}};
}

// `q` holds the target's squared distances from the tile.
template <class Profile>
[[gnu::noinline]] void add_slopes(Block& block, const Profile& profile, int target, const double* q,
                                  Index count) {
  const Index dims = block.dims, capacity = block.tile_capacity;
  const bool has_hessian = block.summation.order > 1;
  const double per_radius = 1 / block.summation.metric.radius;
  // With one column of weights, the rows after it are free.
  double *firsts = block.tile_weights + capacity, *seconds = firsts + capacity;
  const Vector shift = broadcast(block.shifts[target]);
  Vector value{}, trace{};
  for (Index i = 0; i < count; i += kLanes) {
    const Vector weight = load(block.tile_weights + i), kernel = profile(load(q + i), shift);
    const Vector squared = min(load(q + i), broadcast(kAbsent / 4)) * (per_radius * per_radius);
    const Slopes slopes = slopes_at<Profile::kKind>(max(squared, Vector{}), kernel);
    value += weight * kernel;
    trace += weight * slopes.first;
    store(firsts + i, weight * slopes.first);
    if (has_hessian) store(seconds + i, weight * slopes.second);
  }
  block.add(0, target, sum_lanes(value));

  const auto offset = [&](Index axis, Index i) __attribute__((always_inline)) {
    return block.coordinates[axis * kBlockSize + target] - load(block.tile + axis * capacity + i);
  };
  for (Index a = 0; a < dims; ++a) {
    Vector sum{};
    for (Index i = 0; i < count; i += kLanes) sum += load(firsts + i) * offset(a, i);
    block.add(1 + a, target, -sum_lanes(sum) * per_radius);
    for (Index b = 0; has_hessian && b <= a; ++b) {
      sum = Vector{};
      for (Index i = 0; i < count; i += kLanes)
        sum += load(seconds + i) * offset(a, i) * offset(b, i);
      const double entry = sum_lanes(sum) * per_radius * per_radius;
      block.add(1 + dims + a * dims + b, target, a == b ? entry - sum_lanes(trace) : entry);
      if (a != b) block.add(1 + dims + b * dims + a, target, entry);
    }
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
