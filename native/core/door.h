// The one door to the kernels. A call with an operand on a device goes to that back end's version
// of the kernel, and an observer sees each call of its thread. With neither in the process, the
// door costs one branch. luatorch/_native/door.py is the other half.
#pragma once

#include <atomic>
#include <cstdint>

namespace lt {

// What a kernel does with its tensors, which decides how the door treats it.
enum class Role : int {
  kComputes,  // reads or writes elements: devices have a version of their own
  kArranges,  // touches only headers, and so runs here for every device
  kComposes,  // leaves all elements to other kernels, which are what devices and observers get
};

struct KernelRecord {
  const char* name;
  const char* signature;
  int level;
  void (*entry)();
  uint64_t written;  // a bit for each parameter that is a tensor or storage, and not const
  Role role;
  void (*function)();
};

namespace door {

// An argument or a result. The kernel's signature says which member holds it.
union Value {
  const void* pointer;
  int64_t integer;
  double real;
};

// How many back ends and observers there are.
[[gnu::visibility("hidden")]] extern std::atomic<int> users;

inline bool in_use() { return __builtin_expect(users.load(std::memory_order_relaxed) != 0, 0); }

// Makes a call, on a device or by `run_here(context)`.
Value cross(const KernelRecord& kernel, const Value* arguments, Value (*run_here)(void*),
            void* context);

}  // namespace door
}  // namespace lt
