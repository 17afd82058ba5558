// Piecewise polynomials of one variable, and the inverses of those that rise.
#pragma once

#include "points.hpp"

namespace kdefast {

constexpr Index kMostPieceTerms = 13;

// Piece k starts at knots[k] and ends at knots[k + 1], across which t goes from -1 to 1. Its
// coefficient of t^j is coefficients[k * terms + j]. Beyond the ends the function is constant.
struct Pieces {
  const double* knots;
  const double* coefficients;
  Index count;
  Index terms;
};

// Finds which piece a key is in: the last whose first key is not above it.
struct PieceFinder {
  const double* keys;  // One for each knot, in order.
  const int* guide;    // The piece at the start of each of `buckets` equal ranges, and the last.
  Index buckets;
  double per_bucket;

  KDEFAST_INLINE int bucket(double key) const {
    const double place = (key - keys[0]) * per_bucket;
    const double last = buckets - 1, past_first = place > 0 ? place : 0;
    return static_cast<int>(past_first < last ? past_first : last);
  }

  // In short passes, as one long chain of loads for each key would leave the processor waiting.
  KDEFAST_INLINE void find(const double* __restrict wanted, Index count,
                           int* __restrict pieces) const {
    for (Index i = 0; i < count; ++i) pieces[i] = bucket(wanted[i]);
    for (Index i = 0; i < count; ++i) {
      const int last = guide[pieces[i] + 1];
      int piece = guide[pieces[i]];
      for (int size = last - piece; size > 1; size -= size / 2) {
        piece += keys[piece + size / 2] <= wanted[i] ? size / 2 : 0;
      }
      pieces[i] = piece + ((piece < last) & (keys[piece + 1] <= wanted[i]));
    }
  }
};

// A second function on the same knots, to add with a factor for each value.
struct Addend {
  const double* coefficients;  // Null for none.
  const double* factors;
};

// The function at an (m, 1) table of values, once the frame has mapped them.
void evaluate(const Pieces& pieces, const Addend& addend, const Points& values, const Frame& frame,
              double* out);

// Where a function that rises through `levels` at the knots has each of some values.
void solve(const Pieces& pieces, const double* levels, const Points& values, double* out);

// Moves each value with the piece that it is in. A piece's four coefficients are a place to measure
// from, the least and the most of that offset, and a place to add it to.
void move_with_pieces(const Pieces& pieces, const Points& values, double* out);

}  // namespace kdefast
