// What the bodies in include/TH/functions/ are written in. A file that includes this, and then one
// of those tables, defines the table's functions.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "TH/TH.h"
#include "core/generator.h"
#include "core/kernel.h"

namespace lt::th {

// Travels through the package's C frames to the guard around its Lua function (guard.cpp).
class Failure : public std::runtime_error {
 public:
  Failure(const std::string& message, int position) : runtime_error(message), argument(position) {}
  // The FFI has no guard, and says only "C++ exception". The message then goes to stderr.
  ~Failure() override;

  const int argument;  // from 1; 0 for none
  mutable bool delivered = false;
};

[[noreturn, gnu::cold]] void raise(const std::string& message, int argument = 0);
// Passes the exception being handled on as a Failure of that function.
[[noreturn, gnu::cold]] void failed_in(const char* function);

template <class Element>
constexpr int kType = std::is_same_v<Element, char>     ? LT_CHAR
                      : std::is_same_v<Element, THHalf> ? LT_HALF
                                                        : type_of<Element>;

// A result that becomes whichever pointer the function returns.
class Pointer {
 public:
  explicit Pointer(void* address) : address_(address) {}
  template <class T>
  operator T*() const {
    return static_cast<T*>(address_);
  }

 private:
  void* address_;
};

template <class Object>
Object& unwrap(const void* pointer, Tag tag, const char* kind) {
  const Handle handle = read_handle(pointer);
  require(handle.tag == tag, "expected a ", kind, ", got ",
          pointer ? "something else, or one that was freed" : "NULL");
  return *static_cast<Object*>(handle.object);
}

inline Tensor& tensor(const void* x) { return unwrap<Tensor>(x, kTensorTag, "tensor"); }
inline Storage& storage(const void* s) { return unwrap<Storage>(s, kStorageTag, "storage"); }
inline Generator& generator(const void* g) {
  return unwrap<Generator>(g, kGeneratorTag, "generator");
}

// C's references count as those of Lua's `x:retain()` do. A `free` only undoes one of them, so one
// too many cannot leave Lua with a dangling handle. NULL is allowed.
void hold(void* object);
void let_go(void* object);

// Makes the caller's reference C's.
template <class Object>
Pointer to_c(Object* object) {
  __atomic_fetch_add(&object->retains, 1, __ATOMIC_RELAXED);
  return Pointer(object);
}

// The numbers in a LongStorage; none for NULL.
Shape list(const THLongStorage* numbers);
// The sizes before the first that is not positive.
Shape sizes_only(const Shape& sizes);
THDescBuff describe(const std::string& text);

// Arguments of kernels, besides numbers, flags and pointers.
enum Base : int { kFrom0, kFrom1 };

class Packed {
 public:
  explicit Packed(const Shape& shape) {
    values_[0] = shape.dim();
    std::copy(shape.begin(), shape.end(), values_ + 1);
  }
  const int64_t* data() const { return values_; }

 private:
  int64_t values_[kMaxDims + 1];
};

template <class T>
auto as_argument(const T& value) {
  if constexpr (std::is_same_v<T, Packed>) {
    return static_cast<const void*>(value.data());
  } else if constexpr (std::is_pointer_v<T>) {
    return static_cast<const void*>(value);
  } else if constexpr (std::is_same_v<T, Base>) {
    return int{value};
  } else if constexpr (std::is_same_v<T, bool>) {
    return value;
  } else {
    return std::conditional_t<is_float<T>, double, int64_t>(value);
  }
}

template <class T>
constexpr char code_of() {
  if constexpr (std::is_pointer_v<T>) {
    return 'p';
  } else {
    return abi::Parameter<T>::code;
  }
}

// The entry point of a kernel, which must take and return what `codes` say.
using Entry = void (*)();
Entry entry_of(const char* kernel, const char* codes);
void require_success(int status);

// These go through the entry point, which checks each pointer, and through the door.
template <class... Args>
[[gnu::noinline]] void enter(const char* kernel, Args... args) {
  static constexpr char codes[] = {code_of<Args>()..., 0};
  require_success(reinterpret_cast<int (*)(Args...)>(entry_of(kernel, codes))(args...));
}

template <class Result, class... Args>
[[gnu::noinline]] Result enter_for(const char* kernel, Args... args) {
  static constexpr char codes[] = {code_of<Args>()..., '>', code_of<Result>(), 0};
  Result result{};
  const auto entry = reinterpret_cast<int (*)(Args..., Result*)>(entry_of(kernel, codes));
  require_success(entry(args..., &result));
  return result;
}

template <class... Args>
void run(const char* kernel, const Args&... args) {
  enter(kernel, as_argument(args)...);
}

template <class Result, class... Args>
Result ask(const char* kernel, const Args&... args) {
  return enter_for<Result>(kernel, as_argument(args)...);
}

}  // namespace lt::th

#undef LT_TH_FUNCTION
#define LT_TH_FUNCTION(result, name, parameters, ...) \
  TH_API result name parameters {                     \
    using namespace ::lt;                             \
    using namespace ::lt::th;                         \
    try {                                             \
      return (__VA_ARGS__);                           \
    } catch (const std::exception&) {                 \
      failed_in(__func__);                            \
    }                                                 \
  }
