#include "core/memory.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <new>

#include "core/kernel.h"
#include "core/worker.h"

namespace lt {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kAlignment = 64;
constexpr int64_t kLargestBlock = int64_t{1} << 47;
// Garbage may pile up to at least this much between collections, and up to the second figure in a
// loop that would otherwise spend more than a fifth of its time collecting.
constexpr int64_t kSmallestWindow = 16 * kMiB, kHurriedWindow = 192 * kMiB;

#ifdef __SANITIZE_ADDRESS__
constexpr int64_t kSmallestMapping = kLargestBlock;  // the sanitizer only watches malloc
#else
constexpr int64_t kSmallestMapping = 64 << 10;
#endif

std::atomic<int64_t> live_bytes{0};
thread_local int64_t window = kSmallestWindow, collection_limit = kSmallestWindow;

// The clock and the count when this thread's last collection ended, and when the next began.
struct Moment {
  std::chrono::steady_clock::time_point time;
  int64_t bytes;

  static Moment now() { return {std::chrono::steady_clock::now(), live_bytes.load()}; }
};
thread_local Moment last_end, last_start;

[[noreturn]] void out_of_memory(int64_t bytes) {
  fail("not enough memory: you tried to allocate ", bytes / kMiB, " MB");
}

// Freed mappings are kept for reuse, since touching fresh pages costs more than most kernels.
class MappingCache {
 public:
  MappingCache() {
    pthread_atfork([] { instance().lock_.lock(); }, [] { instance().lock_.unlock(); },
                   [] { instance().lock_.unlock(); });
  }

  // Never destroyed: finalisers free tensors until the process ends.
  static MappingCache& instance() {
    static auto* cache = new MappingCache;
    return *cache;
  }

  void* take(int64_t bytes) {
    std::lock_guard<std::mutex> guard(lock_);
    for (auto it = free_.end(); it != free_.begin();) {
      if ((--it)->bytes != bytes) continue;
      void* data = it->data;
      free_.erase(it);
      held_ -= bytes;
      return data;
    }
    // Trading idle mappings for the new one keeps the peak near that of the live tensors.
    // Missing a size that was traded away shows a loop that needs it, and earns the cache more
    // room.
    const auto traded = std::find(traded_.begin(), traded_.end(), bytes);
    if (traded != traded_.end()) {
      traded_.erase(traded);
      kept_on_miss_ += bytes;
    }
    trim(std::max(kept_on_miss_, held_ - bytes));
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) out_of_memory(bytes);
    if (bytes >= 4 * kMiB) madvise(data, bytes, MADV_HUGEPAGE);
    return data;
  }

  void give(void* data, int64_t bytes) {
    std::lock_guard<std::mutex> guard(lock_);
    free_.push_back({data, bytes});
    held_ += bytes;
    trim(kCapacity);
  }

 private:
  static constexpr int64_t kCapacity = 256 * kMiB;
  static constexpr size_t kTradesRemembered = 64;

  struct Mapping {
    void* data;
    int64_t bytes;
  };

  void trim(int64_t limit) {
    for (; held_ > limit; free_.pop_front()) {
      munmap(free_.front().data, free_.front().bytes);
      held_ -= free_.front().bytes;
      traded_.push_back(free_.front().bytes);
      if (traded_.size() > kTradesRemembered) traded_.pop_front();
    }
  }

  std::mutex lock_;
  std::deque<Mapping> free_;
  std::deque<int64_t> traded_;  // the sizes last unmapped
  int64_t held_ = 0, kept_on_miss_ = 8 * kMiB;
};

// Eight sizes per power of two, so that similar requests share mappings.
int64_t size_class(int64_t bytes) {
  const int64_t step = int64_t{1} << (60 - __builtin_clzll(bytes));
  return (bytes + step - 1) / step * step;
}

void give_mapping(Block& block) { MappingCache::instance().give(block.data, block.bytes); }

void memory_collecting() { last_start = Moment::now(); }
LT_KERNEL(memory_collecting);

// Lua has just collected, and its own heap holds `heap_bytes`. A collection takes time in
// proportion to that heap, so a large heap earns a large window. The live bytes include other
// states' garbage, so workers split their shares, or their windows would widen one another.
void memory_collected(int64_t heap_bytes) {
  const Moment end = Moment::now();
  const double collecting = (end.time - last_start.time).count();
  const double running = (last_start.time - last_end.time).count() + 1;
  const double garbage = last_start.bytes - end.bytes;
  const int64_t hurried = std::clamp<double>(garbage * 4 * collecting / running, 0, kHurriedWindow);
  const int64_t share = std::max(end.bytes / 4, hurried) / (1 + worker_count);
  window = std::max({kSmallestWindow, share, 2 * heap_bytes});
  collection_limit = end.bytes + window;
  last_end = end;
}
LT_KERNEL(memory_collected);

int64_t memory_in_use() { return live_bytes.load(std::memory_order_relaxed); }
LT_KERNEL(memory_in_use);

void block_release(void* block) { static_cast<Block*>(block)->release(); }
LT_KERNEL(block_release);

}  // namespace

Block::Block(void* data, int64_t bytes, Deleter deleter, void* owner)
    : data(static_cast<char*>(data)), bytes(bytes), owner(owner), deleter_(deleter) {
  count_bytes(bytes);
}

Block* Block::allocate(int64_t bytes) {
  require(bytes >= 0, "invalid memory size ", bytes);
  if (bytes >= kLargestBlock) out_of_memory(bytes);
  if (bytes >= kSmallestMapping) {
    bytes = size_class(bytes);
    return adopt(MappingCache::instance().take(bytes), bytes, give_mapping, nullptr);
  }
  void* memory = std::malloc(sizeof(Block) + kAlignment + bytes);
  if (!memory) out_of_memory(bytes);
  char* data = static_cast<char*>(memory) + sizeof(Block);
  data += -reinterpret_cast<uintptr_t>(data) % kAlignment;
  return new (memory) Block(data, bytes, nullptr, nullptr);
}

Block* Block::adopt(void* data, int64_t bytes, Deleter deleter, void* owner) {
  void* memory = std::malloc(sizeof(Block));
  if (!memory) out_of_memory(sizeof(Block));
  return new (memory) Block(data, bytes, deleter, owner);
}

void Block::release() {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  count_bytes(-bytes);
  if (deleter_) deleter_(*this);
  std::free(this);
}

bool Block::drop_pages() {
  return deleter_ == give_mapping && madvise(data, bytes, MADV_DONTNEED) == 0;
}

void count_bytes(int64_t change) { live_bytes.fetch_add(change, std::memory_order_relaxed); }

bool collection_due() {
  const int64_t live = live_bytes.load(std::memory_order_relaxed);
  // What states share is freed by the last of them to collect. The limit follows the count down, or
  // each state would wait for a new peak, holding on to the others' garbage until then.
  if (live < collection_limit - window && worker_count) collection_limit = live + window;
  return live > collection_limit;
}

}  // namespace lt
