// A parcel is a storage of serialised bytes that also holds the tensors and storages they refer to.
// It can therefore be read any number of times, or never, without a leak or a dangling address.
#include <new>
#include <vector>

#include "core/kernel.h"
#include "threads/releasing.h"

namespace lt {
namespace {

// This lies just before the bytes.
struct Enclosures {
  ~Enclosures() {
    for (void* object : objects) release_in_turn(object);
  }
  std::vector<void*> objects;
};

char parcel_mark;  // its address is the owner of every parcel's block

Enclosures& enclosures_of(const Block& block) {
  return reinterpret_cast<Enclosures*>(block.data)[-1];
}

Enclosures& enclosures_of(const Storage& parcel) {
  require(parcel.block() && parcel.block()->owner == &parcel_mark,
          "shared tensors can be read only from the very storage that `save` returned");
  return enclosures_of(*parcel.block());
}

void parcel_make(Storage& storage) {
  const int64_t bytes = checked_product(storage.size, element_size(storage.type));
  auto* enclosures = new (::operator new(sizeof(Enclosures) + bytes)) Enclosures;
  if (bytes > 0) std::memcpy(static_cast<void*>(enclosures + 1), storage.elements(), bytes);
  const auto discard = [](Block& block) {
    enclosures_of(block).~Enclosures();
    ::operator delete(block.data - sizeof(Enclosures));
  };
  Block* block = Block::adopt(enclosures + 1, bytes, discard, &parcel_mark);
  storage.point_to(block, block->data, storage.size, false);
}
LT_KERNEL(parcel_make);

void parcel_enclose(Storage& parcel, void* handle) {
  enclosures_of(parcel).objects.push_back(retain_object(handle));
}
LT_KERNEL(parcel_enclose);

// The address of an enclosed object, counted from 1.
int64_t parcel_object(const Storage& parcel, int64_t number) {
  const std::vector<void*>& objects = enclosures_of(parcel).objects;
  require(number >= 1 && number <= static_cast<int64_t>(objects.size()),
          "there is no shared object number ", number);
  return reinterpret_cast<intptr_t>(objects[number - 1]);
}
LT_KERNEL(parcel_object);

}  // namespace
}  // namespace lt
