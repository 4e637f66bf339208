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

#define LT_TEXT(...) #__VA_ARGS__
#define LT_EXPANDED_TEXT(...) LT_TEXT(__VA_ARGS__)

// The headers' fields, as C declarations.
const char* storage_fields() { return LT_EXPANDED_TEXT(LT_STORAGE_FIELDS(ELEMENT);); }
LT_KERNEL(storage_fields);

const char* tensor_fields() { return LT_EXPANDED_TEXT(LT_TENSOR_FIELDS(STORAGE);); }
LT_KERNEL(tensor_fields);

void* object_new(int64_t tag, int type, int device) {
  require(type >= LT_BYTE && type <= LT_DOUBLE, "unknown element type ", type);
  return new_object(static_cast<Tag>(tag), type, device);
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

void* new_object(Tag tag, int type, int device) {
  if (tag == kTensorTag) return new Tensor(type, device);
  if (tag == kStorageTag) return new Storage(type, device);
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
