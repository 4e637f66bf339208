// Storages over memory that a Python object owns, on the host or on a device.
#include <map>
#include <mutex>

#include "core/kernel.h"
#include "core/python_api.h"

namespace lt {
namespace {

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
  python::retain(owner);
  const auto let_go = [](Block& block) {
    count_loan(block.data, block.bytes, -1);
    python::release(block.owner);
  };
  count_loan(first, bytes, +1);
  storage.point_to(Block::adopt(first, bytes, let_go, owner), first, count, true);
}
LT_KERNEL(storage_borrow);

// The storage's elements become the first `count` of `owner`, a back end's array of `bytes` bytes.
void storage_on_device(Storage& storage, int device, int64_t count, int64_t bytes, void* owner) {
  require(device > 0 && device < LT_CURRENT_DEVICE, "there is no device ", device);
  python::retain(owner);
  const auto let_go = [](Block& block) { python::release(block.owner); };
  storage.point_to(Block::adopt(nullptr, bytes, let_go, owner), nullptr, count, true);
  storage.device = device;
}
LT_HEADER_KERNEL(storage_on_device);

}  // namespace
}  // namespace lt
