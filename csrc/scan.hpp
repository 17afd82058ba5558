// Single passes over a point set.
#pragma once

#include <cstdint>
#include <vector>

#include "points.hpp"

namespace kdefast {

// Writes the bounding box of the points' images. Both ends of an axis are NaN if it holds a NaN or
// an infinity. If `copy` is not null the images go there too, one axis after another.
void extent(const Points& points, const Frame& frame, double* low, double* high,
            double* copy = nullptr);

// Writes the bounding box of the images that are in the region; low > high if there are none.
void extent_inside(const Points& points, const Region& region, double* low, double* high);

// The weight of the points in the region. If `marks` is not null, theirs are set to 1.
double weight_inside(const Sources& sources, const Region& region, std::uint8_t* marks);

// Some of the values of one column, in the order of their rows. Threads fill a piece each, and no
// two pieces share a cache line.
struct Slab {
  struct alignas(128) Piece {
    std::vector<double> values, weights;
    double below = 0;
  };
  std::vector<Piece> pieces;

  Index size() const;
  // Writes the values and any weights, and returns the weight of the column's lower values.
  double copy_to(double* values, double* weights) const;
};

// The values in each of some closed ranges, from lows[i] to highs[i], in one pass. `column` has one
// axis and one column of weights; unless `is_weighted` those are ones, and the slabs have none.
std::vector<Slab> slabs(const Sources& column, bool is_weighted, const std::vector<double>& lows,
                        const std::vector<double>& highs);

// With z = (1, image of a point), writes the lower triangle of the weighted sum of z z^T into a
// zeroed, row-major square of side dims + 1.
void moments(const Sources& sources, const Frame& frame, double* sums);

}  // namespace kdefast
