#include "partition.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "counting_sort.hpp"
#include "dispatch.hpp"
#include "scan.hpp"

namespace kdefast {
namespace {

constexpr int kMostLevelsPerSort = 11;
constexpr double kNoWidth = 1e-290;
// Points spaced like 2^-k peel off one per level. Past this depth nodes are halved by count.
constexpr int kDeepestBox = 160;

// The 2^levels cells left by halving a box's longest side again and again. A cell's key has one bit
// per halving, the first one highest, so that a sort by key does all the levels at once.
class Cells {
 public:
  Cells(const Points& points, const Metric& metric, int levels)
      : points_(points), origin_(points.dims), low_(points.dims) {
    for (Index axis = 0; axis < points.dims; ++axis) origin_[axis] = points.at(0, axis);
    frame_ = metric.about(origin_.data());
    std::vector<double> sides(points.dims);
    extent(points, frame_, low_.data(), sides.data());
    for (Index axis = 0; axis < points.dims; ++axis) sides[axis] -= low_[axis];

    for (int level = 0; level < levels; ++level) {
      const Index axis = std::max_element(sides.begin(), sides.end()) - sides.begin();
      if (level == 0 && sides[axis] < kNoWidth) return;
      sides[axis] /= 2;
      halve(axis, sides[axis], 1 << (levels - 1 - level));
    }
  }

  bool is_one_point() const { return axes_.empty(); }

  void find_keys(Index begin, Index end, std::uint16_t* keys) const {
    const Index chunk = tile_size(points_.dims);
    const Buffer<double> images(points_.dims * chunk);
    for (; begin < end; begin += chunk, keys += chunk) {
      const Index count = std::min(chunk, end - begin);
      loops().transform(points_.slice(begin, begin + count), frame_, images.data(), chunk);
      std::fill_n(keys, count, 0);
      for (const Axis& cut : axes_) {
        const double* coordinates = &images[cut.axis * chunk];
        const double low = low_[cut.axis], scale = cut.slices_per_unit;
        const int last = static_cast<int>(cut.bits_of_slice.size()) - 1;
        for (Index i = 0; i < count; ++i) {
          const int slice = static_cast<int>((coordinates[i] - low) * scale);
          keys[i] |= cut.bits_of_slice[std::clamp(slice, 0, last)];
        }
      }
    }
  }

 private:
  struct Axis {
    Index axis;
    double slices_per_unit;
    std::vector<std::uint16_t> bits_of_slice;
  };

  void halve(Index axis, double new_side, int bit) {
    auto cut = std::find_if(axes_.begin(), axes_.end(), [&](auto& a) { return a.axis == axis; });
    if (cut == axes_.end()) cut = axes_.insert(cut, {axis, 0, {0}});
    cut->slices_per_unit = 1 / new_side;
    auto& bits = cut->bits_of_slice;
    bits.resize(2 * bits.size());
    for (Index slice = std::ssize(bits) - 1; slice >= 0; --slice) {
      bits[slice] = bits[slice / 2] | (slice % 2 ? bit : 0);
    }
  }

  Points points_;
  std::vector<double> origin_, low_;
  Frame frame_;
  std::vector<Axis> axes_;
};

class Builder {
 public:
  Builder(const Points& points, const Metric& metric)
      : points_(points),
        metric_(metric),
        result_{Buffer<Index>(points.count), {{0, points.count, 0}}},
        spare_(points.count),
        keys_(points.count) {
    std::iota(result_.rows.data(), result_.rows.data() + points.count, Index{0});
    if (points.count > kBlockSize) open_.push_back({0, 0});
  }

  Partition build() && {
    while (!open_.empty()) split_open_nodes();
    return std::move(result_);
  }

 private:
  struct Open {
    Index node;
    int depth;
  };

  void split_open_nodes() {
    std::vector<Open> round;
    round.swap(open_);
    // Threads share the points of a large node, and take small nodes whole.
    const int threads = threads_for(10.0 * points_.count);
    const auto is_large = [&](Open open) {
      const Node& node = result_.nodes[open.node];
      return node.end - node.begin > points_.count / (4 * threads);
    };
    const Index large = std::partition(round.begin(), round.end(), is_large) - round.begin();
    std::vector<std::vector<Index>> starts(round.size());
    for (Index i = 0; i < large; ++i) starts[i] = sort(round[i]);
    parallel_for(std::ssize(round) - large, threads,
                 [&](Index i) { starts[large + i] = sort(round[large + i]); });
    for (Index i = 0; i < std::ssize(round); ++i) {
      if (!starts[i].empty()) grow(round[i], starts[i].data(), std::ssize(starts[i]) - 1);
    }
  }

  // Sorts a node's rows by cell and returns where each cell starts, or nothing if they coincide.
  std::vector<Index> sort(Open open) {
    const Index begin = result_.nodes[open.node].begin;
    const Index count = result_.nodes[open.node].end - begin;
    Index *rows = &result_.rows[begin], *sorted = &spare_[begin];
    const int levels =
        std::min<int>(kMostLevelsPerSort, std::bit_width(static_cast<std::size_t>(count / 16)));
    const Cells cells(count == points_.count ? points_ : points_.pick(rows, count), metric_,
                      levels);
    if (cells.is_one_point()) return {};
    if (open.depth > kDeepestBox) return {0, count / 2, count};
    auto starts = counting_sort(
        count, Index{1} << levels, &keys_[begin],
        [&](Index first, Index last, std::uint16_t* keys) { cells.find_keys(first, last, keys); },
        [&](Index item, Index position) { sorted[position] = rows[item]; });
    std::copy_n(sorted, count, rows);
    return starts;
  }

  // Adds the nodes that divide a run of sorted cells, passing over halves that are empty.
  void grow(Open open, const Index* starts, Index cells) {
    const Node node = result_.nodes[open.node];
    if (node.end - node.begin <= kBlockSize) return;
    if (cells == 1) return open_.push_back(open);
    const Index half = cells / 2, middle = node.begin + starts[half] - starts[0];
    if (middle == node.begin) return grow(open, starts + half, half);
    if (middle == node.end) return grow(open, starts, half);
    const Index left = result_.nodes[open.node].left = std::ssize(result_.nodes);
    result_.nodes.push_back({node.begin, middle, 0});
    result_.nodes.push_back({middle, node.end, 0});
    grow({left, open.depth + 1}, starts, half);
    grow({left + 1, open.depth + 1}, starts + half, half);
  }

  Points points_;
  Metric metric_;
  Partition result_;
  Buffer<Index> spare_;
  Buffer<std::uint16_t> keys_;
  std::vector<Open> open_;
};

}  // namespace

Partition partition(const Points& points, const Metric& metric) {
  return Builder(points, metric).build();
}

}  // namespace kdefast
