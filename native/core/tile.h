// The register tile at the heart of matrix products and convolutions, and transposition in
// registers. Include it from *.simd.cpp files only.
#pragma once

#include "core/ahead.h"

namespace lt::simd {
namespace {

// Whether a part of a vector is loaded or stored by one instruction.
constexpr bool kMaskedMoves = LT_LEVEL == 2;

// A tile is up to kTileVectors accumulators wide, and as high as leaves registers for a row of
// operands. The widest loads least for each multiplication.
constexpr int kTileVectors = kRegisters / 8;
constexpr int kTallestTile = 8;
constexpr int tile_rows(int vectors) { return vectors < kTileVectors ? kTallestTile : 6; }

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

// A value that the compiler must keep in a register and take as it is. Left to itself, it gives
// each of the places that unrolled code visits a variable, and those are far more than the
// registers.
template <class T>
LT_INLINE T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// Returns `pointer`, and moves it on.
template <class T>
LT_INLINE T* advance(T*& pointer, int64_t step) {
  return std::exchange(pointer, opaque(pointer + step));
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

// The height of the next tile, with `left` rows to go. Tiles of middling height are faster than a
// full one and a sliver, so the last heights are evened out.
inline int64_t next_tile_rows(int64_t left, int64_t most) {
  return left > 3 * most   ? most
         : left > 2 * most ? (left + 2) / 3
         : left > most     ? (left + 1) / 2
                           : left;
}

// Calls body(rows, vectors) with both as compile-time constants.
template <class Body>
LT_INLINE void with_tile_shape(int64_t rows, int64_t vectors, Body&& body) {
  with_constant<kTileVectors>(vectors, [&](auto width) LT_LAMBDA {
    with_constant<tile_rows(decltype(width)::value)>(
        rows, [&](auto height) LT_LAMBDA { body(height, width); });
  });
}

// Cuts `count` rows into tiles, and calls body(first row, rows, vectors), the last two as
// constants.
template <class Body>
LT_INLINE void for_tile_rows(int64_t count, int64_t vectors, Body&& body) {
  for (int64_t first = 0, rows; first < count; first += rows) {
    rows = next_tile_rows(count - first, tile_rows(vectors));
    with_tile_shape(rows, vectors,
                    [&](auto height, auto width) LT_LAMBDA { body(first, height, width); });
  }
}

// Cuts a row of vectors into panels of near-equal width, each at most a tile wide.
struct Panels {
  explicit Panels(int64_t vectors)
      : count(parts_of(vectors, kTileVectors)),
        narrow(count ? vectors / count : 0),
        wider(vectors - narrow * count) {}

  int64_t start(int64_t panel) const { return narrow * panel + std::min(panel, wider); }
  int64_t vectors(int64_t panel) const { return narrow + (panel < wider); }

  int64_t count, narrow, wider;
};

template <class T, int Rows, int Vectors>
struct Tile {
  Vec<T> sums[Rows][Vectors] = {};

  // sums[r][v] += scalar(r) * vector(v)
  template <class Scalar, class Vector>
  LT_INLINE void add(Scalar scalar, Vector vector) {
    Vec<T> operands[Vectors];
    unrolled<Vectors>([&](int v) LT_LAMBDA { operands[v] = vector(v); });
    unrolled<Rows>([&](int r) LT_LAMBDA {
      const Vec<T> factor = broadcast<T>(scalar(r));
      unrolled<Vectors>([&](int v)
                            LT_LAMBDA { sums[r][v] = fma(factor, operands[v], sums[r][v]); });
    });
  }

  // For each k below `depth`: sums[r][v] += scalar(r, k) * vector(v, k).
  template <class Scalar, class Vector>
  LT_INLINE void accumulate(int64_t depth, Scalar scalar, Vector vector) {
#pragma GCC unroll 1
    for (int64_t k = 0; k < depth; ++k) {
      add([&](int r) LT_LAMBDA { return scalar(r, k); },
          [&](int v) LT_LAMBDA { return vector(v, k); });
    }
  }

  // The same for a[r * a_row + k * a_step] and the vectors at b + k * b_step, fetching meanwhile.
  // `depth` and `b_step` are positive.
  LT_INLINE void accumulate(int64_t depth, const T* a, int64_t a_row, int64_t a_step, const T* b,
                            int64_t b_step, Ahead& ahead) {
    accumulate(depth, [=](int r) LT_LAMBDA { return a + r * a_row; }, a_step, b, b_step, ahead);
  }

  // Row r of the scalars starts at `start(r)`.
  template <class Start>
  LT_INLINE void accumulate(int64_t depth, Start start, int64_t a_step, const T* b, int64_t b_step,
                            Ahead& ahead) {
    // Scalar arithmetic takes turns on the ports that multiply, so a step has just two additions.
    const T* rows[Rows];
    unrolled<Rows>([&](int r) LT_LAMBDA { rows[r] = opaque(start(r)); });
    int64_t at = 0;
    const auto step = [&]() LT_LAMBDA {
      add([&](int r) LT_LAMBDA { return rows[r][at]; },
          [&](int v) LT_LAMBDA { return load(b + v * kLanes<T>); });
      at = opaque(at + a_step), b = opaque(b + b_step);
    };
    const T* const last = b + depth * b_step;
    if (ahead.size() > 0) {
      const int64_t stretch = ahead.spacing * b_step;
      uintptr_t* run = ahead.next;
      do {
        Ahead::fetch(*run++);
        const T* const stop = last - b > stretch ? b + stretch : last;
#pragma GCC unroll 1
        do step();
        while (b != stop);
      } while (b != last && run != ahead.end);
      ahead.next = run;
    }
#pragma GCC unroll 1
    while (b != last) step();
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

// Reads `rows` x `columns` elements, at most a square. The other lanes hold `rest`.
template <class T>
LT_INLINE void load_square(Vec<T> (&square)[kLanes<T>], const T* from, int64_t pitch, int64_t rows,
                           int64_t columns, T rest = 0) {
  constexpr int lanes = kLanes<T>;
  if (rows >= lanes && columns >= lanes) {
    return unrolled<lanes>([&](int r) LT_LAMBDA { square[r] = load(advance(from, pitch)); });
  }
  columns = std::min<int64_t>(columns, lanes);
  const auto read = [&](int r) LT_LAMBDA {
    square[r] = r < rows ? load_part(advance(from, pitch), columns, rest) : broadcast(rest);
  };
  if constexpr (kMaskedMoves) return unrolled<lanes>(read);
  for (int r = 0; r < lanes; ++r) read(r);
}

// Writes `rows` x `columns` elements, at most a square.
template <class T>
LT_INLINE void store_square(T* to, int64_t pitch, const Vec<T> (&square)[kLanes<T>], int64_t rows,
                            int64_t columns) {
  constexpr int lanes = kLanes<T>;
  if (rows >= lanes && columns >= lanes) {
    return unrolled<lanes>([&](int r) LT_LAMBDA { store(advance(to, pitch), square[r]); });
  }
  columns = std::min<int64_t>(columns, lanes);
  const auto write = [&](int r) LT_LAMBDA {
    if (r < rows) store_part(advance(to, pitch), square[r], columns);
  };
  if constexpr (kMaskedMoves) return unrolled<lanes>(write);
  for (int r = 0; r < lanes; ++r) write(r);
}

// to[c * to_pitch + r] = from[r * from_pitch + c], for `rows` x `columns` elements, at most a
// square. With `Pad`, whole vectors are written, ending in zeros.
template <bool Pad = false, class T>
LT_INLINE void transpose_block(T* to, int64_t to_pitch, const T* from, int64_t from_pitch,
                               int64_t rows = kLanes<T>, int64_t columns = kLanes<T>) {
  Vec<T> square[kLanes<T>];
  load_square(square, from, from_pitch, rows, columns);
  transpose<T>(square);
  store_square(to, to_pitch, square, columns, Pad ? kLanes<T> : rows);
}

}  // namespace
}  // namespace lt::simd
