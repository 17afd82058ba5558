#include "sweep.hpp"

#include <cmath>

#include "buffer.hpp"
#include "counting_sort.hpp"
#include "dispatch.hpp"

namespace kdefast {
namespace {

constexpr Index kPointsPerSort = 1 << 22;
constexpr Index kBandHeight = 32;

// Tiles over the grid and a radius round it: at most a radius wide and a quarter of one high,
// unless they would be too many.
struct Tiling {
  Lattice cover{};
  int shifts[2];
  Index shape[2];

  explicit Tiling(const Sweep& grid) {
    cover.dims = 2;
    cover.frame = grid.frame;
    for (int axis = 0; axis < 2; ++axis) {
      cover.corner[axis] = -grid.radii[axis];
      cover.high[axis] = grid.shape[axis] + 2 * grid.radii[axis];
      shifts[axis] = std::max(0, std::ilogb(grid.radii[axis]) - (axis == 0 ? 2 : 0));
    }
    const auto count = [&](int axis) {
      return (static_cast<Index>(cover.high[axis]) >> shifts[axis]) + 1;
    };
    while (count(1) > 2048) ++shifts[1];
    while (count(0) * count(1) >= 1 << 16) ++shifts[0];
    shape[0] = count(0);
    shape[1] = count(1);
  }

  // How many tiles along an axis can hold sources whose chunk is swept past one node.
  Index tiles_in_reach(const Sweep& grid, int axis) const {
    return (static_cast<Index>(2 * grid.radii[axis] + 2) >> shifts[axis]) + 4;
  }
};

}  // namespace

double sweep(const Sweep& grid, const Sources& sources, double& chunk_width) {
  const Tiling tiling(grid);
  const Index count = sources.points.count, tiles = tiling.shape[0] * tiling.shape[1];
  const Buffer<Index> rows(std::min(count, kPointsPerSort));
  const Buffer<std::uint16_t> keys(std::min(count, kPointsPerSort));
  std::vector<double> tile_weights(tiles);
  std::fill_n(grid.values, grid.shape[0] * grid.shape[1], 0.0);

  for (Index first = 0; first < count; first += kPointsPerSort) {
    const Sources batch = sources.slice(first, std::min(count, first + kPointsPerSort));
    const Index size = batch.points.count;
    const std::vector<Index> starts = counting_sort(
        size, tiles + 1, keys.data(),
        [&](Index begin, Index end, std::uint16_t* out) {
          loops().find_tiles(tiling.cover, batch.points.slice(begin, end), tiling.shifts,
                             tiling.shape, out);
        },
        [&](Index row, Index position) { rows[position] = row; });
    for (Index row = 0; row < size; ++row) {
      if (keys[row] < tiles) tile_weights[keys[row]] += batch.weights.at(row, 0);
    }

    // Each thread takes a band of the grid's rows, and all the tiles that reach it.
    const Sources sorted{batch.points.pick(rows.data(), size),
                         batch.weights.pick(rows.data(), size)};
    const int threads = threads_for(size * (10 + 2 * grid.radii[0]));
    parallel_ranges(grid.shape[0], kBandHeight, threads, [&](Index top, Index bottom) {
      const Buffer<double> scratch((kSweepCopies + 1) * kSweepTerms * (grid.shape[1] + 1));
      const Index last_row = static_cast<Index>(bottom + 2 * grid.radii[0]) >> tiling.shifts[0];
      const Index end = std::min(last_row + 1, tiling.shape[0]) * tiling.shape[1];
      for (Index tile = (top >> tiling.shifts[0]) * tiling.shape[1]; tile < end; ++tile) {
        for (Index begin = starts[tile]; begin < starts[tile + 1]; begin += kSweepChunk) {
          const Sources chunk =
              sorted.slice(begin, std::min(begin + kSweepChunk, starts[tile + 1]));
          loops().sweep_chunk(grid, chunk, top, bottom, scratch.data());
          check_in();
        }
      }
    });
  }
  chunk_width = Index{1} << tiling.shifts[1];
  return *std::max_element(tile_weights.begin(), tile_weights.end()) *
         tiling.tiles_in_reach(grid, 0) * tiling.tiles_in_reach(grid, 1);
}

}  // namespace kdefast
