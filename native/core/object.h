// What tensors, storages and generators share: a tag, a reference count, and handles.
#pragma once

#include <cstdint>

#include "luatorch.h"

namespace lt {

enum Tag : uint32_t {
  kFreedTag = 0,
  kTensorTag = 0x6c745465,
  kStorageTag = 0x6c745374,
  kGeneratorTag = 0x6c744765,
};

// The payload of a Lua userdata. An object starts the same way and points to itself, so a kernel
// takes either `x` or `x:cdata()`, and can tell both from any other pointer.
struct Handle {
  void* object;
  uint32_t tag;
};

template <class Object>
void start_object(Object& object, Tag tag, int type, int device = LT_HOST) {
  object.self = &object;
  object.tag = tag;
  object.type = type;
  object.device = device;
  object.refcount = 1;
  object.retains = 0;
}

template <class Object>
Object* retain(Object* object) {
  __atomic_fetch_add(&object->refcount, 1, __ATOMIC_RELAXED);
  return object;
}

template <class Object>
void release(Object* object) {
  // The only reference needs no locked instruction, which would wait for every pending store.
  if (__atomic_load_n(&object->refcount, __ATOMIC_ACQUIRE) != 1 &&
      __atomic_sub_fetch(&object->refcount, 1, __ATOMIC_ACQ_REL) != 0) {
    return;
  }
  static_cast<volatile uint32_t&>(object->tag) = kFreedTag;
  delete object;
}

// For an object, or a handle on one, whose kind is known only from its tag.
void* new_object(Tag tag, int type, int device);
void* retain_object(void* handle);
void release_object(void* handle);

}  // namespace lt
