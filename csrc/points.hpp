// Views of point sets, and the linear maps that take them to units of the bandwidth.
#pragma once

#include <cstddef>

// For functions that the SIMD levels share with the drivers. An out-of-line copy built with wide
// instructions could be the one that the linker keeps for everybody.
#define KDEFAST_INLINE [[gnu::always_inline]] inline

namespace kdefast {

using Index = std::ptrdiff_t;

// A table of doubles with one row per point, in any memory order. Strides count doubles.
struct Points {
  const double* data;
  Index count;
  Index dims;
  Index row_stride;
  Index axis_stride;
  const Index* rows;  // If not null, point i is row rows[i] of the table.
  // If not null, each point's kernel is narrower than the metric's: its squared distances are
  // multiplied by a factor of at least 1.
  const double* squeezes = nullptr;

  KDEFAST_INLINE double at(Index point, Index axis) const {
    return data[(rows ? rows[point] : point) * row_stride + axis * axis_stride];
  }

  KDEFAST_INLINE Points slice(Index begin, Index end) const {
    if (rows) return {data, end - begin, dims, row_stride, axis_stride, rows + begin};
    return {data + begin * row_stride,
            end - begin,
            dims,
            row_stride,
            axis_stride,
            nullptr,
            squeezes ? squeezes + begin : nullptr};
  }

  KDEFAST_INLINE Points pick(const Index* table_rows, Index how_many) const {
    return {data, how_many, dims, row_stride, axis_stride, table_rows};
  }
};

// Weighted points: one row of non-negative weights per point, one column per sum.
struct Sources {
  Points points;
  Points weights;

  KDEFAST_INLINE Sources slice(Index begin, Index end) const {
    return {points.slice(begin, end), weights.slice(begin, end)};
  }
};

// The map x -> M (x - origin), with M lower triangular. The subtraction comes first, so points
// near the origin keep their precision however large their coordinates.
struct Frame {
  const double* origin;  // Null for zero.
  const double* matrix;  // Row-major M, or its diagonal alone; null for the identity.
  bool diagonal;
};

inline constexpr Frame kIdentity{};

// How distances are measured: |W (x - y)| / radius is the distance in bandwidths.
struct Metric {
  const double* whitening;  // W, stored as in Frame.
  bool diagonal;
  double radius;
  // Bounds the rounding error of W (x - origin), relative to its largest coordinate. It is zero
  // where W is a power of two, which needs no origin.
  double rounding;

  KDEFAST_INLINE Frame about(const double* origin) const {
    return {rounding > 0 ? origin : nullptr, whitening, diagonal};
  }
};

// The points that a frame maps into a closed box.
struct Region {
  Frame frame;
  const double* low;
  const double* high;
};

}  // namespace kdefast
