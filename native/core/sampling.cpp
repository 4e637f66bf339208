// The profiler's clock. LuaJIT's own timer counts the whole process's CPU time, and so would miss
// the lines that wait, and signal threads that run no Lua.
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/kernel.h"

namespace lt {
namespace {

// Sends SIGPROF to the calling thread at this interval of real time. Returns the timer. The system
// calls are direct because older C libraries keep theirs in librt.
int sampling_start(int64_t nanoseconds) {
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event._sigev_un._tid = syscall(SYS_gettid);
  int timer;
  require(syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0, "cannot make a timer");
  const timespec interval = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  const itimerspec schedule = {interval, interval};
  require(syscall(SYS_timer_settime, timer, 0, &schedule, nullptr) == 0, "cannot set a timer");
  return timer;
}
LT_KERNEL(sampling_start);

void sampling_stop(int timer) { syscall(SYS_timer_delete, timer); }
LT_KERNEL(sampling_stop);

}  // namespace
}  // namespace lt
