// A typed, resizable run of elements that tensors share.
#pragma once

#include "core/memory.h"
#include "core/object.h"
#include "core/scratch.h"
#include "core/types.h"

namespace lt {

class Storage : public lt_storage {
 public:
  explicit Storage(int type, int device = LT_HOST);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  // Keeps the leading elements.
  void resize(int64_t count);
  // Points to `count` elements at `first` inside `block`, whose reference it takes over.
  void point_to(Block* block, void* first, int64_t count, bool resizable);

  // Views `count` of another storage's elements, from `offset`.
  void view(const Storage& source, int64_t offset, int64_t count);

  // On a device, the block's owner is the back end's array, and `skipped` of its elements come
  // first.
  Block* block() const { return block_; }
  int64_t skipped() const { return skipped_; }

  // The first element. Every access starts here or at Tensor::bytes.
  void* elements() const {
    if (device > 0) not_on_host();
    return data;
  }

 private:
  [[noreturn]] void not_on_host() const;

  Block* block_ = nullptr;
  int64_t skipped_ = 0;
  bool resizable_ = true;
  bool owns_tail_ = false;  // whether the block's bytes past the last element are ours to grow into
};

}  // namespace lt
