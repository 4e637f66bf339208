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

/* Where an object's elements are. A positive number is a GPU's, and then `data` is NULL. */
enum {
  LT_HOST = 0,
  LT_HOST_AS_CUDA = -1,      /* the Cuda types of `--cuda=cpu` */
  LT_CURRENT_DEVICE = 0x7fff /* a GPU, which is chosen when the first elements come */
};

/* How every reference-counted object starts. Only `type`, an lt_type, and `device` are for outside
 * use. */
#define LT_OBJECT_HEAD \
  void* self;          \
  uint32_t tag;        \
  int16_t type;        \
  int16_t device;      \
  int32_t refcount;    \
  int32_t retains

/* Lua's FFI and Python's ctypes get their declarations from these two lists as well. */
#define LT_STORAGE_FIELDS(Element) \
  LT_OBJECT_HEAD;                  \
  Element* data;                   \
  int64_t size /* in elements */

#define LT_TENSOR_FIELDS(Storage)                                     \
  LT_OBJECT_HEAD;                                                     \
  int64_t* size;                                                      \
  int64_t* stride;       /* in elements; never negative */            \
  Storage* storage;      /* NULL until the tensor has had elements */ \
  int64_t storageOffset; /* in elements, from 0 */                    \
  int32_t nDimension     /* 0 for an empty tensor */

typedef struct lt_storage {
  LT_STORAGE_FIELDS(void);
} lt_storage;

typedef struct lt_tensor {
  LT_TENSOR_FIELDS(lt_storage);
} lt_tensor;

/* The address of the first element, as a `ctype*`. The tensor must not be empty. If it is on
 * a GPU, the C function is left with a Lua error. */
#define LT_DATA(ctype, tensor)                                   \
  __extension__({                                                \
    extern void lt_refuse_gpu(void) __asm__("lt_refuse_gpu");    \
    const __typeof__(*(tensor))* lt_viewer = (tensor);           \
    if (lt_viewer->storage->device > 0) lt_refuse_gpu();         \
    (ctype*)lt_viewer->storage->data + lt_viewer->storageOffset; \
  })

#endif
