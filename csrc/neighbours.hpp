// The radius round a point that holds a given weight of the sources.
#pragma once

#include "tree.hpp"

namespace kdefast {

// For each slot of `targets`, the least distance, in bandwidths, within which the sources have at
// least `weight` in their first column. The trees share the metric.
void radii_holding(const Tree& sources, const Metric& metric, const Tree& targets, double weight,
                   double* out);

}  // namespace kdefast
