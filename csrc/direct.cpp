#include "direct.hpp"

#include <cmath>

#include "buffer.hpp"
#include "dispatch.hpp"
#include "parallel.hpp"

namespace kdefast {
namespace {

constexpr Index kTasksPerThread = 4;

double add_logs(double a, double b) {
  const double larger = std::max(a, b);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(std::min(a, b) - larger));
}

}  // namespace

void direct_sum(const Summation& summation, const Sources& sources, const Points& targets,
                const Index* skip, double* out) {
  const Index n = sources.points.count, m = targets.count;
  const Index dims = targets.dims, columns = summation.outputs(dims, sources.weights.dims);
  const int threads = threads_for((m + 4.0) * n * (0.2 + 0.04 * (dims + columns)));

  // Threads share the targets and, when those are few, the sources too.
  const Index blocks = ceil_div(m, kBlockSize);
  const bool parts_add_up = !(summation.log && summation.order);
  const Index wanted_parts =
      threads > 1 && parts_add_up ? ceil_div(kTasksPerThread * threads, blocks) : 1;
  const Index part_size = std::max(ceil_div(n, wanted_parts), tile_size(dims));
  const Index parts = ceil_div(n, part_size);
  const Buffer<double> other_parts((parts - 1) * columns * m);

  // With few sources a block is too little work for a task.
  const Index task_size = kBlockSize * std::clamp<Index>(blocks / (8 * threads), 1, 1 + 1024 / n);
  const Index tasks = ceil_div(m, task_size);
  parallel_for(tasks * parts, threads, [&](Index task) {
    const Index part = task / tasks, first_source = part * part_size;
    const Sources some = sources.slice(first_source, std::min(n, first_source + part_size));
    double* sums = part == 0 ? out : &other_parts[(part - 1) * columns * m];
    const Buffer<double> scratch(ScratchLayout(dims, columns).size);
    const Index first = task % tasks * task_size, last = std::min(m, first + task_size);
    for (Index begin = first; begin < last; begin += kBlockSize) {
      const Index end = std::min(last, begin + kBlockSize);
      Index skipped[kBlockSize];
      for (Index i = begin; skip && i < end; ++i) skipped[i - begin] = skip[i] - first_source;
      const TargetBlock block{targets.slice(begin, end), skip ? skipped : nullptr, sums + begin, m};
      loops().sum_block(summation, some, nullptr, block, scratch.data());
    }
  });

  for (Index part = 1; part < parts; ++part) {
    const double* sums = &other_parts[(part - 1) * columns * m];
    for (Index i = 0; i < columns * m; ++i) {
      out[i] = summation.log ? add_logs(out[i], sums[i]) : out[i] + sums[i];
    }
  }
}

}  // namespace kdefast
