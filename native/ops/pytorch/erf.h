// The error function on vectors. Include it from *.simd.cpp files only.
#pragma once

#include <cmath>

#include "core/simd_math.h"

namespace lt::ops {
namespace {

// Within 4e-7. The tail is formula 7.1.26 of Abramowitz and Stegun; near 0 it would lose relative
// accuracy, so the Taylor series takes over.
inline simd::Vec<float> vector_erf(simd::Vec<float> x) {
  const auto term = [](auto k) {
    constexpr int n = decltype(k)::value;
    constexpr double coefficient = 1.1283791670955126 / (simd::factorial(n) * (2 * n + 1));
    return static_cast<float>(coefficient);
  };
  const auto size = simd::abs(x), square = x * x, t = 1 / (1 + 0.3275911f * size);
  const auto inner = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
  const auto far = 1 - t * (0.254829592f + t * (-0.284496736f + t * inner)) * simd::exp(-square);
  return size < 1 ? x * simd::polynomial<0, 9>(-square, term) : x < 0 ? -far : far;
}

inline simd::Vec<double> vector_erf(simd::Vec<double> x) {
  for (int lane = 0; lane < simd::kLanes<double>; ++lane) x[lane] = std::erf(x[lane]);
  return x;
}

}  // namespace
}  // namespace lt::ops
