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
    if (helpers_.load(std::memory_order_relaxed) != helpers) helpers_ = helpers;
    unfinished_.store(count, std::memory_order_relaxed);
    for (int i = helpers; i >= 0; --i) {
      const uint64_t first = part_start(count, helpers + 1, i),
                     end = part_start(count, helpers + 1, i + 1);
      shares_[i].task = task, shares_[i].context = context;
      shares_[i].range.store(first | end << 32, std::memory_order_release);
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (sleepers_ > 0) {
      ++generation_;
      futex(FUTEX_WAKE_PRIVATE, INT_MAX);
    }
    claim_tasks(0);
    while (!spin_until([&] { return unfinished_ == 0; })) sched_yield();
    const std::exception_ptr error = std::exchange(error_, nullptr);
    failed_.store(false, std::memory_order_relaxed);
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

  // A thread's unclaimed tasks: the first in the low half of `range`, and their end in the high. A
  // line takes longer to pass between cores than a small task to run, so this one has all that a
  // worker needs to start.
  struct alignas(128) Share {
    std::atomic<uint64_t> range{0};
    Task task = nullptr;
    const void* context = nullptr;

    static bool has_tasks(uint64_t range) { return uint32_t(range) < range >> 32; }
  };

  // A task is a closure over its callers' variables. Asking for those frames at once saves
  // following its references from one line to the next.
  static void fetch_frames(const void* context) {
    for (int i = 0; i < 12; ++i) __builtin_prefetch(static_cast<const char*>(context) + 64 * i);
  }

  // A job cannot end while one of its tasks is claimed, so a share's fields are stable after a
  // claim.
  void run_share(Share& share, bool from_end) {
    int64_t done = 0;
    for (uint64_t seen = share.range; Share::has_tasks(seen);) {
      if (!share.range.compare_exchange_weak(seen,
                                             from_end ? seen - (uint64_t{1} << 32) : seen + 1))
        continue;
      if (done++ == 0) fetch_frames(share.context);
      try {
        share.task(share.context, from_end ? (seen >> 32) - 1 : uint32_t(seen));
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
      seen = share.range;
    }
    if (done) unfinished_ -= done;
  }

  // Each thread starts on its own share, so repeated jobs find their data in the same core's cache,
  // and then takes from the ends of the others'.
  void claim_tasks(int own) {
    run_share(shares_[own], false);
    const int sharers = std::max<int>(helpers_, own) + 1;
    for (int i = 1; i < sharers && unfinished_ > 0; ++i)
      run_share(shares_[(own + i) % sharers], true);
  }

  void work(int rank) {
    const auto is_called = [&] { return Share::has_tasks(shares_[rank + 1].range); };
    for (;;) {
      while (rank < helpers_ && spin_until(is_called)) claim_tasks(rank + 1);
      const uint32_t seen = generation_;
      ++sleepers_;
      if (!is_called()) futex(FUTEX_WAIT_PRIVATE, seen);
      --sleepers_;
    }
  }

  std::atomic<bool> busy_{false}, failed_{false};
  int workers_ = 0;
  std::exception_ptr error_;
  alignas(128) std::atomic<uint32_t> generation_{0};
  std::atomic<int> helpers_{0}, sleepers_{0};
  alignas(128) std::atomic<int64_t> unfinished_{0};
  Share shares_[kMostThreads];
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
