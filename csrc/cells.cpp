#include "cells.hpp"

#include <vector>

#include "buffer.hpp"
#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {

void cell_moments(const Cells& cells, const Sources& sources) {
  constexpr Index kPointsPerStep = 1 << 16;
  const Index count = sources.points.count, size = cells.count * cells.parts * kCellMoments;
  // Each thread fills a copy, which must be worth its memory.
  const int threads = std::clamp<Index>(count / size, 1, threads_for(1.5 * count));
  const Index share = ceil_div(count, threads);
  std::vector<Buffer<double>> copies(ceil_div(count, share));
  parallel_ranges(count, share, threads, [&](Index first, Index last) {
    Cells own = cells;
    if (first) own.moments = (copies[first / share] = Buffer<double>(size)).data();
    std::fill_n(own.moments, size, 0.0);
    for (Index begin = first; begin < last; begin += kPointsPerStep) {
      if (begin > first) check_in(1.0 * (begin - first) / (last - first));
      loops().add_to_cells(own, sources.slice(begin, std::min(last, begin + kPointsPerStep)));
    }
  });
  for (const Buffer<double>& copy : copies) {
    for (Index i = 0; copy.data() && i < size; ++i) cells.moments[i] += copy[i];
  }
}

void sum_windows(const double* values, Index stride, const double* taps, Index tap_count,
                 double* out, Index count) {
  parallel_ranges(count, 64, threads_for(0.04 * count * tap_count), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) out[i] = loops().dot(values + i * stride, taps, tap_count);
  });
}

}  // namespace kdefast
