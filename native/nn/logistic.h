// log(1 + e^x) on vectors, for the activations and losses that are built on it.
#pragma once

#include "core/simd_math.h"

namespace lt::simd {
namespace {

// It never overflows, and keeps its relative accuracy where the result is tiny.
template <class V>
LT_INLINE V softplus(V x) {
  using T = Element<V>;
  const V small = exp(-abs(x)), rounded = small + T(1);
  // The second term restores what rounding 1 + small lost.
  return max(V{}, x) + (log(rounded) + (small - (rounded - T(1))) / rounded);
}

}  // namespace
}  // namespace lt::simd
