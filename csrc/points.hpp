// Views of point sets, and the linear maps that take them to units of the bandwidth.
#pragma once

#include <cstddef>
#include <cstdint>

// For functions that the SIMD levels share with the drivers. An out-of-line copy built with wide
// instructions could be the one that the linker keeps for everybody.
#define KDEFAST_INLINE [[gnu::always_inline]] inline

namespace kdefast {

using Index = std::ptrdiff_t;

// How a table's numbers are stored: float, double, or an integer of 1, 2, 4 or 8 bytes.
struct Element {
  char kind = 'f';  // 'f', 'i' or 'u', as in NumPy.
  std::uint8_t size = sizeof(double);

  KDEFAST_INLINE bool is_double() const { return kind == 'f' && size == sizeof(double); }

  // Calls visit(data), with data cast to a pointer to these elements.
  template <class Visit>
  KDEFAST_INLINE auto cast(const void* data, Visit visit) const {
    const auto as = [&]<class T>(T) __attribute__((always_inline)) {
      return visit(static_cast<const T*>(data));
    };
    if (kind == 'f') return size == 8 ? as(double{}) : as(float{});
    if (size == 1) return kind == 'i' ? as(std::int8_t{}) : as(std::uint8_t{});
    if (size == 2) return kind == 'i' ? as(std::int16_t{}) : as(std::uint16_t{});
    if (size == 4) return kind == 'i' ? as(std::int32_t{}) : as(std::uint32_t{});
    return kind == 'i' ? as(std::int64_t{}) : as(std::uint64_t{});
  }
};

// Out of line, so that the loops over doubles stay small. It has one copy, built for any processor.
[[gnu::pure]] double read_element(const void* address, Element element);

// A table of numbers with one row per point, in any memory order. Strides count elements.
struct Points {
  const void* data;
  Index count;
  Index dims;
  Index row_stride;
  Index axis_stride;
  const Index* rows;  // If not null, point i is row rows[i] of the table.
  // If not null, each point's kernel is narrower than the metric's: its squared distances are
  // multiplied by a factor of at least 1.
  const double* squeezes = nullptr;
  Element element{};

  KDEFAST_INLINE const void* address(Index row, Index axis) const {
    return static_cast<const char*>(data) + (row * row_stride + axis * axis_stride) * element.size;
  }

  KDEFAST_INLINE double at(Index point, Index axis) const {
    const Index row = rows ? rows[point] : point;
    if (!element.is_double()) [[unlikely]]
      return read_element(address(row, axis), element);
    return static_cast<const double*>(data)[row * row_stride + axis * axis_stride];
  }

  KDEFAST_INLINE Points slice(Index begin, Index end) const {
    if (rows) return pick(rows + begin, end - begin);
    const double* own = squeezes ? squeezes + begin : nullptr;
    return {address(begin, 0), end - begin, dims, row_stride, axis_stride, nullptr, own, element};
  }

  KDEFAST_INLINE Points pick(const Index* table_rows, Index how_many) const {
    return {data, how_many, dims, row_stride, axis_stride, table_rows, nullptr, element};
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
