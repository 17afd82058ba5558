// Ordering points along a binary tree of nested boxes.
#pragma once

#include <vector>

#include "buffer.hpp"
#include "summation.hpp"

namespace kdefast {

struct Partition {
  Buffer<Index> rows;       // The points' rows, in the order of the tree.
  std::vector<Node> nodes;  // Ranges of `rows`, parents before children.
};

// Halves boxes along their longest whitened side until each holds at most kBlockSize points. A leaf
// that holds more is one point repeated.
Partition partition(const Points& points, const Metric& metric);

}  // namespace kdefast
