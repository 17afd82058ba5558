// The kernel sums of one block of targets, from start to finish.
#pragma once

#include "descent.hpp"

namespace kdefast::KDEFAST_LEVEL {

// How far from their anchor, in bandwidths, targets may be before whitening rounds too much.
template <class Profile>
double anchor_reach(const Summation& summation) {
  constexpr double kAlwaysSafe = 8;
  if (!Profile::kDecays) return kAlwaysSafe;
  // An error e in a distance of r <= 40 bandwidths changes a term by r e; allow a 20th of rtol.
  return max(kAlwaysSafe, summation.rtol / (20 * 40 * max(summation.metric.rounding, 1e-16)));
}

template <class Profile>
void write_sums(const Block& block, const Profile& profile) {
  const TargetBlock& targets = block.targets;
  for (Index column = 0; column < block.columns; ++column) {
    double* out = targets.out + column * targets.out_stride;
    for (Index i = 0; i < targets.points.count; ++i) {
      const double sum =
          block.sums[column * kBlockSize + i] + block.carries[column * kBlockSize + i];
      out[i] = sum / Profile::kScale;
      if (!block.summation.log) continue;
      out[i] = out[i] > 1e-300 ? __builtin_log(out[i])
                               : __builtin_log(sum) - __builtin_log(Profile::kScale);
      if constexpr (Profile::kDecays) {
        const bool saw_no_source = block.shifts[i] >= Profile::key(broadcast(kAbsent))[0];
        out[i] = saw_no_source ? -kInfinity : out[i] - profile.rate * block.shifts[i];
      }
    }
  }
}

// Sums all the sources or, given their tree, all that matter. `scratch` holds block_scratch_size
// doubles.
inline void sum_block(const Summation& summation, const Sources& sources, const TreeView* tree,
                      const TargetBlock& targets, double* scratch) {
  with_profile(summation, [&]<class Profile>(const Profile& profile) {
    Block block(summation, sources, targets, scratch, summation.log && Profile::kDecays);
    for (Mask waiting = block.all_targets(); waiting;) {
      const Mask near = block.anchor_first(waiting, anchor_reach<Profile>(summation));
      if (tree) {
        Descent(block, profile, *tree).run(near);
      } else {
        add_sources(block, profile, near, 0, sources.points.count);
      }
      waiting &= ~near;
    }
    write_sums(block, profile);
  });
}

}  // namespace kdefast::KDEFAST_LEVEL
