// The general matrix product. Threads share it out, and each part goes to our own tiles, to
// OpenBLAS, or to plain loops.
#include <climits>

#include "core/openblas.h"
#include "ops/blas.h"
#include "ops/few_rows.h"

namespace lt::ops {
namespace {

template <class T>
void multiply_tiled(const Product<T>& p) {
#ifdef __AVX512F__
  if constexpr (std::is_same_v<T, float>) {
    if (FewRowsProduct::suits(p)) return FewRowsProduct(p).run();
  }
#endif
  TiledProduct<T>(p).run();
}

// Gives c the value that the product is then added to, and returns the factor of that value.
template <class T>
T add_biases(const Product<T>& p) {
  if (!p.row_bias && !p.column_bias) return p.beta;
  Product<T> biases = p;
  biases.alpha = 0;
  for (int64_t i = 0; i < p.c.rows; ++i) {
    for (int64_t j = 0; j < p.c.columns; ++j) biases.set(i, j, 0);
  }
  return 1;
}

// One row of c at a time, with no packing: for vectors and outer products.
template <class T>
void multiply_by_rows(const Product<T>& p) {
  const int64_t depth = p.a.columns, columns = p.c.columns;
  const T first_beta = p.b.column_step == 1 ? add_biases(p) : 0;
  for (int64_t i = 0; i < p.c.rows; ++i) {
    if (p.b.column_step != 1) {
      dot_each_row(p.a.at(i, 0), p.b.data, columns, p.b.column_step, depth,
                   [&](int64_t j, T sum) { p.set(i, j, sum); });
      continue;
    }
    T* c = p.c.at(i, 0);
    for (int64_t k = 0; k < depth; ++k) {
      const Vec<T> factor = broadcast(p.alpha * *p.a.at(i, k));
      const T beta = k ? T(1) : first_beta;
      if (beta == 0) {
        map_run(columns, [=](auto b) { return factor * b; }, c, p.b.at(k, 0));
      } else {
        const auto add = [=](auto old, auto b) { return fma(broadcast(beta), old, factor * b); };
        map_run(columns, add, c, c, p.b.at(k, 0));
      }
    }
  }
}

template <class T>
void multiply_with_blas(const Product<T>& p) {
  constexpr int kRowMajor = 101, kAsIs = 111, kTransposed = 112;
  using Gemm = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  static const auto gemm = reinterpret_cast<Gemm*>(
      blas_symbol(sizeof(T) == 4 ? "scipy_cblas_sgemm" : "scipy_cblas_dgemm"));
  const auto order = [](const Matrix<T>& m) { return m.column_step == 1 ? kAsIs : kTransposed; };
  const auto pitch = [](const Matrix<T>& m) {
    return m.column_step == 1 ? m.row_step : m.column_step;
  };
  gemm(kRowMajor, order(p.a), order(p.b), p.c.rows, p.c.columns, p.a.columns, p.alpha, p.a.data,
       pitch(p.a), p.b.data, pitch(p.b), add_biases(p), p.c.data, p.c.row_step);
}

// Whether OpenBLAS's 32-bit sizes and leading dimension can describe the matrix.
template <class T>
bool suits_blas(const Matrix<T>& m) {
  const bool apart = m.column_step == 1 ? m.row_step >= m.columns : m.column_step >= m.rows;
  return apart && std::max({m.rows, m.columns, m.row_step, m.column_step}) <= INT_MAX;
}

// OpenBLAS has kernels tuned to each CPU, which repay its packing of both factors in a large
// product. Our AVX-512 tiles are as fast at every size.
bool suits_openblas(int64_t m, int64_t n, int64_t depth) {
  return LT_LEVEL < 2 && std::min({m, n, depth}) >= 256;
}

// For long sums with few results, each thread takes some of the terms, and reads only its share of
// both factors.
bool suits_sharing_terms(int64_t m, int64_t n, int64_t depth) {
  const int64_t share = depth / thread_count();
  return thread_count() > 1 && share >= std::max({int64_t{512}, 4 * std::min(m, n), m, n}) &&
         m * n >= 1024 && m * n <= 1 << 16;
}

template <class T>
void multiply_by_terms(const Product<T>& p) {
  const int64_t parts = thread_count();
  const int64_t m = p.c.rows, n = p.c.columns, pitch = round_up(n, kLanes<T>);
  const int64_t units = parts_of(p.a.columns, kLanes<T>);
  const Scratch<T> others((parts - 1) * m * pitch);
  parallel_tasks(parts, [&](int64_t part) {
    const int64_t first = part_start(units, parts, part) * kLanes<T>;
    const int64_t end = std::min(p.a.columns, part_start(units, parts, part + 1) * kLanes<T>);
    Product<T> some = p.terms(first, end - first);
    if (part > 0) some.c = {&others[(part - 1) * m * pitch], m, n, pitch, 1}, some.beta = 0;
    multiply_tiled(some);
  });
  parallel_for(m, grain_for(parts * n), [&](int64_t begin, int64_t end) {
    for (int64_t part = 0; part + 1 < parts; ++part) {
      for (int64_t row = begin; row < end; ++row) {
        T* const c = p.c.at(row, 0);
        map_run(n, [](auto a, auto b) { return a + b; }, c, c, &others[(part * m + row) * pitch]);
      }
    }
  });
}

template <class T>
void multiply_floats(const Product<T>& p) {
  constexpr int64_t kFlopsPerThread = 1 << 17;
  const int64_t m = p.c.rows, n = p.c.columns, depth = p.a.columns;
  auto method = multiply_tiled<T>;
  if (depth == 1 || (m == 1 && (p.b.column_step == 1 || p.a.column_step == 1))) {
    method = multiply_by_rows<T>;
  } else if (suits_openblas(m, n, depth) && suits_blas(p.a) && suits_blas(p.b) && suits_blas(p.c)) {
    method = multiply_with_blas<T>;
  }
  if (method == multiply_tiled<T> && suits_sharing_terms(m, n, depth)) return multiply_by_terms(p);
  // Each thread reads all of one factor, so they share out the larger. But a small batch is split
  // by samples, as elementwise kernels split it, so that each sample stays in one core's cache.
  const bool by_samples = method == multiply_tiled<T> && p.a.column_step == 1 &&
                          m >= 16 * thread_count() && m <= 72 * thread_count() &&
                          n * depth * sizeof(T) <= 512 << 10;
  const bool by_columns = n >= m && n > 2 * kLanes<T> && !by_samples;
  const int64_t unit = by_columns ? kLanes<T> : 1, length = by_columns ? n : m;
  const int64_t unit_cost = unit * depth * std::max<int64_t>(by_columns ? m : n, 8);
  const int64_t units = parts_of(length, unit), grain = kFlopsPerThread / unit_cost + 1;
  // Further parts let a fast core help a slow one. They cost nothing if each has a block to itself.
  const int64_t finest =
      method == multiply_with_blas<T> ? 1 : length / thread_count() / (by_columns ? 384 : 512);
  parallel_parts(units, fine_part_count(units, grain, std::clamp<int64_t>(finest, 1, 8)),
                 [&](int64_t begin, int64_t end) {
                   const int64_t first = begin * unit, count = std::min(length, end * unit) - first;
                   method(by_columns ? p.part(0, m, first, count) : p.part(first, count, 0, n));
                 });
}

template <class T>
void multiply_integers(const Product<T>& p) {
  parallel_for(p.c.rows, grain_for(p.c.columns * p.a.columns), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      T* c = p.c.at(i, 0);
      for (int64_t j = 0; j < p.c.columns; ++j) c[j] = static_cast<T>(p.beta * c[j]);
      for (int64_t k = 0; k < p.a.columns; ++k) {
        const T factor = static_cast<T>(p.alpha * *p.a.at(i, k));
        for (int64_t j = 0; j < p.c.columns; ++j)
          c[j] = static_cast<T>(c[j] + factor * *p.b.at(k, j));
      }
    }
  });
}

bool rows_contiguous(const Tensor& m) { return m.size[1] == 1 || m.stride[1] == 1; }
bool columns_contiguous(const Tensor& m) { return m.size[0] == 1 || m.stride[0] == 1; }

void multiply(const BiasedProduct& p) {
  const auto& [out, a, b, beta, alpha, row_bias, column_bias] = p;
  require(a.dim() == 2 && b.dim() == 2 && a.size[1] == b.size[0], "size mismatch, m1: ", a,
          ", m2: ", b);
  require(out.dim() == 2 && out.size[0] == a.size[0] && out.size[1] == b.size[1],
          "size mismatch, t: ", out, ", m1: ", a, ", m2: ", b);
  const auto instead = [&p](const Tensor& out, const Tensor& a, const Tensor& b) {
    ops::multiply({out, a, b, p.beta, p.alpha, p.row_bias, p.column_bias});
  };
  if (out.numel() == 0) return;
  if (a.size[1] == 0) {
    const Tensor zeros(out.type, {std::max(out.size[0], out.size[1]), 1});
    fill(zeros, 0);
    return ops::multiply({out, zeros.narrow(0, 0, out.size[0]),
                          zeros.narrow(0, 0, out.size[1]).transpose(0, 1), beta, 0, row_bias,
                          column_bias});
  }
  // A column of results, or column-major ones, is better computed as its transpose.
  if (out.size[0] > 1 && out.stride[0] == 1 && (out.size[1] == 1 || out.stride[1] != 1)) {
    return ops::multiply({out.transpose(0, 1), b.transpose(0, 1), a.transpose(0, 1), beta, alpha,
                          column_bias, row_bias});
  }
  if (!rows_contiguous(out) || may_self_overlap(out) || may_overlap(out, a) ||
      may_overlap(out, b)) {
    const Tensor separate = beta == 0 ? Tensor(out.type, out.shape()) : out.clone();
    instead(separate, a, b);
    return copy(out, separate);
  }
  if (!rows_contiguous(a) && !columns_contiguous(a)) return instead(out, a.clone(), b);
  if (!rows_contiguous(b) && !columns_contiguous(b)) return instead(out, a, b.clone());
  with_numeric(out.type, [&p](auto zero) {
    using T = decltype(zero);
    const Product<T> product{Matrix<T>(p.out),
                             Matrix<T>(p.a),
                             Matrix<T>(p.b),
                             convert<T>(p.beta),
                             convert<T>(p.alpha),
                             static_cast<const T*>(p.row_bias),
                             static_cast<const T*>(p.column_bias)};
    if constexpr (is_float<T>) {
      multiply_floats(product);
    } else {
      multiply_integers(product);
    }
  });
}

void multiply_with_bias(void* product) {
  ops::multiply(*static_cast<const BiasedProduct*>(product));
}
LT_KERNEL(multiply_with_bias);

void gemm(Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b) {
  ops::multiply({out, a, b, beta, alpha});
}
LT_KERNEL(gemm);

}  // namespace
}  // namespace lt::ops
