// What the languages and the GPU back end (luatorch/_device) need for storages on a device.
#include <memory>

#include "core/kernel.h"

namespace lt {
namespace {

constexpr const char* kHostHasPointers = "an element on the host is reached through its pointer";

// Only a back end has these two.
double device_element(const Storage&, int64_t) { fail(kHostHasPointers); }
LT_KERNEL(device_element);

void set_device_element(Storage&, int64_t, double) { fail(kHostHasPointers); }
LT_KERNEL(set_device_element);

// Checks the bounds, on any device.
bool has_elements(const Tensor& x) { return x.require_within_storage(); }
LT_HEADER_KERNEL(has_elements);

// Gives `x` a new storage whose elements are those of `owner`, an object of the back end's.
void take_device_array(Tensor& x, const Shape& sizes, int device, void* owner) {
  static const auto on_device =
      tuned<void(Storage&, int, int64_t, int64_t, void*)>("storage_on_device");
  int64_t count = 1;
  for (const int64_t size : sizes) count = checked_product(count, size);
  const std::unique_ptr<Storage, void (*)(Storage*)> storage(new Storage(x.type), release<Storage>);
  on_device(*storage, device, count, checked_product(count, element_size(x.type)), owner);
  x.set(storage.get(), 0, sizes, {});
}
LT_HEADER_KERNEL(take_device_array);

}  // namespace
}  // namespace lt
