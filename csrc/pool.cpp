#include "pool.hpp"

#include <atomic>
#include <bit>
#include <cstdint>
#include <vector>

#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

// An open-addressed table from keys to where their tiles start, mostly empty so that few lookups
// go on. Tiles that are near each other never share a slot.
template <int Dims>
class Directory {
 public:
  explicit Directory(const Pool& pool) {
    const Points& keys = pool.keys;
    bits_ = ceil_div(std::bit_width<std::uint64_t>(std::max<Index>(4 * keys.count, 4095)), Dims);
    entries_.resize(Index{1} << Dims * bits_);
    for (Index row = 0; row < keys.count; ++row) {
      Entry entry{.start = row * pool.pitch};
      for (int axis = 0; axis < Dims; ++axis) entry.key[axis] = keys.at(row, axis);
      Index slot = first_slot(entry.key);
      while (entries_[slot].start >= 0) slot = next_slot(slot, entry.key);
      entries_[slot] = entry;
    }
  }

  // Or a negative number.
  double start_of(const double* key) const {
    for (Index slot = first_slot(key);; slot = next_slot(slot, key)) {
      const Entry& entry = entries_[slot];
      bool same = true;
      for (int axis = 0; axis < Dims; ++axis) same &= entry.key[axis] == key[axis];
      if (same || entry.start < 0) [[likely]]
        return entry.start;
    }
  }

 private:
  struct Entry {
    double key[Dims] = {};
    double start = -1;
  };

  // The sum has a small key in its low bits, and one zero for both signs.
  static std::uint64_t whole(double key) { return std::bit_cast<std::uint64_t>(key + 0x1.8p52); }

  Index first_slot(const double* key) const {
    std::uint64_t slot = 0;
    for (int axis = 0; axis < Dims; ++axis) {
      slot = slot << bits_ | (whole(key[axis]) & ((1u << bits_) - 1));
    }
    return slot;
  }

  // By an odd stride of the key's own, since neighbours fill runs of slots.
  Index next_slot(Index slot, const double* key) const {
    std::uint64_t hash = 0;
    for (int axis = 0; axis < Dims; ++axis) hash = (hash + whole(key[axis])) * 0x9E3779B97F4A7C15;
    return (slot + (hash >> 32 | 1)) & (entries_.size() - 1);
  }

  int bits_;
  std::vector<Entry> entries_;
};

template <int Dims>
Index place(const Pool& pool, const Points& points, double* out) {
  constexpr Index kRun = 256;
  const Directory<Dims> directory(pool);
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
        const double start = directory.start_of(key);
        missed += start < 0;
        out[begin + i] = start < 0 ? -1 : out[begin + i] + start;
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
