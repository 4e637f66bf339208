// The one thread pool.
#pragma once

#include <algorithm>
#include <cstdint>

namespace lt {

// Roughly how many cheap element operations repay waking another thread.
constexpr int64_t kGrain = 32768;

int thread_count();

void run_tasks(int64_t count, void (*task)(const void* context, int64_t index),
               const void* context);

// Calls `task(i)` for each i below `count`, on whichever thread is free. When the pool is busy, as
// in a nested call, the caller runs them all, so tasks must never wait for one another. The first
// exception is rethrown once all have ended.
template <class Task>
void parallel_tasks(int64_t count, const Task& task) {
  if (count == 1) return task(0);
  run_tasks(
      count, [](const void* context, int64_t i) { (*static_cast<const Task*>(context))(i); },
      &task);
}

// How many parts to cut `count` items into, one a thread, so that each has at least `grain`.
inline int64_t part_count(int64_t count, int64_t grain) {
  grain = std::max<int64_t>(grain, 1);
  return count / 2 < grain ? 1 : std::min<int64_t>(thread_count(), count / grain);
}

// The same with up to `most` parts a thread. Cores differ in speed, by design or because of their
// neighbours, and this lets the faster take over from the slower.
inline int64_t fine_part_count(int64_t count, int64_t grain, int64_t most = 8) {
  const int64_t parts = part_count(count, grain);
  if (parts == 1) return 1;
  return parts * std::clamp<int64_t>(count / parts / std::max<int64_t>(2 * grain - 1, 1), 1, most);
}

// Where part `part` of `parts` near-equal parts of `count` items starts.
inline int64_t part_start(int64_t count, int64_t parts, int64_t part) {
  return count / parts * part + std::min(part, count % parts);
}

// The grain for items that each cost `cost` cheap element operations.
inline int64_t grain_for(int64_t cost) { return kGrain / std::max<int64_t>(cost, 1) + 1; }

// Calls `body(begin, end)` on `parts` near-equal ranges that cover [0, count).
template <class Body>
void parallel_parts(int64_t count, int64_t parts, const Body& body) {
  if (count <= 0) return;
  parallel_tasks(parts, [&](int64_t part) {
    body(part_start(count, parts, part), part_start(count, parts, part + 1));
  });
}

// The same, with ranges of at least `grain`. They depend only on the arguments and the thread
// count, so results repeat bit for bit.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  parallel_parts(count, fine_part_count(count, grain), body);
}

}  // namespace lt
