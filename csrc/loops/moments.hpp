// Finite series for the other kernels, which are exact for a node that lies where the kernel is one
// smooth piece. Their only error is rounding, which matters near the edge of the support.
#pragma once

#include "clusters.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Writes a polynomial's value and derivatives at x to every kBatch-th place of `out`.
template <int Count>
void derivatives(const double (&highest_first)[Count], Vector x, Vector* out) {
  Vector work[Count];
  for (int i = 0; i < Count; ++i) work[i] = broadcast(highest_first[i]);
  double factorial = 1;
  for (int k = 0; k < Count; factorial *= ++k) {
    for (int i = 1; i < Count - k; ++i) work[i] += work[i - 1] * x;
    out[k * kBatch] = work[Count - 1 - k] * factorial;
  }
}

// What the finite series have in common.
template <class Profile, int Order>
class FiniteSeries {
 public:
  static constexpr bool kTruncates = false;

  FiniteSeries(const Profile& profile, const Metric& metric)
      : profile_(profile), radius_(metric.radius), inside_(radius_ * radius_ * (1 - 1e-13)) {}

  static Index statistics(int) { return 0; }

  void summarise(Block&, const TreeView&, const Cluster& cluster, auto scan) const {
    cluster.order() = cluster.order() >= Order ? Order : 0;
    if (cluster.order()) scan([](const SourceBatch&) {});
  }

  bool may_serve(double squared_diagonal) const { return squared_diagonal < 4 * inside_; }
  Mask lanes_in_range(const Cluster&, Vector) const { return ~Mask{0}; }
  Vector target_factor(Vector, Vector) const { return broadcast(1); }
  void lift(Vector*, Index, Vector) const {}

 protected:
  Mask lanes_inside(const Standing& standing) const {
    return lanes_at_most(standing.squared_reach, broadcast(inside_));
  }

  // `magnitude` bounds the sum of the terms' magnitudes for one source.
  Fit fit_with(const Cluster& cluster, double mass, const Standing& standing, Vector shift,
               Vector magnitude) const {
    return {mass * profile_(standing.squared_reach, shift), mass * cluster.rounding() * magnitude};
  }

  const Profile& profile_;
  double radius_, inside_;
};

// A kernel as a polynomial in s = 1 - r^2, the highest degree first.
template <Kernel>
constexpr double kInParabola[] = {1};
template <>
constexpr double kInParabola<Kernel::epanechnikov>[] = {1, 0};
template <>
constexpr double kInParabola<Kernel::biweight>[] = {1, 0, 0};
template <>
constexpr double kInParabola<Kernel::triweight>[] = {1, 0, 0, 0};
template <>
constexpr double kInParabola<Kernel::cosine>[] = {kCosine[0], kCosine[1], kCosine[2],
                                                  kCosine[3], kCosine[4], kCosine[5],
                                                  kCosine[6], kCosine[7], 0};

// For nodes inside the support, in any dimension: s = (1 - |a|^2) + (2 a, -1) . (b, |b|^2).
template <class Profile, Kernel Kind = Profile::kKind>
class ParabolaSeries : public FiniteSeries<Profile, sizeof(kInParabola<Kind>) / sizeof(double)> {
 public:
  static constexpr int kSides = 1;
  using ParabolaSeries::FiniteSeries::FiniteSeries;

  static Index variables(Index dims) { return dims + 1; }
  Mask lanes_served(const Standing& standing, int) const { return this->lanes_inside(standing); }

  void source_side(const SourceBatch& batch, Index dims, Index, Vector* psi,
                   Vector* factors) const {
    for (Index i = 0; i < dims * kBatch; ++i) psi[i] = 2 * batch.offsets[i];
    for (int v = 0; v < kBatch; ++v) {
      psi[dims * kBatch + v] = broadcast(-1);
      derivatives(kInParabola<Kind>, 1 - batch.squared_norms[v], factors + v);
    }
  }

  void lift(Vector* phi, Index dims, Vector squared_norm) const {
    phi[dims * kBatch] = squared_norm;
  }

  Fit fit(const Cluster& cluster, Index, Index, double mass, const Standing& standing, Vector norm,
          Vector shift, Vector*) const {
    const Vector span = norm + cluster.radius();
    return this->fit_with(cluster, mass, standing, shift,
                          horner(kInParabola<Kind>, 1 + span * span));
  }
};

// A kernel as a polynomial in r, the highest degree first.
template <Kernel>
constexpr double kInRadius[] = {1};
template <>
constexpr double kInRadius<Kernel::triangular>[] = {-1, 1};
template <>
constexpr double kInRadius<Kernel::tricube>[] = {-1, 0, 0, 3, 0, 0, -3, 0, 0, 1};

// For nodes on one side of the target, in one dimension: r = sign * (b - a). The exponential kernel
// is then the product exp(sign * a) exp(-sign * b).
template <class Profile, Kernel Kind = Profile::kKind>
class OneSidedSeries : public FiniteSeries<Profile, sizeof(kInRadius<Kind>) / sizeof(double)> {
 public:
  static constexpr int kSides = 2;
  using OneSidedSeries::FiniteSeries::FiniteSeries;

  static Index variables(Index) { return 1; }

  // Across 40 bandwidths, exp(a) stays well within the headroom.
  bool may_serve(double squared_diagonal) const {
    return squared_diagonal < (Profile::kDecays ? 40 * 40 : 1) * this->inside_;
  }

  Mask lanes_served(const Standing& standing, int side) const {
    return standing.beside[side] & (Profile::kDecays ? ~Mask{0} : this->lanes_inside(standing));
  }

  void source_side(const SourceBatch& batch, Index, Index side, Vector* psi,
                   Vector* factors) const {
    for (int v = 0; v < kBatch; ++v) {
      psi[v] = broadcast(sign(side));
      if constexpr (Profile::kDecays) {
        factors[v] =
            scaled_exp2<true>(batch.offsets[v] * sign(side), kBitsPerNat, -100) * kHalfHeadroom;
      } else {
        derivatives(kInRadius<Kind>, batch.offsets[v] * -sign(side), factors + v);
      }
    }
  }

  Vector nearest_key(const Cluster& cluster, Vector norm) const {
    return max(norm - cluster.radius(), Vector{}) * this->radius_;
  }

  Vector target_factor(Vector squared_norm, Vector shift) const {
    if (!Profile::kDecays) return broadcast(1);
    return this->profile_(squared_norm * (this->radius_ * this->radius_), shift) * kHalfHeadroom;
  }

  Fit fit(const Cluster& cluster, Index, Index, double mass, const Standing& standing, Vector norm,
          Vector shift, Vector*) const {
    const Vector span = norm + cluster.radius(), base = 1 + span * span * span;
    const Vector magnitude = Profile::kDecays          ? Vector{}  // Nothing cancels.
                             : Kind == Kernel::tricube ? base * base * base
                                                       : 1 + span;
    return this->fit_with(cluster, mass, standing, shift, magnitude);
  }

 private:
  static double sign(Index side) { return side ? -1 : 1; }
};

}  // namespace kdefast::KDEFAST_LEVEL
