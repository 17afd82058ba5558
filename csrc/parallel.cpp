#include "parallel.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <optional>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#ifndef _WIN32
#include <pthread.h>
#include <sched.h>
#include <time.h>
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
  std::atomic<Index> next = 0, done = 0;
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
thread_local bool (*listener)(double, double) = nullptr;

// The outermost job of a thread that has a listener.
struct Watched {
  static inline thread_local Watched* current = nullptr;
  const Job& job;
  Clock::time_point start = Clock::now();
  double share_of_task = 0;
  bool was_told = false;

  explicit Watched(const Job& job) : job(job) { current = this; }
  ~Watched() { current = nullptr; }

  void tell() {
    const Index done = job.done, running = std::min<Index>(job.next, job.count) - done;
    const std::chrono::duration<double> spent = Clock::now() - start;
    was_told = true;
    if (listener && listener((done + share_of_task * running) / job.count, spent.count())) {
      throw Interrupted{};
    }
  }
};

Clock::time_point poll() {
  if (current_job && current_job->failed) throw Interrupted{};
  const auto now = Clock::now();
  if (now < next_poll) return now;
  next_poll = now + kPollInterval;
  if (should_stop && should_stop()) throw Interrupted{};
  if (Watched::current) Watched::current->tell();
  return now;
}

// Runs tasks until there are none left, or until it is time to stop taking them.
void take_tasks(Job& job, Clock::time_point until = Clock::time_point::max()) {
  while (job.next < job.count && poll() < until) {
    if (const Index i = job.next++; i < job.count) {
      job.task(i);
      ++job.done;
    }
  }
}

#ifdef _OPENMP

// On macOS and Windows each wheel brings its own copy of LLVM's runtime, and the second copy to
// start aborts the process unless this is set. scikit-learn and threadpoolctl set it too.
#if defined(__APPLE__)
const int allow_copies = setenv("KMP_DUPLICATE_LIB_OK", "True", /*overwrite=*/0);
#elif defined(_WIN32)
const bool allow_copies =
    std::getenv("KMP_DUPLICATE_LIB_OK") || _putenv_s("KMP_DUPLICATE_LIB_OK", "True") == 0;
#endif

#ifndef _WIN32
// libgomp's threads do not survive a fork, and the child would wait for them for ever.
const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

#ifdef __linux__
const int cores_at_start = omp_get_num_procs();
#endif

// OpenMP reads the affinity mask once, so its default has to be told of a later change. If it binds
// threads itself, this thread's mask says nothing of the process's.
int available_threads() {
  const int wanted = omp_get_max_threads();
#ifdef __linux__
  cpu_set_t allowed;
  if (wanted == cores_at_start && omp_get_proc_bind() == omp_proc_bind_false &&
      sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return std::min(wanted, CPU_COUNT(&allowed));
  }
#endif
  return wanted;
}

std::chrono::nanoseconds processor_time() {
#ifdef _WIN32
  // Windows counts a thread's time in ticks of 16 ms, which is longer than most jobs.
  return Clock::now().time_since_epoch();
#else
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
#endif
}

// Returns the processor time that the tasks took.
std::chrono::nanoseconds run_on_team(Job& job) {
  std::atomic<std::chrono::nanoseconds::rep> worked = 0;
  std::atomic<int> finished = 0;
#pragma omp parallel num_threads(available_threads())
  {
    current_job = &job;
    const auto start = processor_time();
    job.guard([&] { take_tasks(job); });
    worked += (processor_time() - start).count();
    // Wait here and not in OpenMP's barrier, which spins: a thread that shares this core can
    // finish meanwhile, and the calling thread goes on polling.
    for (++finished; finished < omp_get_num_threads(); std::this_thread::yield()) {
      if (!job.failed) job.guard(poll);
    }
    current_job = nullptr;
  }
  if (job.failure) std::rethrow_exception(job.failure);
  return std::chrono::nanoseconds(worked);
}

// On a busy machine a team waits whole time slices for its last thread, and loses to one thread.
// So keep account of the time that it saves. When it runs into debt, the calling thread does the
// tasks alone for a while: briefly after one hiccup, and then for so long that the debts are a
// small share.
void share_tasks(Job& job) {
  constexpr Clock::duration kMostSavings = 4ms, kLongestRest = 500ms;
  thread_local Clock::duration savings = kMostSavings;
  thread_local Clock::time_point rested;
  thread_local int rest_per_debt = 1;
  take_tasks(job, rested);
  if (job.next + 1 >= job.count) return take_tasks(job);
  const auto start = Clock::now();
  const auto worked = run_on_team(job);
  const auto end = Clock::now();
  savings = std::min<Clock::duration>(savings + worked - (end - start), kMostSavings);
  if (savings == kMostSavings) rest_per_debt = 1;
  if (savings >= 0ms) return;
  rested = end + std::min(-rest_per_debt * savings, kLongestRest);
  rest_per_debt = std::min(4 * rest_per_debt, 64);
  savings = 0ms;
}

#else

int available_threads() { return 1; }
void share_tasks(Job& job) { take_tasks(job); }

#endif

}  // namespace

void set_interrupt_poll(bool (*ask)()) { should_stop = ask; }

void set_listener(bool (*tell)(double, double)) { listener = tell; }

void check_in() { poll(); }

void check_in(double share_of_task) {
  if (Watched::current) Watched::current->share_of_task = share_of_task;
  poll();
}

int threads_for(double nanoseconds) {
  const double worth = nanoseconds / kNanosecondsPerThread;
  return worth < 2 ? 1 : static_cast<int>(std::min<double>(worth, available_threads()));
}

void parallel_for(Index count, int threads, const std::function<void(Index)>& task) {
  Job job{count, task};
  std::optional<Watched> watched;
  if (listener && !Watched::current) watched.emplace(job);
  if (threads > 1 && count > 1 && !current_job) {
    share_tasks(job);
  } else {
    take_tasks(job);
  }
  if (watched && watched->was_told) watched->tell();
}

}  // namespace kdefast
