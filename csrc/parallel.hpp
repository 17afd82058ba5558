// Threads and interruption. No other file knows about OpenMP.
#pragma once

#include <algorithm>
#include <functional>

#include "interrupt.hpp"
#include "points.hpp"

namespace kdefast {

// The threads that a job of about this many nanoseconds is worth. Work is divided by this number
// alone, never by timing, so results are the same bits from run to run.
int threads_for(double nanoseconds);

// Runs task(0) ... task(count - 1) in any order, in parallel unless `threads` is 1. Throws
// what a task threw, or Interrupted.
void parallel_for(Index count, int threads, const std::function<void(Index)>& task);

// Sets the function that this thread tells, when it polls, what share of its parallel_for is done
// and in how many seconds. The last share is 1. A true answer stops the job. It may be null.
void set_listener(bool (*listener)(double share, double seconds));

// check_in() for a job with one task a thread, of which only the tasks know how far it has got.
void check_in(double share_of_task);

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

// Runs task(begin, end) over consecutive ranges of `size` that cover [0, count).
template <class Task>
void parallel_ranges(Index count, Index size, int threads, Task&& task) {
  parallel_for(ceil_div(count, size), threads,
               [&](Index i) { task(i * size, std::min(count, (i + 1) * size)); });
}

}  // namespace kdefast
