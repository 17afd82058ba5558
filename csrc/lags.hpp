// Sums of the Gaussian and its derivatives over a table of the differences between points.
#pragma once

#include "lattice_view.hpp"

namespace kdefast {

constexpr int kMostDerivatives = 14;

// Weights at the integer lags -extent ... extent along each axis, in C order. Along the first axis
// the lags start from 0: the table is symmetric, and has been folded.
struct LagTable {
  const double* weights;
  int dims;
  Index extent;
};

// With u = whitening * lag, for a row-major lower triangular matrix, adds the sum of
//   weight * exp(-|u|^2 / 2) * He_a(u_0) * He_b(u_1) * ...
// to sums[a, b, ...], a C-ordered cube of side order + 1. He are the probabilists' Hermite
// polynomials. Lags with |u| > reach may be left out. Only even a + b + ... have a meaning.
struct HermiteSums {
  const double* whitening;
  double reach;
  int order;
  double* sums;
};

void hermite_sums(const LagTable& table, const HermiteSums& wanted);

}  // namespace kdefast
