#include "core/storage.h"

#include <algorithm>

#include "core/kernel.h"

namespace lt {

Storage::Storage(int type, int device) : lt_storage{} {
  start_object(*this, kStorageTag, type, device);
  count_bytes(sizeof(Storage));
}

Storage::~Storage() {
  if (block_) block_->release();
  count_bytes(-int64_t{sizeof(Storage)});
}

void Storage::point_to(Block* block, void* first, int64_t count, bool resizable) {
  Block* previous = block_;
  block_ = block;
  data = first;
  size = count;
  skipped_ = 0;
  resizable_ = resizable;
  owns_tail_ = false;
  if (previous) previous->release();
}

void Storage::not_on_host() const {
  fail("the elements are on a GPU, where this cannot reach them: copy them to the host first");
}

void Storage::view(const Storage& source, int64_t offset, int64_t count) {
  const int64_t before = source.skipped_ + offset;
  char* first = static_cast<char*>(source.data);
  if (source.device > 0 || device > 0) device = source.device;
  source.block()->retain();
  point_to(source.block(), first ? first + offset * element_size(type) : nullptr, count, false);
  skipped_ = before;
}

void Storage::resize(int64_t count) {
  require(count >= 0, "invalid memory size: a storage cannot have ", count, " elements");
  if (count == size) return;
  require(resizable_, "Trying to resize storage that is not resizable (from ", size, " to ", count,
          " elements)");
  if (count == 0) return point_to(nullptr, nullptr, 0, true);
  const int64_t bytes = checked_product(count, element_size(type));
  if (device > 0) {
    static const auto resize_on_device = tuned<void(Storage&, int64_t)>("resize_on_device");
    return resize_on_device(*this, count);
  }
  const int64_t old_bytes = size * element_size(type);
  if (owns_tail_ && bytes <= block_->bytes && bytes > block_->bytes / 2) {
    size = count;
    return;
  }
  // Growing by half at least keeps a loop of small resizes linear in time.
  Block* block = Block::allocate(count > size ? std::max(bytes, old_bytes + old_bytes / 2) : bytes);
  if (size) std::memcpy(block->data, data, std::min(bytes, old_bytes));
  point_to(block, block->data, count, true);
  owns_tail_ = true;
}

namespace {

void storage_resize(Storage& storage, int64_t count) { storage.resize(count); }
LT_HEADER_KERNEL(storage_resize);

// Only a back end can do this. It ends by calling `storage_on_device`.
void resize_on_device(Storage&, int64_t) { fail("there is no back end for tensors on a device"); }
LT_KERNEL(resize_on_device);

void storage_view(Storage& view, const Storage& source, int64_t offset, int64_t count) {
  require(view.type == source.type, "a storage can only view one of its own type");
  require(offset >= 0 && offset < source.size, "offset out of bounds: ", offset + 1,
          " in a storage of ", source.size, " elements");
  require(count >= 1 && count <= source.size - offset, "size out of bounds: ", count,
          " elements from offset ", offset + 1, " in a storage of ", source.size);
  view.view(source, offset, count);
}
LT_HEADER_KERNEL(storage_view);

// Memory whose lifetime is the caller's business.
void storage_at_address(Storage& storage, int64_t count, void* address) {
  require(count >= 0, "invalid memory size: a storage cannot have ", count, " elements");
  require(address || count == 0, "a storage cannot start at a null pointer");
  storage.point_to(Block::adopt(address, 0, nullptr, nullptr), address, count, false);
}
LT_KERNEL(storage_at_address);

// Returns the storage's block with a reference for the caller, or null if it has none.
void* storage_pin(const Storage& storage) {
  if (storage.block()) storage.block()->retain();
  return storage.block();
}
LT_HEADER_KERNEL(storage_pin);

}  // namespace
}  // namespace lt
