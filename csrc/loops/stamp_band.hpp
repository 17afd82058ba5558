// Adding sources to the nodes within their reach, in one band of a grid.
#pragma once

#include "profiles.hpp"
#include "stamps.hpp"

namespace kdefast::KDEFAST_LEVEL {

// The whitening is triangular, so each axis in turn adds one square to the distance, and what is
// left of the reach gives its run of nodes.
template <int Dims, class Profile>
class Stamper {
 public:
  Stamper(const Metric& metric, const Profile& profile, const StampGrid& grid, Index top,
          Index bottom)
      : profile_(profile), grid_(grid), top_(top), bottom_(bottom) {
    const double reach = grid.reach * metric.radius;
    limit_ = reach * reach * (1 + 1e-12);  // Just past a closed support's edge.
    for (int axis = 0; axis < Dims; ++axis) {
      for (int other = 0; other <= axis; ++other) {
        whitening_[axis][other] = !metric.diagonal ? metric.whitening[axis * Dims + other]
                                  : axis == other  ? metric.whitening[axis]
                                                   : 0;
      }
      steps_per_unit_[axis] = grid.per_step[axis] / whitening_[axis][axis];
    }
  }

  // The source's coordinates are followed by its weight.
  KDEFAST_INLINE void add(const double* source) {
    double offsets[Dims], places[Dims];
    for (int axis = 0; axis < Dims; ++axis) {
      places[axis] = (source[axis] - grid_.axes[axis][0]) * grid_.per_step[axis];
    }
    along<0>(source, places, offsets, 0, 0);
  }

 private:
  // `row` numbers the nodes of the axes before this one, and `q` is the distance along them.
  template <int Axis>
  KDEFAST_INLINE void along(const double* source, const double* places, double* offsets, Index row,
                            double q) {
    double shear = 0;
    for (int other = 0; other < Axis; ++other) shear += whitening_[Axis][other] * offsets[other];
    const double centre = places[Axis] - shear * steps_per_unit_[Axis];
    const double room = __builtin_sqrt(limit_ - q) * steps_per_unit_[Axis] + kStampSlack;
    const double low = Axis ? 0 : top_, high = Axis ? grid_.shape[Axis] : bottom_;
    const auto first = static_cast<Index>(min(max(centre - room + 1, low), high));
    const auto end = static_cast<Index>(min(max(centre + room + 1, low), high));

    const double *nodes = grid_.axes[Axis], scale = whitening_[Axis][Axis], x = source[Axis];
    if constexpr (Axis < Dims - 1) {
      for (Index i = first; i < end; ++i) {
        offsets[Axis] = nodes[i] - x;
        const double u = shear + scale * offsets[Axis];
        if (const double farther = q + u * u; farther <= limit_) {
          along<Axis + 1>(source, places, offsets, row * grid_.shape[Axis] + i, farther);
        }
      }
    } else {
      const auto terms = [&, mass = source[Dims]](Vector at) __attribute__((always_inline)) {
        const Vector u = shear + scale * (at - x), distance = q + u * u;
        return distance <= limit_ ? mass * profile_(distance, Vector{}) : Vector{};
      };
      constexpr double kUnscale = 1 / Profile::kScale;
      double* values = grid_.values + row * grid_.shape[Axis];
      Index i = first;
      for (const Index whole = min(end, static_cast<Index>(high) - kLanes + 1); i < whole;
           i += kLanes) {
        store(values + i, load(values + i) + kUnscale * terms(load(nodes + i)));
      }
      for (; i < end; ++i) values[i] += kUnscale * terms(broadcast(nodes[i]))[0];
    }
  }

  const Profile profile_;
  const StampGrid grid_;
  const Index top_, bottom_;
  double limit_, whitening_[Dims][Dims], steps_per_unit_[Dims];
};

// Adds `count` sources to the nodes from `top` up to `bottom` along the first axis.
inline void stamp_band(const Summation& summation, const StampGrid& grid, const double* sources,
                       Index count, Index top, Index bottom) {
  with_profile(summation, [&]<class Profile>(const Profile& profile) {
    with_constant<1, 2, 3>(grid.dims, [&](auto dims) {
      Stamper<dims.value, Profile> stamper(summation.metric, profile, grid, top, bottom);
      for (Index i = 0; i < count; ++i) stamper.add(sources + i * (dims.value + 1));
    });
  });
}

}  // namespace kdefast::KDEFAST_LEVEL
