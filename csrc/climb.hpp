// Many steps of mean shift at once.
#pragma once

#include "points.hpp"

namespace kdefast {

// Where the density is wide beside the bandwidth, mean shift creeps. Near a point it is a linear
// map J, so after 2n steps it has gone s(2n) = s(n) + J^n s(n). Doubling that until it would pass
// `longest` follows the same path in strides, and near a mode it is Newton's method.
struct Climb {
  double damping;  // One step is this times the gradient of the log density.
  double longest;  // In bandwidths.
  double noise;    // Slopes under this may be only the error of the sums.
};

// Row i of `slopes` has the gradient and then the Hessian of the density at point i, both over the
// density and in bandwidths. Writes axis a of its stride to out[a * count + i], and its length to
// out[dims * count + i]. At a top, or on level ground, that length is given as zero.
void strides(const Climb& climb, const Points& slopes, Index dims, double* out);

}  // namespace kdefast
