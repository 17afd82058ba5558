// Any kernel on a grid, by adding each source to the nodes within its reach.
#pragma once

#include "summation.hpp"

namespace kdefast {

constexpr int kMaxStampDims = 3;

// In steps. Nodes may be this far from even, since distances are measured to where they really are.
constexpr double kStampSlack = 1e-3;

struct StampGrid {
  double* values;  // C-ordered.
  int dims;
  Index shape[kMaxStampDims];
  const double* axes[kMaxStampDims];
  double per_step[kMaxStampDims];
  double reach;                   // In bandwidths.
  double extents[kMaxStampDims];  // Of that reach, in steps.
};

// Adds to the values. There is one column of weights.
void stamp(const Summation& summation, const StampGrid& grid, const Sources& sources);

}  // namespace kdefast
