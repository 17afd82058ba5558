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

inline double dot(const double* a, const double* b, Index count) {
  return sum_of(
      count, [&](Index i) { return load(a + i) * load(b + i); },
      [&](Index i) { return a[i] * b[i]; });
}

// Sets flags[i] to 1 for a point in the region's box and to 0 for the others, up to a whole vector.
inline void flag_inside(const double* coordinates, Index stride, Index count, Index dims,
                        const Region& region, double* flags) {
  for (Index i = 0; i < count; i += kLanes) {
    Vector flag = broadcast(1);
    for (Index axis = 0; axis < dims; ++axis) {
      const Vector x = load(coordinates + axis * stride + i);
      flag = ((region.low[axis] <= x) & (x <= region.high[axis])) ? flag : Vector{};
    }
    store(flags + i, flag);
  }
}

// The weight of the flagged points, whose marks are set.
inline double weigh_flagged(const double* flags, const double* weights, Index count,
                            std::uint8_t* __restrict marks) {
  if (marks) {
    for (Index i = 0; i < count; ++i) marks[i] |= flags[i] != 0;
  }
  return dot(flags, weights, count);
}

// Widens [low, high] to hold the flagged values.
inline void widen_flagged(const double* flags, const double* values, Index count, double& low,
                          double& high) {
  Vector least = broadcast(low), most = broadcast(high);
  for (Index i = 0; i < count; i += kLanes) {
    const Vector x = load(values + i),
                 flag = keep_lanes(load(flags + i), (1 << min<Index>(kLanes, count - i)) - 1);
    least = flag != 0 ? min(x, least) : least;
    most = flag != 0 ? max(x, most) : most;
  }
  low = least_lane(least);
  high = -least_lane(-most);
}

// Lists the places of the values in [low, high] and returns their number. Adds the weight of the
// lower values to `below`; null weights are ones.
inline Index find_between(const double* values, const double* weights, Index count, double low,
                          double high, Index* places, double& below) {
  Index found = 0, i = 0;
  Vector lower{};
  for (; i + 64 <= count; i += 64) {
    __builtin_prefetch(values + i + 512);
    std::uint64_t inside = 0;
#pragma GCC unroll 8
    for (int k = 0; k < 64; k += kLanes) {
      const Vector x = load(values + i + k);
      lower += x < low ? (weights ? load(weights + i + k) : broadcast(1)) : Vector{};
      inside |= (lanes_at_most(broadcast(low), x) & lanes_at_most(x, broadcast(high))) << k;
    }
    for (; inside; inside &= inside - 1) places[found++] = i + __builtin_ctzll(inside);
  }
  below += sum_lanes(lower);
  for (; i < count; ++i) {
    if (values[i] < low) below += weights ? weights[i] : 1;
    if (low <= values[i] && values[i] <= high) places[found++] = i;
  }
  return found;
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
