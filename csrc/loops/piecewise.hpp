// Piecewise polynomials and their inverses, a vector of values at a time.
#pragma once

#include "pieces.hpp"
#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// A run of values, each with its piece. A short run is padded with copies of its last value.
struct PieceRun {
  static constexpr Index kSize = 8 * kLanes;

  alignas(64) double values[kSize], starts[kSize], ends[kSize];
  alignas(64) double terms[kMostPieceTerms][kSize];
  Index found[kSize];

  PieceRun(const Pieces& pieces, const PieceFinder& finder, const double* from, Index count) {
    for (Index i = 0; i < kSize; ++i) found[i] = finder(values[i] = from[min(i, count - 1)]);
    for (Index i = 0; i < kSize; ++i) {
      starts[i] = pieces.knots[found[i]];
      ends[i] = pieces.knots[found[i] + 1];
      const double* coefficients = pieces.coefficients + found[i] * pieces.terms;
      for (Index j = 0; j < pieces.terms; ++j) terms[j][i] = coefficients[j];
    }
  }
};

// Replaces each value by the function there.
inline void evaluate_pieces(const Pieces& pieces, const PieceFinder& finder, double* values,
                            Index count) {
  for (Index begin = 0; begin < count; begin += PieceRun::kSize) {
    const Index size = min(PieceRun::kSize, count - begin);
    PieceRun run(pieces, finder, values + begin, size);
    for (Index i = 0; i < size; i += kLanes) {
      const Vector start = load(run.starts + i), end = load(run.ends + i);
      const Vector t = 2 * (min(max(load(run.values + i), start), end) - start) / (end - start) - 1;
      Vector value{};
      for (Index j = pieces.terms - 1; j >= 0; --j) value = value * t + load(run.terms[j] + i);
      store(run.values + i, value);
    }
    for (Index i = 0; i < size; ++i) values[begin + i] = run.values[i];
  }
}

// Newton's method on a piece, kept within a bracket by bisection.
struct Root {
  Vector t, low = broadcast(-1), high = broadcast(1);

  // Returns whether every lane has settled.
  KDEFAST_INLINE bool improve(const PieceRun& run, Index terms, Index i) {
    Vector excess{}, slope{};
    for (Index j = terms - 1; j >= 0; --j) {
      slope = slope * t + excess;
      excess = excess * t + load(run.terms[j] + i);
    }
    low = excess <= 0 ? t : low;
    high = excess >= 0 ? t : high;
    const Vector newton = t - excess / slope, before = t;
    t = (newton >= low) & (newton <= high) ? newton : (low + high) / 2;
    return lanes_at_most(max(t - before, before - t), broadcast(1e-12)) == (1 << kLanes) - 1;
  }
};

// Replaces each value by the place where the function has it.
inline void solve_pieces(const Pieces& pieces, const PieceFinder& finder, double* values,
                         Index count) {
  constexpr int kMostSteps = 100, kVectors = PieceRun::kSize / kLanes;
  for (Index begin = 0; begin < count; begin += PieceRun::kSize) {
    const Index size = min(PieceRun::kSize, count - begin);
    PieceRun run(pieces, finder, values + begin, size);
    alignas(64) double guesses[PieceRun::kSize];
    for (Index i = 0; i < PieceRun::kSize; ++i) {
      const double* levels = finder.keys + run.found[i];
      guesses[i] = (run.values[i] - levels[0]) / max(levels[1] - levels[0], 5e-324);
      run.terms[0][i] -= run.values[i];
    }
    Root roots[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      roots[v].t = 2 * min(max(load(guesses + v * kLanes), Vector{}), broadcast(1)) - 1;
    }
    for (unsigned open = (1 << kVectors) - 1, step = 0; open && step < kMostSteps; ++step) {
      for (int v = 0; v < kVectors; ++v) {
        if (open >> v & 1) open ^= roots[v].improve(run, pieces.terms, v * kLanes) << v;
      }
    }
    for (int v = 0; v < kVectors; ++v) {
      const Vector start = load(run.starts + v * kLanes), end = load(run.ends + v * kLanes);
      store(run.values + v * kLanes, start + (roots[v].t + 1) / 2 * (end - start));
    }
    for (Index i = 0; i < size; ++i) values[begin + i] = run.values[i];
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
