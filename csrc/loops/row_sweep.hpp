// Sweeping one chunk of sources along the rows of a grid. See sweep.hpp.
#pragma once

#include "reductions.hpp"
#include "spline.hpp"
#include "sweep.hpp"
#include "transform.hpp"

namespace kdefast::KDEFAST_LEVEL {

using Terms = Row<kSweepTerms>;
constexpr int kRunCount = kSweepTerms - 1;  // The term that counts the runs in a sum.

// With t and e the places of a node and a source along the row, and c = 1 - (the distance
// across)^2, the kernel is (c - (t - e)^2)^Power. of[m][j][n] is its coefficient of c^m e^j t^n.
template <int Power>
struct KernelTerms {
  alignas(64) double of[Power + 1][2 * Power + 1][kSweepTerms] = {};

  constexpr KernelTerms() {
    const auto choose = [](int n, int k) {
      double ways = 1;
      for (int i = 1; i <= k; ++i) ways = ways * (n - k + i) / i;
      return ways;
    };
    for (int m = 0; m <= Power; ++m) {
      for (int p = Power - m, j = 0; j <= 2 * p; ++j) {
        of[m][j][2 * p - j] = ((p + j) % 2 ? -1 : 1) * choose(Power, m) * choose(2 * p, j);
      }
    }
  }
};

// One source's polynomial in t, for each power of c.
template <int Power>
struct SourceTerms {
  static constexpr KernelTerms<Power> kKernel{};
  static constexpr double kOneRun[kSweepTerms] = {0, 0, 0, 0, 0, 0, 0, 1};

  Terms by_power[Power + 1];

  KDEFAST_INLINE void set(double e, double weight) {
#pragma GCC unroll 4
    for (int m = 0; m <= Power; ++m) {
      Terms terms = Terms::at(kKernel.of[m][2 * (Power - m)]);
      for (int j = 2 * (Power - m) - 1; j >= 0; --j)
        terms = terms.times_plus(e, Terms::at(kKernel.of[m][j]));
      by_power[m] = m ? terms.times(weight) : terms.times_plus(weight, Terms::at(kOneRun));
    }
  }

  KDEFAST_INLINE Terms at(double c) const {
    Terms terms = by_power[Power];
    for (int m = Power - 1; m >= 0; --m) terms = terms.times_plus(c, by_power[m]);
    return terms;
  }
};

// Adds sign * terms[k] at node nodes[k] of copy k, with all the loads before the stores.
KDEFAST_INLINE void change(double* changes, const std::int32_t* nodes, const Terms* terms,
                           double sign) {
  double* places[kSweepCopies];
  Terms sums[kSweepCopies];
#pragma GCC unroll 4
  for (int k = 0; k < kSweepCopies; ++k) {
    places[k] = changes + (nodes[k] * kSweepCopies + k) * kSweepTerms;
    sums[k] = terms[k].times_plus(sign, Terms::at(places[k]));
  }
#pragma GCC unroll 4
  for (int k = 0; k < kSweepCopies; ++k) sums[k].put(places[k]);
}

// Adds up the changes along a row, clearing them, and adds each node's polynomial to its value.
inline void integrate(double* changes, const double* powers, Index length, double* values) {
  Terms sum{};
  for (Index j = 0; j < length; ++j) {
    Terms here{};
    for (int copy = 0; copy < kSweepCopies; ++copy, changes += kSweepTerms) {
      here = Terms::at(changes).times_plus(1, here);
      Terms{}.put(changes);
    }
    sum = here.times_plus(1, sum);
    // Outside every run, what is left is rounding.
    if (sum.parts[Terms::kVectors - 1][kRunCount % Terms::kWidth] == 0) sum = Terms{};
    values[j] += max(sum.dot(Terms::at(powers + j * kSweepTerms)), 0.0);
  }
}

template <int Power>
void sweep_rows(const Sweep& grid, const Sources& chunk, Index top, Index bottom, double* scratch) {
  Index count = chunk.points.count;
  alignas(64) double places[2][kSweepChunk], weights[kSweepChunk], across[kSweepChunk];
  alignas(64) std::int32_t starts[kSweepChunk], ends[kSweepChunk];
  transform(chunk.points, grid.frame, places[0], kSweepChunk);
  transform(chunk.weights, kIdentity, weights, 0);
  for (; count % kSweepCopies; ++count) {  // Pad with weightless copies of the first source.
    places[0][count] = places[0][0];
    places[1][count] = places[1][0];
    weights[count] = 0;
  }

  Index first[2] = {}, last[2] = {};  // The nodes in reach, the last one not included.
  double low = 0, high = 0;
  for (int axis = 0; axis < 2; ++axis) {
    low = high = places[axis][0];
    widen(places[axis], count, low, high);
    first[axis] = max<Index>(axis ? 0 : top, low - grid.radii[axis]);
    last[axis] = min<Index>(axis ? grid.shape[1] : bottom, high + grid.radii[axis] + 1);
    if (first[axis] >= last[axis]) return;
  }
  const Index length = last[1] - first[1];
  const double middle = (low + high) / 2, per_row = 1 / grid.radii[0],
               per_column = 1 / grid.radii[1];

  SourceTerms<Power> sources[kSweepChunk];
  for (Index i = 0; i < count; ++i)
    sources[i].set((places[1][i] - middle) * per_column, weights[i]);
  double *changes = scratch, *powers = scratch + (length + 1) * kSweepCopies * kSweepTerms;
  for (double* at = changes; at < powers; at += kSweepTerms) Terms{}.put(at);
  for (Index j = 0; j <= length; ++j) {
    double *of_t = powers + j * kSweepTerms, t = (first[1] + j - middle) * per_column;
    for (int n = 0; n < kSweepTerms; ++n)
      of_t[n] = n == 0 ? 1 : n == kRunCount ? 0 : of_t[n - 1] * t;
  }

  const double radius = grid.radii[1], before = first[1] - 1, past = length;
  for (Index row = first[0]; row < last[0]; ++row) {
    for (Index i = 0; i < count; ++i) {
      const double gap = (places[0][i] - row) * per_row, c = across[i] = max(1 - gap * gap, 0.0);
      const double centre = places[1][i] - before, half = radius * __builtin_sqrt(c);
      starts[i] = static_cast<std::int32_t>(min(max(centre - half, 0.0), past));
      ends[i] = static_cast<std::int32_t>(min(max(centre + half, 0.0), past));
    }
    for (Index i = 0; i < count; i += kSweepCopies) {
      Terms terms[kSweepCopies];
#pragma GCC unroll 4
      for (int k = 0; k < kSweepCopies; ++k) terms[k] = sources[i + k].at(across[i + k]);
      change(changes, starts + i, terms, 1);
      change(changes, ends + i, terms, -1);
    }
    integrate(changes, powers, length, grid.values + row * grid.shape[1] + first[1]);
  }
}

// Adds a chunk to the rows [top, bottom). `scratch` has kSweepCopies + 1 rows of terms, each a node
// too long.
inline void sweep_chunk(const Sweep& grid, const Sources& chunk, Index top, Index bottom,
                        double* scratch) {
  with_constant<1, 2, 3>(
      grid.power, [&](auto power) { sweep_rows<power.value>(grid, chunk, top, bottom, scratch); });
}

}  // namespace kdefast::KDEFAST_LEVEL
