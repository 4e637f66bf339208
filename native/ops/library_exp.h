// The C library's exp of doubles, bit for bit, but on vectors.
//
// The library is within 0.511 ulp, so it gives the correctly rounded value unless the exact one
// lies near a midpoint. This finds the exact one as a sum of two doubles, and asks the library only
// for the lanes in doubt, about one in twenty (Ziv's strategy).
#pragma once

#include <cmath>

#include "core/simd_math.h"

namespace lt::simd {
namespace {

// Needs fused multiplication.
LT_INLINE Vec<double> rounded_exp(Vec<double> x, Mask<Vec<double>>& unsure) {
  using V = Vec<double>;
  using F = Format<double>;
  const V shifted = fma(x, broadcast(1.4426950408889634), broadcast(F::rounder));
  const V n = shifted - F::rounder;
  // x - n ln 2 = r + r_low
  const V rough = fma(n, broadcast(-F::ln2_high), x), r = fma(n, broadcast(-F::ln2_low), rough);
  const V r_low = fma(n, broadcast(-F::ln2_low), rough - r);
  // e^r = 1 + r + square + square * series = high + low, where each rounding error is kept.
  const V half = 0.5 * r, square = half * r, square_low = fma(half, r, -square);
  // Even and odd terms apart halve the chain of dependent steps.
  const auto terms = [square](auto first) LT_LAMBDA {
    return polynomial<0, 6>(2.0 * square, [](auto k) {
      constexpr double inverse = 2 / factorial(decltype(first)::value + 2 * decltype(k)::value);
      return inverse;
    });
  };
  const V series =
      r * fma(r, terms(std::integral_constant<int, 4>{}), terms(std::integral_constant<int, 3>{}));
  const V linear = 1.0 + r, high = linear + square, tail = square * series;
  const V sums_low = ((1.0 - linear) + r) + ((linear - high) + square);
  const V low =
      fma(square, series, sums_low + fma(square_low, 1.0 + series, r_low * (high + tail)));
  // The library's error, and six roundings of the tail.
  const V doubt = fma(high, broadcast(0.013 * 0x1p-52), abs(tail) * (6 * 0x1p-53));
  const V least = high + (low - doubt);
  unsure = ~((least == high + (low + doubt)) & (abs(x) < 700));
  return least * power_of_two<V>((Mask<V>)shifted - (Mask<V>)broadcast(F::rounder));
}

// to[i] = f(exp(sign * from[i])), where `f` takes vectors and scalars alike.
template <class F>
void map_through_exp(int64_t count, double* to, const double* from, double sign, F f) {
  int64_t i = 0;
#ifdef __FP_FAST_FMA
  // A call spills every vector register, so doubtful lanes keep their argument for a second pass.
  for (; i + 64 <= count; i += 64) {
    Mask<Vec<double>> doubts = {};
    for (int j = 0; j < 64; j += kLanes<double>) {
      Mask<Vec<double>> unsure;
      const Vec<double> x = load(from + i + j), value = f(rounded_exp(sign * x, unsure));
      store(to + i + j, unsure ? x : value);
      doubts |= unsure & (1 << (lane_numbers<int64_t>() + j));
    }
    for (uint64_t bits = fold(doubts, [](auto a, auto b) { return a | b; }); bits;
         bits &= bits - 1) {
      double& place = to[i + __builtin_ctzll(bits)];
      place = f(std::exp(sign * place));
    }
  }
#endif
  for (; i < count; ++i) to[i] = f(std::exp(sign * from[i]));
}

}  // namespace
}  // namespace lt::simd
