// Walking a tree of sources with a block of targets, one target to a lane.
#pragma once

#include "budget.hpp"
#include "pairs.hpp"

namespace kdefast::KDEFAST_LEVEL {

template <class Profile, class Expander>
class Descent {
 public:
  Descent(Block& block, const Profile& profile, const TreeView& tree, Expander& expander)
      : block_(block), profile_(profile), tree_(tree), expander_(expander) {
    const Metric& metric = block.summation.metric;
    transform(block.targets.points, metric.about(tree.origin), block.tree_coordinates, kBlockSize);
    for (Index i = 0; i < kBlockSize; i += kLanes) {
      Vector largest{};
      for (Index axis = 0; axis < block.dims; ++axis) {
        const Vector u = load(block.tree_coordinates + axis * kBlockSize + i);
        largest = max(largest, max(u, -u));
      }
      store(block.slack + i, metric.rounding * largest);
    }
  }

  void run(Mask targets) {
    alignas(64) double gaps[kBlockSize];
    measure_gaps(0, targets, gaps);
    visit(0, targets, gaps);
  }

 private:
  // Lower bounds of the squared distances from the targets to a node's sources.
  void measure_gaps(Index node, Mask targets, double* gaps) const {
    const Index dims = block_.dims;
    const double *low = tree_.boxes + 2 * dims * node, *high = low + dims;
    for_vectors(targets, [&](Index i, Mask) {
      Vector q{};
      for (Index axis = 0; axis < dims; ++axis) {
        const Vector u = load(block_.tree_coordinates + axis * kBlockSize + i);
        const Vector gap =
            max(max(low[axis] - u, u - high[axis]) - load(block_.slack + i), Vector{});
        q += gap * gap;
      }
      store(gaps + i, q);
      block_.work.visits += kLanes;
    });
  }

  // Returns the targets that can do without a node, and charges them for it.
  Mask drop(Index node, Mask targets, const double* gaps) {
    const double* masses = tree_.masses + block_.columns * node;
    Mask dropped = 0;
    for_vectors(targets, [&](Index i, Mask lanes) {
      const Vector q = load(gaps + i), shift = load(block_.shifts + i);
      if constexpr (Profile::kDecays) {
        lanes &= lanes_at_most(shift, Profile::key(q));
      } else {
        dropped |= (lanes & ~lanes_at_most(q, broadcast(profile_.closed_edge))) << i;
        return;
      }
      if (!lanes) return;
      const Vector largest_term = profile_(q, shift);
      const auto budget = [&](Index c) {
        return Budget(block_, tree_, Profile::kScale, node, c, i);
      };
      for (Index c = 0; c < block_.columns; ++c) {
        lanes &= lanes_at_most(masses[c] * largest_term, budget(c).allowed());
      }
      for (Index c = 0; lanes && c < block_.columns; ++c)
        budget(c).charge(masses[c] * largest_term, lanes);
      dropped |= lanes << i;
    });
    return dropped;
  }

  // Whether a node is so narrow that targets which need some of it need nearly all of it.
  bool is_narrow(Index node, Mask targets, const double* gaps) const {
    constexpr Index kMostSources = Expander::kIsFinite ? 200 : 2048;
    const Index count = tree_.nodes[node].end - tree_.nodes[node].begin;
    // In many dimensions one more cut barely shrinks a box.
    if (count <= Index{16} << min<Index>(block_.dims / 2, 6)) return true;
    if (count > kMostSources) return false;
    const double radius = block_.summation.metric.radius, unit = radius * radius;
    const double size = squared_diagonal(tree_, node, block_.dims) / unit;
    if (!Profile::kDecays) return size < 1.0 / 16;
    // Across the node the exponent changes by about diagonal * distance, or the diagonal alone.
    if (Profile::kKind == Kernel::exponential) return size < 64;
    return size < 64 / max(gaps[__builtin_ctzll(targets)] / unit, 25.0);
  }

  void visit(Index index, Mask targets, const double* gaps) {
    targets &= ~drop(index, targets, gaps);
    if (targets) targets &= ~expander_.add_node(index, targets);
    if (!targets) return;
    const Node& node = tree_.nodes[index];
    if (!node.left || is_narrow(index, targets, gaps)) {
      return add_sources(block_, profile_, targets, node.begin, node.end);
    }

    alignas(64) double child_gaps[2][kBlockSize];
    measure_gaps(node.left, targets, child_gaps[0]);
    measure_gaps(node.left + 1, targets, child_gaps[1]);
    if constexpr (!Profile::kDecays) {
      visit(node.left, targets, child_gaps[0]);
      return visit(node.left + 1, targets, child_gaps[1]);
    }
    // Near sources come first, since they let the far ones be dropped. The block goes by its
    // majority, but targets that are much nearer the other child come back for this one later.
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
  Expander& expander_;
};

}  // namespace kdefast::KDEFAST_LEVEL
