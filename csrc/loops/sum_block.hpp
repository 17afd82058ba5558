// The kernel sums of one block of targets, from start to finish.
#pragma once

#include "descent.hpp"
#include "expander.hpp"

namespace kdefast::KDEFAST_LEVEL {

// How far from their anchor, in bandwidths, targets may be before whitening rounds too much.
template <class Profile>
double anchor_reach(const Summation& summation) {
  constexpr double kAlwaysSafe = 8;
  if (!Profile::kDecays) return kAlwaysSafe;
  // An error e in a distance of r <= 40 bandwidths changes a term by r e; allow a 20th of rtol.
  return max(kAlwaysSafe, summation.rtol / (20 * 40 * max(summation.metric.rounding, 1e-16)));
}

// Anchors the block, and returns the targets that can be summed with that anchor.
//
// For targets within T of it, distances by products err by up to 8 (dims + 2) T^2 roundings, which
// is half that in the Gaussian's exponent. The other kernels are too sensitive at 0 or at the edge.
template <class Profile>
Mask anchor(Block& block, Mask waiting) {
  const double reach = anchor_reach<Profile>(block.summation);
  if (Profile::kKind == Kernel::gaussian && block.dims > kFewDims) {
    const double safe =
        __builtin_sqrt(block.summation.rtol / (20 * 4 * (block.dims + 2) * 0x1p-53));
    const Mask near = block.anchor_first(waiting, min(reach, safe), true);
    if (near == waiting ? waiting & (waiting - 1) : __builtin_popcountll(near) >= 16) return near;
  }
  return block.anchor_first(waiting, reach, false);
}

template <class Profile>
void write_sums(const Block& block, const Profile& profile) {
  const TargetBlock& targets = block.targets;
  for (Index column = 0; column < block.outputs; ++column) {
    double* out = targets.out + column * targets.out_stride;
    for (Index i = 0; i < targets.points.count; ++i) {
      const double sum =
          block.sums[column * kBlockSize + i] + block.carries[column * kBlockSize + i];
      out[i] = sum / Profile::kScale;
      if (!block.summation.log) continue;
      if (column >= block.columns) {
        out[i] = sum / max(block.sums[i] + block.carries[i], 5e-324);
        continue;
      }
      out[i] = out[i] > 1e-300 ? __builtin_log(out[i])
                               : __builtin_log(sum) - __builtin_log(Profile::kScale);
      if constexpr (Profile::kDecays) {
        const bool saw_no_source = block.shifts[i] >= Profile::key(broadcast(kAbsent))[0];
        out[i] = saw_no_source ? -kInfinity : out[i] - profile.rate * block.shifts[i];
      }
    }
  }
}

// Sums all the sources or, given their tree, all that matter. `scratch` has a ScratchLayout.
inline Work sum_block(const Summation& summation, const Sources& sources, const TreeView* tree,
                      const TargetBlock& targets, double* scratch) {
  Work work{};
  with_profile(summation, [&]<class Profile>(const Profile& profile) {
    Block block(summation, sources, targets, scratch, summation.log && Profile::kDecays);
    for (Mask waiting = block.all_targets(); waiting;) {
      const Mask near = anchor<Profile>(block, waiting);
      if (tree) {
        with_expander(block, profile, *tree,
                      [&](auto&& expander) { Descent(block, profile, *tree, expander).run(near); });
      } else {
        add_sources(block, profile, near, 0, sources.points.count);
      }
      waiting &= ~near;
    }
    if (targets.out) write_sums(block, profile);
    work = block.work;
  });
  return work;
}

}  // namespace kdefast::KDEFAST_LEVEL
