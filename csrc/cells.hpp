// The moments of 1-D points within the parts of even cells.
#pragma once

#include "points.hpp"

namespace kdefast {

constexpr int kMostParts = 5;
constexpr int kCellMoments = 4;

// A point at v = frame(x) + shift, with 0 <= v < count, is in the cell floor(v). Every cell is cut
// into parts alike: part p takes the fractions from starts[p] up to the next start, or 1.
struct Cells {
  double* moments;  // C-ordered (count, parts, kCellMoments).
  Index count;
  int parts;
  double starts[kMostParts];
  Frame frame;
  double shift;
};

// Writes each part's sums of weight * s^k, where s runs from 0 to 1 across the part.
void cell_moments(const Cells& cells, const Sources& sources);

// Writes to out[i], for i < count, the dot product of the taps with values + i * stride.
void sum_windows(const double* values, Index stride, const double* taps, Index tap_count,
                 double* out, Index count);

}  // namespace kdefast
