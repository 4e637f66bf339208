// Threads that run a Lua state for the `threads` package, and the request that one stop.
#pragma once

#include <atomic>

struct lua_State;

namespace lt {

extern std::atomic<int> worker_count;

struct Worker {
  lua_State* state = nullptr;
  std::atomic<bool> must_stop{false};
  int thread_count = 0;  // what this worker gave torch.setnumthreads, if anything
};

Worker* registered_worker();

// The calling thread's record, or null if it is no worker.
inline Worker* this_worker() {
  return worker_count.load(std::memory_order_relaxed) > 0 ? registered_worker() : nullptr;
}

inline bool stop_due() {
  const Worker* worker = this_worker();
  return worker && worker->must_stop.load(std::memory_order_relaxed);
}

// Makes the state call lua/luatorch/bridge/interrupt.lua before its next instruction. Safe in a
// signal handler on the state's own thread.
void hook_next_instruction(lua_State* state);

}  // namespace lt
