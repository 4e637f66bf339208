// Waits that Ctrl-C, or the stopping of a worker, can end.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/interrupt.h"
#include "core/worker.h"

namespace lt {

using Guard = std::unique_lock<std::mutex>;

// A signal handler cannot notify a condition variable, so a waiting thread looks up this often.
constexpr std::chrono::milliseconds kWaitSlice{50};

// Returns whether `holds()`. It may not if `seconds` have passed, or if the kernel's status is
// about to interrupt the caller, who tries again if it is still running after that.
template <class Predicate>
bool wait_until(Guard& guard, std::condition_variable& changed, Predicate holds,
                double seconds = 1e300) {
  const auto start = std::chrono::steady_clock::now();
  while (!changed.wait_for(guard, kWaitSlice, holds)) {
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    if (interrupted() || stop_due() || waited.count() >= seconds) return false;
  }
  return true;
}

}  // namespace lt
