// Walking a tree of sources with a block of targets, one target to a lane.
#pragma once

#include "pairs.hpp"

namespace kdefast::KDEFAST_LEVEL {

template <class Profile>
class Descent {
 public:
  Descent(Block& block, const Profile& profile, const TreeView& tree)
      : block_(block), profile_(profile), tree_(tree) {
    const Metric& metric = block.summation.metric;
    transform(block.targets.points, metric.about(tree.origin), block.tree_coordinates, kBlockSize);
    for (Index i = 0; i < kBlockSize; i += kLanes) {
      Vector largest{};
      for (Index axis = 0; axis < block.dims; ++axis) {
        const Vector u = load(block.tree_coordinates + axis * kBlockSize + i);
        largest = max(largest, max(u, -u));
      }
      store(slack_ + i, metric.rounding * largest);
    }
  }

  void run(Mask targets) {
    alignas(64) double gaps[kBlockSize];
    measure_gaps(0, targets, gaps);
    visit(0, targets, gaps);
  }

 private:
  // The share of the tolerance that passing over sources may use; the rest is for rounding.
  static constexpr double kShare = 0.8;

  // Calls body(first target, its lanes' bits) for each vector that holds one of the targets.
  KDEFAST_INLINE static void for_vectors(Mask targets, auto body) {
    for (Index i = 0; targets; i += kLanes, targets >>= kLanes) {
      if (const Mask lanes = targets & ((1 << kLanes) - 1)) body(i, lanes);
    }
  }

  // Lower bounds of the squared distances from the targets to a node's sources.
  void measure_gaps(Index node, Mask targets, double* gaps) const {
    const Index dims = block_.dims;
    const double *low = tree_.boxes + 2 * dims * node, *high = low + dims;
    for_vectors(targets, [&](Index i, Mask) {
      Vector q{};
      for (Index axis = 0; axis < dims; ++axis) {
        const Vector u = load(block_.tree_coordinates + axis * kBlockSize + i);
        const Vector gap = max(max(low[axis] - u, u - high[axis]) - load(slack_ + i), Vector{});
        q += gap * gap;
      }
      store(gaps + i, q);
    });
  }

  // Returns the targets that still need a node, and charges the others for passing over it.
  //
  // A sum only grows, so what has been added so far fixes an error that is safe to allow. Half of
  // it is divided among the nodes by mass. The other half is a purse: a node may take a sixteenth
  // of what is left in it, which lets the few nodes at the edge of the kernel's reach go sooner.
  Mask still_needing(Index node, Mask targets, const double* gaps) {
    const Summation& summation = block_.summation;
    const double* masses = tree_.masses + block_.columns * node;
    Mask dropped = 0;
    for_vectors(targets, [&](Index i, Mask lanes) {
      const Vector q = load(gaps + i), shift = load(block_.shifts + i);
      if constexpr (Profile::kDecays) lanes &= lanes_at_most(shift, Profile::key(q));
      if (!lanes) return;
      const Vector largest_term = profile_(q, shift);
      const auto weigh = [&](Index column, auto act) __attribute__((always_inline)) {
        if (masses[column] == 0) return;
        const Index at = column * kBlockSize + i;
        const Vector half =
            0.5 * kShare *
            (summation.atol[column] * Profile::kScale + summation.rtol * load(block_.sums + at));
        act(masses[column] * largest_term - masses[column] / tree_.masses[column] * half, half,
            block_.spent + at);
      };
      for (Index column = 0; column < block_.columns; ++column) {
        weigh(column, [&](Vector charge, Vector purse, double* spent) {
          lanes &= lanes_at_most(16 * charge, purse - load(spent));
        });
      }
      for (Index column = 0; lanes && column < block_.columns; ++column) {
        weigh(column, [&](Vector charge, Vector, double* spent) {
          store(spent, load(spent) + keep_lanes(max(charge, Vector{}), lanes));
        });
      }
      dropped |= lanes << i;
    });
    return targets & ~dropped;
  }

  // Whether a node is so narrow that targets which need some of it need nearly all of it.
  bool is_narrow(Index node, Mask targets, const double* gaps) const {
    constexpr Index kMostSources = 2048;
    if (tree_.nodes[node].end - tree_.nodes[node].begin > kMostSources) return false;
    const double *low = tree_.boxes + 2 * block_.dims * node, *high = low + block_.dims;
    double squared_diagonal = 0;
    for (Index axis = 0; axis < block_.dims; ++axis) {
      squared_diagonal += (high[axis] - low[axis]) * (high[axis] - low[axis]);
    }
    const double radius = block_.summation.metric.radius, unit = radius * radius;
    if (!Profile::kDecays) return squared_diagonal < unit / 16;
    // Across the node the exponent changes by about diagonal * distance.
    const double squared_distance = max(gaps[__builtin_ctzll(targets)], 25 * unit);
    return squared_diagonal / unit < 64 * unit / squared_distance;
  }

  void visit(Index index, Mask targets, const double* gaps) {
    targets = still_needing(index, targets, gaps);
    if (!targets) return;
    const Node& node = tree_.nodes[index];
    if (!node.left || is_narrow(index, targets, gaps)) {
      return add_sources(block_, profile_, targets, node.begin, node.end);
    }

    // Near sources come first, since they let the far ones be dropped. The block goes by its
    // majority, but targets that are much nearer the other child come back for this one later.
    alignas(64) double child_gaps[2][kBlockSize];
    measure_gaps(node.left, targets, child_gaps[0]);
    measure_gaps(node.left + 1, targets, child_gaps[1]);
    const double radius = block_.summation.metric.radius, much = 9 * radius * radius;
    Mask nearer_left = 0, much_nearer[2] = {};
    for_vectors(targets, [&](Index i, Mask lanes) {
      const Vector left = load(child_gaps[0] + i), right = load(child_gaps[1] + i);
      nearer_left |= (lanes & lanes_at_most(left, right)) << i;
      much_nearer[0] |= (lanes & ~lanes_at_most(right, left + much)) << i;
      much_nearer[1] |= (lanes & ~lanes_at_most(left, right + much)) << i;
    });
    const int first = 2 * __builtin_popcountll(nearer_left) < __builtin_popcountll(targets);
    const int second = 1 - first;
    visit(node.left + first, targets & ~much_nearer[second], child_gaps[first]);
    visit(node.left + second, targets, child_gaps[second]);
    visit(node.left + first, much_nearer[second], child_gaps[first]);
  }

  Block& block_;
  const Profile profile_;
  const TreeView& tree_;
  alignas(64) double slack_[kBlockSize];  // Bounds the rounding of each target's coordinates.
};

}  // namespace kdefast::KDEFAST_LEVEL
