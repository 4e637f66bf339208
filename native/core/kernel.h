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
//
// A kernel writes only what its tensors and storages that are not const view when it returns. Host
// fallbacks and traces rely on that.
#pragma once

#include <exception>
#include <utility>

#include "core/door.h"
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
  const int64_t* packed() const { return packed_; }
  int64_t size() const { return packed_[0]; }
  const Tensor& operator[](int64_t i) const;

 private:
  const int64_t* packed_;
};

// The best version of a kernel that this CPU runs. Throws if there is none of that name.
const KernelRecord& find_kernel(const char* name);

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

// An argument or a result on its way through the door, and back.
template <class T>
door::Value pack(const T& value) {
  door::Value packed{};
  if constexpr (std::is_floating_point_v<T>) {
    packed.real = value;
  } else if constexpr (std::is_integral_v<T>) {
    packed.integer = value;
  } else if constexpr (std::is_pointer_v<T>) {
    packed.pointer = value;
  } else if constexpr (std::is_same_v<T, TensorList>) {
    packed.pointer = value.packed();
  } else {
    packed.pointer = &value;
  }
  return packed;
}

template <class T>
T unpack(door::Value packed) {
  if constexpr (std::is_floating_point_v<T>) return packed.real;
  if constexpr (std::is_integral_v<T>) return static_cast<T>(packed.integer);
  if constexpr (std::is_pointer_v<T>) return static_cast<T>(const_cast<void*>(packed.pointer));
}

// Kernels of one signature share this.
template <class Result, class... Args>
[[gnu::noinline, gnu::cold]] Result through_door(const KernelRecord& kernel, Args... args) {
  const door::Value packed[] = {pack(args)..., {}};
  auto run = [&] {
    const auto function = reinterpret_cast<Result (*)(Args...)>(kernel.function);
    if constexpr (std::is_void_v<Result>) {
      return function(args...), door::Value{};
    } else {
      return pack(function(args...));
    }
  };
  const auto run_here = [](void* context) { return (*static_cast<decltype(run)*>(context))(); };
  [[maybe_unused]] const door::Value result = door::cross(kernel, packed, run_here, &run);
  if constexpr (!std::is_void_v<Result>) return unpack<Result>(result);
}

template <class T>
using Referent = std::remove_pointer_t<std::remove_reference_t<T>>;

template <class T>
constexpr bool is_written =
    std::is_same_v<Referent<T>, Tensor> || std::is_same_v<Referent<T>, Storage>;

template <class T>
constexpr bool has_device =
    is_written<std::remove_const_t<Referent<T>>> || std::is_same_v<T, TensorList>;

template <auto F, const KernelRecord* Record, class Result, class... Args>
[[gnu::always_inline]] inline Result enter(Args... args) {
  if constexpr ((has_device<Args> || ...)) {
    if (door::in_use()) return through_door<Result, Args...>(*Record, args...);
  }
  return F(args...);
}

template <auto F, const KernelRecord* Record, class Result, class Positions, class... Args>
struct Entry;

template <auto F, const KernelRecord* Record, size_t... I, class... Args>
struct Entry<F, Record, void, std::index_sequence<I...>, Args...> {
  static constexpr char signature[] = {Parameter<Args>::code..., 0};
  static constexpr uint64_t written = (0 | ... | (uint64_t{is_written<Args>} << I));
  static int call(typename Parameter<Args>::C... args) noexcept {
    return guarded([&] { enter<F, Record, void, Args...>(Parameter<Args>::get(args, I + 1)...); });
  }
};

template <auto F, const KernelRecord* Record, class Result, size_t... I, class... Args>
struct Entry<F, Record, Result, std::index_sequence<I...>, Args...> {
  static constexpr char signature[] = {Parameter<Args>::code..., '>', Parameter<Result>::code, 0};
  static constexpr uint64_t written = (0 | ... | (uint64_t{is_written<Args>} << I));
  static int call(typename Parameter<Args>::C... args, Result* result) noexcept {
    return guarded(
        [&] { *result = enter<F, Record, Result, Args...>(Parameter<Args>::get(args, I + 1)...); });
  }
};

template <auto F, const KernelRecord* Record, class Result, class... Args>
Entry<F, Record, Result, std::index_sequence_for<Args...>, Args...> entry_of(Result (*)(Args...));

template <auto F, const KernelRecord* Record>
using EntryOf = decltype(entry_of<F, Record>(F));

}  // namespace abi

// A kernel from another file as a C++ function, behind the door like any call. `Signature` must be
// its exact type.
template <class Signature>
class tuned;

template <class Result, class... Args>
class tuned<Result(Args...)> {
 public:
  explicit tuned(const char* name) : kernel_(find_kernel(name)) {}

  Result operator()(Args... args) const {
    if constexpr ((abi::has_device<Args> || ...)) {
      if (door::in_use()) return abi::through_door<Result, Args...>(kernel_, args...);
    }
    return reinterpret_cast<Result (*)(Args...)>(kernel_.function)(args...);
  }

 private:
  const KernelRecord& kernel_;
};

}  // namespace lt

// Records are constant data in a section of their own, so no code runs when the library loads:
// code compiled for a higher SIMD level must not run on a CPU that lacks it.
#define LT_KERNEL_RECORD_(id, role, name, ...)                                            \
  extern const ::lt::KernelRecord record_##id;                                            \
  using Entry_##id = ::lt::abi::EntryOf<__VA_ARGS__, &record_##id>;                       \
  const ::lt::KernelRecord record_##id = {name,                                           \
                                          Entry_##id::signature,                          \
                                          LT_LEVEL,                                       \
                                          reinterpret_cast<void (*)()>(Entry_##id::call), \
                                          Entry_##id::written,                            \
                                          ::lt::Role::role,                               \
                                          reinterpret_cast<void (*)()>(+__VA_ARGS__)};    \
  [[gnu::used, gnu::section("lt_kernels")]] const ::lt::KernelRecord* const slot_##id = &record_##id
#define LT_KERNEL_WITH_ID_(id, ...) LT_KERNEL_RECORD_(id, __VA_ARGS__)

// Use these inside an unnamed namespace. door.h explains the roles.
#define LT_KERNEL_AS(role, name, ...) LT_KERNEL_WITH_ID_(__COUNTER__, role, name, __VA_ARGS__)
#define LT_KERNEL_NAMED(name, ...) LT_KERNEL_AS(kComputes, name, __VA_ARGS__)
#define LT_KERNEL(function) LT_KERNEL_NAMED(#function, function)
#define LT_HEADER_KERNEL(function) LT_KERNEL_AS(kArranges, #function, function)
// A kernel that layers reach as `input.THNN.<function>`.
#define LT_THNN(function) LT_KERNEL_NAMED("THNN." #function, function)

#define LT_EXPORT extern "C" [[gnu::visibility("default")]]
