#include "scan.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "buffer.hpp"
#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNanosecondsPerValue = 0.25;

// A pass is cut into parts, which threads share, and a part into chunks, which fit the cache.
struct Pass {
  Index count, chunk_size, part_size, parts;
  int threads;

  Pass(const Points& points, Index work_per_point)
      : count(points.count),
        chunk_size(std::min(ceil_div(count, 8) * 8, 2 * tile_size(points.dims))),
        part_size(std::max(ceil_div(count, 256), 1 + (Index{1} << 16) / points.dims)),
        parts(ceil_div(count, part_size)),
        threads(threads_for(kNanosecondsPerValue * count * work_per_point)) {}

  // Calls visit(part, begin, end, scratch) for each chunk, with `columns` chunks of scratch.
  template <class Visit>
  void run(Index columns, Visit visit) const {
    parallel_ranges(count, part_size, threads, [&](Index first, Index last) {
      const Buffer<double> scratch(columns * chunk_size);
      for (Index begin = first; begin < last; begin += chunk_size) {
        visit(first / part_size, begin, std::min(last, begin + chunk_size), scratch.data());
      }
    });
  }
};

// Rounds a part's results up to whole cache lines, with one to spare, so that no two share one.
Index apart(Index doubles) { return (doubles + 15) / 8 * 8; }

// Joins the boxes that widen(begin, end, scratch, lows, highs) grows over the chunks of each part.
template <class Widen>
void bound(const Pass& pass, Index dims, double* low, double* high, Widen widen) {
  const Index room = apart(dims);
  std::vector lows(pass.parts * room, kInfinity), highs(pass.parts * room, -kInfinity);
  pass.run(dims + 1, [&](Index part, Index begin, Index end, double* scratch) {
    widen(begin, end, scratch, &lows[part * room], &highs[part * room]);
  });
  for (Index axis = 0; axis < dims; ++axis) {
    low[axis] = kInfinity;
    high[axis] = -kInfinity;
    for (Index at = axis; at < pass.parts * room; at += room) {
      if (lows[at] < low[axis] || std::isnan(lows[at])) low[axis] = lows[at];
      if (highs[at] > high[axis] || std::isnan(highs[at])) high[axis] = highs[at];
    }
  }
}

// Writes the images of the points to `scratch`, and after them the flags that it returns.
double* flag_inside(const Points& points, const Region& region, double* scratch, Index stride) {
  double* flags = scratch + points.dims * stride;
  loops().transform(points, region.frame, scratch, stride);
  loops().flag_inside(scratch, stride, points.count, points.dims, region, flags);
  return flags;
}

// The values of one axis, in place or else in `scratch`.
const double* contiguous(const Points& points, double* scratch) {
  if (points.row_stride == 1 && points.element.is_double()) {
    return static_cast<const double*>(points.data);
  }
  loops().transform(points, kIdentity, scratch, 0);
  return scratch;
}

}  // namespace

void extent(const Points& points, const Frame& frame, double* low, double* high, double* copy) {
  const Pass pass(points, (copy ? 3 : 1) * points.dims);
  const Index stride = copy ? points.count : pass.chunk_size;
  const bool is_plain_line = points.dims == 1 && !copy && !frame.origin && !frame.matrix;
  bound(pass, points.dims, low, high,
        [&](Index begin, Index end, double* scratch, double* lows, double* highs) {
          if (is_plain_line) {
            const double* values = contiguous(points.slice(begin, end), scratch);
            return loops().widen(values, end - begin, *lows, *highs);
          }
          double* images = copy ? copy + begin : scratch;
          loops().transform(points.slice(begin, end), frame, images, stride);
          for (Index axis = 0; axis < points.dims; ++axis) {
            loops().widen(images + axis * stride, end - begin, lows[axis], highs[axis]);
          }
        });
}

void extent_inside(const Points& points, const Region& region, double* low, double* high) {
  const Pass pass(points, 2 * points.dims);
  const Index stride = pass.chunk_size;
  bound(pass, points.dims, low, high,
        [&](Index begin, Index end, double* scratch, double* lows, double* highs) {
          const double* flags = flag_inside(points.slice(begin, end), region, scratch, stride);
          for (Index axis = 0; axis < points.dims; ++axis) {
            loops().widen_flagged(flags, scratch + axis * stride, end - begin, lows[axis],
                                  highs[axis]);
          }
        });
}

double weight_inside(const Sources& sources, const Region& region, std::uint8_t* marks) {
  const Index room = apart(1);
  const Pass pass(sources.points, sources.points.dims + 1);
  std::vector totals(pass.parts * room, 0.0);
  pass.run(sources.points.dims + 1, [&](Index part, Index begin, Index end, double* scratch) {
    const Sources chunk = sources.slice(begin, end);
    const double* flags = flag_inside(chunk.points, region, scratch, pass.chunk_size);
    loops().transform(chunk.weights, kIdentity, scratch, 0);
    totals[part * room] +=
        loops().weigh_flagged(flags, scratch, end - begin, marks ? marks + begin : nullptr);
  });
  double total = 0;
  for (Index part = 0; part < pass.parts; ++part) total += totals[part * room];
  return total;
}

Index Slab::size() const {
  Index count = 0;
  for (const Piece& piece : pieces) count += std::ssize(piece.values);
  return count;
}

double Slab::copy_to(double* values, double* weights) const {
  double below = 0;
  for (const Piece& piece : pieces) {
    values = std::copy(piece.values.begin(), piece.values.end(), values);
    weights = std::copy(piece.weights.begin(), piece.weights.end(), weights);
    below += piece.below;
  }
  return below;
}

std::vector<Slab> slabs(const Sources& column, bool is_weighted, const std::vector<double>& lows,
                        const std::vector<double>& highs) {
  const Pass pass(column.points, 1);
  std::vector all(lows.size(), Slab{std::vector<Slab::Piece>(pass.parts)});
  pass.run(2, [&](Index part, Index begin, Index end, double* scratch) {
    const Sources chunk = column.slice(begin, end);
    const double* values = contiguous(chunk.points, scratch);
    const double* weights =
        is_weighted ? contiguous(chunk.weights, scratch + pass.chunk_size) : nullptr;
    for (Index range = 0; range < std::ssize(lows); ++range) {
      Slab::Piece& own = all[range].pieces[part];
      Index places[2 * tile_size(1)];
      const Index found = loops().find_between(values, weights, end - begin, lows[range],
                                               highs[range], places, own.below);
      for (Index i = 0; i < found; ++i) {
        own.values.push_back(values[places[i]]);
        if (weights) own.weights.push_back(weights[places[i]]);
      }
    }
  });
  return all;
}

void moments(const Sources& sources, const Frame& frame, double* sums) {
  const Index side = sources.points.dims + 1, room = apart(side * side);
  Pass pass(sources.points, side * side / 2);
  if (room > 4096) {  // Large results: keep few of them.
    pass.part_size = ceil_div(pass.count, pass.threads);
    pass.parts = pass.threads;
  }
  std::vector partial(pass.parts * room, 0.0);
  pass.run(side + 1, [&](Index part, Index begin, Index end, double* scratch) {
    if (room > 4096) check_in();
    const Sources chunk = sources.slice(begin, end);
    const Index stride = pass.chunk_size;
    std::fill_n(scratch, end - begin, 1.0);
    loops().transform(chunk.points, frame, scratch + stride, stride);
    loops().transform(chunk.weights, kIdentity, scratch + side * stride, 0);
    loops().add_products(scratch, stride, end - begin, side, scratch + side * stride,
                         &partial[part * room]);
  });
  for (Index part = 0; part < pass.parts; ++part) {
    for (Index i = 0; i < side * side; ++i) sums[i] += partial[part * room + i];
  }
}

}  // namespace kdefast
