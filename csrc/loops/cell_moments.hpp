// Adding points to the moments of their cells' parts.
#pragma once

#include "cells.hpp"
#include "transform.hpp"

namespace kdefast::KDEFAST_LEVEL {

inline void add_to_cells(const Cells& cells, const Sources& sources) {
  constexpr Index kRun = 128;
  double starts[kMostParts], scales[kMostParts];
  for (int p = 0; p < kMostParts; ++p) {
    starts[p] = p < cells.parts ? cells.starts[p] : 2;
    scales[p] = 1 / ((p + 1 < cells.parts ? cells.starts[p + 1] : 1) - starts[p]);
  }
  const double shift = cells.shift, last = cells.count * (1 - 0x1p-53);
  const std::int32_t parts = cells.parts;
  for (Index begin = 0; begin < sources.points.count; begin += kRun) {
    const Index count = min(kRun, sources.points.count - begin);
    const Sources run = sources.slice(begin, begin + count);
    prefetch(run.points, 4 * kRun);
    alignas(64) double places[kRun], masses[kRun], terms[kRun][kCellMoments];
    alignas(64) std::int32_t slots[kRun];
    transform(run.points, cells.frame, places, kRun);
    read_axis(run.weights, 0, 0, 1, masses);
    for (Index i = 0; i < count; ++i) {
      const double place = places[i] + shift, inside = min(max(place, 0.0), last);
      const auto cell = static_cast<std::int32_t>(inside);
      const double fraction = inside - cell, mass = inside == place ? masses[i] : 0;
      double part = 0, s = fraction * scales[0];
#pragma GCC unroll 4
      for (int p = 1; p < kMostParts; ++p) {
        part = fraction >= starts[p] ? p : part;
        s = fraction >= starts[p] ? (fraction - starts[p]) * scales[p] : s;
      }
      slots[i] = cell * parts + static_cast<std::int32_t>(part);
      terms[i][0] = mass;
      terms[i][1] = mass * s;
      terms[i][2] = mass * s * s;
      terms[i][3] = mass * s * s * s;
    }
    constexpr int kWidth = min(kLanes, kCellMoments);
    for (Index i = 0; i < count; ++i) {
      double* sums = cells.moments + Index{slots[i]} * kCellMoments;
      for (int k = 0; k < kCellMoments; k += kWidth) {
        store(sums + k, load<kWidth>(sums + k) + load<kWidth>(terms[i] + k));
      }
    }
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
