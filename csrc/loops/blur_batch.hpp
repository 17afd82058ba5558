// Adding a batch of Gaussians to a lattice, as a sum of outer products.
#pragma once

#include "blur.hpp"
#include "profiles.hpp"

namespace kdefast::KDEFAST_LEVEL {

using BlurLines = double[BlurBatch::kMostPoints][BlurBatch::kLongestSide];

// Adds the sum over the points of factors[point] * lines[point] to a row of nodes.
inline void add_lines(double* row, Index length, const BlurLines& lines, const double* factors,
                      Index count) {
  Index done = 0;
  const auto add = [&](auto vectors) __attribute__((always_inline)) {
    for (; done + (vectors.value - 1) * kLanes < length; done += vectors.value * kLanes) {
      Vector sums[vectors.value];
      for (int v = 0; v < vectors.value; ++v) sums[v] = load(row + done + v * kLanes);
      for (Index p = 0; p < count; ++p) {
        for (int v = 0; v < vectors.value; ++v)
          sums[v] += factors[p] * load(lines[p] + done + v * kLanes);
      }
      for (int v = 0; v < vectors.value; ++v) store(row + done + v * kLanes, sums[v]);
    }
  };
  add(Constant<6>{});
  with_constant<1, 2, 3, 4, 5>((length - done + kLanes - 1) / kLanes, add);
}

inline void blur_batch(const Blur& lattice, const BlurBatch& batch, Index dims) {
  // Axes that the lattice lacks come first, with one node each.
  alignas(64) BlurLines lines[kMaxLatticeDims];
  Index sizes[] = {1, 1, 1}, strides[] = {0, 0, 0}, stride = 1;
  double rates[BlurBatch::kMostPoints], masses[BlurBatch::kMostPoints];
  for (Index p = 0; p < batch.count; ++p) {
    rates[p] = 0.5 / batch.variances[p];
    const double peak = __builtin_sqrt(rates[p] / 3.141592653589793);
    masses[p] = batch.weights[p] * peak * (dims > 1 ? peak : 1) * (dims > 2 ? peak : 1);
    lines[0][p][0] = lines[1][p][0] = 1;
  }
  Vector lanes;
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = lane;
  double* corner = lattice.nodes;
  for (Index axis = dims - 1, slot = 2; axis >= 0; stride *= lattice.shape[axis--], --slot) {
    sizes[slot] = batch.last[axis] - batch.first[axis] + 1;
    strides[slot] = stride;
    corner += batch.first[axis] * stride;
    for (Index p = 0; p < batch.count; ++p) {
      for (Index i = 0; i < sizes[slot]; i += kLanes) {
        const Vector gap = lanes + (batch.first[axis] + i - batch.places[axis][p]);
        const Vector scaled = scaled_exp2<true>(-rates[p] * gap * gap, kBitsPerNat, -200);
        store(lines[slot][p] + i, scaled * (kHalfHeadroom * kHalfHeadroom));
      }
    }
  }
  for (Index i = 0; i < sizes[0]; ++i) {
    for (Index j = 0; j < sizes[1]; ++j) {
      double factors[BlurBatch::kMostPoints];
      for (Index p = 0; p < batch.count; ++p)
        factors[p] = masses[p] * lines[0][p][i] * lines[1][p][j];
      add_lines(corner + i * strides[0] + j * strides[1], sizes[2], lines[2], factors, batch.count);
    }
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
