// Adding a whole node to a block of targets by its series, where the error fits.
#pragma once

#include "budget.hpp"
#include "moments.hpp"
#include "pairs.hpp"
#include "taylor.hpp"

namespace kdefast::KDEFAST_LEVEL {

struct NoExpander {
  static constexpr bool kIsFinite = false;
  Mask add_node(Index, Mask) { return 0; }
};

template <class Profile, class Series>
class Expander {
 public:
  static constexpr bool kIsFinite = !Series::kTruncates;

  Expander(Block& block, const Profile& profile, const TreeView& tree)
      : block_(block),
        profile_(profile),
        tree_(tree),
        series_(profile, block.summation.metric),
        clusters_(block, series_, tree) {}

  // Returns those of the targets that it has served.
  Mask add_node(Index node, Mask targets) {
    const Node& range = tree_.nodes[node];
    if (range.end - range.begin < kFewestSources ||
        !series_.may_serve(squared_diagonal(tree_, node, block_.dims))) {
      return 0;
    }
    for (Mask rest = block_.targets.skip ? targets : 0; rest;) {
      const int target = pop_target(rest);
      const Index own = block_.targets.skip[target];
      if (range.begin <= own && own < range.end) targets &= ~(Mask{1} << target);
    }
    if constexpr (kIsFinite) {
      for_vectors(targets, [&](Index i, Mask) { standings_[i / kLanes] = standing(node, i); });
    }
    Mask served = 0;
    for (int side = 0; side < Series::kSides; ++side) {
      Mask candidates = 0;
      for_vectors(targets & ~served, [&](Index i, Mask lanes) {
        candidates |= (lanes & series_.lanes_served(standings_[i / kLanes], side)) << i;
      });
      if (candidates) served |= add_side(node, side, candidates);
    }
    return served;
  }

 private:
  static constexpr Index kFewestSources = 48;  // Fewer are as quick pair by pair.
  static constexpr Index kVectors = kBlockSize / kLanes;

  Standing standing(Index node, Index i) const {
    const Index dims = block_.dims;
    const double *low = tree_.boxes + 2 * dims * node, *high = low + dims;
    const Vector slack = load(block_.slack + i), first = load(block_.tree_coordinates + i);
    Standing standing{
        {}, {lanes_at_most(high[0] + slack, first), lanes_at_most(first, low[0] - slack)}};
    for (Index axis = 0; axis < dims; ++axis) {
      const Vector u = load(block_.tree_coordinates + axis * kBlockSize + i);
      const Vector reach = max(u - low[axis], high[axis] - u) + slack;
      standing.squared_reach += reach * reach;
    }
    return standing;
  }

  Mask add_side(Index node, int side, Mask targets) {
    const Cluster cluster = clusters_.summary(node);
    if (cluster.order() == 0) return 0;
    transform({cluster.centre(), 1, block_.dims, 0, 1, nullptr}, block_.frame, block_.centre, 1);
    int order = kIsFinite ? static_cast<int>(cluster.order()) : 1;
    Mask accepted = 0;
    for_vectors(targets, [&](Index i, Mask lanes) {
      lanes = approach(cluster, i, lanes);
      if (lanes) accepted |= accept(node, cluster, i, lanes, order) << i;
    });
    if (!accepted) return 0;

    const Polynomials polynomials = clusters_.polynomials();
    const Index stored = polynomials.terms(static_cast<int>(cluster.order()));
    const Node& range = tree_.nodes[node];
    block_.work.coefficients +=
        1.0 * __builtin_popcountll(accepted) * (range.end - range.begin) * stored * block_.columns;
    Index firsts[kVectors], count = 0;
    for_vectors(accepted, [&](Index i, Mask) { firsts[count++] = i; });
    block_.work.terms += 1.0 * count * kLanes * polynomials.terms(order) * block_.columns;
    if (tree_.is_rehearsal) return accepted;

    const double* coefficients =
        clusters_.coefficients(node, cluster) + side * block_.columns * stored;
    for (Index done = 0; done < count; done += kBatch) {
      const Index batch = min<Index>(kBatch, count - done);
      with_constant<1, 2, 3, 4, 5, 6, 7, 8>(batch, [&](auto size) {
        evaluate<min(size.value, kBatch)>(cluster, coefficients, order, firsts + done, accepted);
      });
    }
    return accepted;
  }

  KDEFAST_INLINE Vector offset(Index axis, Index i) const {
    return (load(block_.coordinates + axis * kBlockSize + i) - block_.centre[axis]) * per_radius_;
  }

  // Measures a vector of targets against a cluster. Returns the lanes that its bound holds for,
  // with their shifts lowered to its nearest source.
  Mask approach(const Cluster& cluster, Index i, Mask lanes) {
    // Farther out, the rounding of an exponent could take it past its shift.
    constexpr double kFarthest = Series::kTruncates ? 1e6 : 1e12;
    block_.work.fits += kLanes;
    Vector squared_norm{};
    for (Index axis = 0; axis < block_.dims; ++axis)
      squared_norm += offset(axis, i) * offset(axis, i);
    const Vector norm = sqrt(squared_norm);
    lanes &= lanes_at_most(norm, broadcast(kFarthest)) & series_.lanes_in_range(cluster, norm);
    squared_norms_[i / kLanes] = keep_lanes(squared_norm, lanes);
    norms_[i / kLanes] = keep_lanes(norm, lanes);
    if constexpr (Profile::kDecays) {
      const Vector key = series_.nearest_key(cluster, norm);
      for (Mask far = lanes & ~lanes_at_most(load(block_.shifts + i), key); far;) {
        const int lane = pop_target(far);
        lower_shift(block_, profile_, static_cast<int>(i) + lane, key[lane]);
      }
    }
    return lanes;
  }

  // The lanes whose error fits in every column. Charges them, and raises `order` to what they need.
  Mask accept(Index node, const Cluster& cluster, Index i, Mask lanes, int& order) {
    const Index columns = block_.columns;
    const Vector shift = keep_lanes(load(block_.shifts + i), lanes);
    Vector errors[kMostOrders + 1];  // By order, for the column last fitted.
    const auto fit_of = [&](Index column) {
      return series_.fit(cluster, columns, column, tree_.masses[columns * node + column],
                         standings_[i / kLanes], norms_[i / kLanes], shift, errors);
    };
    const auto budget_of = [&](Index column, const Fit& fit) {
      Budget budget(block_, tree_, Profile::kScale, node, column, i);
      budget.grant(kOwnSumShare * block_.summation.rtol * fit.least);
      return budget;
    };

    Fit fit{};
    for (Index column = 0; lanes && column < columns; ++column) {
      fit = fit_of(column);
      lanes &= lanes_at_most(fit.error, budget_of(column, fit).allowed());
    }
    for (Index column = 0; lanes && column < columns; ++column) {
      if (columns > 1) fit = fit_of(column);
      const Budget budget = budget_of(column, fit);
      if constexpr (Series::kTruncates) {
        while (order < cluster.order() && (lanes & ~lanes_at_most(errors[order], budget.allowed())))
          ++order;
        fit.error = errors[order];
      }
      budget.charge(fit.error, lanes);
      // A rehearsal evaluates nothing, but its sums must grow for it to drop what a real sum would.
      if (tree_.is_rehearsal) block_.add(column, i, keep_lanes(fit.least, lanes));
    }
    return lanes;
  }

  template <int Count>
  void evaluate(const Cluster& cluster, const double* coefficients, int order, const Index* firsts,
                Mask targets) {
    const Polynomials polynomials = clusters_.polynomials();
    const int stored_order = static_cast<int>(cluster.order());
    Vector *phi = reinterpret_cast<Vector*>(block_.variables), factors[Count];
    for (int v = 0; v < Count; ++v) {
      const Index i = firsts[v];
      for (Index axis = 0; axis < block_.dims; ++axis) phi[axis * kBatch + v] = offset(axis, i);
      series_.lift(phi + v, block_.dims, squared_norms_[i / kLanes]);
      factors[v] = series_.target_factor(squared_norms_[i / kLanes], load(block_.shifts + i));
    }
    for (Index column = 0; column < block_.columns; ++column) {
      const auto values = polynomials.evaluate<Count>(
          coefficients + column * polynomials.terms(stored_order), stored_order, order, phi);
      for (int v = 0; v < Count; ++v) {
        const Vector sum = max(values.v[v] * factors[v], Vector{});
        block_.add(column, firsts[v], keep_lanes(sum, targets >> firsts[v]));
      }
    }
  }

  Block& block_;
  const Profile& profile_;
  const TreeView& tree_;
  const Series series_;
  Clusters<Series> clusters_;
  const double per_radius_ = 1 / block_.summation.metric.radius;
  Standing standings_[kVectors] = {};
  Vector squared_norms_[kVectors], norms_[kVectors];  // Of the targets' offsets from a cluster.
};

// Calls body(expander) with the expander that the kernel has in these dimensions, if any.
template <class Profile, class Body>
void with_expander(Block& block, const Profile& profile, const TreeView& tree, Body body) {
  constexpr Kernel kind = Profile::kKind;
  if (tree.expansions && block.dims <= kMostSeriesDims) {
    if constexpr (kind == Kernel::gaussian) {
      return body(Expander<Profile, TaylorSeries<Profile>>(block, profile, tree));
    } else if constexpr (kind == Kernel::triangular || kind == Kernel::tricube ||
                         kind == Kernel::exponential) {
      if (block.dims == 1)
        return body(Expander<Profile, OneSidedSeries<Profile>>(block, profile, tree));
    } else if constexpr (kind != Kernel::tabulated) {
      return body(Expander<Profile, ParabolaSeries<Profile>>(block, profile, tree));
    }
  }
  body(NoExpander{});
}

}  // namespace kdefast::KDEFAST_LEVEL
