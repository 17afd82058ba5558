// The sliding dot product behind a short convolution.
#pragma once

#include "lattice_view.hpp"
#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// out[i] = sum over k of taps[k] * in[i + k * step], for i up to `count` rounded up to kFilterRun.
inline void filter(const double* in, Index step, const double* taps, Index tap_count, double* out,
                   Index count) {
  constexpr int kVectors = 8;
  static_assert(kFilterRun % (kVectors * kLanes) == 0);
  for (Index i = 0; i < count; i += kVectors * kLanes) {
    Vector sums[kVectors] = {};
    for (Index k = 0; k < tap_count; ++k) {
      for (int v = 0; v < kVectors; ++v) sums[v] += taps[k] * load(in + i + k * step + v * kLanes);
    }
    for (int v = 0; v < kVectors; ++v) store(out + i + v * kLanes, sums[v]);
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
