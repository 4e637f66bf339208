// The eight element types, conversions between them, and dispatch from a tag to a C++ type.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/error.h"
#include "luatorch.h"

namespace lt {

template <class To, class From>
[[gnu::always_inline]] inline To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// IEEE binary16. It is only stored and converted, never computed with.
struct Half {
  uint16_t bits;

  static Half from_float(float value) {
    const uint32_t all = bit_cast<uint32_t>(value), magnitude = all & 0x7fffffff;
    uint32_t rest;
    if (magnitude > 0x7f800000) {
      rest = 0x7fff;
    } else if (magnitude >= 0x47800000) {
      rest = 0x7c00;
    } else if (magnitude < 0x38800000) {
      // Adding 0.5 makes the hardware round to a multiple of 2^-24, the subnormal step.
      rest = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5f) - 0x3f000000;
    } else {
      rest = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    }
    return {static_cast<uint16_t>((all >> 16 & 0x8000) | rest)};
  }

  float to_float() const {
    const uint32_t shifted = uint32_t(bits & 0x7fff) << 13;
    const uint32_t magnitude = shifted >= 0x0f800000
                                   ? shifted | 0x7f800000
                                   : bit_cast<uint32_t>(bit_cast<float>(shifted) * 0x1p112f);
    return bit_cast<float>(magnitude | uint32_t(bits & 0x8000) << 16);
  }
};

template <class T>
constexpr int type_of = std::is_same_v<T, uint8_t>   ? LT_BYTE
                        : std::is_same_v<T, int8_t>  ? LT_CHAR
                        : std::is_same_v<T, int16_t> ? LT_SHORT
                        : std::is_same_v<T, int32_t> ? LT_INT
                        : std::is_same_v<T, int64_t> ? LT_LONG
                        : std::is_same_v<T, Half>    ? LT_HALF
                        : std::is_same_v<T, float>   ? LT_FLOAT
                        : std::is_same_v<T, double>  ? LT_DOUBLE
                                                     : -1;

template <class T>
constexpr bool is_float = std::is_floating_point_v<T>;

// What Torch7 accumulates sums of T in.
template <class T>
using Accumulator = std::conditional_t<is_float<T>, double, int64_t>;

inline int element_size(int type) {
  constexpr int sizes[] = {1, 1, 2, 4, 8, 2, 4, 8};
  return sizes[type & 7];
}

inline const char* type_name(int type) {
  constexpr const char* names[] = {"Byte", "Char", "Short", "Int",
                                   "Long", "Half", "Float", "Double"};
  return names[type & 7];
}

// A C cast that is defined for every value. Integers wrap; a float beyond the range of a 32-bit
// (for Long, 64-bit) integer, or NaN, becomes that integer's minimum first, as on x86-64.
template <class To, class From>
[[gnu::always_inline]] inline To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, Half>) {
    return convert<To>(value.to_float());
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half::from_float(static_cast<float>(value));
  } else if constexpr (is_float<From> && !is_float<To>) {
    using Wide = std::conditional_t<sizeof(To) == 8, int64_t, int32_t>;
    constexpr From low = static_cast<From>(std::numeric_limits<Wide>::min());
    return static_cast<To>(static_cast<Wide>((value > low) & (value < -low) ? value : low));
  } else {
    return static_cast<To>(value);
  }
}

// Each of these calls `body(T{})` for the C++ type T that `type` names.
template <class Body>
decltype(auto) with_float(int type, Body&& body) {
  if (type == LT_FLOAT) return body(float{});
  require(type == LT_DOUBLE, "expected a FloatTensor or a DoubleTensor, got a ", type_name(type),
          "Tensor");
  return body(double{});
}

template <class Body>
decltype(auto) with_integer(int type, Body&& body) {
  switch (type) {
    case LT_BYTE:
      return body(uint8_t{});
    case LT_CHAR:
      return body(int8_t{});
    case LT_SHORT:
      return body(int16_t{});
    case LT_INT:
      return body(int32_t{});
    case LT_LONG:
      return body(int64_t{});
    default:
      fail("only supported for integer type tensors, got a ", type_name(type), "Tensor");
  }
}

template <class Body>
decltype(auto) with_numeric(int type, Body&& body) {
  if (type > LT_HALF) return with_float(type, body);
  require(type != LT_HALF, "a HalfTensor has no arithmetic: convert it to a FloatTensor");
  return with_integer(type, body);
}

template <class Body>
decltype(auto) with_any(int type, Body&& body) {
  if (type == LT_HALF) return body(Half{});
  return with_numeric(type, body);
}

// For code that only moves elements: calls `body` with an unsigned integer of their width.
template <class Body>
decltype(auto) with_width(int bytes, Body&& body) {
  if (bytes == 4) return body(uint32_t{});
  if (bytes == 8) return body(uint64_t{});
  if (bytes == 2) return body(uint16_t{});
  return body(uint8_t{});
}

}  // namespace lt
