// The one SIMD layer, over compiler vector extensions. Include it from *.simd.cpp files only.
// A Vec<T> has the usual operators; comparisons give masks for `mask ? a : b`.
#pragma once

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "core/kernel.h"
#include "core/loop.h"

// Unnamed, so that the linker never merges one level's code with another's.
namespace lt::simd {
namespace {

constexpr int kBytes = 16 << LT_LEVEL;
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

template <class T, int Lanes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <class T>
constexpr int kLanes = kBytes / sizeof(T);

template <class T, int Lanes = kLanes<T>>
using Vec = typename VectorOf<T, Lanes>::type;

template <class V>
using Element = std::decay_t<decltype(std::declval<V>()[0])>;

// What comparing two V gives: signed integers of the same width.
template <class V>
using Mask = decltype(std::declval<V>() < std::declval<V>());

#define LT_INLINE [[gnu::always_inline]] inline
#define LT_LAMBDA __attribute__((always_inline))

template <class T>
LT_INLINE Vec<T> broadcast(T value) {
  return value - Vec<T>{};  // subtracting zero keeps the sign of a zero
}

template <class T>
LT_INLINE Vec<T> load(const T* from) {
  Vec<T> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class T>
LT_INLINE void store(T* to, Vec<T> v) {
  std::memcpy(to, &v, sizeof v);
}

// 0, 1, 2, ...
template <class T>
LT_INLINE Vec<T> lane_numbers() {
  Vec<T> v;
  for (int i = 0; i < kLanes<T>; ++i) v[i] = static_cast<T>(i);
  return v;
}

// A mask of the first `count` lanes.
template <class T>
LT_INLINE Mask<Vec<T>> first_lanes(int64_t count) {
  using I = Element<Mask<Vec<T>>>;
  return lane_numbers<I>() < static_cast<I>(count);
}

// Reads `count` elements, at most a vector's worth; the other lanes hold `rest`.
template <class T>
LT_INLINE Vec<T> load_part(const T* from, int64_t count, T rest = 0) {
#if defined(__AVX512F__)
  const auto lanes = (1u << count) - 1;
  if constexpr (std::is_same_v<T, float>) return _mm512_mask_loadu_ps(broadcast(rest), lanes, from);
  if constexpr (std::is_same_v<T, double>)
    return _mm512_mask_loadu_pd(broadcast(rest), lanes, from);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<T, float>) {
    const auto lanes = first_lanes<T>(count);
    return lanes ? Vec<T>(_mm256_maskload_ps(from, (__m256i)lanes)) : broadcast(rest);
  }
  if constexpr (std::is_same_v<T, double>) {
    const auto lanes = first_lanes<T>(count);
    return lanes ? Vec<T>(_mm256_maskload_pd(from, (__m256i)lanes)) : broadcast(rest);
  }
#endif
  Vec<T> v = broadcast(rest);
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i < count) v[i] = from[i];
  }
  return v;
}

template <class T>
LT_INLINE void store_part(T* to, Vec<T> v, int64_t count) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<T, float>) return _mm512_mask_storeu_ps(to, (1u << count) - 1, v);
  if constexpr (std::is_same_v<T, double>) return _mm512_mask_storeu_pd(to, (1u << count) - 1, v);
#endif
  T lanes[kLanes<T>];
  store(lanes, v);
  // One fixed-size move per set bit: AVX2's masked stores are slow on AMD.
  int done = 0;
#pragma GCC unroll 8
  for (int n = kLanes<T>; n > 0; n /= 2) {
    if (!(count & n)) continue;
    std::memcpy(to + done, lanes + done, n * sizeof(T));
    done += n;
  }
}

// kLanes<Wide> elements, each converted to Wide.
template <class Wide, class T>
LT_INLINE Vec<Wide> load_as(const T* from) {
  if constexpr (std::is_same_v<T, float> && std::is_same_v<Wide, double>) {
#if defined(__AVX512F__)
    return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#endif
  }
  Vec<T, kLanes<Wide>> narrow;
  std::memcpy(&narrow, from, sizeof narrow);
  return __builtin_convertvector(narrow, Vec<Wide>);
}

// a * b + c, with one rounding where the CPU can. Nothing else is ever fused.
template <class V>
LT_INLINE V fma(V a, V b, V c) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<V, Vec<float>>) return _mm512_fmadd_ps(a, b, c);
  if constexpr (std::is_same_v<V, Vec<double>>) return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<V, Vec<float>>) return _mm256_fmadd_ps(a, b, c);
  if constexpr (std::is_same_v<V, Vec<double>>) return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
  if constexpr (std::is_same_v<V, Vec<float>>) return vfmaq_f32(c, a, b);
  if constexpr (std::is_same_v<V, Vec<double>>) return vfmaq_f64(c, a, b);
#endif
  return a * b + c;
}

// Both return `b` if either is NaN.
template <class V>
LT_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

template <class V>
LT_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
LT_INLINE V abs(V v) {
  return (V)((Mask<V>)v & std::numeric_limits<Element<Mask<V>>>::max());
}

template <class V>
LT_INLINE V sqrt(V v) {
  for (int i = 0; i < kLanes<Element<V>>; ++i) v[i] = __builtin_sqrt(v[i]);
  return v;
}

// Combines the lanes pairwise with `f`.
template <class V, class F>
LT_INLINE Element<V> fold(V v, F f) {
  constexpr int lanes = sizeof(V) / sizeof(Element<V>);
  if constexpr (lanes == 2) {
    return f(v[0], v[1]);
  } else {
    Vec<Element<V>, lanes / 2> halves[2];
    std::memcpy(halves, &v, sizeof v);
    return fold(f(halves[0], halves[1]), f);
  }
}

template <class V>
LT_INLINE Element<V> sum(V v) {
  return fold(v, [](auto a, auto b) { return a + b; });
}

template <class M>
LT_INLINE bool any(M mask) {
  return fold(mask, [](auto a, auto b) { return a | b; }) != 0;
}

// A bit for each lane of a mask of 32-bit lanes, the first lowest.
template <class M>
LT_INLINE uint32_t lane_bits(M mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(__m512i(mask));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(__m256(mask));
#else
  return sum(mask & (1 << lane_numbers<int32_t>()));
#endif
}

// to[i] = f(from[i]...) over one run, where `f` takes and returns vectors.
template <class T, class F, class... In>
LT_INLINE void map_run(int64_t count, F f, T* to, const In*... from) {
  int64_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) store(to + i, f(load(from + i)...));
  if (i < count) store_part(to + i, f(load_part(from + i, count - i)...), count - i);
}

// Like lt::map, for tensors of one type and an `f` written on vectors.
template <class T, class F, class... In>
void map(int64_t grain, const F& f, const Tensor& out, const In&... in) {
  const auto body = [f](int64_t count, T* to, const auto*... from)
                        LT_LAMBDA { map_run(count, f, to, from...); };
  map_runs<T, std::conditional_t<true, T, In>...>(
      grain, [&](auto... run) { write_run(body, out, run...); }, out, in...);
}

// The sum of f(from[i]...) over one run, computed in Wide. `f` takes vectors and scalars alike.
template <class Wide, class F, class... In>
LT_INLINE Wide sum_run(int64_t count, F f, const In*... from) {
  constexpr int lanes = kLanes<Wide>;
  Vec<Wide> totals[4] = {};
  int64_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    for (int k = 0; k < 4; ++k) totals[k] += f(load_as<Wide>(from + i + k * lanes)...);
  }
  for (; i + lanes <= count; i += lanes) totals[0] += f(load_as<Wide>(from + i)...);
  Wide total = sum((totals[0] + totals[1]) + (totals[2] + totals[3]));
  for (; i < count; ++i) total += f(static_cast<Wide>(from[i])...);
  return total;
}

}  // namespace
}  // namespace lt::simd
