// Elementwise functions that Torch7 lacks, or whose edge cases differ in PyTorch.
#include <cmath>

#include "ops/elementwise.h"

namespace lt::ops {
namespace {

LT_LIBRARY_FUNCTION(expm1);
LT_LIBRARY_FUNCTION(exp2);
LT_LIBRARY_FUNCTION(log2);
LT_LIBRARY_FUNCTION(log10);
LT_LIBRARY_FUNCTION(asinh);
LT_LIBRARY_FUNCTION(acosh);
LT_LIBRARY_FUNCTION(atanh);
LT_LIBRARY_FUNCTION(erfc);

// Newton's method on log(erfc(x)), which is concave, so that it converges from any start.
double inverse_erf(double y) {
  const double size = std::abs(y), half_root_pi = 0.88622692545275801365;
  if (!(size < 1)) return y * (size == 1 ? INFINITY : NAN);
  const double target = std::log1p(-size);
  double x = size < 0.5 ? size * half_root_pi : std::sqrt(-target);
  for (int step = 0; step < 6; ++step) {
    const double tail = std::erfc(x);
    const double logarithm = x < 0.5 ? std::log1p(-std::erf(x)) : std::log(tail);
    x += (logarithm - target) * tail * half_root_pi * std::exp(x * x);
  }
  return std::copysign(x, y);
}
LT_UNARY(InverseErf, OnFloats<256>, inverse_erf(a));
LT_KERNEL_NAMED("erfinv", unary<InverseErf>);

template <class T>
T floored_quotient(T a, T b) {
  if constexpr (is_float<T>) {
    if (b == 0) return a / b;
    const T rest = std::fmod(a, b);
    const T whole = std::nearbyint((a - rest) / b) - (rest != 0 && (rest > 0) != (b > 0));
    return whole == 0 ? std::copysign(T(0), a / b) : whole;
  } else {
    const T whole = quotient(a, b);
    return static_cast<T>(whole - (static_cast<T>(whole * b) != a && (a > 0) != (b > 0)));
  }
}

template <class T>
T truncated_quotient(T a, T b) {
  if constexpr (is_float<T>) return std::trunc(a / b);
  return quotient(a, b);
}

// Integers are raised by squaring, which keeps all their bits.
template <class T>
T exact_power(T base, T exponent) {
  if constexpr (is_float<T>) {
    return std::pow(base, exponent);
  } else {
    const int64_t wide = base, times = exponent;
    if (times < 0) return static_cast<T>(wide != 1 && wide != -1 ? 0 : times & 1 ? wide : 1);
    uint64_t result = 1, square = wide;
    for (int64_t left = times; left; left >>= 1, square *= square) {
      if (left & 1) result *= square;
    }
    return static_cast<T>(result);
  }
}

// Right shifts keep the sign, and a count outside the width shifts everything out.
template <bool Left, class T>
T signed_shift(T a, T count) {
  const bool all = static_cast<uint64_t>(count) >= 8 * sizeof(T);
  if (Left) return all ? 0 : static_cast<T>(static_cast<uint64_t>(a) << count);
  return static_cast<T>(int64_t{a} >> (all ? 63 : count));
}

LT_BINARY(Modulo, OnNumbers<16>, modulo(a, b));
LT_BINARY(FloorDivide, OnNumbers<16>, floored_quotient(a, b));
LT_BINARY(TruncDivide, OnNumbers<16>, truncated_quotient(a, b));
LT_BINARY(ExactPower, OnNumbers<64>, exact_power(a, b));
LT_BINARY(ShiftUp, OnIntegers, signed_shift<true>(a, b));
LT_BINARY(ShiftDown, OnIntegers, signed_shift<false>(a, b));
LT_BINARY(Hypotenuse, OnFloats<32>, std::hypot(a, b));
LT_BINARY(CopySign, OnFloats<>, std::copysign(a, b));

LT_KERNEL_NAMED("modulo", dividing<Modulo>);
LT_KERNEL_NAMED("floor_divide", dividing<FloorDivide>);
LT_KERNEL_NAMED("trunc_divide", dividing<TruncDivide>);
LT_KERNEL_NAMED("exact_pow", binary<ExactPower>);
LT_KERNEL_NAMED("signed_lshift", binary<ShiftUp>);
LT_KERNEL_NAMED("signed_rshift", binary<ShiftDown>);
LT_KERNEL_NAMED("hypot", binary<Hypotenuse>);
LT_KERNEL_NAMED("copysign", binary<CopySign>);

void exact_pow_scalar(Tensor& out, const Tensor& x, double exponent) {
  static const auto of_floats = tuned<void(Tensor&, const Tensor&, double)>("pow_scalar");
  if (x.type >= LT_HALF) return of_floats(out, x, exponent);
  require(exponent >= 0, "Integers to negative integer powers are not allowed.");
  with_scalar<ExactPower>(out, x, exponent);
}
LT_KERNEL(exact_pow_scalar);

}  // namespace
}  // namespace lt::ops
