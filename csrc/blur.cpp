#include "blur.hpp"

#include <cmath>
#include <stdexcept>

#include "buffer.hpp"
#include "counting_sort.hpp"
#include "dispatch.hpp"

namespace kdefast {
namespace {

constexpr Index kRun = 256;
constexpr Index kMostCopiedNodes = 1 << 25;
constexpr Index kSlack = 8;  // Nodes by which a batch's reach may exceed one point's.

void locate(const Blur& lattice, const Points& points, double (*places)[kRun]) {
  loops().transform(points, lattice.frame, places[0], kRun);
  for (Index axis = 0; axis < points.dims; ++axis) {
    for (Index i = 0; i < points.count; ++i) places[axis][i] -= lattice.corner[axis];
  }
}

// The sources' rows, cube by cube.
Buffer<Index> sorted_rows(const Blur& lattice, const Points& points) {
  Index side = 4, cubes[kMaxLatticeDims], total;
  for (;; ++side) {
    total = 1;
    for (Index axis = 0; axis < points.dims; ++axis) {
      total *= cubes[axis] = lattice.shape[axis] / side + 1;
    }
    if (total <= std::min<Index>(1 << 16, points.count)) break;
    side += side / 8;
  }
  const auto find_keys = [&](Index begin, Index end, std::uint16_t* keys) {
    double places[kMaxLatticeDims][kRun];
    for (; begin < end; begin += kRun, keys += kRun) {
      const Index count = std::min(kRun, end - begin);
      locate(lattice, points.slice(begin, begin + count), places);
      std::fill_n(keys, count, 0);
      for (Index axis = 0; axis < points.dims; ++axis) {
        const double per_side = 1.0 / side, last = cubes[axis] - 1;
        for (Index i = 0; i < count; ++i) {
          const int cube = static_cast<int>(std::clamp(places[axis][i] * per_side, 0.0, last));
          keys[i] = static_cast<std::uint16_t>(keys[i] * cubes[axis] + cube);
        }
      }
    }
  };
  Buffer<Index> rows(points.count);
  const Buffer<std::uint16_t> keys(points.count);
  counting_sort(points.count, total, keys.data(), find_keys,
                [&](Index row, Index position) { rows[position] = row; });
  return rows;
}

void blur_run(const Blur& lattice, const Sources& sources, const Index* rows, Index count) {
  const Index dims = sources.points.dims;
  double places[kMaxLatticeDims][kRun], weights[kRun], variances[kRun];
  locate(lattice, sources.points.pick(rows, count), places);
  loops().transform(sources.weights.pick(rows, count), kIdentity, weights, kRun);
  for (Index i = 0; i < count; ++i) {
    variances[i] = lattice.widest / sources.points.squeezes[rows[i]] - lattice.kept;
  }
  BlurBatch batch;
  for (Index next = 0; next < count;) {
    const Index start = next;
    double low[kMaxLatticeDims], high[kMaxLatticeDims], variance = 0;
    for (Index axis = 0; axis < dims; ++axis) low[axis] = high[axis] = places[axis][start];
    const auto is_near = [&](Index i) {
      bool near = true;
      for (Index axis = 0; axis < dims; ++axis) {
        near &=
            std::max(high[axis], places[axis][i]) - std::min(low[axis], places[axis][i]) <= kSlack;
      }
      return near;
    };
    do {
      for (Index axis = 0; axis < dims; ++axis) {
        batch.places[axis][next - start] = places[axis][next];
        low[axis] = std::min(low[axis], places[axis][next]);
        high[axis] = std::max(high[axis], places[axis][next]);
      }
      batch.weights[next - start] = weights[next];
      variance = std::max(variance, batch.variances[next - start] = variances[next]);
    } while (++next < std::min(count, start + BlurBatch::kMostPoints) && is_near(next));
    batch.count = next - start;

    const double reach = lattice.reach * std::sqrt(variance);
    for (Index axis = 0; axis < dims; ++axis) {
      const double first = low[axis] - reach, last = high[axis] + reach;
      if (!(first >= 0 && last + (axis == dims - 1 ? 8 : 0) < lattice.shape[axis] &&
            last - first < BlurBatch::kLongestSide - 1)) {
        throw std::invalid_argument("a Gaussian would reach past the lattice");
      }
      batch.first[axis] = static_cast<Index>(first) + 1;
      batch.last[axis] = static_cast<Index>(last);
    }
    loops().blur_batch(lattice, batch, dims);
  }
}

}  // namespace

void blur(const Blur& lattice, const Sources& sources) {
  const Index count = sources.points.count, dims = sources.points.dims;
  Index size = 1;
  for (Index axis = 0; axis < dims; ++axis) size *= lattice.shape[axis];
  const Buffer<Index> rows = sorted_rows(lattice, sources.points);

  // Each thread fills a lattice of its own.
  const int threads = threads_for(count * (5 + std::pow(30, dims) / 60));
  const Index part_size = ceil_div(count, std::min<Index>(threads, 1 + kMostCopiedNodes / size));
  std::vector<Buffer<double>> copies(ceil_div(count, part_size));
  parallel_ranges(count, part_size, threads, [&](Index begin, Index end) {
    Blur own = lattice;
    if (begin > 0) own.nodes = (copies[begin / part_size] = Buffer<double>(size)).data();
    std::fill_n(own.nodes, size, 0.0);
    for (; begin < end; begin += kRun) {
      if (begin % (16 * kRun) < kRun) check_in();
      blur_run(own, sources, &rows[begin], std::min(kRun, end - begin));
    }
  });
  parallel_ranges(size, 1 << 16, threads_for(0.5 * size * copies.size()),
                  [&](Index begin, Index end) {
                    for (const Buffer<double>& copy : copies) {
                      for (Index node = begin; copy.data() && node < end; ++node)
                        lattice.nodes[node] += copy[node];
                    }
                  });
}

}  // namespace kdefast
