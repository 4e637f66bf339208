// TH's storages, and memory that C code hands over to one.
#include <memory>
#include <mutex>
#include <unordered_set>

#include "th/support.h"

namespace lt::th {
namespace {

using Owned = std::unique_ptr<Storage, void (*)(Storage*)>;

Owned sized(int type, int64_t count) {
  Owned made(new Storage(type), release<Storage>);
  made->resize(count);
  return made;
}

Pointer new_storage(int type, int64_t count) { return to_c(sized(type, count).release()); }

template <class Element>
Pointer storage_of(std::initializer_list<Element> values) {
  Owned made = sized(kType<Element>, values.size());
  std::copy(values.begin(), values.end(), static_cast<Element*>(made->data));
  return to_c(made.release());
}

Pointer map_file(int type, const char* path, int64_t count, int flags) {
  require(flags >= 0 && flags <= 2, "a mapping's flags are 0, 1 or 2, got ", flags);
  Owned made = sized(type, 0);
  run("storage_map", made.get(), path, flags != 0, count, flags == 2);
  return to_c(made.release());
}

// The owner of a block that came from C.
struct Gift {
  THAllocator* allocator;
  void* context;
  bool frees = true;
};

// A block does not say what kind of thing its owner is.
struct Gifts {
  std::mutex lock;
  std::unordered_set<void*> owners;
};

Gifts& gifts() {
  static auto* instance = new Gifts;
  return *instance;
}

void give_back(Block& block) {
  const std::unique_ptr<Gift> gift(static_cast<Gift*>(block.owner));
  {
    const std::lock_guard guard(gifts().lock);
    gifts().owners.erase(block.owner);
  }
  count_bytes(-block.bytes);
  if (gift->frees && gift->allocator->free) gift->allocator->free(gift->context, block.data);
}

Pointer adopt(int type, void* elements, int64_t count, THAllocator* allocator, void* context) {
  require(count >= 0, "invalid memory size: a storage cannot have ", count, " elements");
  require(allocator && (elements || count == 0), "the elements or the allocator are NULL");
  const int64_t bytes = checked_product(count, element_size(type));
  Owned made = sized(type, 0);
  auto* gift = new Gift{allocator, context};
  made->point_to(Block::adopt(elements, bytes, give_back, gift), elements, count, true);
  count_bytes(bytes);
  const std::lock_guard guard(gifts().lock);
  gifts().owners.insert(gift);
  return to_c(made.release());
}

void change_flags(Storage& s, int flags, bool on) {
  Block* block = s.block();
  if (flags & TH_STORAGE_REFCOUNTED && !on) retain(&s);
  if (flags & TH_STORAGE_RESIZABLE) {
    void* first = s.elements();
    if (block) block->retain();
    s.point_to(block, first, s.size, on);
  }
  if (flags & TH_STORAGE_FREEMEM && block) {
    const std::lock_guard guard(gifts().lock);
    require(on || gifts().owners.count(block->owner),
            "this storage's memory is luatorch's own, and C code cannot take it over");
    if (gifts().owners.count(block->owner)) static_cast<Gift*>(block->owner)->frees = on;
  }
}

// Data loaders free a tensor's own reference to its storage, and then replace the pointer.
void free_storage(void* s) {
  if (!s) return;
  Storage& freed = storage(s);
  __atomic_load_n(&freed.retains, __ATOMIC_RELAXED) > 0 ? let_go(s) : release(&freed);
}

void* element(const Storage& s, int64_t i) {
  require(i >= 0 && i < s.size, "index ", i, " out of bounds of a storage of ", s.size,
          " elements");
  return static_cast<char*>(s.elements()) + i * element_size(s.type);
}

void copy_storage(void* to, void* from) {
  Tensor target(storage(to).type), source(storage(from).type);
  run("storage_as_tensor", &target, to);
  run("storage_as_tensor", &source, from);
  copy(target, source);
}

}  // namespace
}  // namespace lt::th

// clang-format off
LT_TH_FUNCTION(THDescBuff, THLongStorage_sizeDesc, (const THLongStorage* sizes),
               describe(Piece(list(sizes)).text()))
#define TH_GENERIC_FILE "functions/storage.h"
#include "TH/every_type.h"
// clang-format on
