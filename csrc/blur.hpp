// Spreading points onto a lattice, each with a Gaussian of its own width.
#pragma once

#include "lattice_view.hpp"

namespace kdefast {

// A C-ordered array of nodes, at the whole values of frame(x) - corner.
struct Blur {
  double* nodes;
  Index shape[kMaxLatticeDims];
  Frame frame;
  double corner[kMaxLatticeDims];
  // A point with the squeeze s has the variance widest / s - kept, in squared steps.
  double widest, kept;
  double reach;     // In standard deviations.
  bool is_precise;  // Otherwise each axis may err by 5e-9.
};

// Points that are near each other, which share their passes over the nodes.
struct BlurBatch {
  static constexpr Index kMostPoints = 32, kLongestSide = 96;

  Index count;
  double places[kMaxLatticeDims][kMostPoints], variances[kMostPoints], weights[kMostPoints];
  Index first[kMaxLatticeDims], last[kMaxLatticeDims];  // Of the nodes that any of them reaches.
};

// Sets each node to the sum of weight / squeeze^(d/2) times each source's normal density. All their
// Gaussians must fit on the lattice, with eight nodes to spare along its last axis.
void blur(const Blur& lattice, const Sources& sources);

}  // namespace kdefast
