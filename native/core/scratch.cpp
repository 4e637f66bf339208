#include "core/scratch.h"

#include <pthread.h>
#include <sys/mman.h>

namespace lt {
namespace {

constexpr int64_t kLine = 64, kHugePage = 2 << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr int64_t kStackBytes = 0;  // the sanitizer only watches malloc
#else
constexpr int64_t kStackBytes = 2 * kHugePage;
#endif

thread_local struct Stack {
  char *top, *end;
} stack;

// Unlike a destructor, this leaves the stack usable by the finalisers that run as a thread ends.
void release_stack(void* mapping) {
  munmap(mapping, kStackBytes + kHugePage);
  stack = {};
}

void make_stack(Stack& own) {
  static const pthread_key_t key = [] {
    pthread_key_t made;
    require(pthread_key_create(&made, release_stack) == 0, "not enough memory for a thread's key");
    return made;
  }();
  void* mapping = mmap(nullptr, kStackBytes + kHugePage, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return;
  pthread_setspecific(key, mapping);
  own.top = static_cast<char*>(mapping) + -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  own.end = own.top + kStackBytes;
  madvise(own.top, kStackBytes, MADV_HUGEPAGE);
}

}  // namespace

ScratchBytes::ScratchBytes(int64_t bytes) {
  Stack& own = stack;
  if (!own.end && kStackBytes > 0) make_stack(own);
  if (bytes >= 0 && bytes < own.end - own.top) {
    data_ = own.top;
    own.top += (bytes + kLine - 1) / kLine * kLine;
  } else {
    block_ = Block::allocate(bytes);
    data_ = block_->data;
  }
}

ScratchBytes::~ScratchBytes() {
  if (block_) {
    block_->release();
  } else {
    stack.top = data_;
  }
}

}  // namespace lt
