#include "core/sealing.h"

#include <new>

#include "core/kernel.h"

namespace lt {
namespace {

std::atomic<int> sealed_count{0};  // its address is the owner of each sealed block

void storage_make_sealed(Storage& storage, int64_t count) {
  const int64_t bytes = checked_product(count, element_size(storage.type));
  const auto discard = [](Block& block) {
    ::operator delete(block.data);
    --sealed_count, --door::users;
  };
  Block* block = Block::adopt(::operator new(bytes), bytes, discard, &sealed_count);
  ++sealed_count, ++door::users;
  storage.point_to(block, block->data, count, true);
}
LT_HEADER_KERNEL(storage_make_sealed);

// For Lua's writes of single elements, which ask `storage_is_sealed` only while this is not 0.
void* sealed_count_address() { return &sealed_count; }
LT_KERNEL(sealed_count_address);

bool is_sealed(const Storage* storage) {
  return storage && storage->block() && storage->block()->owner == &sealed_count;
}

bool storage_is_sealed(Storage* storage) { return is_sealed(storage); }
LT_HEADER_KERNEL(storage_is_sealed);

void storage_require_unsealed(Storage* storage) { require_unsealed(storage); }
LT_HEADER_KERNEL(storage_require_unsealed);

}  // namespace

void require_unsealed(const Storage* storage) {
  require(!is_sealed(storage),
          "the tensor is a copy of a read-only, flipped, unaligned or byte-swapped array, which a "
          "write cannot reach: pass a plain array, or write to a clone()");
}

}  // namespace lt
