// A few rows times a transposed matrix, as in a linear layer's forward pass, for floats on AVX-512.
// Transposing the weights would cost a large part of such a product. So here a vector is four rows
// by four terms, which multiplies four neighbouring terms of the weights where they lie, and each
// sum is kept in four parts until the end. Include it from *.simd.cpp files only.
#pragma once

#include "ops/tiled_product.h"

#ifdef __AVX512F__

namespace lt::ops {
namespace {

class FewRowsProduct {
 public:
  static bool suits(const Product<float>& p) {
    return p.c.rows <= kMostRows && p.a.column_step == 1 && p.b.column_step != 1 &&
           2 * p.a.columns >= p.c.rows + 32;
  }

  explicit FewRowsProduct(const Product<float>& whole)
      : whole_(whole),
        groups_(parts_of(whole.c.rows, 4)),
        tiles_(parts_of(groups_, kMostGroups)),
        slabs_(parts_of(whole.a.columns, std::max<int64_t>(256, 2048 / groups_))),
        depth_(round_up(parts_of(whole.a.columns, slabs_), 16)),
        packed_(groups_ * 4 * depth_) {
    for (int64_t tile = 0; tile <= tiles_; ++tile)
      starts_[tile] = part_start(groups_, tiles_, tile);
  }

  void run() {
    const int64_t columns = whole_.c.columns, terms = whole_.a.columns;
    for (int64_t first = 0; first < terms; first += depth_) {
      const Product<float> p = whole_.terms(first, std::min(depth_, terms - first));
      pack_rows(p.a);
      for (int64_t left = 0; left < columns; left += 16) {
        ahead_.restart();
        if (left + 16 < columns)
          p.b.part(0, p.b.rows, left + 16, std::min<int64_t>(16, columns - left - 16))
              .list_in(ahead_);
        if (left % 64 == 0 && first == 0)
          p.c.part(0, p.c.rows, left, std::min<int64_t>(48, columns - left)).list_in(ahead_);
        multiply_columns(p, left);
      }
    }
  }

 private:
  using V = Vec<float>;
  static constexpr int kMostRows = 72, kMostGroups = 6;

  // Exchanges the quarters of four vectors, as a 4x4 transposition.
  LT_INLINE static void transpose_quarters(V (&v)[4]) {
    const V a = interleave<4, 8, 0>(v[0], v[1]), b = interleave<4, 8, 1>(v[0], v[1]);
    const V c = interleave<4, 8, 0>(v[2], v[3]), d = interleave<4, 8, 1>(v[2], v[3]);
    v[0] = interleave<8, 16, 0>(a, c), v[1] = interleave<8, 16, 0>(b, d);
    v[2] = interleave<8, 16, 1>(a, c), v[3] = interleave<8, 16, 1>(b, d);
  }

  // As [tile][four terms][group of rows][row][term], padded with zeros.
  void pack_rows(const Matrix<float> a) {
    for (int64_t group = 0, tile = 0; group < groups_; ++group) {
      if (group == starts_[tile + 1]) ++tile;
      const int64_t pitch = 16 * (starts_[tile + 1] - starts_[tile]);
      float* to = &packed_[4 * depth_ * starts_[tile] + 16 * (group - starts_[tile])];
      for (int64_t k = 0; k < a.columns; k += 16) {
        V rows[4];
        unrolled<4>([&](int r) LT_LAMBDA {
          rows[r] = 4 * group + r < a.rows
                        ? load_part(a.at(4 * group + r, k), std::min<int64_t>(16, a.columns - k))
                        : V{};
        });
        transpose_quarters(rows);
        unrolled<4>([&](int i) LT_LAMBDA { store(advance(to, pitch), rows[i]); });
      }
    }
  }

  // Sixteen columns of the result, or those that are left.
  void multiply_columns(const Product<float>& p, int64_t left) {
    const int64_t count = std::min<int64_t>(16, p.c.columns - left);
    ahead_.spread_over(tiles_ * p.b.rows);
    V sums[kMostRows / 4][4];
    for (int quarter = 0; quarter < 4; ++quarter) {
      const float* columns[4];
      for (int j = 0; j < 4; ++j)
        columns[j] = p.b.at(0, left + std::min<int64_t>(4 * quarter + j, count - 1));
      for (int64_t tile = 0; tile < tiles_; ++tile) {
        const int64_t group = starts_[tile], taken = starts_[tile + 1] - group;
        if (4 * quarter >= count) {
          for (int64_t i = group; i < group + taken; ++i) sums[i][quarter] = V{};
          continue;
        }
        with_constant<kMostGroups>(taken, [&](auto width) LT_LAMBDA {
          multiply_tile<decltype(width)::value>(&sums[group][quarter], &packed_[4 * depth_ * group],
                                                columns, p.b.rows);
        });
      }
    }
    const V bias = p.column_bias ? load_part(p.column_bias + left, count) : V{};
    const V alpha = broadcast(p.alpha), beta = broadcast(p.beta);
    const int64_t rows = p.c.rows, pitch = p.c.row_step;
    const float* const row_bias = p.row_bias;
    const bool adds = p.beta != 0;
    float* to = p.c.at(0, left);
    for (int64_t top = 0; top < rows; top += 4) {
      V(&values)[4] = sums[top / 4];
      transpose_quarters(values);
      unrolled<4>([&](int r) LT_LAMBDA {
        if (top + r >= rows) return;
        V value = fma(alpha, values[r], bias);
        if (row_bias) value += row_bias[top + r];
        if (adds) value = fma(beta, load_part(to, count), value);
        store_part(advance(to, pitch), value, count);
      });
    }
  }

  // Gives each of some groups of rows, four vectors apart, its sums with four columns.
  template <int Groups>
  [[gnu::noinline]] void multiply_tile(V* sums, const float* rows, const float* const (&columns)[4],
                                       int64_t depth) {
    V parts[Groups][4] = {};
    int64_t k = 0;
    const auto step = [&](int i, auto read) LT_LAMBDA {
      V terms[4];
      unrolled<4>([&](int j) LT_LAMBDA {
        terms[j] = _mm512_maskz_broadcast_f32x4(0xffff, read(columns[j] + k + 4 * i));
      });
      unrolled<Groups>([&](int g) LT_LAMBDA {
        V group = load(rows + 16 * (i * Groups + g));
        asm("" : "+v"(group));  // or it is loaded once for each column
        unrolled<4>([&](int j) LT_LAMBDA { parts[g][j] = fma(group, terms[j], parts[g][j]); });
      });
    };
    uintptr_t *run = ahead_.next, *const end = ahead_.end;
    const int64_t pause = ahead_.spacing >= 8 ? 16 : 0;
#pragma GCC unroll 1
    for (; k + 16 <= depth; k = opaque(k + 16), rows += 64 * Groups) {
      if (!(k & pause) && run < end) Ahead::fetch(*run++);
      unrolled<4>([&](int i) LT_LAMBDA {
        step(i, [](const float* at) LT_LAMBDA { return _mm_loadu_ps(at); });
      });
    }
    ahead_.next = run;
#pragma GCC unroll 1
    for (; k < depth; k += 4, rows += 16 * Groups) {
      const __mmask8 present = (1 << (depth - k)) - 1;
      step(0, [=](const float* at) LT_LAMBDA { return _mm_maskz_loadu_ps(present, at); });
    }
    unrolled<Groups>([&](int g) LT_LAMBDA {
      const V* p = parts[g];
      const V low = interleave<1, 4, 0>(p[0], p[1]) + interleave<1, 4, 1>(p[0], p[1]);
      const V high = interleave<1, 4, 0>(p[2], p[3]) + interleave<1, 4, 1>(p[2], p[3]);
      sums[4 * g] = interleave<2, 4, 0>(low, high) + interleave<2, 4, 1>(low, high);
    });
  }

  const Product<float> whole_;
  const int64_t groups_, tiles_, slabs_, depth_;
  int64_t starts_[kMostRows / 4 / kMostGroups + 1];  // each tile's first group
  const Scratch<float> packed_;
  Ahead ahead_;
};

}  // namespace
}  // namespace lt::ops

#endif
