#include "smooth.hpp"

#include <cstring>

#include "buffer.hpp"
#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr Index kStripWidth = 16;
constexpr Index kNodesPerTask = 1 << 15;
constexpr Index kRunsPerStep = 1 << 10;

// Filters `Width` adjacent lines at once, through a contiguous copy with zeros at both ends.
template <Index Width>
class StripFilter {
 public:
  StripFilter(Index length, const double* taps, Index tap_count)
      : length_(length),
        taps_(taps),
        reach_(tap_count / 2),
        in_((length + 4 * reach_) * Width + kFilterRun),
        out_(kRunsPerStep * kFilterRun) {}

  // `width` lines start at `lines`, and their values are `stride` apart.
  void apply(double* lines, Index stride, Index width) {
    // Most of a lattice is empty, and only values within reach of a non-zero one change.
    Index first = 0, last = length_;
    while (first < last && is_zero(lines + first * stride, width)) ++first;
    while (first < last && is_zero(lines + (last - 1) * stride, width)) --last;
    if (first == last) return;

    double* copy = std::fill_n(in_.data(), 2 * reach_ * Width, 0.0);
    for (Index i = first; i < last; ++i, copy += Width) {
      if (width < Width) std::fill_n(copy, Width, 0.0);
      copy_row(lines + i * stride, copy, width);
    }
    std::fill_n(copy, 2 * reach_ * Width + kFilterRun, 0.0);

    constexpr Index kStep = kRunsPerStep * kFilterRun / Width;
    const Index end = std::min(length_, last + reach_);
    for (Index begin = std::max<Index>(0, first - reach_); begin < end; begin += kStep) {
      const Index count = std::min(kStep, end - begin);
      if (count == kStep) check_in();
      loops().filter(&in_[(begin - first + reach_) * Width], Width, taps_, 2 * reach_ + 1,
                     out_.data(), count * Width);
      for (Index i = 0; i < count; ++i) {
        copy_row(&out_[i * Width], lines + (begin + i) * stride, width);
      }
    }
  }

 private:
  static bool is_zero(const double* row, Index width) {
    std::uint64_t bits[Width] = {}, any = 0;
    copy_row(row, bits, width);
    for (const std::uint64_t word : bits) any |= word;
    return any == 0;
  }

  static void copy_row(const double* from, void* to, Index width) {
    if (width == Width) {
      std::memcpy(to, from, Width * sizeof(double));  // A constant size compiles to plain moves.
    } else {
      std::memcpy(to, from, std::min(width, Width) * sizeof(double));
    }
  }

  Index length_;
  const double* taps_;
  Index reach_;
  Buffer<double> in_, out_;
};

template <Index Width>
void smooth_strips(double* nodes, Index outer, Index length, Index inner, const double* taps,
                   Index tap_count) {
  const Index across = ceil_div(inner, Width);
  const int threads = threads_for(outer * length * inner * (0.3 + 0.02 * tap_count));
  const Index task_size = ceil_div(kNodesPerTask, length * Width);
  parallel_ranges(outer * across, task_size, threads, [&](Index first, Index last) {
    StripFilter<Width> filter(length, taps, tap_count);
    for (Index strip = first; strip < last; ++strip) {
      const Index offset = strip % across * Width;
      filter.apply(nodes + strip / across * length * inner + offset, Width == 1 ? 1 : inner,
                   std::min(Width, inner - offset));
    }
  });
}

}  // namespace

void smooth(double* nodes, Index outer, Index length, Index inner, const double* taps,
            Index tap_count) {
  const auto strips = inner == 1 ? smooth_strips<1> : smooth_strips<kStripWidth>;
  strips(nodes, outer, length, inner, taps, tap_count);
}

}  // namespace kdefast
