// Sorting points by the part of a large lattice that they touch.
#pragma once

#include <cstdint>
#include <vector>

#include "buffer.hpp"
#include "lattice_view.hpp"

namespace kdefast {

// Tiles are wider than stencils along every axis, so two with another between them touch no node
// in common. In 3-D a tile runs the length of the last axis, and is cut into sheets one cell thick.
class Tiles {
 public:
  Tiles(const Lattice& lattice, Index most_points);

  // The points that touch nothing come last, as sheet sheet_count().
  void sort(const Points& points);

  Index sheet_count() const { return tiles_ * sheets_per_tile_; }
  Index sheets_per_tile() const { return sheets_per_tile_; }
  // The rows of a sheet are rows()[start(sheet)] up to rows()[start(sheet + 1)].
  const Index* rows() const { return rows_.data(); }
  Index start(Index sheet) const { return starts_[sheet]; }

  // The occupied tiles whose coordinates have the parities in the bits of `colour`, largest first.
  std::vector<Index> of_colour(int colour) const;
  int colour_count() const { return lattice_.dims == 1 ? 2 : 4; }

 private:
  friend class Sheet;

  const Lattice& lattice_;
  int shifts_[kMaxLatticeDims] = {};
  Index shape_[kMaxLatticeDims] = {1, 1, 1};
  Index tiles_, sheets_per_tile_;
  Buffer<Index> rows_;
  Buffer<std::uint16_t> keys_;
  std::vector<Index> starts_;
};

// A working copy of the nodes that one sheet touches. Its rows are aligned and fit the first-level
// cache, where the lattice's own straddle cache lines and take three times as long.
class Sheet {
 public:
  explicit Sheet(const Tiles& tiles);

  // Whether a sheet has enough points to repay the copying.
  bool suits(Index sheet) const;

  // Each returns a lattice for the sheet's points.
  const Lattice& cleared(Index sheet);
  const Lattice& copied(Index sheet);

  // Adds the copy to the nodes that it stands for.
  void add_back() const;

 private:
  void move_to(Index sheet);
  template <class Visit>
  void for_rows(Visit visit) const;

  const Tiles& tiles_;
  Lattice copy_;
  Buffer<double> nodes_;
  Index first_[kMaxLatticeDims] = {};
};

}  // namespace kdefast
