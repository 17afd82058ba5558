#include "parallel.hpp"

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#ifndef _WIN32
#include <pthread.h>
#endif
#endif

namespace kdefast {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kPollInterval = 25ms;
constexpr double kNanosecondsPerThread = 60e3;  // Less work does not repay waking a thread.

struct Job {
  Index count;
  const std::function<void(Index)>& task;
  std::atomic<Index> next = 0;
  std::atomic<int> finished_threads = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = nullptr;

  template <class Step>
  void guard(Step step) noexcept {
    try {
      step();
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

bool (*should_stop)() = nullptr;
thread_local Job* current_job = nullptr;
thread_local Clock::time_point next_poll;

void take_tasks(Job& job) {
  for (Index i = job.next++; i < job.count; i = job.next++) {
    check_in();
    job.task(i);
  }
}

#ifdef _OPENMP

#ifndef _WIN32
// libgomp's threads do not survive a fork, and the child would wait for them for ever.
const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

int available_threads() {
  // OpenMP reads the affinity mask once, so its default has to be told of a later change.
  static const int cores_at_start = omp_get_num_procs();
  const int wanted = omp_get_max_threads();
  return wanted == cores_at_start ? std::min(wanted, omp_get_num_procs()) : wanted;
}

void run_on_team(Job& job, int threads) {
#pragma omp parallel num_threads(threads)
  {
    current_job = &job;
    job.guard([&] { take_tasks(job); });
    // Wait here and not in OpenMP's barrier, which spins: a thread that shares this core can
    // finish meanwhile, and the calling thread goes on polling.
    for (++job.finished_threads; job.finished_threads < omp_get_num_threads();) {
      if (!job.failed) job.guard(check_in);
      std::this_thread::yield();
    }
    current_job = nullptr;
  }
  if (job.failure) std::rethrow_exception(job.failure);
}

#else

int available_threads() { return 1; }
void run_on_team(Job& job, int) { take_tasks(job); }

#endif

}  // namespace

void set_interrupt_poll(bool (*poll)()) { should_stop = poll; }

void check_in() {
  if (current_job && current_job->failed) throw Interrupted{};
  const auto now = Clock::now();
  if (now < next_poll) return;
  next_poll = now + kPollInterval;
  if (should_stop && should_stop()) throw Interrupted{};
}

int threads_for(double nanoseconds) {
  const double worth = nanoseconds / kNanosecondsPerThread;
  return worth < 2 ? 1 : static_cast<int>(std::min<double>(worth, available_threads()));
}

void parallel_for(Index count, int threads, const std::function<void(Index)>& task) {
  Job job{count, task};
  if (threads > 1 && count > 1 && !current_job) {
    run_on_team(job, available_threads());
  } else {
    take_tasks(job);
  }
}

}  // namespace kdefast
