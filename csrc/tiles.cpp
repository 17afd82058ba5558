#include "tiles.hpp"

#include <cmath>

#include "counting_sort.hpp"
#include "dispatch.hpp"

namespace kdefast {

Tiles::Tiles(const Lattice& lattice, Index most_points)
    : lattice_(lattice), rows_(most_points + kRunLength), keys_(most_points) {
  const int tiled_axes = std::min(lattice.dims, 2);
  for (int shift = lattice.dims == 1 ? 12 : lattice.dims == 2 ? 6 : 4;; ++shift) {
    for (int axis = 0; axis < lattice.dims; ++axis) {
      // A very long last axis has thicker sheets, so that keys fit 16 bits.
      shifts_[axis] = axis < tiled_axes ? shift : std::max(0, shift - 8);
      shape_[axis] = ceil_div(lattice.shape[axis], Index{1} << shifts_[axis]);
    }
    tiles_ = shape_[0] * shape_[1];
    sheets_per_tile_ = shape_[2];
    if (sheet_count() < 1 << 16) break;
  }
}

void Tiles::sort(const Points& points) {
  starts_ = counting_sort(
      points.count, sheet_count() + 1, keys_.data(),
      [&](Index begin, Index end, std::uint16_t* keys) {
        loops().find_tiles(lattice_, points.slice(begin, end), shifts_, shape_, keys);
      },
      [&](Index row, Index position) { rows_[position] = row; });
  std::fill_n(&rows_[points.count], kRunLength, 0);
}

std::vector<Index> Tiles::of_colour(int colour) const {
  const auto size = [&](Index tile) {
    return start((tile + 1) * sheets_per_tile_) - start(tile * sheets_per_tile_);
  };
  std::vector<Index> tiles;
  for (Index tile = 0; tile < tiles_; ++tile) {
    const Index parities = tile / shape_[1] % 2 + tile % shape_[1] % 2 * 2;
    if (parities == colour && size(tile) > 0) tiles.push_back(tile);
  }
  std::sort(tiles.begin(), tiles.end(), [&](Index a, Index b) { return size(a) > size(b); });
  return tiles;
}

Sheet::Sheet(const Tiles& tiles) : tiles_(tiles), copy_(tiles.lattice_) {
  if (copy_.dims < 3 || tiles.shifts_[2] > 0) return;
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = Index{1} << tiles.shifts_[axis];
    copy_.shape[axis] = axis < 2 ? cells + copy_.order - 1 : 1;
    copy_.low[axis] = 0;
    copy_.high[axis] = std::nextafter(cells, 0.0);
  }
  copy_.cell_stride = padded_order(copy_.order);
  copy_.confines = true;
  nodes_ = Buffer<double>(copy_.size() * copy_.cell_stride);
  copy_.nodes = nodes_.data();
}

bool Sheet::suits(Index sheet) const {
  const Index points = tiles_.start(sheet + 1) - tiles_.start(sheet);
  return nodes_.data() && points * copy_.order * copy_.order > 6 * copy_.size();
}

void Sheet::move_to(Index sheet) {
  for (int axis = 2; axis >= 0; sheet /= tiles_.shape_[axis--]) {
    first_[axis] = sheet % tiles_.shape_[axis] << tiles_.shifts_[axis];
    copy_.corner[axis] = tiles_.lattice_.corner[axis] + first_[axis];
  }
}

// Calls visit(node of the lattice, node of the copy) for each node.
template <class Visit>
void Sheet::for_rows(Visit visit) const {
  const Lattice& lattice = tiles_.lattice_;
  const Index rows = std::min(copy_.shape[0], lattice.shape[0] - first_[0]);
  const Index columns = std::min(copy_.shape[1], lattice.shape[1] - first_[1]);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) {
      double* __restrict original =
          lattice.nodes + ((first_[0] + i) * lattice.shape[1] + first_[1] + j) * lattice.shape[2] +
          first_[2];
      double* __restrict copy = &nodes_[(i * copy_.shape[1] + j) * copy_.cell_stride];
      for (Index k = 0; k < copy_.cell_stride; k += 4) {
        for (int lane = 0; lane < 4; ++lane) visit(original[k + lane], copy[k + lane]);
      }
    }
  }
}

const Lattice& Sheet::cleared(Index sheet) {
  move_to(sheet);
  std::fill_n(nodes_.data(), copy_.size() * copy_.cell_stride, 0.0);
  return copy_;
}

const Lattice& Sheet::copied(Index sheet) {
  move_to(sheet);
  for_rows([](double& original, double& copy) { copy = original; });
  return copy_;
}

void Sheet::add_back() const {
  for_rows([](double& original, double& copy) { original += copy; });
}

}  // namespace kdefast
