// Fetches memory into the cache while a register tile computes. Factors come from main memory more
// often than not, in runs too short for the CPU's own prefetcher, and a core can wait for only a
// dozen lines at once. So a kernel lists what it will need next, and its tiles ask for a few lines
// every few steps. Include it from *.simd.cpp files only.
#pragma once

#include "core/simd.h"

namespace lt::simd {
namespace {

class Ahead {
 public:
  static constexpr int kLines = 4, kRunBytes = 64 * kLines;

  // Forgets what has not been asked for yet.
  void restart() { next = end = runs_; }

  // Lists `rows` rows of `count` elements. What exceeds the capacity is dropped.
  template <class T>
  void add(const T* first, int64_t count, int64_t rows = 1, int64_t pitch = 0) {
    if (pitch == count) count *= std::exchange(rows, 1);
    uintptr_t* to = end;
    for (int64_t r = 0; r < rows; ++r) {
      const uintptr_t start = reinterpret_cast<uintptr_t>(first) + r * pitch * sizeof(T);
      const int64_t wanted = (start % 64 + count * sizeof(T) + kRunBytes - 1) / kRunBytes;
      const int64_t runs = std::min<int64_t>(wanted, runs_ + kCapacity - to);
#pragma GCC unroll 1
      for (uintptr_t at = start, *stop = to + runs; to < stop; at += kRunBytes) {
        *to++ = at;
        asm("");  // rows are short, and a vector loop would cost more than it saves
      }
    }
    end = to;
  }

  int64_t size() const { return end - next; }

  // Spreads the runs over tiles that take so many steps in all. In a burst they would hold up the
  // tiles' own loads.
  void spread_over(int64_t steps) {
    if (next < end) spacing = std::clamp(static_cast<int>(0.9f * steps / size()), 4, 32);
  }

  // Calls `work()` with up to `count` more runs from `other`, which keeps those that are not
  // fetched.
  template <class Work>
  void with_share_of(Ahead& other, int64_t count, int64_t steps, Work work) {
    count = std::min({count, other.size(), int64_t(runs_ + kCapacity - end)});
    end = std::copy_n(other.next, count, end);
    spread_over(steps);
    work();
    other.next += count - std::min(count, size());
  }

  LT_INLINE static void fetch(uintptr_t run) {
    for (int i = 0; i < kLines; ++i)
      __builtin_prefetch(reinterpret_cast<char*>(run + 64 * i), 0, 2);
  }

  uintptr_t *next = runs_, *end = runs_;
  int64_t spacing = 4;  // steps from one run to the next

 private:
  static constexpr int kCapacity = 4096;
  uintptr_t runs_[kCapacity];
};

}  // namespace
}  // namespace lt::simd
