/* The memory layout of luatorch's tensors, for C and C++ code called through LuaJIT's FFI.
 * `x:cdata()` points to an lt_tensor. The field names are those of Torch7's THTensor and
 * THStorage. Read the fields and the elements freely; resize and allocate from Lua. */
#ifndef LUATORCH_H
#define LUATORCH_H

#include <stdint.h>

typedef enum lt_type {
  LT_BYTE,
  LT_CHAR,
  LT_SHORT,
  LT_INT,
  LT_LONG,
  LT_HALF,
  LT_FLOAT,
  LT_DOUBLE
} lt_type;

/* How every reference-counted object starts. Only `type`, an lt_type, is for outside use. */
#define LT_OBJECT_HEAD \
  void* self;          \
  uint32_t tag;        \
  int32_t type;        \
  int32_t refcount;    \
  int32_t retains

typedef struct lt_storage {
  LT_OBJECT_HEAD;
  void* data;
  int64_t size; /* in elements */
} lt_storage;

typedef struct lt_tensor {
  LT_OBJECT_HEAD;
  int64_t* size;
  int64_t* stride;       /* in elements; never negative */
  lt_storage* storage;   /* NULL until the tensor has had elements */
  int64_t storageOffset; /* in elements, from 0 */
  int32_t nDimension;    /* 0 for an empty tensor */
} lt_tensor;

/* The address of the first element, as a `ctype*`. The tensor must not be empty. */
#define LT_DATA(ctype, tensor) ((ctype*)(tensor)->storage->data + (tensor)->storageOffset)

#endif
