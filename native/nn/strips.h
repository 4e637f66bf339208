// The shared loop of kernels that reduce a group of elements and then sweep it again, while it is
// still in cache: a softmax's row, or a channel of a batch. Include it from *.simd.cpp files only.
#pragma once

#include <array>
#include <tuple>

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
  // A result has mostly left the cache since it was last written.
  LT_INLINE void store(T* data, Vec<T> v) const {
    if (Full)
      __builtin_prefetch(
          reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(data + offset) + 2048));
    Full ? simd::store(data + offset, v) : store_part(data + offset, v, count);
  }
  // `v`, with 0 in the lanes beyond the row.
  LT_INLINE Vec<T> only(Vec<T> v) const {
    if constexpr (Full) return v;
    return first_lanes<T>(count) ? v : Vec<T>{};
  }
};

constexpr int kAdditionsInT = 32;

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
    constexpr int lanes = kLanes<T>;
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
        if (++additions >= kAdditionsInT) flush();
      }
      if (i + lanes <= end) {
        const auto a = f(Chunk<T, true>{i, lanes});
        for (size_t k = 0; k < N; ++k) recent[k] += a[k];
        i += lanes;
      }
      if (i < end) {
        const Chunk<T, false> at{i, end - i};
        const auto a = f(at);
        for (size_t k = 0; k < N; ++k) recent[k] += at.only(a[k]);
      }
      if (++additions >= kAdditionsInT) flush();
    }
    flush();
    for (size_t k = 0; s.one_group && k < N; ++k) totals[k] = simd::sum(totals[k]) - Totals<T>{};
    return totals;
  }

  template <class F>
  Vec<T> sum(F f) const {
    if (rows * row_length <= kAdditionsInT * kLanes<T>) {
      Vec<T> total{};
      each([&total, f](auto at) { total += at.only(f(at)); });
      return one_group ? broadcast(simd::sum(total)) : total;
    }
    return __builtin_convertvector(sums<1>([f](auto at) { return std::array{f(at)}; })[0], Vec<T>);
  }
};

// The cost to give for groups that must go in order, because they write to the same place.
constexpr int64_t kInOrder = 0;

inline int64_t group_grain(int64_t size, int64_t cost) {
  return cost == kInOrder ? INT64_MAX : grain_for(size * cost);
}

inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

// Runs a kernel on the columns of [block][row][column]. Walking down them in place would use a
// sliver of each page and, at power-of-two widths, one set of the cache; so a tile of columns is
// first copied, row by row, into strips that are contiguous.
template <class T, class... In>
class ColumnTiles {
 public:
  static constexpr int64_t kWidth = 256 / sizeof(T);

  ColumnTiles(int64_t rows, int64_t columns)
      : rows_(rows),
        columns_(columns),
        tile_size_(
            checked_product(rows + 1, std::min(kWidth, divide_up(columns, kLanes<T>) * kLanes<T>))),
        packed_(checked_product(tile_size_, 1 + sizeof...(In))) {}

  // Calls `body(strip, column, out, in...)` for the tile at `first`. `out` may be null.
  template <class Body>
  void run(int64_t block, int64_t first, const Body& body, T* out, const In*... in) const {
    const int64_t offset = block * rows_ * columns_ + first;
    const int64_t width = std::min(kWidth, columns_ - first);
    T* const result = packed_.data();
    T* next = result;
    const auto packed = [&](const T* from) {
      return pack(next += tile_size_, from + offset, width);
    };
    const std::tuple sources{packed(in)...};
    for (int64_t c = 0; c < width; c += kLanes<T>) {
      const auto strip = Strip<T>::columns(c * (rows_ + 1), rows_, kLanes<T>, width - c);
      std::apply([&](auto... from) { body(strip, first + c, out ? result : out, from...); },
                 sources);
    }
    if (!out) return;
    each_vector(width,
                [=](auto at, int64_t place) { at.store(out + offset, load(result + place)); });
  }

 private:
  const T* pack(T* to, const T* from, int64_t width) const {
    each_vector(width, [=](auto at, int64_t place) { store(to + place, at.load(from)); });
    return to;
  }

  // Calls `f(chunk, place)`, pairing the tile's vectors with their places in the strips. The spare
  // row keeps the strips in different sets of the cache.
  template <class F>
  void each_vector(int64_t width, F f) const {
    const int64_t rows = rows_, columns = columns_;
    for (int64_t r = 0; r < rows; ++r) {
      Strip<T>::row(r * columns, width).each([=](auto at) {
        f(at, (at.offset - r * columns) * (rows + 1) + r * kLanes<T>);
      });
    }
  }

  int64_t rows_, columns_, tile_size_;
  Scratch<T> packed_;
};

template <class T, class Body, class... In>
void for_each_column(const Around& shape, int64_t cost, const Body& body, T* out, const In*... in) {
  using Tiles = ColumnTiles<T, In...>;
  const int64_t per_block = divide_up(shape.inner, Tiles::kWidth);
  const int64_t grain = group_grain(shape.length * std::min(shape.inner, Tiles::kWidth), cost);
  parallel_for(shape.outer * per_block, grain, [&](int64_t begin, int64_t end) {
    const Tiles tiles(shape.length, shape.inner);
    for (int64_t t = begin; t < end; ++t) {
      tiles.run(t / per_block, t % per_block * Tiles::kWidth, body, out, in...);
    }
  });
}

// Calls `body(strip, out, in...)`, with threads, for the groups that run along the middle
// dimension. The pointers that it gets may be those of copies. It must write all of its strip of
// `out`.
template <class T, class Body, class... In>
void for_each_line(const Around& shape, int64_t cost, const Body& body, T* out, const In*... in) {
  if (shape.inner > 1) {
    const auto on_columns = [&](const Strip<T>& strip, int64_t, auto... data) {
      body(strip, data...);
    };
    return for_each_column(shape, cost, on_columns, out, in...);
  }
  parallel_for(shape.outer, group_grain(shape.length, cost), [&](int64_t begin, int64_t end) {
    for (int64_t r = begin; r < end; ++r) {
      body(Strip<T>::row(r * shape.length, shape.length), out, in...);
    }
  });
}

// The same as `body(strip, first, out, in...)`, for the groups that share an index of the middle
// dimension. `first` is that index for the strip's first group. `out` may be null.
template <class T, class Body, class... In>
void for_each_channel(Around shape, int64_t cost, const Body& body, T* out, const In*... in) {
  if (shape.inner == 1) {
    shape.inner = std::exchange(shape.length, std::exchange(shape.outer, 1));
    return for_each_column(shape, cost, body, out, in...);
  }
  const int64_t grain = group_grain(shape.outer * shape.inner, cost);
  parallel_for(shape.length, grain, [&](int64_t begin, int64_t end) {
    for (int64_t c = begin; c < end; ++c) {
      const int64_t step = shape.length * shape.inner;
      body(Strip<T>{c * shape.inner, shape.outer, step, shape.inner, true}, c, out, in...);
    }
  });
}

}  // namespace
}  // namespace lt::simd
