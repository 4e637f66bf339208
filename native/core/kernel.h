// The table of kernels. `LT_KERNEL(f)` gives a C++ function a plain C entry point, and records
// its signature so that Lua and Python can call it with no declaration of their own.
//
//   C++ parameter      code  the caller passes
//   Tensor&            T     a tensor: its handle or its header
//   Tensor*            O     a tensor, or null
//   Storage&, Storage* S, Q  a storage; for Q, or null
//   Generator&         G     a generator
//   const Shape&       Z     int64 array: the count, then the values
//   TensorList         L     int64 array: the count, then the tensors' addresses
//   double int64_t int bool  d l i b
//   const char*, void* s p
//
// A returned value is written through one more pointer, and its code follows a '>'. The entry point
// returns a Status, and never throws.
#pragma once

#include <exception>
#include <utility>

#include "core/tensor.h"

// Each *.simd.cpp file is compiled once per SIMD level, with LT_LEVEL set; the best one is used.
#ifndef LT_LEVEL
#define LT_LEVEL 0
#endif

namespace lt {

struct Generator;

enum Status : int { kOk = 0, kFailed = 1, kCollectionDue = 2 };

class TensorList {
 public:
  explicit TensorList(const int64_t* packed) : packed_(packed) {}
  int64_t size() const { return packed_[0]; }
  const Tensor& operator[](int64_t i) const;

 private:
  const int64_t* packed_;
};

struct KernelRecord {
  const char* name;
  const char* signature;
  int level;
  void (*entry)();
  void (*function)();
};

// The best version of a kernel that this CPU runs. Throws if there is none of that name.
const KernelRecord& find_kernel(const char* name);

// A kernel from another file as a C++ function. `Signature` must be its exact type.
template <class Signature>
Signature* tuned(const char* name) {
  return reinterpret_cast<Signature*>(find_kernel(name).function);
}

// Tolerates null and misaligned pointers, since scripts can pass any cdata.
inline Handle read_handle(const void* pointer) {
  Handle handle{nullptr, kFreedTag};
  if (pointer) std::memcpy(&handle, pointer, sizeof handle);
  return handle;
}

namespace abi {

int succeeded() noexcept;
int failed(const std::exception& error) noexcept;

template <class Object>
Object* unwrap(void* pointer, Tag tag, const char* kind, int position) {
  const Handle handle = read_handle(pointer);
  require(handle.tag == tag, "bad argument #", position, " (", kind, " expected, got ",
          pointer ? "something else" : "nil", ")");
  return static_cast<Object*>(handle.object);
}

// For each C++ parameter type: its code, its C type, and how one becomes the other.
template <class T>
struct Parameter;

template <class T, char Code>
struct Plain {
  using C = T;
  static constexpr char code = Code;
  static T get(T value, int) { return value; }
};

template <class Object, char Code, Tag Kind>
struct Reference {
  using C = void*;
  static constexpr char code = Code;
  static Object& get(void* pointer, int position) {
    const char* kind = Kind == kTensorTag    ? "tensor"
                       : Kind == kStorageTag ? "storage"
                                             : "generator";
    return *unwrap<Object>(pointer, Kind, kind, position);
  }
};

template <class Object, char Code, Tag Kind>
struct Nullable : Reference<Object, Code, Kind> {
  static Object* get(void* pointer, int position) {
    return pointer ? &Reference<Object, Code, Kind>::get(pointer, position) : nullptr;
  }
};

// clang-format off
template <> struct Parameter<double> : Plain<double, 'd'> {};
template <> struct Parameter<int64_t> : Plain<int64_t, 'l'> {};
template <> struct Parameter<int> : Plain<int, 'i'> {};
template <> struct Parameter<bool> : Plain<bool, 'b'> {};
template <> struct Parameter<const char*> : Plain<const char*, 's'> {};
template <> struct Parameter<void*> : Plain<void*, 'p'> {};
template <> struct Parameter<Tensor&> : Reference<Tensor, 'T', kTensorTag> {};
template <> struct Parameter<const Tensor&> : Parameter<Tensor&> {};
template <> struct Parameter<Tensor*> : Nullable<Tensor, 'O', kTensorTag> {};
template <> struct Parameter<const Tensor*> : Parameter<Tensor*> {};
template <> struct Parameter<Storage&> : Reference<Storage, 'S', kStorageTag> {};
template <> struct Parameter<const Storage&> : Parameter<Storage&> {};
template <> struct Parameter<Storage*> : Nullable<Storage, 'Q', kStorageTag> {};
template <> struct Parameter<Generator&> : Reference<Generator, 'G', kGeneratorTag> {};
// clang-format on

template <>
struct Parameter<const Shape&> : Plain<const int64_t*, 'Z'> {
  static Shape get(const int64_t* packed, int) {
    return packed ? Shape(packed + 1, packed[0]) : Shape();
  }
};

template <>
struct Parameter<TensorList> : Plain<const int64_t*, 'L'> {
  static TensorList get(const int64_t* packed, int) { return TensorList(packed); }
};

template <class Body>
[[gnu::always_inline]] inline int guarded(Body body) noexcept {
  try {
    body();
  } catch (const std::exception& error) {
    return failed(error);
  }
  return succeeded();
}

template <auto F, class Result, class Positions, class... Args>
struct Entry;

template <auto F, size_t... I, class... Args>
struct Entry<F, void, std::index_sequence<I...>, Args...> {
  static constexpr char signature[] = {Parameter<Args>::code..., 0};
  static int call(typename Parameter<Args>::C... args) noexcept {
    return guarded([&] { F(Parameter<Args>::get(args, I + 1)...); });
  }
};

template <auto F, class Result, size_t... I, class... Args>
struct Entry<F, Result, std::index_sequence<I...>, Args...> {
  static constexpr char signature[] = {Parameter<Args>::code..., '>', Parameter<Result>::code, 0};
  static int call(typename Parameter<Args>::C... args, Result* result) noexcept {
    return guarded([&] { *result = F(Parameter<Args>::get(args, I + 1)...); });
  }
};

template <auto F, class Result, class... Args>
Entry<F, Result, std::index_sequence_for<Args...>, Args...> entry_of(Result (*)(Args...));

template <auto F>
using EntryOf = decltype(entry_of<F>(F));

}  // namespace abi
}  // namespace lt

// Records are constant data in a section of their own, so no code runs when the library loads:
// code compiled for a higher SIMD level must not run on a CPU that lacks it.
#define LT_KERNEL_RECORD_(id, name, ...)                                   \
  const ::lt::KernelRecord record_##id = {                                 \
      name, ::lt::abi::EntryOf<__VA_ARGS__>::signature, LT_LEVEL,          \
      reinterpret_cast<void (*)()>(::lt::abi::EntryOf<__VA_ARGS__>::call), \
      reinterpret_cast<void (*)()>(+__VA_ARGS__)};                         \
  [[gnu::used, gnu::section("lt_kernels")]] const ::lt::KernelRecord* const slot_##id = &record_##id
#define LT_KERNEL_WITH_ID_(id, name, ...) LT_KERNEL_RECORD_(id, name, __VA_ARGS__)

// Use these inside an unnamed namespace.
#define LT_KERNEL_NAMED(name, ...) LT_KERNEL_WITH_ID_(__COUNTER__, name, __VA_ARGS__)
#define LT_KERNEL(function) LT_KERNEL_NAMED(#function, function)
// A kernel that layers reach as `input.THNN.<function>`.
#define LT_THNN(function) LT_KERNEL_NAMED("THNN." #function, function)

#define LT_EXPORT extern "C" [[gnu::visibility("default")]]
