#include "core/worker.h"

#include <pthread.h>
#include <signal.h>

#include <map>
#include <mutex>

#include "core/kernel.h"

namespace lt {

std::atomic<int> worker_count{0};

namespace {

// Processes ignore this signal by default, and few use it. It ends a sleep or a read, and its
// handler sets the hook on the worker's own thread, as LuaJIT requires.
constexpr int kStopSignal = SIGURG;

struct Entry {
  Worker worker;
  pthread_t thread;
};

std::mutex lock;
// Never destroyed, since a worker that cannot be stopped outlives static destructors.
auto& entries = *new std::map<int64_t, Entry>;
thread_local Worker* current = nullptr;

void on_stop_signal(int) {
  if (stop_due()) hook_next_instruction(current->state);
}

// Returns false if the program has a use of its own for the signal.
bool claim_signal() {
  struct sigaction action;
  sigaction(kStopSignal, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return action.sa_handler == on_stop_signal;
  action = {};
  action.sa_handler = on_stop_signal;
  return sigaction(kStopSignal, &action, nullptr) == 0;
}

void worker_enter(int64_t id, void* state) {
  std::lock_guard<std::mutex> guard(lock);
  Entry& entry = entries[id];
  entry.worker.state = static_cast<lua_State*>(state);
  entry.thread = pthread_self();
  current = &entry.worker;
  ++worker_count;
}
LT_KERNEL(worker_enter);

// The worker calls this before its state is closed.
void worker_leave(int64_t id) {
  std::lock_guard<std::mutex> guard(lock);
  current = nullptr;
  worker_count -= static_cast<int>(entries.erase(id));
}
LT_KERNEL(worker_leave);

// Does nothing to a worker that has yet to enter, so callers repeat it until the thread ends.
void worker_stop(int64_t id) {
  std::lock_guard<std::mutex> guard(lock);
  const auto found = entries.find(id);
  if (found == entries.end()) return;
  found->second.worker.must_stop = true;
  if (claim_signal()) pthread_kill(found->second.thread, kStopSignal);
}
LT_KERNEL(worker_stop);

}  // namespace

Worker* registered_worker() { return current; }

}  // namespace lt
