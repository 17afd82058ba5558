// Hermite functions along one row of a table of lags.
#pragma once

#include "lags.hpp"
#include "profiles.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Adds the sum of weights[i] exp(-u^2 / 2) He_k(u), with u = first + i * step, to sums[k], for each
// k up to `order`.
inline void hermite_row(const double* weights, Index count, double first, double step, int order,
                        double* sums) {
  Vector totals[kMostDerivatives + 1], places;
  for (int k = 0; k <= order; ++k) totals[k] = Vector{};
  for (int lane = 0; lane < kLanes; ++lane) places[lane] = lane;
  const auto add = [&](Vector masses) __attribute__((always_inline)) {
    const Vector u = first + places * step;
    Vector before{}, term = masses * scaled_exp2<true>(-u * u, kBitsPerNat / 2, -1000);
    for (int k = 0; k <= order; ++k) {
      totals[k] += term;
      const Vector next = u * term - static_cast<double>(k) * before;
      before = term;
      term = next;
    }
    places += kLanes;
  };
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) add(load(weights + i));
  Vector rest{};
  for (int lane = 0; i + lane < count; ++lane) rest[lane] = weights[i + lane];
  add(rest);
  for (int k = 0; k <= order; ++k) sums[k] += sum_lanes(totals[k]) * kHalfHeadroom * kHalfHeadroom;
}

}  // namespace kdefast::KDEFAST_LEVEL
