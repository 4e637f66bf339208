// The register tile at the heart of matrix products and convolutions, and transposition in
// registers. Include it from *.simd.cpp files only.
#pragma once

#include "core/simd.h"

namespace lt::simd {
namespace {

// Whether a part of a vector is loaded or stored by one instruction.
constexpr bool kMaskedMoves = LT_LEVEL == 2;

// A tile is kTileRows x kTileVectors accumulators, which leaves registers for one row of operands.
constexpr int kTileVectors = 2;
constexpr int kTileRows = kRegisters == 32 ? 8 : 6;

template <class T>
constexpr int kTileWidth = kTileVectors * kLanes<T>;

inline int64_t parts_of(int64_t count, int64_t size) { return (count + size - 1) / size; }
inline int64_t round_up(int64_t count, int64_t size) { return parts_of(count, size) * size; }

// `count` elements rounded up to an odd number of cache lines, a pitch that uses all the cache's
// sets.
template <class T>
int64_t odd_lines(int64_t count) {
  constexpr int64_t line = 64 / sizeof(T);
  return (parts_of(count, line) | 1) * line;
}

// Calls body(0), body(1), ... with compile-time constants, so that arrays stay in registers.
template <class Body, int... I>
LT_INLINE void unrolled(Body&& body, std::integer_sequence<int, I...>) {
  (body(std::integral_constant<int, I>{}), ...);
}

template <int Count, class Body>
LT_INLINE void unrolled(Body&& body) {
  unrolled(body, std::make_integer_sequence<int, Count>{});
}

// Calls body(n) with `count`, from 1 to Most, as a compile-time constant.
template <int Most, class Body>
LT_INLINE void with_constant(int64_t count, Body&& body) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, body);
  }
  body(std::integral_constant<int, Most>{});
}

// Cuts `count` rows into tiles, and calls body(first row, row count as a compile-time constant).
// Tiles of middling height are faster than a full one and a sliver, so the heights are evened out.
template <int Most, class Body>
LT_INLINE void for_tile_rows(int64_t count, Body&& body) {
  for (int64_t first = 0; first < count;) {
    const int64_t left = count - first;
    const int64_t rows = left > 2 * Most + 4 ? Most
                         : left > 2 * Most   ? (left + 2) / 3
                         : left > Most       ? (left + 1) / 2
                                             : left;
    with_constant<Most>(rows, [&](auto constant) { body(first, constant); });
    first += rows;
  }
}

template <class T, int Rows, int Vectors = kTileVectors>
struct Tile {
  Vec<T> sums[Rows][Vectors] = {};

  // For each k below `depth`: sums[r][v] += scalar(r, k) * vector(v, k).
  template <class Scalar, class Vector>
  LT_INLINE void accumulate(int64_t depth, Scalar scalar, Vector vector) {
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k) {
      Vec<T> operands[Vectors];
      unrolled<Vectors>([&](int v) LT_LAMBDA { operands[v] = vector(v, k); });
      unrolled<Rows>([&](int r) LT_LAMBDA {
        const Vec<T> factor = broadcast<T>(scalar(r, k));
        unrolled<Vectors>([&](int v)
                              LT_LAMBDA { sums[r][v] = fma(factor, operands[v], sums[r][v]); });
      });
    }
  }

  // Calls body(r, v, sum) for each accumulator.
  template <class Body>
  LT_INLINE void each(Body body) {
    unrolled<Rows>([&](int r) LT_LAMBDA {
      unrolled<Vectors>([&](int v) LT_LAMBDA { body(r, v, sums[r][v]); });
    });
  }
};

// The lanes of `a` and `b` that `pick(lane)` names, where those of `b` follow those of `a`.
template <class V, class Pick, int... I>
LT_INLINE V shuffle(V a, V b, Pick pick, std::integer_sequence<int, I...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, pick(I)...);
#else
  return __builtin_shuffle(a, b, Mask<V>{pick(I)...});
#endif
}

// One step of a transposition: interleaves blocks of `Block` lanes within groups of `Group` lanes.
template <int Block, int Group, int Half, class V>
LT_INLINE V interleave(V a, V b) {
  constexpr int lanes = kLanes<Element<V>>;
  constexpr auto pick = [](int i) {
    const int block = i % Group / Block;
    return i / Group * Group + Half * Group / 2 + block / 2 * Block + i % Block + block % 2 * lanes;
  };
  return shuffle(a, b, pick, std::make_integer_sequence<int, lanes>{});
}

// Transposes a square of kLanes<T> vectors. The steps follow the 16-byte groups in which CPUs
// shuffle.
template <class T, int Block = 1>
LT_INLINE void transpose(Vec<T> (&rows)[kLanes<T>]) {
  constexpr int lanes = kLanes<T>, narrow = 16 / sizeof(T);
  if constexpr (Block < lanes) {
    constexpr int group = std::max(narrow, 2 * Block);
    Vec<T> next[lanes];
    unrolled<lanes / 2>([&](int pair) LT_LAMBDA {
      const int first = pair / Block * 2 * Block, a = first + pair % Block, b = a + Block;
      const int low = Block < narrow ? first + pair % Block * 2 : a;
      next[low] = interleave<Block, group, 0>(rows[a], rows[b]);
      next[Block < narrow ? low + 1 : b] = interleave<Block, group, 1>(rows[a], rows[b]);
    });
    unrolled<lanes>([&](int i) LT_LAMBDA { rows[i] = next[i]; });
    transpose<T, 2 * Block>(rows);
  }
}

// to[c * to_pitch + r] = from[r * from_pitch + c], for `rows` x `columns` elements, at most a
// square. With `Pad`, whole vectors are written, ending in zeros.
template <bool Pad = false, class T>
LT_INLINE void transpose_block(T* to, int64_t to_pitch, const T* from, int64_t from_pitch,
                               int64_t rows = kLanes<T>, int64_t columns = kLanes<T>) {
  constexpr int lanes = kLanes<T>;
  Vec<T> square[lanes];
  if (rows >= lanes && columns >= lanes) {
    unrolled<lanes>([&](int r) LT_LAMBDA { square[r] = load(from + r * from_pitch); });
    transpose<T>(square);
    unrolled<lanes>([&](int c) LT_LAMBDA { store(to + c * to_pitch, square[c]); });
    return;
  }
  rows = std::min<int64_t>(rows, lanes);
  columns = std::min<int64_t>(columns, lanes);
  if constexpr (kMaskedMoves) {
    unrolled<lanes>([&](int r) LT_LAMBDA {
      square[r] = r < rows ? load_part(from + r * from_pitch, columns) : Vec<T>{};
    });
    transpose<T>(square);
    return unrolled<lanes>([&](int c) LT_LAMBDA {
      if (c < columns) store_part(to + c * to_pitch, square[c], Pad ? lanes : rows);
    });
  }
  for (int r = 0; r < lanes; ++r) {
    square[r] = r < rows ? load_part(from + r * from_pitch, columns) : Vec<T>{};
  }
  transpose<T>(square);
  for (int c = 0; c < columns; ++c) store_part(to + c * to_pitch, square[c], Pad ? lanes : rows);
}

}  // namespace
}  // namespace lt::simd
