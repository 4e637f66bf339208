// Mutexes and condition variables. Each is only a number, and has state only while it is locked or
// waited for, so one that is freed too soon, twice or never does no harm.
#include <list>
#include <map>

#include "core/kernel.h"
#include "threads/waiting.h"

namespace lt {
namespace {

struct Waiter {
  std::condition_variable changed;
  bool woken = false;
};

std::mutex lock;
int64_t last_id = 0;
// The threads that wait for each, in order of arrival. A mutex is here exactly while it is locked.
auto& lines = *new std::map<int64_t, std::list<Waiter*>>;

// Mutexes have odd numbers, and conditions even ones.
int64_t lock_new(bool is_mutex) {
  Guard guard(lock);
  last_id += 2;
  return last_id - is_mutex;
}
LT_KERNEL(lock_new);

bool lock_exists(int64_t id, bool is_mutex) {
  Guard guard(lock);
  return id > 0 && id <= last_id && id % 2 == is_mutex;
}
LT_KERNEL(lock_exists);

bool wait_in_line(Guard& guard, int64_t id) {
  Waiter waiter;
  lines[id].push_back(&waiter);
  if (wait_until(guard, waiter.changed, [&] { return waiter.woken; })) return true;
  lines[id].remove(&waiter);
  return false;
}

// Wakes the first thread in line, which takes over a mutex. With none, the line goes.
void advance(int64_t id) {
  const auto found = lines.find(id);
  if (found == lines.end()) return;
  std::list<Waiter*>& line = found->second;
  if (line.empty()) return void(lines.erase(found));
  line.front()->woken = true;
  line.front()->changed.notify_one();
  line.pop_front();
}

bool mutex_lock(int64_t id) {
  Guard guard(lock);
  return lines.try_emplace(id).second || wait_in_line(guard, id);
}
LT_KERNEL(mutex_lock);

void lock_advance(int64_t id) {
  Guard guard(lock);
  advance(id);
}
LT_KERNEL(lock_advance);

// Leaves the mutex unlocked.
void condition_wait(int64_t id, int64_t mutex) {
  Guard guard(lock);
  require(lines.count(mutex), "the mutex must be locked");
  advance(mutex);
  wait_in_line(guard, id);
  const auto found = lines.find(id);
  if (found != lines.end() && found->second.empty()) lines.erase(found);
}
LT_KERNEL(condition_wait);

}  // namespace
}  // namespace lt
