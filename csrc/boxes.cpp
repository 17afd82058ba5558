#include "boxes.hpp"

#include <numeric>
#include <utility>
#include <vector>

#include "cones.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr Index kTaskSize = 1024;

// Of the standard normal. `width` is high - low, taken before those were rounded.
double normal_mass(double low, double high, double width, double reach) {
  const double middle = low + width / 2;
  if (width * (std::abs(middle) + 1) < 0.5) {
    // The tails would cancel. Sum He_k(middle) (width / 2)^k / (k + 1)! over even k instead.
    const double half = width / 2;
    double before = 0, term = 1, series = 1;
    for (int k = 1; k <= 14; ++k) {
      before = std::exchange(term, (middle * term - half * before) * (half * (1.0 / k)));
      if (k % 2 == 0) series += term * (1.0 / (k + 1));
    }
    return width * series * std::exp(-middle * middle / 2) / std::sqrt(2 * std::numbers::pi);
  }
  const auto tail = [&](double x) { return x < reach ? std::erfc(x / std::sqrt(2.0)) / 2 : 0; };
  if (low > 0) return tail(low) - tail(high);
  return high < 0 ? tail(-high) - tail(-low) : 1 - tail(-low) - tail(high);
}

// Adds up mass(point, factor on its scales) over the points that reach the box on every axis.
template <class Mass>
double add_up(const Sources& sources, const Box& box, double reach, double nanoseconds, Mass mass) {
  const Points& points = sources.points;
  std::vector<long double> parts(ceil_div(points.count, kTaskSize));
  const int threads = threads_for(nanoseconds * points.count);
  parallel_ranges(points.count, kTaskSize, threads, [&](Index begin, Index end) {
    long double sum = 0;
    for (Index i = begin; i < end; ++i) {
      const double factor = box.widths ? box.widths[i] : 1;
      bool reaches = true;
      for (Index axis = 0; axis < points.dims; ++axis) {
        const double x = points.at(i, axis);
        const double gap = std::max(box.low[axis] - x, x - box.high[axis]);
        reaches &= gap < reach * factor * box.scales[axis];
      }
      if (reaches) sum += sources.weights.at(i, 0) * mass(i, factor);
    }
    parts[begin / kTaskSize] = sum;
  });
  return std::accumulate(parts.begin(), parts.end(), 0.0L);
}

}  // namespace

double box_mass(const Sources& sources, const Box& box, const Radial* radial) {
  const Points& points = sources.points;
  if (!radial) {
    const double reach = std::sqrt(-2 * std::log(box.tolerance / points.dims));
    return add_up(sources, box, reach, 20.0 * points.dims, [&](Index i, double factor) {
      double product = 1;
      for (Index axis = 0; axis < points.dims; ++axis) {
        const double x = points.at(i, axis), low = box.low[axis], high = box.high[axis];
        const double scale = factor * box.scales[axis];
        product *= normal_mass((low - x) / scale, (high - x) / scale, (high - low) / scale, reach);
      }
      return product;
    });
  }
  const Cones cones(*radial, box.tolerance);
  return add_up(sources, box, cones.reach(), 100, [&](Index i, double factor) {
    Cones::Limits limits = {{-INFINITY, INFINITY}, {-INFINITY, INFINITY}, {-INFINITY, INFINITY}};
    for (Index axis = 0; axis < points.dims; ++axis) {
      const double x = points.at(i, axis), scale = factor * box.scales[axis];
      limits[axis][0] = (box.low[axis] - x) / scale;
      limits[axis][1] = (box.high[axis] - x) / scale;
    }
    return cones.mass(limits);
  });
}

}  // namespace kdefast
