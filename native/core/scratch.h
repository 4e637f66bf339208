// Uninitialised working memory for the length of a scope.
#pragma once

#include "core/memory.h"

namespace lt {

// Each thread has a stack of its own for these, which stays in its cache from one kernel to the
// next. What does not fit there is a block.
class ScratchBytes {
 public:
  explicit ScratchBytes(int64_t bytes);
  ScratchBytes(const ScratchBytes&) = delete;
  ScratchBytes& operator=(const ScratchBytes&) = delete;
  ~ScratchBytes();

 protected:
  char* data_;

 private:
  Block* block_ = nullptr;
};

// It starts on a cache line. Make it a local variable, or a member of one.
template <class T>
class Scratch : ScratchBytes {
 public:
  explicit Scratch(int64_t count) : ScratchBytes(checked_product(count, sizeof(T))) {}

  T* data() const { return reinterpret_cast<T*>(data_); }
  T& operator[](int64_t i) const { return data()[i]; }
};

}  // namespace lt
