// Storages over memory that a Python object owns. The library does not link against Python: the
// few functions it needs are looked up in the process that loaded it.
#include <dlfcn.h>

#include <map>
#include <mutex>

#include "core/kernel.h"

namespace lt {
namespace {

template <class Signature>
Signature* python(const char* name) {
  void* function = dlsym(RTLD_DEFAULT, name);
  require(function, "this Python does not export ", name);
  return reinterpret_cast<Signature*>(function);
}

struct Python {
  int (*is_initialized)() = python<int()>("Py_IsInitialized");
  int (*take_lock)() = python<int()>("PyGILState_Ensure");
  void (*give_lock)(int) = python<void(int)>("PyGILState_Release");
  void (*retain)(void*) = python<void(void*)>("Py_IncRef");
  void (*release)(void*) = python<void(void*)>("Py_DecRef");

  void call(void (*function)(void*), void* object) const {
    if (!is_initialized()) return;
    const int state = take_lock();
    function(object);
    give_lock(state);
  }
};

const Python& api() {
  static const Python instance;
  return instance;
}

// An array that is lent again takes no more memory. Counting it again would make Lua collect on
// every call that passes a large one.
void count_loan(void* first, int64_t bytes, int change) {
  static auto* loans = new std::map<std::pair<void*, int64_t>, int64_t>;
  static std::mutex lock;
  std::lock_guard<std::mutex> guard(lock);
  const int64_t before = (*loans)[{first, bytes}], after = (*loans)[{first, bytes}] += change;
  if (before && after) count_bytes(-change * bytes);
  if (!after) loans->erase({first, bytes});
}

// The storage keeps `owner` alive. Resizing it moves the elements to memory of our own.
void storage_borrow(Storage& storage, void* first, int64_t count, void* owner) {
  const int64_t bytes = checked_product(count, element_size(storage.type));
  api().call(api().retain, owner);
  const auto let_go = [](Block& block) {
    count_loan(block.data, block.bytes, -1);
    api().call(api().release, block.owner);
  };
  count_loan(first, bytes, +1);
  storage.point_to(Block::adopt(first, bytes, let_go, owner), first, count, true);
}
LT_KERNEL(storage_borrow);

}  // namespace
}  // namespace lt
