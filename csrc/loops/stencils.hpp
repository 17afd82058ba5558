// Spreading points onto a lattice and gathering values from it.
#pragma once

#include "spline.hpp"
#include "transform.hpp"

namespace kdefast::KDEFAST_LEVEL {

// Where a short run of points falls on a lattice.
template <int Dims>
struct Located {
  alignas(64) double fractions[Dims][kRunLength];
  alignas(64) std::int32_t offsets[kRunLength];  // Negative for a point that touches nothing.

  // A point's offset is the sum over axes of (cell >> shift) * stride.
  Located(const Lattice& lattice, const Points& points, const Index* strides, const int* shifts) {
    transform(points, lattice.frame, fractions[0], kRunLength);
    double corner[Dims], low[Dims], high[Dims];
    std::int32_t stride[Dims], shift[Dims];
    for (int axis = 0; axis < Dims; ++axis) {
      corner[axis] = lattice.corner[axis];
      low[axis] = lattice.low[axis];
      high[axis] = lattice.high[axis];
      stride[axis] = static_cast<std::int32_t>(strides[axis]);
      shift[axis] = shifts ? shifts[axis] : 0;
    }
    const double outside = lattice.confines ? 0 : -1;
    for (Index i = 0, count = points.count; i < count; ++i) {
      std::int32_t offset = 0;
      double stray = 0;
#pragma GCC unroll 3
      for (int axis = 0; axis < Dims; ++axis) {
        const double position = fractions[axis][i] - corner[axis];
        const double inside = min(max(position, low[axis]), high[axis]);
        const auto cell = static_cast<std::int32_t>(inside);
        stray = inside == position ? stray : outside;
        fractions[axis][i] = inside - cell;
        offset += (cell >> shift[axis]) * stride[axis];
      }
      offsets[i] = offset | static_cast<std::int32_t>(stray);
    }
  }
};

// The strides of a C-ordered array whose last axis has the stride `innermost`.
template <int Dims>
struct Strides {
  Index of[Dims];

  Strides(const Index* shape, Index innermost) {
    of[Dims - 1] = innermost;
    for (int axis = Dims - 1; axis > 0; --axis) of[axis - 1] = of[axis] * shape[axis];
  }
};

// Calls body(located, first point, count) for each run of the points.
template <int Dims, class Body>
KDEFAST_INLINE void for_runs(const Lattice& lattice, const Points& points,
                             const Strides<Dims>& strides, const int* shifts, Body body) {
  for (Index begin = 0; begin < points.count; begin += kRunLength) {
    const Index count = min(kRunLength, points.count - begin);
    prefetch(points.slice(begin, begin + count), 4 * kRunLength);
    body(Located<Dims>(lattice, points.slice(begin, begin + count), strides.of, shifts), begin,
         count);
  }
}

// The spline weights of a run of points along every axis but the last.
template <int Dims, int Order>
struct OuterWeights {
  alignas(64) double of[kRunLength][max(Dims - 1, 1)][padded_order(Order)];

  KDEFAST_INLINE OuterWeights(const Located<Dims>& run, Index count) {
    for (int axis = 0; axis < Dims - 1; ++axis) {
      for (Index i = 0; i < count; ++i) Row<Order>::spline(run.fractions[axis][i]).put(of[i][axis]);
    }
  }
};

// Adds factor * row times the outer product of `weights` to a stencil with Outer more axes.
template <int Outer, int Order>
KDEFAST_INLINE void add_stencil(double* nodes, const Index* strides, const double* weights,
                                const Row<Order>& row, double factor) {
  if constexpr (Outer == 0) {
    row.times_plus(factor, Row<Order>::at(nodes)).put(nodes);
  } else {
    const Row<Order> scaled = row.times(factor);
#pragma GCC unroll 12
    for (int j = 0; j < Order; ++j) {
      add_stencil<Outer - 1>(nodes + j * strides[0], strides + 1, weights + padded_order(Order),
                             scaled, weights[j]);
    }
  }
}

// Sums a stencil along its Outer leading axes, with those axes' weights.
template <int Outer, int Order>
KDEFAST_INLINE Row<Order> collapse_stencil(const double* nodes, const Index* strides,
                                           const double* weights) {
  if constexpr (Outer == 0) {
    return Row<Order>::at(nodes);
  } else {
    const auto slice = [&](int j) __attribute__((always_inline)) {
      return collapse_stencil<Outer - 1, Order>(nodes + j * strides[0], strides + 1,
                                                weights + padded_order(Order));
    };
    Row<Order> sum = slice(0).times(weights[0]);
#pragma GCC unroll 12
    for (int j = 1; j < Order; ++j) sum = slice(j).times_plus(weights[j], sum);
    return sum;
  }
}

template <int Dims, int Order>
void spread_stencils(const Lattice& lattice, const Sources& sources) {
  const Strides<Dims> strides(lattice.shape, lattice.cell_stride);
  double* const nodes = lattice.nodes;
  for_runs(lattice, sources.points, strides, nullptr, [&](auto&& run, Index begin, Index count) {
    alignas(64) double masses[kRunLength];
    read_axis(sources.weights.slice(begin, begin + count), 0, 0, 1, masses);
    const OuterWeights<Dims, Order> outer(run, count);
    for (Index i = 0; i < count; ++i) {
      if (Dims > 1) prefetch_row(sources.points, begin + i + kRunLength);
      if (run.offsets[i] < 0) continue;
      add_stencil<Dims - 1>(nodes + run.offsets[i], strides.of, outer.of[i][0],
                            Row<Order>::spline(run.fractions[Dims - 1][i]), masses[i]);
    }
  });
}

template <int Dims, int Order>
void gather_stencils(const Lattice& lattice, const Points& points, double* out) {
  const Strides<Dims> strides(lattice.shape, lattice.cell_stride);
  const double* const nodes = lattice.nodes;
  for_runs(lattice, points, strides, nullptr, [&](auto&& run, Index begin, Index count) {
    if constexpr (Order == 1) {
      for (Index i = 0; i < count; ++i) {
        out[begin + i] = run.offsets[i] < 0 ? kNaN : nodes[run.offsets[i]];
      }
    } else {
      const OuterWeights<Dims, Order> outer(run, count);
      for (Index i = 0; i < count; ++i) {
        if (Dims > 1) prefetch_row(points, begin + i + kRunLength);
        out[begin + i] = run.offsets[i] < 0
                             ? kNaN
                             : collapse_stencil<Dims - 1, Order>(nodes + run.offsets[i], strides.of,
                                                                 outer.of[i][0])
                                   .dot(Row<Order>::spline(run.fractions[Dims - 1][i]));
      }
    }
  });
}

inline void spread(const Lattice& lattice, const Sources& sources) {
  with_constant<1, 2, 3>(lattice.dims, [&](auto dims) {
    with_constant<4, 6, 8, 12>(lattice.order, [&](auto order) {
      spread_stencils<decltype(dims)::value, order.value>(lattice, sources);
    });
  });
}

inline void gather(const Lattice& lattice, const Points& points, double* out) {
  with_constant<1, 2, 3>(lattice.dims, [&](auto dims) {
    with_constant<1, 4, 6, 8, 12>(lattice.order, [&](auto order) {
      gather_stencils<decltype(dims)::value, order.value>(lattice, points, out);
    });
  });
}

// Writes the C-order index of each point's tile, or the number of tiles if it touches nothing.
// Along each axis there are tiles[axis] tiles of 2^shifts[axis] cells.
inline void find_tiles(const Lattice& lattice, const Points& points, const int* shifts,
                       const Index* tiles, std::uint16_t* keys) {
  with_constant<1, 2, 3>(lattice.dims, [&](auto dims) {
    const Strides<dims.value> strides(tiles, 1);
    const auto nowhere = static_cast<std::int32_t>(strides.of[0] * tiles[0]);
    for_runs(lattice, points, strides, shifts, [&](auto&& run, Index begin, Index count) {
      for (Index i = 0; i < count; ++i) {
        keys[begin + i] = static_cast<std::uint16_t>(run.offsets[i] < 0 ? nowhere : run.offsets[i]);
      }
    });
  });
}

}  // namespace kdefast::KDEFAST_LEVEL
