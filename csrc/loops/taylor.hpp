// The Gaussian's series: exp(-|b - a|^2 / 2) = exp(-|b|^2 / 2) exp(-|a|^2 / 2) exp(a . b).
//
// As |a . b| <= |a| |b|, the terms of degree k sum to at most exp(-|b|^2 / 2) m_k |b|^k, with the
// radial moments m_k = sum of w exp(-|a|^2 / 2) |a|^k / k!. Those past the last moment kept are
// bounded by a geometric series, as m_(k+1) <= m_k radius / (k + 1).
#pragma once

#include "clusters.hpp"

namespace kdefast::KDEFAST_LEVEL {

template <class Profile>
class TaylorSeries {
 public:
  static constexpr int kSides = 1;
  static constexpr bool kTruncates = true;

  TaylorSeries(const Profile& profile, const Metric& metric)
      : profile_(profile), unit_(metric.radius * metric.radius) {}

  static Index variables(Index dims) { return dims; }
  static Index statistics(int order) { return kMoments + order + kSpareMoments + 1; }

  // A box's corners are mostly empty, so one of three radii across may still hold a cluster.
  bool may_serve(double squared_diagonal) const {
    return squared_diagonal < 9 * kWidest * kWidest * unit_;
  }
  Mask lanes_served(const Standing&, int) const { return ~Mask{0}; }

  // Measures the moments, and lowers the cluster's order to what its distant targets need.
  void summarise(Block& block, const TreeView& tree, const Cluster& cluster, auto scan) const {
    const int affordable = static_cast<int>(cluster.order());
    const Index dims = block.dims, stride = statistics(affordable);
    Vector* drift = reinterpret_cast<Vector*>(block.variables);
    double measured[statistics_bound()];
    int order = 0;
    for (Index column = 0; column < block.columns; ++column) {
      Vector sums[statistics_bound()] = {};
      for (Index axis = 0; axis < dims; ++axis) drift[axis] = Vector{};
      scan([&](const SourceBatch& batch) {
        Vector term[kBatch], norm[kBatch];
        for (int v = 0; v < kBatch; ++v) {
          const Vector weight = batch.weights[column * kBatch + v];
          for (Index axis = 0; axis < dims; ++axis) {
            drift[axis] += weight * batch.offsets[axis * kBatch + v];
          }
          sums[kMass] += weight;
          sums[kMeanSquare] += weight * batch.squared_norms[v];
          term[v] = weight * source_factor(batch.squared_norms[v]);
          norm[v] = sqrt(batch.squared_norms[v]);
        }
        for (Index k = kMoments; k < stride; ++k) {
          Vector sum = term[0];
          for (int v = 1; v < kBatch; ++v) sum += term[v];
          sums[k] += sum;
          for (int v = 0; v < kBatch; ++v) term[v] *= norm[v];
        }
      });
      for (Index k = 0; k < stride; ++k) measured[k] = sum_lanes(sums[k]);
      finish(measured, drift, dims, stride);
      for (Index k = 0; k < stride; ++k)
        cluster.statistics()[k * block.columns + column] = measured[k];
      order = max(order, useful_order(measured + kMoments, affordable, cluster.radius(),
                                      *tree.expansions, dims));
    }
    cluster.order() = cluster.radius() <= kWidest ? order : 0;
  }

  void source_side(const SourceBatch& batch, Index dims, Index, Vector* psi,
                   Vector* factors) const {
    for (Index i = 0; i < dims * kBatch; ++i) psi[i] = batch.offsets[i];
    for (int v = 0; v < kBatch; ++v) factors[v] = source_factor(batch.squared_norms[v]);
  }

  // The lanes at which the geometric bound holds.
  Mask lanes_in_range(const Cluster& cluster, Vector norm) const {
    return lanes_at_most(norm * cluster.radius(),
                         broadcast(0.75 * (cluster.order() + kSpareMoments + 1)));
  }

  // The smallest key that a source of the cluster can have.
  Vector nearest_key(const Cluster& cluster, Vector norm) const {
    const Vector gap = max(norm - cluster.radius(), Vector{});
    return gap * gap * unit_;
  }

  Vector target_factor(Vector squared_norm, Vector shift) const {
    return profile_(squared_norm * unit_, shift) * kHalfHeadroom;
  }

  void lift(Vector*, Index, Vector) const {}

  // Also writes the error at each lower order to errors[order].
  Fit fit(const Cluster& cluster, Index columns, Index column, double mass, const Standing&,
          Vector norm, Vector shift, Vector* errors) const {
    const double* statistics = cluster.statistics() + column;
    const int order = static_cast<int>(cluster.order()), last = order + kSpareMoments;
    Vector terms[kMostOrders + kSpareMoments + 1], power = target_factor(norm * norm, shift);
    for (int k = 0; k <= last; ++k, power *= norm)
      terms[k] = power * statistics[(kMoments + k) * columns];
    Vector tail = 4 * terms[last];  // The ratio is at most 3/4.
    for (int k = last - 1; k >= 0; --k) {
      tail += terms[k];
      if (k <= order) errors[k] = tail;
    }
    for (int k = 1; k <= order; ++k) errors[k] += cluster.rounding() * tail;
    // By Jensen's inequality the mean kernel is at least the kernel of the mean squared distance.
    const Vector mean_square =
        norm * (norm + 2 * statistics[kDrift * columns]) + statistics[kMeanSquare * columns];
    return {mass * profile_(mean_square * unit_, shift), errors[order]};
  }

 private:
  enum { kMass, kDrift, kMeanSquare, kMoments };  // Places among a column's statistics.
  static constexpr int kSpareMoments = 8;
  static constexpr double kWidest = 8;  // Radius. It keeps a^k and the shifts well within range.

  static constexpr Index statistics_bound() { return kMoments + kMostOrders + kSpareMoments + 1; }

  static Vector source_factor(Vector squared_norm) {
    return scaled_exp2<true>(-squared_norm, 0.5 * kBitsPerNat, -1000) * kHalfHeadroom;
  }

  // From sums to the length of the mean offset, the mean squared offset and the moments.
  static void finish(double* measured, const Vector* drift, Index dims, Index size) {
    const double mass = max(measured[kMass], 5e-324);
    double squared_drift = 0, factorial = 1;
    for (Index axis = 0; axis < dims; ++axis) {
      const double mean = sum_lanes(drift[axis]) / mass;
      squared_drift += mean * mean;
    }
    measured[kDrift] = __builtin_sqrt(squared_drift);
    measured[kMeanSquare] /= mass;
    for (Index k = 1; kMoments + k < size; ++k) measured[kMoments + k] /= factorial *= k;
  }

  // Enough for a target a few bandwidths off, and for the farthest if that adds few terms. If it is
  // not affordable, all that is, or none if that is far too little even for a target close by.
  static int useful_order(const double* moments, int affordable, double radius,
                          const ExpansionsView& view, Index dims) {
    const auto suffices = [&](int order, double distance, double rtol) {
      return order > distance * radius / 2 &&
             moments[order] * __builtin_pow(distance, order) <= rtol * moments[0];
    };
    int order = 1;
    const double near = min(view.farthest, radius + 5);
    while (order <= affordable && !suffices(order, near, view.rtol / 8)) ++order;
    if (order > affordable) {
      return suffices(affordable, min(view.farthest / 4, 1.0), 10 * view.rtol) ? affordable : 0;
    }
    const Index few_terms = max<Index>(2 * view.term_count(dims, order), 300);
    while (order < affordable && !suffices(order, view.farthest, view.rtol / 8) &&
           view.term_count(dims, order + 1) <= few_terms) {
      ++order;
    }
    return order;
  }

  const Profile& profile_;
  double unit_;  // A squared bandwidth.
};

}  // namespace kdefast::KDEFAST_LEVEL
