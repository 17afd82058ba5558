#include "lattice.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "buffer.hpp"
#include "dispatch.hpp"
#include "parallel.hpp"
#include "tiles.hpp"

namespace kdefast {
namespace {

constexpr Index kPointsPerTask = 1 << 14;
constexpr Index kPointsPerSort = 1 << 20;
constexpr Index kCachedNodes = 1 << 17;  // What a core's own cache holds.
constexpr Index kLongLine = 1 << 14;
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

void fill(double* values, Index count, double value) {
  parallel_ranges(count, 1 << 18, threads_for(0.5 * count),
                  [&](Index begin, Index end) { std::fill(values + begin, values + end, value); });
}

void spread_in_steps(const Lattice& lattice, const Sources& sources) {
  const Index count = sources.points.count;
  for (Index begin = 0; begin < count; begin += kPointsPerTask) {
    if (begin) check_in(1.0 * begin / count);
    const Index end = std::min(count, begin + kPointsPerTask);
    loops().spread(lattice, sources.slice(begin, end));
  }
}

// Each thread fills a lattice of its own. A short 1-D one has a whole stencil for every cell:
// loads that overlap a recent store only in part would stall.
void spread_by_copies(const Lattice& lattice, const Sources& sources, int copies) {
  const Index count = sources.points.count, size = lattice.size();
  const Index width = lattice.dims == 1 && size < kLongLine ? padded_order(lattice.order) : 1;
  const Index part_size = ceil_div(count, copies);
  std::vector<Buffer<double>> parts(ceil_div(count, part_size));
  parallel_ranges(count, part_size, copies, [&](Index begin, Index end) {
    Lattice own = lattice;
    if (begin > 0 || width > 1) {
      own.nodes = (parts[begin / part_size] = Buffer<double>(size * width)).data();
      std::fill_n(own.nodes, size * width, 0.0);
    }
    own.cell_stride = width;
    spread_in_steps(own, sources.slice(begin, end));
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

// Calls visit(sheet, begin, end) for the sorted rows of each sheet in [first, last) that suits a
// copy, and visit(-1, begin, end) for the runs of rows between them.
template <class Visit>
void for_sheets(const Tiles& tiles, const Sheet& copy, Index first, Index last, Visit visit) {
  Index done = tiles.start(first);
  for (Index sheet = first; sheet < last; ++sheet) {
    if (!copy.suits(sheet)) continue;
    visit(-1, done, tiles.start(sheet));
    visit(sheet, tiles.start(sheet), done = tiles.start(sheet + 1));
  }
  visit(-1, done, tiles.start(last));
}

// Threads share the lattice, working on tiles that are never neighbours.
void spread_by_tiles(const Lattice& lattice, const Sources& batch, const Tiles& tiles,
                     int threads) {
  const Index count = batch.points.count, sheets = tiles.sheets_per_tile();
  const Sources sorted{batch.points.pick(tiles.rows(), count),
                       batch.weights.pick(tiles.rows(), count)};
  for (int colour = 0; colour < tiles.colour_count(); ++colour) {
    const std::vector<Index> occupied = tiles.of_colour(colour);
    parallel_for(std::ssize(occupied), threads, [&](Index i) {
      Sheet copy(tiles);
      const auto add = [&](Index sheet, Index begin, Index end) {
        spread_in_steps(sheet < 0 ? lattice : copy.cleared(sheet), sorted.slice(begin, end));
        if (sheet >= 0) copy.add_back();
      };
      for_sheets(tiles, copy, occupied[i] * sheets, (occupied[i] + 1) * sheets, add);
    });
  }
}

// Gathers into out[i], or out[rows[i]] for a list of rows, where a point touches the lattice.
void gather_touching(const Lattice& lattice, const Points& points, bool adds, double* out) {
  constexpr Index kStep = 1024;
  double values[kStep];
  for (Index begin = 0; begin < points.count; begin += kStep) {
    const Points some = points.slice(begin, std::min(points.count, begin + kStep));
    for (Index i = 0; some.rows && i < some.count; ++i) __builtin_prefetch(out + some.rows[i]);
    loops().gather(lattice, some, values);
    const auto put = [adds](double value, double& to) {
      to = std::isnan(value) ? to : value + (adds ? to : 0);
    };
    if (some.rows) {
      for (Index i = 0; i < some.count; ++i) put(values[i], out[some.rows[i]]);
    } else {
      for (Index i = 0; i < some.count; ++i) put(values[i], out[begin + i]);
    }
  }
}

void gather_by_tiles(const Lattice& lattice, const Points& batch, const Tiles& tiles, int threads,
                     bool adds, double* out) {
  const Points sorted = batch.pick(tiles.rows(), batch.count);
  const Index task_size = lattice.dims == 3 ? 16 : 1;
  parallel_ranges(tiles.sheet_count(), task_size, threads, [&](Index first, Index last) {
    Sheet copy(tiles);
    for_sheets(tiles, copy, first, last, [&](Index sheet, Index begin, Index end) {
      gather_touching(sheet < 0 ? lattice : copy.copied(sheet), sorted.slice(begin, end), adds,
                      out);
    });
  });
}

// Calls visit(begin, end, tiles) for each batch of the points, once it has been sorted.
template <class Visit>
void for_sorted_batches(const Lattice& lattice, const Points& points, Visit visit) {
  Tiles tiles(lattice, std::min(points.count, kPointsPerSort));
  for (Index begin = 0; begin < points.count; begin += kPointsPerSort) {
    const Index end = std::min(points.count, begin + kPointsPerSort);
    tiles.sort(points.slice(begin, end));
    visit(begin, end, tiles);
  }
}

// Whether sorting the points costs less than the cache misses that it saves.
bool repays_sorting(const Lattice& lattice) {
  return lattice.order > 1 && lattice.size() > kCachedNodes * (lattice.dims == 3 ? 1 : 16);
}

}  // namespace

void spread(const Lattice& lattice, const Sources& sources) {
  require_stencils_inside(lattice);
  // Fresh pages that are read before they are written fault twice, so calloc is no quicker.
  fill(lattice.nodes, lattice.size(), 0.0);
  const double work = sources.points.count * nanoseconds_per_point(lattice);
  const int threads = threads_for(work);
  const Index copied = threads * lattice.size() * (lattice.dims == 1 ? lattice.order : 1);
  if (threads == 1 && copied > sources.points.count) {
    spread_in_steps(lattice, sources);
  } else if (repays_sorting(lattice) || copied > std::min<double>(kMostCopiedNodes, work)) {
    for_sorted_batches(lattice, sources.points, [&](Index begin, Index end, const Tiles& tiles) {
      spread_by_tiles(lattice, sources.slice(begin, end), tiles, threads);
    });
  } else {
    spread_by_copies(lattice, sources, threads);
  }
}

void gather(const Lattice& lattice, const Points& points, Gathering mode, double* out) {
  require_stencils_inside(lattice);
  const bool adds = mode == Gathering::add;
  const int threads = threads_for(points.count * nanoseconds_per_point(lattice));
  if (repays_sorting(lattice) && points.count > kPointsPerTask) {
    if (mode == Gathering::write) fill(out, points.count, NAN);
    return for_sorted_batches(lattice, points, [&](Index begin, Index end, const Tiles& tiles) {
      gather_by_tiles(lattice, points.slice(begin, end), tiles, threads, adds, out + begin);
    });
  }
  parallel_ranges(points.count, kPointsPerTask, threads, [&](Index begin, Index end) {
    if (mode == Gathering::write)
      return loops().gather(lattice, points.slice(begin, end), out + begin);
    gather_touching(lattice, points.slice(begin, end), adds, out + begin);
  });
}

void block_sums(const Lattice& lattice, Index block, double* sums) {
  // Missing axes count as one node, in blocks of one.
  const int dims = lattice.dims;
  const Index length = lattice.shape[dims - 1], columns = dims > 1 ? lattice.shape[dims - 2] : 1;
  const Index wide = dims > 1 ? block : 1, deep = dims > 2 ? block : 1;
  const Index across = columns / wide, bundles = lattice.size() / (length * wide * deep);
  parallel_ranges(bundles, 32, threads_for(0.3 * lattice.size()), [&](Index first, Index last) {
    std::vector<double> line(length);
    for (Index bundle = first; bundle < last; ++bundle) {
      std::fill(line.begin(), line.end(), 0.0);
      for (Index i = 0; i < deep * wide; ++i) {
        const Index row =
            (bundle / across * deep + i / wide) * columns + bundle % across * wide + i % wide;
        for (Index k = 0; k < length; ++k) line[k] += lattice.nodes[row * length + k];
      }
      for (Index k = 0; k < length / block; ++k) {
        sums[bundle * (length / block) + k] =
            std::accumulate(&line[k * block], &line[k * block] + block, 0.0);
      }
    }
  });
}

}  // namespace kdefast
