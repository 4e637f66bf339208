// The shared loop of kernels that reduce a group of elements and then sweep it again, while it is
// still in cache: a softmax's row, or a channel of a batch. Include it from *.simd.cpp files only.
#pragma once

#include <array>

#include "core/simd.h"

namespace lt::simd {
namespace {

// A vector's worth of positions, or fewer at the end of a row.
template <class T, bool Full>
struct Chunk {
  int64_t offset, count;

  LT_INLINE Vec<T> load(const T* data, T rest = 0) const {
    return Full ? simd::load(data + offset) : load_part(data + offset, count, rest);
  }
  LT_INLINE void store(T* data, Vec<T> v) const {
    Full ? simd::store(data + offset, v) : store_part(data + offset, v, count);
  }
};

// One double for each lane of a Vec<T>.
template <class T>
using Totals = Vec<double, kLanes<T>>;

// Evenly spaced rows of a contiguous tensor. Where a group's elements are neighbours, a strip is
// one group and reductions fold the lanes together. Otherwise it is a few groups side by side, one
// in each lane. The callbacks take a Chunk, and should capture by value.
template <class T>
struct Strip {
  int64_t offset, rows, row_step, row_length;
  bool one_group;

  static Strip row(int64_t offset, int64_t length) { return {offset, 1, 0, length, true}; }

  // The groups that start at `offset`, of which `left` remain.
  static Strip columns(int64_t offset, int64_t rows, int64_t row_step, int64_t left) {
    return {offset, rows, row_step, std::min<int64_t>(left, kLanes<T>), false};
  }

  int group_count() const { return one_group ? 1 : static_cast<int>(row_length); }

  // A vector whose lanes hold `value(g)` for their group g.
  template <class F>
  Vec<T> per_group(F value) const {
    Vec<T> v = broadcast(static_cast<T>(value(0)));
    for (int g = 1; g < group_count(); ++g) v[g] = static_cast<T>(value(g));
    return v;
  }

  template <class F>
  [[gnu::flatten]] void each(F f) const {
    const Strip s = *this;
    for (int64_t r = 0; r < s.rows; ++r) {
      int64_t i = s.offset + r * s.row_step;
      const int64_t end = i + s.row_length;
      for (; i + kLanes<T> <= end; i += kLanes<T>) f(Chunk<T, true>{i, kLanes<T>});
      if (i < end) f(Chunk<T, false>{i, end - i});
    }
  }

  // Each group's greatest element, NaN aside.
  Vec<T> maximum(const T* data) const {
    constexpr T lowest = -std::numeric_limits<T>::infinity();
    Vec<T> best = broadcast(lowest);
    each([&best, data](auto at) { best = max(at.load(data, lowest), best); });
    return one_group ? broadcast(fold(best, [](auto a, auto b) { return a > b ? a : b; })) : best;
  }

  // Each group's sums of the N vectors that `f` returns. A lane adds a few dozen terms in T before
  // they move to a double, so the rounding error does not grow with the size of the group.
  template <size_t N, class F>
  [[gnu::flatten]] std::array<Totals<T>, N> sums(F f) const {
    constexpr int lanes = kLanes<T>, kAdditionsInT = 32;
    const Strip s = *this;
    std::array<Totals<T>, N> totals{};
    std::array<Vec<T>, N> recent{};
    int additions = 0;
    const auto flush = [&] {
      for (size_t k = 0; k < N; ++k) totals[k] += __builtin_convertvector(recent[k], Totals<T>);
      recent = {};
      additions = 0;
    };
    for (int64_t r = 0; r < s.rows; ++r) {
      int64_t i = s.offset + r * s.row_step;
      const int64_t end = i + s.row_length;
      for (; i + 2 * lanes <= end; i += 2 * lanes) {
        const auto a = f(Chunk<T, true>{i, lanes}), b = f(Chunk<T, true>{i + lanes, lanes});
        for (size_t k = 0; k < N; ++k) recent[k] += a[k] + b[k];
        if (++additions == kAdditionsInT) flush();
      }
      for (; i < end; i += lanes) {
        const int64_t count = std::min<int64_t>(lanes, end - i);
        const auto a = f(Chunk<T, false>{i, count});
        for (size_t k = 0; k < N; ++k) recent[k] += first_lanes<T>(count) ? a[k] : Vec<T>{};
        if (++additions == kAdditionsInT) flush();
      }
    }
    flush();
    for (size_t k = 0; s.one_group && k < N; ++k) totals[k] = simd::sum(totals[k]) - Totals<T>{};
    return totals;
  }

  template <class F>
  Vec<T> sum(F f) const {
    return __builtin_convertvector(sums<1>([f](auto at) { return std::array{f(at)}; })[0], Vec<T>);
  }
};

inline int64_t vectors_for(int64_t count, int lanes) { return (count + lanes - 1) / lanes; }

// Calls `body(strip)`, with threads, for the groups that run along the middle dimension.
template <class T, class Body>
void for_each_line(const Around& shape, int64_t cost, const Body& body) {
  const int64_t per_block = vectors_for(shape.inner, kLanes<T>);
  const int64_t size = shape.length * std::min<int64_t>(shape.inner, kLanes<T>);
  parallel_for(shape.outer * per_block, grain_for(size * cost), [&](int64_t begin, int64_t end) {
    for (int64_t s = begin; s < end; ++s) {
      if (shape.inner == 1) {
        body(Strip<T>::row(s * shape.length, shape.length));
      } else {
        const int64_t column = s % per_block * kLanes<T>;
        const int64_t offset = s / per_block * shape.length * shape.inner + column;
        body(Strip<T>::columns(offset, shape.length, shape.inner, shape.inner - column));
      }
    }
  });
}

// Calls `body(strip, first)`, with threads, for the groups that share an index of the middle
// dimension. `first` is that index for the strip's first group.
template <class T, class Body>
void for_each_channel(const Around& shape, int64_t cost, const Body& body) {
  const int width = shape.inner == 1 ? kLanes<T> : 1;
  const int64_t grain = grain_for(shape.outer * shape.inner * width * cost);
  const int64_t step = shape.length * shape.inner;
  parallel_for(vectors_for(shape.length, width), grain, [&](int64_t begin, int64_t end) {
    for (int64_t c = begin * width; c < end * width; c += width) {
      body(shape.inner == 1 ? Strip<T>::columns(c, shape.outer, step, shape.length - c)
                            : Strip<T>{c * shape.inner, shape.outer, step, shape.inner, true},
           c);
    }
  });
}

}  // namespace
}  // namespace lt::simd
