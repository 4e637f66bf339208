// Writing a result that is too large for the cache. An ordinary store first reads its line from
// memory, and a streaming store does not, which saves a quarter of the traffic of `c = a + b`.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/tensor.h"

namespace lt {

// Whether `bytes` are more than the last-level cache holds.
bool overflows_cache(int64_t bytes);

#ifdef __AVX2__

template <class Body, class Out, class... In>
[[gnu::noinline]] void stream_run(const Body body, int64_t count, Out* to, const In*... from) {
  constexpr int64_t kLine = 64 / sizeof(Out);
  const auto ordinarily = [&](int64_t i, int64_t n)
                              __attribute__((noinline)) { Body{body}(n, to + i, from + i...); };
  int64_t i = -reinterpret_cast<uintptr_t>(to) % 64 / sizeof(Out);
  ordinarily(0, i);
  for (; i + kLine <= count; i += kLine) {
    alignas(64) Out line[kLine];
    body(kLine, line, from + i...);
#ifdef __AVX512F__
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + i), _mm512_load_si512(line));
#else
    const auto* halves = reinterpret_cast<const __m256i*>(line);
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i), halves[0]);
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i) + 1, halves[1]);
#endif
  }
  _mm_sfence();
  ordinarily(i, count - i);
}

#endif

// Calls `body(count, to, from...)`, which writes a run of `result`, or does the same with streaming
// stores. Only floating-point maps get the second loop, since it is compiled for each.
template <class Body, class Out, class... In>
[[gnu::always_inline]] inline void write_run(const Body& body,
                                             [[maybe_unused]] const Tensor& result, int64_t count,
                                             Out* to, const In*... from) {
#ifdef __AVX2__
  if constexpr (std::is_floating_point_v<Out> && (std::is_same_v<Out, In> && ...)) {
    constexpr int64_t kShortest = 1 << 12;
    if (count >= kShortest && ((to != from) && ...) &&
        reinterpret_cast<uintptr_t>(to) % sizeof(Out) == 0 &&
        overflows_cache(result.numel() * sizeof(Out) * (1 + sizeof...(In)))) {
      return stream_run(body, count, to, from...);
    }
  }
#endif
  body(count, to, from...);
}

}  // namespace lt
