#include "stamps.hpp"

#include <cmath>

#include "buffer.hpp"
#include "counting_sort.hpp"
#include "dispatch.hpp"

namespace kdefast {
namespace {

constexpr Index kPointsPerSort = 1 << 20;
constexpr Index kNodesPerBand = 1 << 16;  // What a core's own cache holds.
constexpr Index kBandsPerThread = 8, kMostBands = 4096;
constexpr double kNanosecondsPerPoll = 1e6;

// Slices of the first axis. Each is filled by one thread, from the sources that can reach it.
class Bands {
 public:
  Bands(const StampGrid& grid, int threads) : grid_(grid) {
    Index inner = 1;
    for (int axis = 1; axis < grid.dims; ++axis) inner *= grid.shape[axis];
    const Index fewest = threads > 1 ? kBandsPerThread * threads : 1;
    const Index wanted = std::min(kNodesPerBand / inner, grid.shape[0] / fewest);
    thickness = std::max(wanted, ceil_div(grid.shape[0], kMostBands));
    count = ceil_div(grid.shape[0], thickness);
    overlap = std::min<double>(count, (2 * grid.extents[0] + 1) / thickness + 1);
  }

  // The first band that each point reaches, or `count` if it reaches no node.
  void find_keys(const Points& points, std::uint16_t* keys) const {
    constexpr Index kRun = 256;
    double places[kMaxStampDims][kRun], origin[kMaxStampDims];
    for (int axis = 0; axis < grid_.dims; ++axis) origin[axis] = grid_.axes[axis][0];
    const double per_band = 1.0 / thickness;
    for (Index begin = 0; begin < points.count; begin += kRun) {
      const Points some = points.slice(begin, std::min(begin + kRun, points.count));
      loops().transform(some, {origin, grid_.per_step, true}, places[0], kRun);
      for (Index i = 0; i < some.count; ++i) {
        bool reaches = true;
        int first = 0;
        for (int axis = grid_.dims - 1; axis >= 0; --axis) {
          const double extent = grid_.extents[axis] + 2 * kStampSlack, end = grid_.shape[axis];
          first = static_cast<int>(std::clamp(places[axis][i] - extent + 1, 0.0, end));
          reaches &= (first < end) & (first <= places[axis][i] + extent);
        }
        keys[begin + i] = reaches ? static_cast<Index>((first + 0.5) * per_band) : count;
      }
    }
  }

  Index thickness, count;
  Index overlap;  // The most bands after its first that a source reaches.

 private:
  const StampGrid& grid_;
};

}  // namespace

void stamp(const Summation& summation, const StampGrid& grid, const Sources& sources) {
  double touched = 1;
  for (int axis = 0; axis < grid.dims; ++axis) {
    touched *= std::min<double>(2 * grid.extents[axis], grid.shape[axis]);
  }
  const Index most = std::min(sources.points.count, kPointsPerSort), width = grid.dims + 1;
  const double nanoseconds = 5 + 0.5 * touched;  // For each source.
  const int threads = threads_for(most * nanoseconds);
  const Index per_poll = 1 + static_cast<Index>(kNanosecondsPerPoll / nanoseconds);
  const Bands bands(grid, threads);
  const Buffer<std::uint16_t> keys(most);
  const Buffer<double> sorted(most * width);

  for (Index begin = 0; begin < sources.points.count; begin += most) {
    const Sources batch = sources.slice(begin, std::min(begin + most, sources.points.count));
    const std::vector<Index> starts = counting_sort(
        batch.points.count, bands.count + 1, keys.data(),
        [&](Index first, Index last, std::uint16_t* out) {
          bands.find_keys(batch.points.slice(first, last), out);
        },
        [&](Index item, Index position) {
          if (keys[item] == bands.count) return;
          double* record = &sorted[position * width];
          for (int axis = 0; axis < grid.dims; ++axis) record[axis] = batch.points.at(item, axis);
          record[grid.dims] = batch.weights.at(item, 0);
        });
    parallel_for(bands.count, threads, [&](Index band) {
      const Index top = band * bands.thickness, last = starts[band + 1];
      const Index bottom = std::min(top + bands.thickness, grid.shape[0]);
      for (Index i = starts[std::max<Index>(band - bands.overlap, 0)]; i < last; i += per_poll) {
        check_in();
        loops().stamp_band(summation, grid, &sorted[i * width], std::min(per_poll, last - i), top,
                           bottom);
      }
    });
  }
}

}  // namespace kdefast
