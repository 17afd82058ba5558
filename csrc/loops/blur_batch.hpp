// Adding a batch of Gaussians to a lattice, as a sum of outer products.
#pragma once

#include "blur.hpp"
#include "profiles.hpp"

namespace kdefast::KDEFAST_LEVEL {

using BlurLines = double[BlurBatch::kMostPoints][BlurBatch::kLongestSide];

// Adds the sum over the points of factors[r][point] * lines[point] to each row r of nodes.
template <int Rows>
void add_lines(double* row, Index stride, Index length, const BlurLines& lines,
               const double (*factors)[BlurBatch::kMostPoints], Index count) {
  Index done = 0;
  const auto add = [&](auto vectors) __attribute__((always_inline)) {
    for (; done + (vectors.value - 1) * kLanes < length; done += vectors.value * kLanes) {
      Vector sums[Rows][vectors.value] = {};
      for (Index p = 0; p < count; ++p) {
#pragma GCC unroll 6
        for (int v = 0; v < vectors.value; ++v) {
          const Vector line = load(lines[p] + done + v * kLanes);
#pragma GCC unroll 2
          for (int r = 0; r < Rows; ++r) sums[r][v] += factors[r][p] * line;
        }
      }
#pragma GCC unroll 12
      for (int k = 0; k < Rows * vectors.value; ++k) {
        double* nodes = row + k / vectors.value * stride + done + k % vectors.value * kLanes;
        store(nodes, load(nodes) + sums[k / vectors.value][k % vectors.value]);
      }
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
    const double per_squeeze = (batch.variances[p] + lattice.kept) / lattice.widest;
    const double peak = __builtin_sqrt(per_squeeze * rates[p] / 3.141592653589793);
    masses[p] = batch.weights[p] * peak * (dims > 1 ? peak : 1) * (dims > 2 ? peak : 1);
  }
  for (Index p = 0; p < batch.count; ++p) lines[0][p][0] = lines[1][p][0] = 1;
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
        const Vector exponent = -rates[p] * gap * gap;
        const Vector scaled = lattice.is_precise ? scaled_exp2<true>(exponent, kBitsPerNat, -200)
                                                 : scaled_exp2<false>(exponent, kBitsPerNat, -200);
        store(lines[slot][p] + i, scaled * (kHalfHeadroom * kHalfHeadroom));
      }
    }
  }
  // The factors of the outer axes are wanted for all the points at one node.
  alignas(64) double across[BlurBatch::kLongestSide][BlurBatch::kMostPoints];
  for (Index j = 0; j < sizes[1]; ++j) {
    for (Index p = 0; p < batch.count; ++p) across[j][p] = lines[1][p][j];
  }
  for (Index i = 0; i < sizes[0]; ++i) {
    alignas(64) double outer[BlurBatch::kMostPoints], factors[2][BlurBatch::kMostPoints];
    for (Index p = 0; p < batch.count; ++p) outer[p] = masses[p] * lines[0][p][i];
    for (Index j = 0; j < sizes[1]; j += 2) {
      const Index rows = min<Index>(2, sizes[1] - j);
      for (Index r = 0; r < rows; ++r) {
        for (Index p = 0; p < batch.count; ++p) factors[r][p] = outer[p] * across[j + r][p];
      }
      (rows == 2 ? add_lines<2> : add_lines<1>)(corner + i * strides[0] + j * strides[1],
                                                strides[1], sizes[2], lines[2], factors,
                                                batch.count);
    }
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
