// Ctrl-C while Lua runs on the main thread; lua/luatorch/bridge/interrupt.lua is the other half.
#pragma once

#include <atomic>

namespace lt {

// One more Status: the kernel succeeded, and a Ctrl-C is waiting for the caller.
constexpr int kInterrupted = 3;

extern std::atomic<bool> interrupt_pending;
bool on_watching_thread();

inline bool interrupted() {
  return interrupt_pending.load(std::memory_order_relaxed) && on_watching_thread();
}

// Looks up the Lua functions that the signal handler needs.
void bind_interrupt_hook();

}  // namespace lt
