// The error that a block's targets may accept from each node of a tree.
//
// A sum only grows, so what has been added so far fixes an error that is safe to allow. Half of it
// is divided among the nodes by mass. The other half is a purse: a node may take a sixteenth of
// what is left in it, which lets the few nodes at the edge of the kernel's reach go sooner.
#pragma once

#include "block.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Shares of the tolerance. The last tenth is for rounding and the quick exponential.
constexpr double kBudgetShare = 0.6;
constexpr double kOwnSumShare = 0.3;  // A series may also err by this share of rtol of its own sum.

// For one node, one column and the vector of targets that starts at `first`.
class Budget {
 public:
  KDEFAST_INLINE Budget(Block& block, const TreeView& tree, double scale, Index node, Index column,
                        Index first)
      : spent_(block.spent + column * kBlockSize + first),
        purse_(kBudgetShare / 2 *
               (block.summation.atol[column] * scale +
                block.summation.rtol * load(block.sums + column * kBlockSize + first))),
        free_(tree.masses[block.columns * node + column] / max(tree.masses[column], 5e-324) *
              purse_) {}

  KDEFAST_INLINE void grant(Vector more) { free_ += more; }
  KDEFAST_INLINE Vector allowed() const {
    return free_ + max(purse_ - load(spent_), Vector{}) / 16;
  }

  KDEFAST_INLINE void charge(Vector error, Mask lanes) const {
    store(spent_, load(spent_) + keep_lanes(max(error - free_, Vector{}), lanes));
  }

 private:
  double* spent_;
  Vector purse_, free_;
};

}  // namespace kdefast::KDEFAST_LEVEL
