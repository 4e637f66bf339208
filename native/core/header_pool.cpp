// The allocator of tensor headers. `m[i][j]` makes one for every element that it reads, and the
// collector frees them by the thousand, long after. Handing them out in address order lets the CPU
// prefetch both passes; malloc's lists do not. Slabs are kept for reuse, never returned.
#include <pthread.h>

#include <cstdlib>
#include <mutex>
#include <new>

#include "core/tensor.h"

namespace lt {

#ifdef __SANITIZE_ADDRESS__

void* Tensor::operator new(size_t bytes) { return ::operator new(bytes); }
void Tensor::operator delete(void* memory) { ::operator delete(memory); }

#else

namespace {

constexpr size_t kSlotBytes = 128, kSlabBytes = 64 * kSlotBytes, kSlabsAtOnce = 16;
static_assert(sizeof(Tensor) <= kSlotBytes);

// Slot 0 of a slab. The slab is on the list exactly when some bit of `free` is set.
struct Slab {
  std::atomic<uint64_t> free;
  Slab* next;
};

std::mutex lock;
Slab* with_room = nullptr;
[[maybe_unused]] const int fork_safety =
    pthread_atfork([] { lock.lock(); }, [] { lock.unlock(); }, [] { lock.unlock(); });

void give_back(Slab* slab, uint64_t slots) {
  if (slab->free.fetch_or(slots, std::memory_order_acq_rel) != 0) return;
  std::lock_guard<std::mutex> guard(lock);
  slab->next = with_room;
  with_room = slab;
}

// Free slots of one slab, which a thread keeps to itself.
struct Claim {
  ~Claim() { drop(); }

  void drop() {
    if (slots) give_back(slab, slots);
    slots = 0;
  }

  void renew() {
    std::lock_guard<std::mutex> guard(lock);
    if (!with_room) {
      char* memory = static_cast<char*>(std::aligned_alloc(kSlabBytes, kSlabsAtOnce * kSlabBytes));
      if (!memory) throw std::bad_alloc();
      for (size_t i = kSlabsAtOnce; i-- > 0;) {
        with_room = new (memory + i * kSlabBytes) Slab{{~uint64_t{1}}, with_room};
      }
    }
    slab = with_room;
    with_room = slab->next;
    slots = slab->free.exchange(0, std::memory_order_acq_rel);
    for (size_t i = 0; with_room && i < kSlabBytes; i += 64)
      __builtin_prefetch(reinterpret_cast<char*>(with_room) + i, 1);
  }

  Slab* slab = nullptr;
  uint64_t slots = 0;
};

// Headers die in runs, so their slots go back a slab at a time.
thread_local struct {
  Claim taken, freed;
} claims;

}  // namespace

void* Tensor::operator new(size_t) {
  Claim& own = claims.taken;
  if (!own.slots) own.renew();
  const int slot = __builtin_ctzll(own.slots);
  own.slots &= own.slots - 1;
  return reinterpret_cast<char*>(own.slab) + slot * kSlotBytes;
}

void Tensor::operator delete(void* memory) {
  const auto address = reinterpret_cast<uintptr_t>(memory), offset = address % kSlabBytes;
  auto* slab = reinterpret_cast<Slab*>(address - offset);
  Claim& own = claims.freed;
  if (own.slab != slab) {
    own.drop();
    own.slab = slab;
  }
  own.slots |= uint64_t{1} << offset / kSlotBytes;
}

#endif

}  // namespace lt
