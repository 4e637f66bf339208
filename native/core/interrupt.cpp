#include "core/interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string_view>

#include "core/kernel.h"
#include "core/lua_api.h"
#include "core/worker.h"

namespace lt {

std::atomic<bool> interrupt_pending{false};

namespace {

constexpr int kRegistryIndex = -10000, kCountMask = 1 << 3;

struct {
  int (*sethook)(lua_State*, void (*)(lua_State*, void*), int, int);
  void (*getfield)(lua_State*, int, const char*);
  void (*call)(lua_State*, int, int);
} lua;

// A runtime that is being called on the main thread. One may call another, through Python.
struct Watcher {
  lua_State* state;
  Watcher* outer;
  bool in_script, guards_loops;
};

std::atomic<Watcher*> innermost{nullptr};
std::atomic<int> unheeded{0};
pthread_t watching_thread;
struct sigaction python_action;
std::atomic<bool> may_end_process{false};

bool has_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void on_instruction(lua_State* state, void*) {
  lua.getfield(state, kRegistryIndex, "luatorch.on_instruction");
  lua.call(state, 0, 0);
}

void say(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

// The profiler's own signal handler sets the flag that compiled loops check.
void leave_compiled_code() {
  struct sigaction profiler;
  if (sigaction(SIGPROF, nullptr, &profiler) == 0 && has_handler(profiler)) raise(SIGPROF);
}

// The script has not reacted to the last Ctrl-C. Where loops are guarded it must be in one long
// call, which is worth a warning before the user's variables are lost.
void insist(const Watcher& watcher) {
  if (!may_end_process) {
    if (unheeded == 2) say("\nwaiting for a native call or a compiled Lua loop to end\n");
    return;
  }
  if (watcher.guards_loops && unheeded == 2) {
    return say("\nwaiting for a native call to return; one more Ctrl-C ends the process\n");
  }
  // Not async-signal-safe, but the thread is stuck in computation, and the output matters.
  std::fflush(nullptr);
  say("\ninterrupted!\n");
  _exit(128 + SIGINT);
}

void on_signal(int number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  if (!on_watching_thread()) {
    pthread_kill(watching_thread, number);
  } else {
    for (Watcher* watcher = innermost; watcher; watcher = watcher->outer) {
      if (watcher->in_script && ++unheeded > 1) insist(*watcher);
      hook_next_instruction(watcher->state);
      if (watcher->guards_loops) leave_compiled_code();
      interrupt_pending = true;
    }
    if (python_action.sa_flags & SA_SIGINFO) {
      python_action.sa_sigaction(number, info, context);
    } else if (has_handler(python_action)) {
      python_action.sa_handler(number);
    }
  }
  errno = saved_errno;
}

void interrupt_acknowledge() {
  if (!on_watching_thread()) return;
  interrupt_pending = false;
  unheeded = 0;
}
LT_KERNEL(interrupt_acknowledge);

// For `th`. A program that embeds Lua is never ended for it.
void interrupt_own_process() { may_end_process = true; }
LT_KERNEL(interrupt_own_process);

// Our handler stands in front of Python's, and only while Lua runs.
void interrupt_watch(void* pointer) {
  auto* watcher = static_cast<Watcher*>(pointer);
  watcher->outer = innermost;
  innermost = watcher;
  if (watcher->outer) return;
  watching_thread = pthread_self();
  struct sigaction ours = {};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGINT, &ours, &python_action);
  if (!has_handler(python_action)) sigaction(SIGINT, &python_action, nullptr);
}
LT_KERNEL(interrupt_watch);

void interrupt_unwatch() {
  innermost = innermost.load()->outer;
  unheeded = 0;
  if (innermost) return;
  struct sigaction found;
  sigaction(SIGINT, &python_action, &found);
  // A handler that was installed in the meantime stays.
  if (found.sa_sigaction != on_signal) sigaction(SIGINT, &found, nullptr);
  interrupt_pending = false;
}
LT_KERNEL(interrupt_unwatch);

// An armed profiling timer would make the process's CPU clock coarse.
void interrupt_stop_sampling() {
  const itimerval never = {};
  setitimer(ITIMER_PROF, &never, nullptr);
}
LT_KERNEL(interrupt_stop_sampling);

}  // namespace

bool on_watching_thread() { return pthread_equal(pthread_self(), watching_thread); }

void hook_next_instruction(lua_State* state) { lua.sethook(state, on_instruction, kCountMask, 1); }

void bind_interrupt_hook() {
  bind_lua_function(lua.sethook, "lua_sethook");
  bind_lua_function(lua.getfield, "lua_getfield");
  bind_lua_function(lua.call, "lua_call");
}

}  // namespace lt

// A Lua C function. LuaJIT unwinds to the nearest `pcall` for a C++ exception as for an error of
// its own, but runs no message handler, so a script's `xpcall` cannot mistake os.exit for a
// failure.
LT_EXPORT int lt_lua_unwind(lua_State*) { throw lt::kInterrupted; }
