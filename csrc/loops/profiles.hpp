// The kernels, as functions of the squared whitened distance q.
//
// A profile returns kScale * K(u) / K(0). Those that decay exponentially are exp(-rate * key(q)),
// and take a `shift` to subtract from the key, so that a sum far from the data can be kept
// relative to its largest term.
#pragma once

#include "summation.hpp"
#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Stands for a source that is not there. Every profile is zero, or negligible, at this q.
constexpr double kAbsent = 1e308;

// Terms are scaled by 2^kHeadroom, so that neither a tiny weight nor a distant source underflows.
constexpr int kHeadroom = 500;
constexpr double kHalfHeadroom = 0x1p-250;  // Leaves half of it, for each of two factors of a term.
constexpr double kBitsPerNat = 1.4426950408889634;

// 2^(x * scale + kHeadroom) for x * scale <= 500, and 2^-1020 at the least. The relative error is
// 5.1e-9, or rounding alone if Precise.
template <bool Precise>
KDEFAST_INLINE Vector scaled_exp2(Vector x, double scale, double lowest_x) {
  // Chebyshev fits of 2^f on [-1/2, 1/2] that are exact at 0.
  constexpr double kQuick[] = {0.0001545316294512069,
                               0.0013390863364671234,
                               0.009618082557277852,
                               0.05550357114219078,
                               0.24022650760568126,
                               0.6931471880262288,
                               1.0};
  constexpr double kPrecise[] = {
      4.4549605981865186e-10, 7.072585949269223e-09, 1.0178062445845774e-07, 1.321544258792169e-06,
      1.525273382983612e-05,  0.0001540353044173605, 0.0013333558146416936,  0.009618129107606888,
      0.0555041086648216,     0.24022650695910097,   0.6931471805599453,     1.0};
  // Adding 1.5 * 2^52 rounds to an integer and leaves it in the low mantissa bits.
  constexpr double kRounder = 0x1.8p52 + kHeadroom;
  x = max(x, broadcast(lowest_x));
  const Vector rounded = x * scale + kRounder;
  const Vector fraction = x * scale - (rounded - kRounder);
  const Vector power = Precise ? horner(kPrecise, fraction) : horner(kQuick, fraction);
  return reinterpret_cast<Vector>(reinterpret_cast<Bits>(power) +
                                  (reinterpret_cast<Bits>(rounded) << 52));
}

template <Kernel Kind, bool Precise>
struct DecayingProfile {
  static constexpr Kernel kKind = Kind;
  static constexpr bool kDecays = true;
  static constexpr double kScale = 0x1p500;
  static_assert(kHeadroom == 500);

  double rate, rate_in_bits, lowest;

  explicit DecayingProfile(const Metric& metric)
      : rate(Kind == Kernel::gaussian ? 0.5 / (metric.radius * metric.radius) : 1 / metric.radius),
        rate_in_bits(rate * kBitsPerNat),
        lowest(-(1020 + kHeadroom) / rate_in_bits) {}

  KDEFAST_INLINE static Vector key(Vector q) { return Kind == Kernel::gaussian ? q : sqrt(q); }

  KDEFAST_INLINE Vector operator()(Vector q, Vector shift) const {
    return scaled_exp2<Precise>(shift - key(q), rate_in_bits, lowest);
  }
};

// A Chebyshev fit of cos(pi r / 2) / s in s = 1 - r^2, right to rounding.
constexpr double kCosine[] = {6.30616956165683e-11,   5.876687801306853e-09, 4.28178758519601e-07,
                              2.2506023772162215e-05, 0.0008000973745489444, 0.017429258236358502,
                              0.19634954084936407,    0.7853981633974483};

template <Kernel Kind>
struct CompactProfile {
  static constexpr Kernel kKind = Kind;
  static constexpr bool kDecays = false;
  static constexpr double kScale = 1;

  double radius, edge, per_radius, per_edge, closed_edge;
  const double* table;

  CompactProfile(const Metric& metric, const double* table)
      : radius(metric.radius),
        edge(radius * radius),
        per_radius(1 / radius),
        per_edge(1 / edge),
        // The support is closed, so where whitening rounds, points at the edge get the benefit.
        closed_edge(metric.rounding > 0 ? edge * (1 + 4e-14) : edge),
        table(table) {}

  KDEFAST_INLINE Vector operator()(Vector q, Vector) const {
    if constexpr (Kind == Kernel::uniform) {
      return q <= closed_edge ? broadcast(1) : Vector{};
    } else if constexpr (Kind == Kernel::triangular) {
      return max(radius - sqrt(q), Vector{}) * per_radius;
    } else if constexpr (Kind == Kernel::tricube) {
      const Vector s = max(radius - sqrt(q), Vector{}) * per_radius;
      const Vector base = s * (3 + s * (s - 3));  // 1 - r^3, with s = 1 - r
      return base * base * base;
    } else if constexpr (Kind == Kernel::tabulated) {
      const Vector place = min(sqrt(q) * per_radius, broadcast(1)) * kTableCells;
      Vector cells, left, right;
      for (int lane = 0; lane < kLanes; ++lane) {
        const int cell = min<int>(place[lane], kTableCells - 1);
        cells[lane] = cell;
        left[lane] = table[cell];
        right[lane] = table[cell + 1];
      }
      return left + (place - cells) * (right - left);
    } else {
      return of_parabola(max(edge - q, Vector{}) * per_edge);
    }
  }

  // The kernel in terms of s = 1 - r^2.
  KDEFAST_INLINE static Vector of_parabola(Vector s) {
    if constexpr (Kind == Kernel::biweight) return s * s;
    if constexpr (Kind == Kernel::triweight) return s * s * s;
    if constexpr (Kind == Kernel::cosine) return s * horner(kCosine, s);
    return s;
  }
};

// Calls body(profile) with the profile that serves the summation.
template <class Body>
void with_profile(const Summation& summation, Body body) {
  constexpr double kQuickExpServes = 1e-7;
  with_constant<0, 1, 2, 3, 4, 5, 6, 7, 8, 9>(static_cast<int>(summation.kernel), [&](auto index) {
    constexpr auto kind = static_cast<Kernel>(index.value);
    if constexpr (kind != Kernel::gaussian && kind != Kernel::exponential) {
      body(CompactProfile<kind>(summation.metric, summation.table));
    } else if (summation.rtol >= kQuickExpServes) {
      body(DecayingProfile<kind, false>(summation.metric));
    } else {
      body(DecayingProfile<kind, true>(summation.metric));
    }
  });
}

}  // namespace kdefast::KDEFAST_LEVEL
