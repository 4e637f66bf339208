// Turns a functor into a kernel. A functor is a struct with a static `apply` template, and derives
// from one of the traits below.
#pragma once

#include <cmath>

#include "core/kernel.h"
#include "core/loop.h"

namespace lt::ops {

// The element types that an op takes, and its cost in cheap operations per element.
template <int Cost = 1>
struct OnNumbers {
  static constexpr int64_t grain = kGrain / Cost;
  template <class Body>
  static void dispatch(int type, Body body) {
    with_numeric(type, body);
  }
};

template <int Cost = 1>
struct OnFloats : OnNumbers<Cost> {
  template <class Body>
  static void dispatch(int type, Body body) {
    with_float(type, body);
  }
};

struct OnIntegers : OnNumbers<> {
  template <class Body>
  static void dispatch(int type, Body body) {
    with_integer(type, body);
  }
};

// Checks the inputs before the result is touched, then gives it the shape of the first.
template <class... Rest>
void prepare_result(Tensor& out, const Tensor& x, const Rest&... rest) {
  if (&out == &x) return;  // the loop checks the counts too
  (require_same_count(x, rest), ...);
  out.resize_as(x);
}

template <class Op>
void unary(Tensor& out, const Tensor& x) {
  Op::dispatch(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x);
    map<T, T>(Op::grain, [](T a) { return Op::apply(a); }, out, x);
  });
}

template <class Op>
void binary(Tensor& out, const Tensor& x, const Tensor& y) {
  Op::dispatch(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x, y);
    map<T, T, T>(Op::grain, [](T a, T b) { return Op::apply(a, b); }, out, x, y);
  });
}

// The number is first converted to the element type, so an IntTensor times 0.5 is 0.
template <class Op>
void with_scalar(Tensor& out, const Tensor& x, double value) {
  Op::dispatch(x.type, [&](auto zero) {
    using T = decltype(zero);
    prepare_result(out, x);
    map<T, T>(Op::grain, [b = convert<T>(value)](T a) { return Op::apply(a, b); }, out, x);
  });
}

// For ops that divide: an integer divisor of zero is refused before anything is written.
template <class Op>
void dividing(Tensor& out, const Tensor& x, const Tensor& y) {
  if (y.type < LT_HALF) {
    with_integer(y.type, [&](auto zero) {
      using T = decltype(zero);
      const auto zeros = [](int64_t n, const T* data) { return std::count(data, data + n, T{0}); };
      require(sum_runs<int64_t, T>(zeros, y) == 0, "integer division by zero");
    });
  }
  binary<Op>(out, x, y);
}

template <class Op>
void dividing_by_scalar(Tensor& out, const Tensor& x, double value) {
  if (x.type < LT_HALF) {
    with_integer(x.type, [&](auto zero) {
      require(convert<decltype(zero)>(value) != 0, "integer division by zero (the divisor is ",
              value, ")");
    });
  }
  with_scalar<Op>(out, x, value);
}

// The minimum integer divided by -1 wraps around, where the hardware would trap.
template <class T>
T quotient(T a, T b) {
  if constexpr (!is_float<T> && std::is_signed_v<T>) {
    if (b == -1) return static_cast<T>(-a);
  }
  if constexpr (!is_float<T>) require(b != 0, "integer division by zero");
  return static_cast<T>(a / b);
}

// Has the sign of `a`.
template <class T>
T truncated_remainder(T a, T b) {
  if constexpr (is_float<T>) {
    return std::fmod(a, b);
  } else {
    return static_cast<T>(a - quotient(a, b) * b);
  }
}

// Has the sign of `b`, and no rounding error however large the quotient is.
template <class T>
T modulo(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return rest != 0 && (rest > 0) != (b > 0) ? static_cast<T>(rest + b) : rest;
}

}  // namespace lt::ops

// Declares `struct Name`, whose value for elements `a` (and `b`) of type T is the expression.
#define LT_UNARY(Name, Traits, ...) \
  struct Name : Traits {            \
    template <class T>              \
    static auto apply(T a) {        \
      return __VA_ARGS__;           \
    }                               \
  }

#define LT_BINARY(Name, Traits, ...) \
  struct Name : Traits {             \
    template <class T>               \
    static auto apply(T a, T b) {    \
      return __VA_ARGS__;            \
    }                                \
  }

// Declares the kernel `name`, which applies the C library's function of that name.
#define LT_LIBRARY_FUNCTION(name)                  \
  LT_UNARY(name##_op, OnFloats<32>, std::name(a)); \
  LT_KERNEL_NAMED(#name, unary<name##_op>)
