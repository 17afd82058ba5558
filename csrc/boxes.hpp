// The mass that kernels put in an axis-aligned box.
#pragma once

#include "summation.hpp"

namespace kdefast {

constexpr int kTailTerms = 8;
constexpr int kMostNodes = 24;

struct Box {
  const double* low;  // Limits may be infinite.
  const double* high;
  const double* scales;  // The roots of H's diagonal.
  const double* widths;  // Per point, a factor on the scales; null for ones.
  double tolerance;      // Of each of the few terms that make up one kernel's mass.
};

// A radial kernel in at most three dimensions.
struct Radial {
  Kernel kernel;
  const double* correlations;  // Of H, as a 3 x 3 matrix that is padded with the identity.
  // The mass beyond a plane at a distance r or, if `is_planar`, beyond a circle of that radius.
  // Each cell of r has kTailTerms coefficients, of the powers of the place in it from 0 to 1.
  const double* tail;
  Index cells;
  double cells_per_unit;
  bool is_planar;
  // Row n - 1 has the n Gauss-Legendre nodes on [0, 1] and, from kMostNodes on, their weights.
  const double* rules;
};

// The weighted sum of the masses. A null `radial` is the Gaussian with a diagonal H.
double box_mass(const Sources& sources, const Box& box, const Radial* radial);

}  // namespace kdefast
