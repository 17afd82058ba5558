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
  int row_of(const double* key) const {
    for (Index slot = first_slot(key);; slot = (slot + 1) & (rows_.size() - 1)) {
      const int row = rows_[slot];
      if (row < 0) return row;
      bool same = true;
      for (int axis = 0; axis < Dims; ++axis) same &= keys_[row * Dims + axis] == key[axis];
      if (same) return row;
    }
  }

 private:
  Index first_slot(const double* key) const {
    std::uint64_t hash = 0;
    for (int axis = 0; axis < Dims; ++axis) {
      // The sum has a small key in its low bits, and one zero for both signs.
      hash = (hash + std::bit_cast<std::uint64_t>(key[axis] + 0x1.8p52)) * 0x9E3779B97F4A7C15;
    }
    return static_cast<Index>(hash >> (64 - bits_));
  }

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
      for (Index i = 0; i < count; ++i) {
        double key[Dims];
        for (int axis = 0; axis < Dims; ++axis) key[axis] = keys[axis][i];
        const int row = directory.row_of(key);
        out[begin + i] = row < 0 ? -1 : out[begin + i] + row * pool.pitch;
        missed += row < 0;
      }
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
