// A typed, resizable run of elements that tensors share.
#pragma once

#include "core/memory.h"
#include "core/object.h"
#include "core/types.h"

namespace lt {

class Storage : public lt_storage {
 public:
  explicit Storage(int type);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  // Keeps the leading elements.
  void resize(int64_t count);
  // Points to `count` elements at `first` inside `block`, whose reference it takes over.
  void point_to(Block* block, void* first, int64_t count, bool resizable);

  Block* block() const { return block_; }

 private:
  Block* block_ = nullptr;
  bool resizable_ = true;
  bool owns_tail_ = false;  // whether the block's bytes past the last element are ours to grow into
};

}  // namespace lt
