// Piecewise polynomials and their inverses.
#pragma once

#include "pieces.hpp"
#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Calls body(Constant<terms>{}), as loops over a known number of terms are several times quicker.
KDEFAST_INLINE void with_terms(const Pieces& pieces, auto body) {
  static_assert(kMostPieceTerms == 13);
  with_constant<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13>(pieces.terms, body);
}

// Replaces each value by the function there.
inline void evaluate_pieces(const Pieces& pieces, Addend addend, const PieceFinder& finder,
                            double* values, Index count) {
  constexpr Index kRun = 256;
  const double *knots = pieces.knots, *coefficients = pieces.coefficients;
  for (; count > 0; count -= kRun, values += kRun) {
    const Index size = min(kRun, count);
    int found[kRun] = {};
    double starts[kRun], ends[kRun], places[kRun] = {};
    finder.find(values, size, found);
    for (Index i = 0; i < size; ++i) starts[i] = knots[found[i]], ends[i] = knots[found[i] + 1];
    for (Index i = 0; i < size; ++i) {
      places[i] = 2 * min(max((values[i] - starts[i]) / (ends[i] - starts[i]), 0.0), 1.0) - 1;
    }
    with_terms(pieces, [&](auto terms) {
      const auto at = [&](const double* function, Index i) __attribute__((always_inline)) {
        const double* piece = function + Index{found[i]} * terms.value;
        double value = piece[terms.value - 1];
#pragma GCC unroll 13
        for (int j = terms.value - 2; j >= 0; --j) value = value * places[i] + piece[j];
        return value;
      };
      for (Index i = 0; i < size; ++i) values[i] = at(coefficients, i);
      if (!addend.factors) return;
      for (Index i = 0; i < size; ++i) values[i] += addend.factors[i] * at(addend.coefficients, i);
      addend.factors += size;
    });
  }
}

// A run of values, each with its piece. A short run is padded with copies of its last value.
struct PieceRun {
  static constexpr Index kSize = 8 * kLanes;

  alignas(64) double values[kSize], starts[kSize], ends[kSize], below[kSize], above[kSize];
  alignas(64) double terms[kMostPieceTerms][kSize];  // Less the value.

  PieceRun(const Pieces& pieces, const PieceFinder& finder, const double* from, Index count) {
    int found[kSize];
    for (Index i = 0; i < kSize; ++i) values[i] = from[min(i, count - 1)];
    finder.find(values, kSize, found);
    with_terms(pieces, [&](auto known) {
      for (Index i = 0; i < kSize; ++i) {
        starts[i] = pieces.knots[found[i]], ends[i] = pieces.knots[found[i] + 1];
        below[i] = finder.keys[found[i]], above[i] = finder.keys[found[i] + 1];
        const double* coefficients = pieces.coefficients + Index{found[i]} * known.value;
#pragma GCC unroll 13
        for (int j = 0; j < known.value; ++j) terms[j][i] = coefficients[j];
      }
    });
    for (Index i = 0; i < kSize; ++i) terms[0][i] -= values[i];
  }
};

// Newton's method on each piece of a run, kept within a bracket by bisection.
class Roots {
 public:
  static constexpr int kVectors = PieceRun::kSize / kLanes;

  explicit Roots(const PieceRun& run) {
    for (int v = 0; v < kVectors; ++v) {
      const Vector below = load(run.below + v * kLanes), above = load(run.above + v * kLanes);
      const Vector share =
          (load(run.values + v * kLanes) - below) / max(above - below, broadcast(1e-307));
      t[v] = 2 * min(max(share, Vector{}), broadcast(1)) - 1;
      low_[v] = broadcast(-1), high_[v] = broadcast(1);
    }
  }

  // Returns whether they have all settled.
  KDEFAST_INLINE bool improve(const PieceRun& run, Index terms) {
    Vector excess[kVectors] = {}, slope[kVectors] = {}, moved{};
    for (Index j = terms - 1; j >= 0; --j) {
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        slope[v] = slope[v] * t[v] + excess[v];
        excess[v] = excess[v] * t[v] + load(run.terms[j] + v * kLanes);
      }
    }
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      low_[v] = excess[v] <= 0 ? t[v] : low_[v];
      high_[v] = excess[v] >= 0 ? t[v] : high_[v];
      const Vector newton = t[v] - excess[v] / slope[v], middle = (low_[v] + high_[v]) / 2;
      const Vector next = newton >= low_[v] ? (newton <= high_[v] ? newton : middle) : middle;
      moved = max(moved, max(next - t[v], t[v] - next));
      t[v] = next;
    }
    return -least_lane(-moved) <= 1e-10;
  }

  Vector t[kVectors];

 private:
  Vector low_[kVectors], high_[kVectors];
};

// Replaces each value by the place where the function has it.
inline void solve_pieces(const Pieces& pieces, const PieceFinder& finder, double* values,
                         Index count) {
  constexpr int kMostSteps = 100;
  for (Index begin = 0; begin < count; begin += PieceRun::kSize) {
    const Index size = min(PieceRun::kSize, count - begin);
    PieceRun run(pieces, finder, values + begin, size);
    Roots roots(run);
    for (int step = 0; step < kMostSteps && !roots.improve(run, pieces.terms);) ++step;
    for (int v = 0; v < Roots::kVectors; ++v) {
      const Vector start = load(run.starts + v * kLanes), end = load(run.ends + v * kLanes);
      store(run.values + v * kLanes, start + (roots.t[v] + 1) / 2 * (end - start));
    }
    for (Index i = 0; i < size; ++i) values[begin + i] = run.values[i];
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
