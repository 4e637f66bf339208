// The transforms of Winograd's F(4x4, 3x3), on the points 0, 1, -1, 2, -2 and infinity (Lavin and
// Gray, "Fast Algorithms for Convolutional Neural Networks", 2015):
//
//   outputs = A' [(G weights G') * (B' inputs B)] A
//
// Each struct is one matrix, applied to a column of vectors. The lanes are channels.
#pragma once

#include "core/tile.h"

namespace lt::simd {
namespace {

template <class V>
LT_INLINE V scaled_add(double factor, V a, V b) {
  return fma(broadcast(static_cast<Element<V>>(factor)), a, b);
}

template <class V>
LT_INLINE V scaled(double factor, V a) {
  return static_cast<Element<V>>(factor) * a;
}

struct InputsToPoints {  // B'
  static constexpr int kFrom = 6, kTo = 6;
  template <class V>
  LT_INLINE static void apply(const V* d, V* t) {
    const V even = scaled_add(-4, d[2], d[4]), odd = scaled_add(-4, d[1], d[3]);
    const V far_even = d[4] - d[2], far_odd = d[3] - d[1];
    t[0] = scaled_add(4, d[0] - d[2], far_even);
    t[1] = even + odd;
    t[2] = even - odd;
    t[3] = scaled_add(2, far_odd, far_even);
    t[4] = scaled_add(-2, far_odd, far_even);
    t[5] = scaled_add(-4, far_odd, d[5] - d[3]);
  }
};

struct WeightsToPoints {  // G
  static constexpr int kFrom = 3, kTo = 6;
  template <class V>
  LT_INLINE static void apply(const V* g, V* t) {
    const V near = scaled(-1.0 / 6, g[0] + g[2]), far = scaled(1.0 / 24, scaled_add(4, g[2], g[0]));
    t[0] = scaled(0.25, g[0]);
    t[1] = scaled_add(-1.0 / 6, g[1], near);
    t[2] = scaled_add(1.0 / 6, g[1], near);
    t[3] = scaled_add(1.0 / 12, g[1], far);
    t[4] = scaled_add(-1.0 / 12, g[1], far);
    t[5] = g[2];
  }
};

struct PointsToOutputs {  // A'
  static constexpr int kFrom = 6, kTo = 4;
  template <class V>
  LT_INLINE static void apply(const V* m, V* y) {
    const V even = m[1] + m[2], odd = m[1] - m[2], far_even = m[3] + m[4], far_odd = m[3] - m[4];
    y[0] = m[0] + even + far_even;
    y[1] = scaled_add(2, far_odd, odd);
    y[2] = scaled_add(4, far_even, even);
    y[3] = scaled_add(8, far_odd, odd) + m[5];
  }
};

struct OutputsToPoints {  // A
  static constexpr int kFrom = 4, kTo = 6;
  template <class V>
  LT_INLINE static void apply(const V* y, V* t) {
    const V even = y[0] + y[2], odd = y[1] + y[3];
    const V far_even = scaled_add(4, y[2], y[0]), far_odd = scaled_add(4, y[3], y[1]);
    t[0] = y[0];
    t[1] = even + odd;
    t[2] = even - odd;
    t[3] = scaled_add(2, far_odd, far_even);
    t[4] = scaled_add(-2, far_odd, far_even);
    t[5] = y[3];
  }
};

struct PointsToWeights {  // G'
  static constexpr int kFrom = 6, kTo = 3;
  template <class V>
  LT_INLINE static void apply(const V* u, V* g) {
    const V near = scaled(-1.0 / 6, u[1] + u[2]), far = u[3] + u[4];
    g[0] = scaled_add(0.25, u[0], scaled_add(1.0 / 24, far, near));
    g[1] = scaled_add(1.0 / 12, u[3] - u[4], scaled(1.0 / 6, u[2] - u[1]));
    g[2] = scaled_add(1.0 / 6, far, near) + u[5];
  }
};

// Applies a matrix to the columns and then the rows of the square `get(y, x)`, and hands the result
// to `put(y, x, value)`.
template <class Matrix, class Get, class Put>
LT_INLINE void transform(Get get, Put put) {
  using V = Vec<float>;
  V half[Matrix::kTo][Matrix::kFrom];
  unrolled<Matrix::kFrom>([&](int x) LT_LAMBDA {
    V column[Matrix::kFrom], result[Matrix::kTo];
    unrolled<Matrix::kFrom>([&](int y) LT_LAMBDA { column[y] = get(y, x); });
    Matrix::apply(column, result);
    unrolled<Matrix::kTo>([&](int y) LT_LAMBDA { half[y][x] = result[y]; });
  });
  unrolled<Matrix::kTo>([&](int y) LT_LAMBDA {
    V result[Matrix::kTo];
    Matrix::apply(half[y], result);
    unrolled<Matrix::kTo>([&](int x) LT_LAMBDA { put(y, x, result[x]); });
  });
}

// The same for points that lie `pitch` apart, in rows, and that `read(y, x, place)` reads. They are
// visited in that order, so rows are transformed first.
template <class Matrix, class Put, class Read>
LT_INLINE void transform_points(const float* from, int64_t pitch, Put put, Read read) {
  transform<Matrix>([&](int x, int y) LT_LAMBDA { return read(y, x, advance(from, pitch)); },
                    [&](int x, int y, auto value) LT_LAMBDA { put(y, x, value); });
}

template <class Matrix, class Put>
LT_INLINE void transform_points(const float* from, int64_t pitch, Put put) {
  transform_points<Matrix>(from, pitch, put,
                           [](int, int, const float* point) LT_LAMBDA { return load(point); });
}

// Every block of taps needs the points that are not on the square's edge.
constexpr bool is_inner(int y, int x) { return y > 0 && y < 5 && x > 0 && x < 5; }

}  // namespace
}  // namespace lt::simd
