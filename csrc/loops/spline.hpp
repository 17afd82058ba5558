// The weights of a spline stencil, all at once by a vector Horner scheme.
#pragma once

#include "lattice_view.hpp"
#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// powers[k][j] is the coefficient of t^k in the weight of node j, for a point a fraction t into its
// cell.
template <int Order>
struct SplinePieces {
  alignas(64) double powers[Order][padded_order(Order)] = {};

  // De Boor's recurrence: (p - 1) w_p[j] = (t + p - 1 - j) w_(p-1)[j - 1] + (j + 1 - t) w_(p-1)[j].
  constexpr SplinePieces() {
    powers[0][0] = 1;
    for (int p = 2; p <= Order; ++p) {
      for (int j = p - 1; j >= 0; --j) {
        for (int k = p - 1; k >= 0; --k) {
          const auto old = [&](int power, int node) {
            return power < 0 || node < 0 ? 0 : powers[power][node];
          };
          powers[k][j] = ((p - 1 - j) * old(k, j - 1) + old(k - 1, j - 1) + (j + 1) * old(k, j) -
                          old(k - 1, j)) /
                         (p - 1);
        }
      }
    }
    // Each factor 1 + D^2 / (2 pi)^2 adds a zero to the spectrum where the first alias falls.
    for (int factor = 0; factor < alias_zeros(Order); ++factor) {
      for (int k = 0; k + 2 < Order; ++k) {
        for (int j = 0; j < Order; ++j) {
          powers[k][j] += (k + 1) * (k + 2) * powers[k + 2][j] / 39.47841760435743;
        }
      }
    }
  }
};

// One row of a stencil: Order values, padded with zeros to whole vectors.
template <int Order>
struct Row {
  static constexpr int kWidth = min(kLanes, padded_order(Order));
  static constexpr int kVectors = (Order + kWidth - 1) / kWidth;
  static constexpr SplinePieces<Order> kPieces{};

  VectorOf<kWidth> parts[kVectors];

  KDEFAST_INLINE static Row at(const double* from) {
    Row row;
    for (int v = 0; v < kVectors; ++v) row.parts[v] = load<kWidth>(from + v * kWidth);
    return row;
  }

  KDEFAST_INLINE static Row spline(double fraction) {
    Row row = at(kPieces.powers[Order - 1]);
#pragma GCC unroll 16
    for (int k = Order - 2; k >= 0; --k) row = row.times_plus(fraction, at(kPieces.powers[k]));
    return row;
  }

  KDEFAST_INLINE void put(double* to) const {
    for (int v = 0; v < kVectors; ++v) store(to + v * kWidth, parts[v]);
  }

  KDEFAST_INLINE Row times(double factor) const {
    Row row;
    for (int v = 0; v < kVectors; ++v) row.parts[v] = parts[v] * factor;
    return row;
  }

  KDEFAST_INLINE Row times_plus(double factor, const Row& other) const {
    Row row;
    for (int v = 0; v < kVectors; ++v) row.parts[v] = parts[v] * factor + other.parts[v];
    return row;
  }

  KDEFAST_INLINE double dot(const Row& other) const {
    auto sum = parts[0] * other.parts[0];
    for (int v = 1; v < kVectors; ++v) sum += parts[v] * other.parts[v];
    return sum_lanes(sum);
  }
};

}  // namespace kdefast::KDEFAST_LEVEL
