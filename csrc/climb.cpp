#include "climb.hpp"

#include <array>
#include <cmath>
#include <vector>

#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr int kMostDoublings = 60;
constexpr double kLevel = 10;    // Times the noise.
constexpr double kNudge = 1e-9;  // Off a saddle or a trough, where a point would stay for ever.

// `Dims` is zero for any number.
template <Index Dims>
void stride_each(const Climb& climb, const Points& slopes, Index any_dims, double* out,
                 Index out_stride) {
  const Index dims = Dims ? Dims : any_dims;
  std::array<double, 2 * Dims*(Dims + 1) + 1> fixed;
  std::vector<double> sized(Dims ? 0 : 2 * dims * (dims + 1));
  double *step = Dims ? fixed.data() : sized.data(), *next = step + dims;
  double *map = next + dims, *squared = map + dims * dims;
  for (Index i = 0; i < slopes.count; ++i) {
    double length = 0, steepest = 0;
    // Returns whether the path has come to its end.
    const auto follow = [&](double nudge) {
      length = 0;
      for (Index a = 0; a < dims; ++a) {
        const double slope = slopes.at(i, a);
        step[a] = climb.damping * slope + nudge / (a + 1.5);
        length += step[a] * step[a];
        steepest = std::max(steepest, std::abs(slope));
        for (Index b = 0; b < dims; ++b) {
          const double bend = slopes.at(i, dims + a * dims + b) - slope * slopes.at(i, b);
          // Level directions are made to curve down a little, so that noise leads nowhere.
          map[a * dims + b] = (a == b) + climb.damping * (bend - (a == b) * kLevel * climb.noise);
        }
      }
      for (int doubling = 0; doubling < kMostDoublings; ++doubling) {
        double longer = 0, left = 0;
        for (Index a = 0; a < dims; ++a) {
          next[a] = step[a];
          for (Index b = 0; b < dims; ++b) {
            next[a] += map[a * dims + b] * step[b];
            double sum = 0;
            for (Index c = 0; c < dims; ++c) sum += map[a * dims + c] * map[c * dims + b];
            squared[a * dims + b] = sum;
            left += sum * sum;
          }
          longer += next[a] * next[a];
        }
        if (!(longer <= climb.longest * climb.longest)) break;
        std::copy_n(next, dims, step);
        std::copy_n(squared, dims * dims, map);
        length = longer;
        if (left < 1e-8) return true;
      }
      return false;
    };
    const bool ends = follow(0);
    if (!ends && steepest <= climb.noise) follow(kNudge);
    for (Index a = 0; a < dims; ++a) out[a * out_stride + i] = step[a];
    out[dims * out_stride + i] = ends && steepest <= climb.noise ? 0 : std::sqrt(length);
  }
}

}  // namespace

void strides(const Climb& climb, const Points& slopes, Index dims, double* out) {
  const auto each = dims == 1   ? stride_each<1>
                    : dims == 2 ? stride_each<2>
                    : dims == 3 ? stride_each<3>
                                : stride_each<0>;
  const Index cost = 10 + 4 * dims * dims * dims;
  parallel_ranges(slopes.count, ceil_div(200000, cost), threads_for(1.0 * cost * slopes.count),
                  [&](Index begin, Index end) {
                    each(climb, slopes.slice(begin, end), dims, out + begin, slopes.count);
                  });
}

}  // namespace kdefast
