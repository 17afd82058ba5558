#include "lattice.hpp"

#include <cmath>
#include <stdexcept>

#include "buffer.hpp"
#include "counting_sort.hpp"
#include "dispatch.hpp"

namespace kdefast {
namespace {

constexpr Index kPointsPerTask = 1 << 14;
constexpr Index kPointsPerSort = 1 << 21;
constexpr Index kCachedNodes = 1 << 17;      // What a core's own cache holds.
constexpr Index kMostCopiedNodes = 1 << 24;  // In all the threads' copies of a lattice.

double nanoseconds_per_point(const Lattice& lattice) {
  return 1 + 0.5 * std::pow(lattice.order, lattice.dims - 1);
}

void require_stencils_inside(const Lattice& lattice) {
  bool inside = lattice.size() < (Index{1} << 31);
  for (int axis = 0; axis < lattice.dims; ++axis) {
    const int span = axis == lattice.dims - 1 ? padded_order(lattice.order) : lattice.order;
    inside &= lattice.low[axis] >= 0 && lattice.high[axis] < lattice.shape[axis] - span + 1;
  }
  if (!inside) throw std::invalid_argument("stencils would reach past the lattice");
}

// Points sorted by the tile of the lattice that they fall in. Tiles are wider than stencils, so
// two tiles with another between them touch no node in common.
class Tiles {
 public:
  Tiles(const Lattice& lattice, Index most_points)
      : lattice_(lattice), rows_(most_points), keys_(most_points) {
    for (int axis = 0; axis < lattice.dims; ++axis) {
      shifts_[axis] = lattice.dims == 1 ? 12 : lattice.dims == 2 ? 6 : axis == 2 ? 5 : 4;
    }
    while (count_tiles() >= 1 << 13) {
      for (int& shift : shifts_) ++shift;
    }
  }

  // The points that touch nothing come last, as tile count().
  void sort(const Points& points) {
    starts_ = counting_sort(
        points.count, count_ + 1, keys_.data(),
        [&](Index begin, Index end, std::uint16_t* keys) {
          loops().find_tiles(lattice_, points.slice(begin, end), shifts_, shape_, keys);
        },
        [&](Index row, Index position) { rows_[position] = row; });
  }

  Index count() const { return count_; }
  const Index* rows(Index tile) const { return &rows_[starts_[tile]]; }
  Index size(Index tile) const { return starts_[tile + 1] - starts_[tile]; }

  // The occupied tiles whose coordinates have the parities in the bits of `colour`, largest first.
  std::vector<Index> of_colour(int colour) const {
    std::vector<Index> tiles;
    for (Index tile = 0; tile < count_; ++tile) {
      Index parities = 0;
      for (Index axis = lattice_.dims - 1, rest = tile; axis >= 0; rest /= shape_[axis--]) {
        parities |= rest % shape_[axis] % 2 << axis;
      }
      if (parities == colour && size(tile) > 0) tiles.push_back(tile);
    }
    std::sort(tiles.begin(), tiles.end(), [&](Index a, Index b) { return size(a) > size(b); });
    return tiles;
  }

 private:
  Index count_tiles() {
    count_ = 1;
    for (int axis = 0; axis < lattice_.dims; ++axis) {
      count_ *= shape_[axis] = (lattice_.shape[axis] >> shifts_[axis]) + 1;
    }
    return count_;
  }

  const Lattice& lattice_;
  int shifts_[kMaxLatticeDims] = {};
  Index shape_[kMaxLatticeDims] = {}, count_ = 0;
  Buffer<Index> rows_;
  Buffer<std::uint16_t> keys_;
  std::vector<Index> starts_;
};

void spread_in_steps(const Lattice& lattice, const Sources& sources, Index cell_stride) {
  const Index count = sources.points.count;
  for (Index begin = 0; begin < count; begin += kPointsPerTask) {
    if (begin) check_in();
    const Index end = std::min(count, begin + kPointsPerTask);
    loops().spread(lattice, sources.slice(begin, end), cell_stride);
  }
}

// Each thread fills a lattice of its own. In 1-D that has a whole stencil for every cell: loads
// that overlap a recent store only in part would stall.
void spread_by_copies(const Lattice& lattice, const Sources& sources, int copies) {
  const Index count = sources.points.count, size = lattice.size();
  const Index width = lattice.dims == 1 ? padded_order(lattice.order) : 1;
  const Index part_size = ceil_div(count, copies);
  std::vector<Buffer<double>> parts(ceil_div(count, part_size));
  parallel_ranges(count, part_size, copies, [&](Index begin, Index end) {
    Lattice own = lattice;
    if (begin > 0 || width > 1) {
      own.nodes = (parts[begin / part_size] = Buffer<double>(size * width)).data();
      std::fill_n(own.nodes, size * width, 0.0);
    }
    spread_in_steps(own, sources.slice(begin, end), width);
  });
  const int threads = threads_for(0.3 * size * width * copies);
  parallel_ranges(size, kPointsPerTask, threads, [&](Index begin, Index end) {
    for (const Buffer<double>& part : parts) {
      for (Index k = 0; part.data() && k < width; ++k) {
        for (Index node = std::max(begin, k); node < end; ++node) {
          lattice.nodes[node] += part[(node - k) * width + k];
        }
      }
    }
  });
}

// Threads share the lattice, working on tiles that are never neighbours.
void spread_by_tiles(const Lattice& lattice, const Sources& sources, int threads) {
  const Index count = sources.points.count;
  Tiles tiles(lattice, std::min(count, kPointsPerSort));
  for (Index begin = 0; begin < count; begin += kPointsPerSort) {
    const Sources batch = sources.slice(begin, std::min(count, begin + kPointsPerSort));
    tiles.sort(batch.points);
    for (int colour = 0; colour < 1 << lattice.dims; ++colour) {
      const std::vector<Index> todo = tiles.of_colour(colour);
      parallel_for(std::ssize(todo), threads, [&](Index i) {
        const Index *rows = tiles.rows(todo[i]), size = tiles.size(todo[i]);
        spread_in_steps(lattice, {batch.points.pick(rows, size), batch.weights.pick(rows, size)},
                        1);
      });
    }
  }
}

void gather_by_tiles(const Lattice& lattice, const Points& points, int threads, double* out) {
  constexpr Index kStep = 2048;
  Tiles tiles(lattice, std::min(points.count, kPointsPerSort));
  for (Index first = 0; first < points.count; first += kPointsPerSort) {
    const Points batch = points.slice(first, std::min(points.count, first + kPointsPerSort));
    tiles.sort(batch);
    parallel_ranges(batch.count, kStep, threads, [&](Index begin, Index end) {
      const Index* rows = tiles.rows(0) + begin;
      double values[kStep];
      loops().gather(lattice, batch.pick(rows, end - begin), values);
      for (Index i = 0; i < end - begin; ++i) out[first + rows[i]] = values[i];
    });
  }
}

// Whether sorting the points costs less than the cache misses that it saves.
bool repays_sorting(const Lattice& lattice) {
  return lattice.order > 1 && lattice.size() > kCachedNodes * (lattice.dims == 3 ? 1 : 16);
}

}  // namespace

void spread(const Lattice& lattice, const Sources& sources) {
  require_stencils_inside(lattice);
  const double work = sources.points.count * nanoseconds_per_point(lattice);
  const int threads = threads_for(work);
  const Index copied = threads * lattice.size() * (lattice.dims == 1 ? lattice.order : 1);
  if (threads == 1 && copied > sources.points.count) {
    spread_in_steps(lattice, sources, 1);
  } else if (repays_sorting(lattice) || copied > std::min<double>(kMostCopiedNodes, work)) {
    spread_by_tiles(lattice, sources, threads);
  } else {
    spread_by_copies(lattice, sources, threads);
  }
}

void gather(const Lattice& lattice, const Points& points, double* out) {
  require_stencils_inside(lattice);
  const int threads = threads_for(points.count * nanoseconds_per_point(lattice));
  if (repays_sorting(lattice) && points.count > kPointsPerTask) {
    return gather_by_tiles(lattice, points, threads, out);
  }
  parallel_ranges(points.count, kPointsPerTask, threads, [&](Index begin, Index end) {
    loops().gather(lattice, points.slice(begin, end), out + begin);
  });
}

}  // namespace kdefast
