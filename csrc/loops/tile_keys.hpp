// Splitting coordinates into a tile and a place within it.
#pragma once

#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Replaces each value by its steps from the start of its tile, whose key goes to `keys`. That start
// is exact, as a step has few bits, so no offset costs any precision.
inline void split_by_tiles(double* __restrict values, Index count, double step, double side,
                           double* __restrict keys) {
  const double length = step * side, per_length = 1 / length, per_step = 1 / step;
  for (Index i = 0; i < count; ++i) {
    keys[i] = __builtin_floor(values[i] * per_length);
    values[i] = min(max((values[i] - keys[i] * length) * per_step, 0.0), side);
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
