// Reading points, in any layout, into contiguous runs of mapped coordinates.
#pragma once

#include "vector.hpp"

namespace kdefast::KDEFAST_LEVEL {

template <class Number>
KDEFAST_INLINE void read_column(const Points& points, const Number* __restrict in, double origin,
                                double scale, double* __restrict out) {
  const Index count = points.count, stride = points.row_stride;
  if (const Index* rows = points.rows; rows && stride) {
    for (Index i = 0; i < count; ++i) out[i] = (in[rows[i] * stride] - origin) * scale;
    return;
  }
  // The compiler turns the loop into vector loads and shuffles when it knows the stride.
  const auto read = [=](Index step) __attribute__((always_inline)) {
    for (Index i = 0; i < count; ++i) out[i] = (in[i * step] - origin) * scale;
  };
  switch (stride) {
    case 0:
      return read(0);
    case 1:
      return read(1);
    case 2:
      return read(2);
    case 3:
      return read(3);
    default:
      return read(stride);
  }
}

// By value: a caller's view whose address was taken could no longer live in registers.
[[gnu::noinline]] inline void read_narrow_axis(Points points, Index axis, double origin,
                                               double scale, double* out) {
  points.element.cast(points.address(0, axis),
                      [&](const auto* in) { read_column(points, in, origin, scale, out); });
}

KDEFAST_INLINE void read_axis(const Points& points, Index axis, double origin, double scale,
                              double* out) {
  if (!points.element.is_double()) return read_narrow_axis(points, axis, origin, scale, out);
  const double* in = static_cast<const double*>(points.data) + axis * points.axis_stride;
  read_column(points, in, origin, scale, out);
}

// Asks for the memory of the points that lie `ahead` rows after these, so that it arrives while
// these are being worked on. Past the end of the table that is harmless.
KDEFAST_INLINE void prefetch(const Points& points, Index ahead) {
  if (points.rows || points.row_stride < 1 || points.row_stride > 8) return;
  const Index streams = points.row_stride == 1 ? points.dims : 1;
  const Index row_bytes = points.row_stride * points.element.size;
  for (Index stream = 0; stream < streams; ++stream) {
    const auto start =
        reinterpret_cast<std::uintptr_t>(points.address(0, stream)) + ahead * row_bytes;
    for (Index byte = 0; byte < points.count * row_bytes; byte += 64) {
      __builtin_prefetch(reinterpret_cast<const void*>(start + byte));
    }
  }
}

KDEFAST_INLINE void prefetch_row(const Points& points, Index point) {
  for (Index axis = 0; points.rows && axis < points.dims; ++axis) {
    __builtin_prefetch(points.address(points.rows[point], axis));
  }
}

// Multiplies in place by a lower triangular matrix, last axis first.
KDEFAST_INLINE void mix_axes(const double* matrix, Index dims, Index count, double* coordinates,
                             Index stride) {
  for (Index axis = dims - 1; axis >= 0; --axis) {
    const double* row = matrix + axis * dims;
    double* out = coordinates + axis * stride;
    Index i = 0;
    const auto mix = [&](auto vectors) __attribute__((always_inline)) {
      for (; i + vectors.value * kLanes <= count; i += vectors.value * kLanes) {
        Vector sums[vectors.value] = {};
        for (Index other = 0; other <= axis; ++other) {
          for (int v = 0; v < vectors.value; ++v) {
            sums[v] += row[other] * load(coordinates + other * stride + i + v * kLanes);
          }
        }
        for (int v = 0; v < vectors.value; ++v) store(out + i + v * kLanes, sums[v]);
      }
    };
    mix(Constant<4>{});
    mix(Constant<1>{});
    for (; i < count; ++i) {
      double sum = 0;
      for (Index other = 0; other <= axis; ++other) {
        sum += row[other] * coordinates[other * stride + i];
      }
      out[i] = sum;
    }
  }
}

// Writes coordinate a of the image of point i to out[a * stride + i].
inline void transform(const Points& points, const Frame& frame, double* out, Index stride) {
  for (Index axis = 0; axis < points.dims; ++axis) {
    read_axis(points, axis, frame.origin ? frame.origin[axis] : 0.0,
              frame.matrix && frame.diagonal ? frame.matrix[axis] : 1.0, out + axis * stride);
  }
  if (frame.matrix && !frame.diagonal) {
    mix_axes(frame.matrix, points.dims, points.count, out, stride);
  }
}

}  // namespace kdefast::KDEFAST_LEVEL
