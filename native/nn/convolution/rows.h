// Moves rows of an image to and from a dense copy. Short rows are common, where a call to memcpy
// costs more than the copy, and so is a stride of 2.
#pragma once

#include "core/tile.h"

namespace lt::simd {
namespace {

template <class T>
LT_INLINE void copy_row(T* to, const T* from, int64_t count) {
  if (count < kLanes<T>) {
    if constexpr (kMaskedMoves) return store_part(to, load_part(from, count), count);
    for (int i = 0; i < kLanes<T> - 1; ++i) {
      if (i < count) to[i] = from[i];
    }
    return;
  }
  for (int64_t i = 0; i + kLanes<T> < count; i += kLanes<T>) {
    store(to + i, load(from + i));
    asm("");  // keeps the compiler from turning the loop back into that call
  }
  store(to + count - kLanes<T>, load(from + count - kLanes<T>));
}

template <class V>
LT_INLINE V evens(V a, V b) {
  constexpr auto order = std::make_integer_sequence<int, kLanes<Element<V>>>{};
  return shuffle(a, b, [](int lane) { return 2 * lane; }, order);
}

// from[0], from[2], ..., for up to a vector's worth. The other lanes hold 0.
template <class T>
LT_INLINE Vec<T> load_evens(const T* from, int64_t count) {
  const int64_t span = 2 * count - 1, low = std::min<int64_t>(span, kLanes<T>);
  return evens(load_part(from, low), load_part(from + low, span - low));
}

// to[i] = from[i * stride]
template <class T>
LT_INLINE void gather_row(T* __restrict to, const T* from, int64_t count, int64_t stride) {
  constexpr int lanes = kLanes<T>;
  if (stride == 1) return copy_row(to, from, count);
  int64_t i = 0;
  if (stride == 2) {
    for (; i + lanes < count; i += lanes)
      store(to + i, evens(load(from + 2 * i), load(from + 2 * i + lanes)));
    if constexpr (kMaskedMoves)
      return store_part(to + i, load_evens(from + 2 * i, count - i), count - i);
  }
  for (; i < count; ++i) to[i] = from[i * stride];
}

// to[i * stride] += from[i]
template <class T>
LT_INLINE void add_to_row(T* __restrict to, const T* from, int64_t count, int64_t stride) {
  constexpr int lanes = kLanes<T>;
  const auto add = [](T* place, Vec<T> values, int64_t n)
                       LT_LAMBDA { store_part(place, load_part(place, n) + values, n); };
  int64_t i = 0;
  if (stride == 1) {
    for (; i + lanes <= count; i += lanes) store(to + i, load(to + i) + load(from + i));
    if constexpr (kMaskedMoves) return add(to + i, load_part(from + i, count - i), count - i);
  } else if (stride == 2 && kMaskedMoves) {
    for (; i < count; i += lanes / 2) {
      const int64_t n = std::min<int64_t>(count - i, lanes / 2);
      add(to + 2 * i, interleave<1, lanes, 0>(load_part(from + i, n), Vec<T>{}), 2 * n - 1);
    }
  }
  for (; i < count; ++i) to[i * stride] += from[i];
}

}  // namespace
}  // namespace lt::simd
