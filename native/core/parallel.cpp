#include "core/parallel.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <thread>

#include "core/kernel.h"
#include "core/small_jobs.h"
#include "core/worker.h"

namespace lt {
namespace {

constexpr int kMostThreads = 256;
// A worker spins this long before it sleeps: enough to bridge the Lua between two kernels.
constexpr std::chrono::microseconds kSpin{200};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

template <class Condition>
bool spin_until(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + kSpin;
  do {
    for (int i = 0; i < 32; ++i, relax()) {
      if (holds()) return true;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// A container's CPU quota, rounded up to whole CPUs; INT_MAX if there is none.
int cpu_quota() {
  const auto read = [](const char* path, long& first, long& second) {
    if (FILE* file = std::fopen(path, "re")) {
      if (std::fscanf(file, "%ld %ld", &first, &second) < 1) first = -1;
      std::fclose(file);
    }
  };
  long quota = -1, period = 0, unused;
  read("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota, unused);
  read("/sys/fs/cgroup/cpu/cpu.cfs_period_us", period, unused);
  read("/sys/fs/cgroup/cpu.max", quota, period);
  return quota > 0 && period > 0 ? static_cast<int>((quota + period - 1) / period) : INT_MAX;
}

int core_count() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cores, cpu_quota()));
}

int default_thread_count() {
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long wanted = setting ? std::strtol(setting, nullptr, 10) : 0;
  return static_cast<int>(std::min<long>(wanted > 0 ? wanted : core_count(), kMostThreads));
}

std::atomic<int> threads{default_thread_count()};

class Pool {
 public:
  using Task = void (*)(const void*, int64_t);

  // Returns false, having done nothing, if another job has the pool.
  bool try_run(int64_t count, Task task, const void* context) {
    if (count > INT32_MAX || busy_.exchange(true, std::memory_order_acquire)) return false;
    const int helpers = static_cast<int>(std::min<int64_t>(count, thread_count())) - 1;
    start_workers(helpers);
    task_ = task;
    context_ = context;
    helpers_ = helpers;
    unfinished_ = count;
    for (int i = 0; i <= helpers; ++i) {
      const uint64_t first = part_start(count, helpers + 1, i),
                     end = part_start(count, helpers + 1, i + 1);
      shares_[i].range.store(first | end << 32, std::memory_order_release);
    }
    ++generation_;
    if (sleepers_ > 0) futex(FUTEX_WAKE_PRIVATE, INT_MAX);
    claim_tasks(0);
    while (!spin_until([&] { return unfinished_ == 0; })) sched_yield();
    const std::exception_ptr error = std::exchange(error_, nullptr);
    failed_ = false;
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

  bool is_awake() const {
    return helpers_.load(std::memory_order_relaxed) > 0 &&
           sleepers_.load(std::memory_order_relaxed) == 0;
  }

 private:
  void futex(int operation, uint32_t value) {
    syscall(SYS_futex, &generation_, operation, value, nullptr, nullptr, 0);
  }

  void start_workers(int wanted) {
    if (workers_ >= wanted) return;
    // Workers inherit this mask, which leaves signals to the threads that can act on them.
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    try {
      for (; workers_ < wanted; ++workers_) std::thread(&Pool::work, this, workers_).detach();
    } catch (const std::system_error&) {
      // The threads that exist claim the tasks of those that could not start.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  void run(int64_t index) {
    try {
      task_(context_, index);
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  // Each thread starts on its own share, so repeated jobs find their data in the same core's cache,
  // and then takes from the ends of the others'. A job cannot end while one of its tasks is
  // claimed, so its fields are stable after a claim.
  void claim_tasks(int own) {
    int64_t done = 0;
    const int sharers = std::max<int>(helpers_, own) + 1;
    for (int i = 0; i < sharers; ++i) {
      std::atomic<uint64_t>& range = shares_[(own + i) % sharers].range;
      for (uint64_t seen = range; uint32_t(seen) < seen >> 32;) {
        if (!range.compare_exchange_weak(seen, i ? seen - (uint64_t{1} << 32) : seen + 1)) continue;
        run(i ? (seen >> 32) - 1 : uint32_t(seen));
        ++done;
        seen = range;
      }
    }
    if (done) unfinished_ -= done;
  }

  void work(int rank) {
    for (;;) {
      const uint32_t seen = generation_;
      const bool wanted = rank < helpers_;
      if (wanted) claim_tasks(rank + 1);
      if (wanted && spin_until([&] { return generation_ != seen; })) continue;
      ++sleepers_;
      futex(FUTEX_WAIT_PRIVATE, seen);
      --sleepers_;
    }
  }

  std::atomic<bool> busy_{false}, failed_{false};
  std::atomic<int> sleepers_{0};
  int workers_ = 0;
  std::exception_ptr error_;
  alignas(64) std::atomic<uint32_t> generation_{0};
  std::atomic<int> helpers_{0};
  Task task_ = nullptr;
  const void* context_ = nullptr;
  alignas(64) std::atomic<int64_t> unfinished_{0};
  // A thread's unclaimed tasks: the first in the low half, and their end in the high.
  struct alignas(64) {
    std::atomic<uint64_t> range{0};
  } shares_[kMostThreads];
};

// Never destroyed, since workers outlive static destructors. A forked child has none of the
// parent's threads, so it starts a pool of its own.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
  return new Pool;
}();

// A loop of nothing but small jobs soon returns to one thread, whose cache then holds all their
// data.
thread_local struct SmallJobs {
  static constexpr int kAfterLargeOne = 48;
  int left = 0;
  bool is_next = false;
} small_jobs;

void set_thread_count(int64_t count) {
  require(count >= 1, "the number of threads must be at least 1, got ", count);
  const int capped = static_cast<int>(std::min<int64_t>(count, kMostThreads));
  // Data loaders ask for one thread, and do not mean to slow the training down.
  if (Worker* worker = this_worker()) {
    worker->thread_count = capped;
  } else {
    threads = capped;
  }
}
LT_KERNEL(set_thread_count);
LT_KERNEL(thread_count);
LT_KERNEL(core_count);

}  // namespace

int thread_count() {
  const Worker* worker = this_worker();
  if (worker && worker->thread_count > 0) return worker->thread_count;
  return threads.load(std::memory_order_relaxed);
}

bool admit_small_job() {
  if (small_jobs.left == 0 || !pool->is_awake()) return false;
  --small_jobs.left;
  return small_jobs.is_next = true;
}

void run_tasks(int64_t count, void (*task)(const void*, int64_t), const void* context) {
  if (count > 1 && thread_count() > 1 && pool->try_run(count, task, context)) {
    if (!std::exchange(small_jobs.is_next, false)) small_jobs.left = SmallJobs::kAfterLargeOne;
    return;
  }
  for (int64_t i = 0; i < count; ++i) task(context, i);
}

}  // namespace lt
