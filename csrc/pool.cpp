#include "pool.hpp"

#include <atomic>
#include <bit>
#include <cstdint>
#include <vector>

#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

// An open-addressed table from keys to their rows, mostly empty so that few lookups go on.
template <int Dims>
class Directory {
 public:
  explicit Directory(const Points& keys)
      : bits_(std::bit_width<std::uint64_t>(16 * keys.count)), rows_(Index{1} << bits_, -1) {
    for (Index row = 0; row < keys.count; ++row) {
      for (int axis = 0; axis < Dims; ++axis) keys_.push_back(keys.at(row, axis));
      Index slot = first_slot(&keys_[row * Dims]);
      while (rows_[slot] >= 0) slot = (slot + 1) & (rows_.size() - 1);
      rows_[slot] = static_cast<int>(row);
    }
  }

  // Or -1.
  int row_of(const double* key, Index slot) const {
    for (;; slot = (slot + 1) & (rows_.size() - 1)) {
      const int row = rows_[slot];
      if (row < 0) return row;
      bool same = true;
      for (int axis = 0; axis < Dims; ++axis) same &= keys_[row * Dims + axis] == key[axis];
      if (same) return row;
    }
  }

  Index first_slot(const double* key) const {
    std::uint64_t hash = 0;
    for (int axis = 0; axis < Dims; ++axis) {
      // The sum has a small key in its low bits, and one zero for both signs.
      hash = (hash + std::bit_cast<std::uint64_t>(key[axis] + 0x1.8p52)) * 0x9E3779B97F4A7C15;
    }
    return static_cast<Index>(hash >> (64 - bits_));
  }

 private:
  int bits_;
  std::vector<int> rows_;
  std::vector<double> keys_;
};

template <int Dims>
Index place(const Pool& pool, const Points& points, double* out) {
  constexpr Index kRun = 256;
  const Directory<Dims> directory(pool.keys);
  std::atomic<Index> absent = 0;
  const int threads = threads_for(2.0 * points.count);
  parallel_ranges(points.count, 64 * kRun, threads, [&](Index begin, Index end) {
    Index missed = 0;
    for (; begin < end; begin += kRun) {
      const Index count = std::min(kRun, end - begin);
      double keys[Dims][kRun];
      loops().transform(points.slice(begin, begin + count), kIdentity, out + begin, points.count);
      for (int axis = 0; axis < Dims; ++axis) {
        loops().split_by_tiles(out + axis * points.count + begin, count, pool.steps[axis],
                               pool.side, keys[axis]);
      }
      // In short passes, as one long chain of loads for each point would leave the processor
      // waiting.
      double by_point[kRun][Dims];
      int found[kRun];
      for (Index i = 0; i < count; ++i) {
        for (int axis = 0; axis < Dims; ++axis) by_point[i][axis] = keys[axis][i];
        found[i] = static_cast<int>(directory.first_slot(by_point[i]));
      }
      for (Index i = 0; i < count; ++i)
        missed += (found[i] = directory.row_of(by_point[i], found[i])) < 0;
      const double pitch = pool.pitch;
      for (Index i = 0; i < count; ++i)
        out[begin + i] = found[i] < 0 ? -1 : out[begin + i] + found[i] * pitch;
    }
    absent += missed;
  });
  return absent;
}

}  // namespace

Index place_in_pool(const Pool& pool, const Points& points, double* out) {
  return (points.dims == 1 ? place<1> : points.dims == 2 ? place<2> : place<3>)(pool, points, out);
}

}  // namespace kdefast
