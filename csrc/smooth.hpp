// Convolution with a short filter along one axis of an array.
#pragma once

#include "points.hpp"

namespace kdefast {

// Convolves the middle axis of a C-ordered (outer, length, inner) array, in place, with an odd
// number of taps, the first of which meets the earliest value. Values past the ends count as zero.
void smooth(double* nodes, Index outer, Index length, Index inner, const double* taps,
            Index tap_count);

}  // namespace kdefast
