// Reference-counted blocks of element memory, and the count that drives Lua's collector.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/error.h"

namespace lt {

// A storage points into a block, and so does each NumPy view. Resizing a storage swaps its block,
// so memory that NumPy can see is never freed or moved.
class Block {
 public:
  using Deleter = void (*)(Block&);

  // Uninitialised memory on a cache-line boundary.
  static Block* allocate(int64_t bytes);
  // Memory that belongs to `owner`; `deleter`, if any, runs when the last reference goes.
  static Block* adopt(void* data, int64_t bytes, Deleter deleter, void* owner);

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release();

  // Makes every byte 0 by giving the pages back, so that they take no memory until they are
  // written. Returns false, having done nothing, unless the block is a large one from `allocate`.
  bool drop_pages();

  char* const data;
  const int64_t bytes;
  void* const owner;

 private:
  Block(void* data, int64_t bytes, Deleter deleter, void* owner);

  const Deleter deleter_;
  std::atomic<int> references_{1};
};

// Adds to the count of native bytes in use, which Lua's collector cannot see.
void count_bytes(int64_t change);

// Whether that count has grown enough since this thread's Lua state was last collected.
bool collection_due();

}  // namespace lt
