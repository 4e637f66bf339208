// Elementwise ops that gain nothing from wider vectors: C library calls, remainders and bit
// operations.
#include <cmath>

#include "ops/elementwise.h"

namespace lt::ops {
namespace {

LT_LIBRARY_FUNCTION(sin);
LT_LIBRARY_FUNCTION(cos);
LT_LIBRARY_FUNCTION(tan);
LT_LIBRARY_FUNCTION(asin);
LT_LIBRARY_FUNCTION(acos);
LT_LIBRARY_FUNCTION(atan);
LT_LIBRARY_FUNCTION(sinh);
LT_LIBRARY_FUNCTION(cosh);
LT_LIBRARY_FUNCTION(log1p);
LT_LIBRARY_FUNCTION(round);

template <class T>
T power(T base, T exponent) {
  if constexpr (is_float<T>) {
    return std::pow(base, exponent);
  } else {
    return convert<T>(std::pow(static_cast<double>(base), static_cast<double>(exponent)));
  }
}

// Has the sign of `b`, and for floats Torch7's rounding.
template <class T>
T floored_remainder(T a, T b) {
  if constexpr (is_float<T>) {
    return b == 0 ? std::numeric_limits<T>::quiet_NaN() : a - b * std::floor(a / b);
  } else {
    return modulo(a, b);
  }
}

// Integers shift as unsigned, and the count wraps at the width of a C int or long, as on x86-64.
template <bool Left, class T>
T shift(T a, T count) {
  if constexpr (is_float<T>) {
    return Left ? a * std::pow(T(2), count) : a / std::pow(T(2), count);
  } else {
    const uint64_t bits = static_cast<std::make_unsigned_t<T>>(a);
    const int places = count & (sizeof(T) == 8 ? 63 : 31);
    return static_cast<T>(Left ? bits << places : bits >> places);
  }
}

LT_BINARY(Angle, OnFloats<32>, std::atan2(a, b));
LT_BINARY(Power, OnNumbers<64>, power(a, b));
LT_BINARY(PowerOf, OnFloats<64>, power(b, a));
LT_BINARY(Fmod, OnNumbers<16>, truncated_remainder(a, b));
LT_BINARY(Remainder, OnNumbers<16>, floored_remainder(a, b));
LT_BINARY(ShiftLeft, OnNumbers<4>, shift<true>(a, b));
LT_BINARY(ShiftRight, OnNumbers<4>, shift<false>(a, b));
LT_BINARY(And, OnIntegers, (a & b));
LT_BINARY(Or, OnIntegers, a | b);
LT_BINARY(Xor, OnIntegers, a ^ b);

LT_KERNEL_NAMED("atan2", binary<Angle>);
LT_KERNEL_NAMED("pow", binary<Power>);
LT_KERNEL_NAMED("scalar_pow", with_scalar<PowerOf>);
LT_KERNEL_NAMED("fmod", dividing<Fmod>);
LT_KERNEL_NAMED("fmod_scalar", dividing_by_scalar<Fmod>);
LT_KERNEL_NAMED("remainder", dividing<Remainder>);
LT_KERNEL_NAMED("remainder_scalar", dividing_by_scalar<Remainder>);

#define LT_BITWISE(name, Op)         \
  LT_KERNEL_NAMED(name, binary<Op>); \
  LT_KERNEL_NAMED(name "_scalar", with_scalar<Op>)

LT_BITWISE("lshift", ShiftLeft);
LT_BITWISE("rshift", ShiftRight);
LT_BITWISE("bitand", And);
LT_BITWISE("bitor", Or);
LT_BITWISE("bitxor", Xor);

}  // namespace
}  // namespace lt::ops
