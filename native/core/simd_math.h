// Elementary functions on vectors of float or double. Each reduces its argument to a short interval
// and sums a Taylor series there, cut where the next term is below the rounding error.
// Error bounds: exp 1.1 ulp, log 1 ulp, tanh 3 ulp, sigmoid 3 ulp. A sigmoid that should be
// subnormal may be 0. tests/kernels/test_simd_math.py checks them.
#pragma once

#include "core/simd.h"

namespace lt::simd {
namespace {

template <class T>
struct Format {
  static constexpr bool single = sizeof(T) == 4;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  // Adding this rounds to an integer, which is then in the low bits of the sum.
  static constexpr T rounder = single ? 0x1.8p23 : 0x1.8p52;
  // ln 2 in two parts; the first is short enough to be multiplied by an exponent exactly.
  static constexpr T ln2_high = single ? 0x1.62ep-1 : 0x1.62e42feep-1;
  static constexpr T ln2_low = single ? 0x1.0bfbe8p-15 : 0x1.a39ef35793c76p-33;
};

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// coefficient(First) + coefficient(First + 1) x + ... + coefficient(Last) x^(Last - First)
template <int First, int Last, class V, class Coefficient>
LT_INLINE V polynomial(V x, Coefficient coefficient) {
  const V term =
      broadcast(static_cast<Element<V>>(coefficient(std::integral_constant<int, First>{})));
  if constexpr (First == Last) {
    return term;
  } else {
    return fma(polynomial<First + 1, Last>(x, coefficient), x, term);
  }
}

template <class V>
LT_INLINE V power_of_two(Mask<V> exponent) {
  using F = Format<Element<V>>;
  return (V)((exponent + F::bias) << F::fraction_bits);
}

// Splits e^x into 2^exponent * (1 + result), with |result| < 0.42.
template <class V>
LT_INLINE V reduced_expm1(V x, Mask<V>& exponent) {
  using T = Element<V>;
  using F = Format<T>;
  const V shifted = fma(x, broadcast(T(1.4426950408889634)), broadcast(F::rounder));
  const V n = shifted - F::rounder;
  exponent = (Mask<V>)shifted - (Mask<V>)broadcast(F::rounder);
  const V r = fma(n, broadcast(-F::ln2_low), fma(n, broadcast(-F::ln2_high), x));
  constexpr int last = F::single ? 7 : 13;
  const V tail = polynomial<2, last>(r, [](auto k) {
    constexpr double inverse = 1 / factorial(decltype(k)::value);
    return inverse;
  });
  return fma(r * r, tail, r);
}

template <class V>
LT_INLINE V exp(V x) {
  using T = Element<V>;
  const V limit = broadcast(T(Format<T>::single ? 110 : 750));
  Mask<V> exponent;
  const V fraction = reduced_expm1(min(limit, max(-limit, x)), exponent);
  // Two factors reach the subnormals and infinity, which one could not.
  const Mask<V> half = exponent >> 1;
  return (fraction + T(1)) * power_of_two<V>(half) * power_of_two<V>(exponent - half);
}

template <class V>
LT_INLINE V tanh(V x) {
  using T = Element<V>;
  const V magnitude = abs(x);
  Mask<V> exponent;
  const V fraction = reduced_expm1(T(2) * min(broadcast(T(20)), magnitude), exponent);
  const V scale = power_of_two<V>(exponent);
  const V expm1 = fma(scale, fraction, scale - T(1));
  const Mask<V> sign = (Mask<V>)x ^ (Mask<V>)magnitude;
  return (V)((Mask<V>)(expm1 / (expm1 + T(2))) | sign);
}

template <class V>
LT_INLINE V sigmoid(V x) {
  return Element<V>(1) / (Element<V>(1) + exp(-x));
}

template <class V>
LT_INLINE V log(V x) {
  using T = Element<V>;
  using F = Format<T>;
  using Limits = std::numeric_limits<T>;
  const Mask<V> subnormal = x < Limits::min();
  const V normal = subnormal ? x * T(0x1p60) : x;
  // normal = 2^exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const Mask<V> lowest = (Mask<V>)broadcast(T(0.7071067811865476));
  const Mask<V> exponent = ((Mask<V>)normal - lowest) >> F::fraction_bits;
  const V f = (V)((Mask<V>)normal - (exponent << F::fraction_bits)) - T(1);
  const V n = (V)(exponent - (subnormal & 60) + (Mask<V>)broadcast(F::rounder)) - F::rounder;
  // log(1 + f) = 2 atanh(s), arranged so that the exact f carries most of the value.
  const V s = f / (f + T(2)), z = s * s, half_square = T(0.5) * f * f;
  constexpr int last = F::single ? 4 : 10;
  const V tail = z * polynomial<1, last>(z, [](int k) { return 2.0 / (2 * k + 1); });
  const V small = fma(s, half_square + tail, n * F::ln2_low) - half_square;
  const V result = fma(n, broadcast(F::ln2_high), small + f);
  const V outside = x == 0  ? broadcast(-Limits::infinity())
                    : x < 0 ? broadcast(Limits::quiet_NaN())
                            : x;
  return (x > 0) & (x < Limits::infinity()) ? result : outside;
}

}  // namespace
}  // namespace lt::simd
