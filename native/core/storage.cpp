#include "core/storage.h"

#include <algorithm>

#include "core/kernel.h"

namespace lt {

Storage::Storage(int type) : lt_storage{} {
  start_object(*this, kStorageTag, type);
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
  resizable_ = resizable;
  owns_tail_ = false;
  if (previous) previous->release();
}

void Storage::resize(int64_t count) {
  require(count >= 0, "invalid memory size: a storage cannot have ", count, " elements");
  if (count == size) return;
  require(resizable_, "Trying to resize storage that is not resizable (from ", size, " to ", count,
          " elements)");
  if (count == 0) return point_to(nullptr, nullptr, 0, true);
  const int64_t bytes = checked_product(count, element_size(type));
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
LT_KERNEL(storage_resize);

void storage_view(Storage& view, Storage& source, int64_t offset, int64_t count) {
  require(view.type == source.type, "a storage can only view one of its own type");
  require(offset >= 0 && offset < source.size, "offset out of bounds: ", offset + 1,
          " in a storage of ", source.size, " elements");
  require(count >= 1 && count <= source.size - offset, "size out of bounds: ", count,
          " elements from offset ", offset + 1, " in a storage of ", source.size);
  source.block()->retain();
  char* first = static_cast<char*>(source.data) + offset * element_size(source.type);
  view.point_to(source.block(), first, count, false);
}
LT_KERNEL(storage_view);

// Memory whose lifetime is the caller's business.
void storage_at_address(Storage& storage, int64_t count, void* address) {
  require(count >= 0, "invalid memory size: a storage cannot have ", count, " elements");
  require(address || count == 0, "a storage cannot start at a null pointer");
  storage.point_to(Block::adopt(address, 0, nullptr, nullptr), address, count, false);
}
LT_KERNEL(storage_at_address);

// Returns the storage's block with a reference for the caller, or null if it has none.
void* storage_pin(Storage& storage) {
  if (storage.block()) storage.block()->retain();
  return storage.block();
}
LT_KERNEL(storage_pin);

}  // namespace
}  // namespace lt
