#include "core/object.h"

#include "core/generator.h"
#include "core/kernel.h"
#include "core/tensor.h"

namespace lt {
namespace {

template <class Body>
void with_object(void* pointer, Body body) {
  const Handle handle = read_handle(pointer);
  if (handle.tag == kTensorTag) return body(static_cast<Tensor*>(handle.object));
  if (handle.tag == kStorageTag) return body(static_cast<Storage*>(handle.object));
  if (handle.tag == kGeneratorTag) return body(static_cast<Generator*>(handle.object));
  fail("not a live tensor, storage or generator");
}

void* object_new(int64_t tag, int type) {
  require(type >= LT_BYTE && type <= LT_DOUBLE, "unknown element type ", type);
  return new_object(static_cast<Tag>(tag), type);
}
LT_KERNEL(object_new);
LT_KERNEL(retain_object);
LT_KERNEL(release_object);

// `x:retain()` and `x:free()`. A `free` only undoes a `retain`, so it cannot leave a handle
// dangling.
void user_retain(void* handle) {
  with_object(handle, [](auto* object) {
    __atomic_fetch_add(&retain(object)->retains, 1, __ATOMIC_RELAXED);
  });
}
LT_KERNEL(user_retain);

void user_free(void* handle) {
  with_object(handle, [](auto* object) {
    int32_t seen = __atomic_load_n(&object->retains, __ATOMIC_RELAXED);
    while (seen > 0) {
      if (__atomic_compare_exchange_n(&object->retains, &seen, seen - 1, false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
        return release(object);
      }
    }
  });
}
LT_KERNEL(user_free);

}  // namespace

void* new_object(Tag tag, int type) {
  if (tag == kTensorTag) return new Tensor(type);
  if (tag == kStorageTag) return new Storage(type);
  return new Generator;
}

void* retain_object(void* handle) {
  with_object(handle, [](auto* object) { retain(object); });
  return read_handle(handle).object;
}

void release_object(void* handle) {
  with_object(handle, [](auto* object) { release(object); });
}

}  // namespace lt
