// Summaries of contiguous runs of coordinates.
#pragma once

#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Widens [low, high] to hold the values. A NaN or an infinity makes both ends NaN for good.
inline void widen(const double* values, Index count, double& low, double& high) {
  Vector least[2] = {broadcast(low), broadcast(low)}, most[2] = {broadcast(high), broadcast(high)};
  Vector poison[2] = {};  // x - x is NaN exactly when x is not finite.
  Index i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    for (int v = 0; v < 2; ++v) {
      const Vector x = load(values + i + v * kLanes);
      least[v] = min(x, least[v]);
      most[v] = max(x, most[v]);
      poison[v] += x - x;
    }
  }
  double lowest = least_lane(min(least[0], least[1])),
         highest = -least_lane(-max(most[0], most[1]));
  double spoilt = sum_lanes(poison[0] + poison[1]);
  for (; i < count; ++i) {
    lowest = min(values[i], lowest);
    highest = max(values[i], highest);
    spoilt += values[i] - values[i];
  }
  low = lowest + spoilt;
  high = highest + spoilt;
}

KDEFAST_INLINE double sum_of(Index count, auto vector_term, auto scalar_term) {
  Vector sums[4] = {};
  Index i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    for (int v = 0; v < 4; ++v) sums[v] += vector_term(i + v * kLanes);
  }
  double sum = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < count; ++i) sum += scalar_term(i);
  return sum;
}

// The weight of the points in the region's box, whose marks are set. Overwrites the weights.
inline double mark_inside(const double* coordinates, Index stride, Index count, Index dims,
                          const Region& region, double* __restrict weights,
                          std::uint8_t* __restrict marks) {
  constexpr double kOutside = -1;
  for (Index axis = 0; axis < dims; ++axis) {
    const double *x = coordinates + axis * stride, low = region.low[axis], high = region.high[axis];
    for (Index i = 0; i < count; ++i) {
      const double weight = weights[i];
      weights[i] = (low <= x[i]) & (x[i] <= high) ? weight : kOutside;
    }
  }
  if (marks) {
    for (Index i = 0; i < count; ++i) marks[i] |= weights[i] != kOutside;
  }
  return sum_of(
      count, [&](Index i) { return max(load(weights + i), Vector{}); },
      [&](Index i) { return max(weights[i], 0.0); });
}

// Adds the weighted product of columns a and b to sums[a * dims + b], for b <= a.
inline void add_products(const double* columns, Index stride, Index count, Index dims,
                         const double* weights, double* sums) {
  for (Index a = 0; a < dims; ++a) {
    for (Index b = 0; b <= a; ++b) {
      const double *x = columns + a * stride, *y = columns + b * stride;
      sums[a * dims + b] += sum_of(
          count, [&](Index i) { return load(weights + i) * load(x + i) * load(y + i); },
          [&](Index i) { return weights[i] * x[i] * y[i]; });
    }
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
