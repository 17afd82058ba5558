// Single passes over a point set.
#pragma once

#include <cstdint>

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

// With z = (1, image of a point), writes the lower triangle of the weighted sum of z z^T into a
// zeroed, row-major square of side dims + 1.
void moments(const Sources& sources, const Frame& frame, double* sums);

}  // namespace kdefast
