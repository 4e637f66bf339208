// The general matrix product. Large ones go to OpenBLAS, a part per thread. The rest, where its
// packing and set-up cost too much, use our own tiles.
#include <climits>

#include "core/openblas.h"
#include "core/tile.h"
#include "ops/blas.h"

namespace lt::ops {
namespace {

using namespace simd;

template <class T>
struct Matrix {
  T* data;
  int64_t rows, columns, row_step, column_step;

  explicit Matrix(const Tensor& tensor)
      : data(tensor.data<T>()),
        rows(tensor.size[0]),
        columns(tensor.size[1]),
        row_step(rows == 1 ? columns : tensor.stride[0]),
        column_step(columns == 1 ? 1 : tensor.stride[1]) {}

  T* at(int64_t row, int64_t column) const { return data + row * row_step + column * column_step; }
};

template <class T>
struct Product {
  Matrix<T> c, a, b;  // c's rows are contiguous, and so are the rows or the columns of a and b
  T beta, alpha;
};

// c[i] = beta * c[i] + value, for `count` lanes, without reading c if beta is 0.
template <class T>
LT_INLINE void update(T* c, T beta, Vec<T> value, int64_t count) {
  if (count >= kLanes<T>) {
    store(c, beta == 0 ? value : fma(broadcast(beta), load(c), value));
  } else if (count > 0) {
    store_part(c, beta == 0 ? value : fma(broadcast(beta), load_part(c, count), value), count);
  }
}

// Copies `depth` rows of b, from column `first`, into a panel one tile wide, padded with zeros.
template <class T>
void pack_panel(T* panel, const Matrix<T>& b, int64_t top, int64_t depth, int64_t first) {
  constexpr int lanes = kLanes<T>, width = kTileWidth<T>;
  for (int v = 0; v < width; v += lanes) {
    const int64_t count = std::clamp<int64_t>(b.columns - first - v, 0, lanes);
    const T* from = b.at(top, count ? first + v : 0);
    if (b.column_step != 1) {
      for (int64_t k = 0; k < depth; k += lanes) {
        transpose_block<true>(panel + k * width + v, width, from + k, b.column_step, count,
                              depth - k);
      }
    } else if (count == lanes) {
      for (int64_t k = 0; k < depth; ++k) store(panel + k * width + v, load(from + k * b.row_step));
    } else {
      for (int64_t k = 0; k < depth; ++k) {
        store(panel + k * width + v, load_part(from + k * b.row_step, count));
      }
    }
  }
}

template <class T, int Rows>
[[gnu::noinline]] void multiply_tile(const Product<T>& p, const T* a, const T* panel, int64_t depth,
                                     T* c, int64_t columns, T beta) {
  const int64_t row_step = p.a.row_step, column_step = p.a.column_step;
  Tile<T, Rows> tile;
  tile.accumulate(
      depth, [&](int r, int64_t k) { return a[r * row_step + k * column_step]; },
      [&](int v, int64_t k) { return load(panel + k * kTileWidth<T> + v * kLanes<T>); });
  const T alpha = p.alpha;
  const int64_t pitch = p.c.row_step;
  if (columns >= kTileWidth<T>) {
    return tile.each([&](int r, int v, Vec<T> sum) LT_LAMBDA {
      update(c + r * pitch + v * kLanes<T>, beta, alpha * sum, kLanes<T>);
    });
  }
  Vec<T> sums[Rows][kTileVectors];
  tile.each([&](int r, int v, Vec<T> sum) LT_LAMBDA { sums[r][v] = alpha * sum; });
  for (int r = 0; r < Rows; ++r) {
    for (int v = 0; v < kTileVectors; ++v) {
      update(c + r * pitch + v * kLanes<T>, beta, sums[r][v], columns - v * kLanes<T>);
    }
  }
}

// Packs several panels. Where b's rows are contiguous, it reads a few at a time across all the
// panels, which the prefetcher follows; a panel's worth of each of many rows, it does not.
template <class T>
void pack_panels(T* panels, const Matrix<T>& b, int64_t top, int64_t depth, int64_t left,
                 int64_t right) {
  const int64_t step = b.column_step == 1 ? 8 : depth;
  for (int64_t k = 0; k < depth; k += step) {
    for (int64_t j = left; j < right; j += kTileWidth<T>) {
      pack_panel(panels + (j - left) * depth + k * kTileWidth<T>, b, top + k,
                 std::min(step, depth - k), j);
    }
  }
}

// A panel of b stays in the first-level cache while the rows of a stream past it.
template <class T>
void multiply_tiled(const Product<T>& p, int64_t top, int64_t bottom, int64_t left, int64_t right) {
  constexpr int64_t kDeepest = 20480 / sizeof(T) / kTileWidth<T>, kTallest = 32 * kTileRows;
  const int64_t slabs = parts_of(p.a.columns, kDeepest);
  const int64_t width = std::min(round_up(right - left, kTileWidth<T>),
                                 (p.b.column_step == 1 ? 8 : 1) * int64_t{kTileWidth<T>});
  const Scratch<T> panels(parts_of(p.a.columns, slabs) * width);
  for (int64_t slab = 0; slab < slabs; ++slab) {
    const int64_t k = part_start(p.a.columns, slabs, slab);
    const int64_t depth = part_start(p.a.columns, slabs, slab + 1) - k;
    for (int64_t band = top; band < bottom; band += kTallest) {
      for (int64_t j = left; j < right; j += kTileWidth<T>) {
        const int64_t place = (j - left) % width;
        if (place == 0) pack_panels(panels.data(), p.b, k, depth, j, std::min(right, j + width));
        for_tile_rows<kTileRows>(std::min(kTallest, bottom - band), [&](int64_t i, auto rows) {
          multiply_tile<T, decltype(rows)::value>(p, p.a.at(band + i, k), &panels[place * depth],
                                                  depth, p.c.at(band + i, j), right - j,
                                                  slab ? T(1) : p.beta);
        });
      }
    }
  }
}

// One row of c at a time, with no packing: for vectors and outer products.
template <class T>
void multiply_by_rows(const Product<T>& p, int64_t top, int64_t bottom, int64_t left,
                      int64_t right) {
  const int64_t depth = p.a.columns;
  for (int64_t i = top; i < bottom; ++i) {
    T* c = p.c.at(i, 0);
    if (p.b.column_step != 1) {
      for (int64_t j = left; j < right; ++j) {
        const T total =
            sum_run<T>(depth, [](auto x, auto y) { return x * y; }, p.a.at(i, 0), p.b.at(0, j));
        c[j] = p.alpha * total + (p.beta == 0 ? 0 : p.beta * c[j]);
      }
      continue;
    }
    for (int64_t k = 0; k < depth; ++k) {
      const T factor = p.alpha * *p.a.at(i, k), beta = k ? T(1) : p.beta;
      const T* b = p.b.at(k, 0);
      int64_t j = left;
      for (; j + kLanes<T> <= right; j += kLanes<T>)
        update(c + j, beta, factor * load(b + j), kLanes<T>);
      for (; j < right; ++j) c[j] = factor * b[j] + (beta == 0 ? 0 : beta * c[j]);
    }
  }
}

template <class T>
void multiply_with_blas(const Product<T>& p, int64_t top, int64_t bottom, int64_t left,
                        int64_t right) {
  constexpr int kRowMajor = 101, kAsIs = 111, kTransposed = 112;
  using Gemm = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  static const auto gemm = reinterpret_cast<Gemm*>(
      blas_symbol(sizeof(T) == 4 ? "scipy_cblas_sgemm" : "scipy_cblas_dgemm"));
  const auto order = [](const Matrix<T>& m) { return m.column_step == 1 ? kAsIs : kTransposed; };
  const auto pitch = [](const Matrix<T>& m) {
    return m.column_step == 1 ? m.row_step : m.column_step;
  };
  gemm(kRowMajor, order(p.a), order(p.b), bottom - top, right - left, p.a.columns, p.alpha,
       p.a.at(top, 0), pitch(p.a), p.b.at(0, left), pitch(p.b), p.beta, p.c.at(top, left),
       p.c.row_step);
}

// Whether OpenBLAS's 32-bit sizes and leading dimension can describe the matrix.
template <class T>
bool suits_blas(const Matrix<T>& m) {
  const bool apart = m.column_step == 1 ? m.row_step >= m.columns : m.column_step >= m.rows;
  return apart && std::max({m.rows, m.columns, m.row_step, m.column_step}) <= INT_MAX;
}

// OpenBLAS packs both factors. Our AVX-512 tiles, which pack one, keep up until a product is huge.
bool worth_packing(int64_t m, int64_t n, int64_t depth) {
  return std::min({m, n, depth}) >= 256 && (LT_LEVEL < 2 || 1.0 * m * n * depth > 0x1p31);
}

template <class T>
void multiply_floats(const Product<T>& p) {
  constexpr int64_t kFlopsPerThread = 1 << 18;
  const int64_t m = p.c.rows, n = p.c.columns, depth = p.a.columns;
  auto method = multiply_tiled<T>;
  if (depth == 1 || (m == 1 && (p.b.column_step == 1 || p.a.column_step == 1))) {
    method = multiply_by_rows<T>;
  } else if (worth_packing(m, n, depth) && suits_blas(p.a) && suits_blas(p.b) && suits_blas(p.c)) {
    method = multiply_with_blas<T>;
  }
  // Threads share out the columns where they can, so that each packs only its own part of b.
  const bool by_columns = 2 * n >= m && n > kTileWidth<T>;
  const int64_t unit = by_columns ? kTileWidth<T> : kTileRows, length = by_columns ? n : m;
  const int64_t unit_cost = unit * depth * std::max<int64_t>(by_columns ? m : n, 8);
  const int64_t units = (length - 1) / unit + 1, grain = kFlopsPerThread / unit_cost + 1;
  // More parts would pack a factor again, except where they are columns of our own tiles.
  const bool fine = by_columns && method == multiply_tiled<T>;
  parallel_parts(units, fine_part_count(units, grain, fine ? 4 : 1),
                 [&](int64_t begin, int64_t end) {
                   const int64_t first = begin * unit, last = std::min(length, end * unit);
                   by_columns ? method(p, 0, m, first, last) : method(p, first, last, 0, n);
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

void gemm(Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b) {
  require(a.dim() == 2 && b.dim() == 2 && a.size[1] == b.size[0], "size mismatch, m1: ", a,
          ", m2: ", b);
  require(out.dim() == 2 && out.size[0] == a.size[0] && out.size[1] == b.size[1],
          "size mismatch, t: ", out, ", m1: ", a, ", m2: ", b);
  if (out.numel() == 0) return;
  if (a.size[1] == 0) {
    const Tensor zeros(out.type, {std::max(out.size[0], out.size[1]), 1});
    fill(zeros, 0);
    return ops::gemm(out, beta, 0, zeros.narrow(0, 0, out.size[0]),
                     zeros.narrow(0, 0, out.size[1]).transpose(0, 1));
  }
  // A column of results, or column-major ones, is better computed as its transpose.
  if (out.size[0] > 1 && out.stride[0] == 1 && (out.size[1] == 1 || out.stride[1] != 1)) {
    return lt::gemm(out.transpose(0, 1), beta, alpha, b.transpose(0, 1), a.transpose(0, 1));
  }
  if (!rows_contiguous(out) || may_self_overlap(out) || may_overlap(out, a) ||
      may_overlap(out, b)) {
    const Tensor separate = beta == 0 ? Tensor(out.type, out.shape()) : out.clone();
    lt::gemm(separate, beta, alpha, a, b);
    return copy(out, separate);
  }
  if (!rows_contiguous(a) && !columns_contiguous(a))
    return ops::gemm(out, beta, alpha, a.clone(), b);
  if (!rows_contiguous(b) && !columns_contiguous(b))
    return ops::gemm(out, beta, alpha, a, b.clone());
  with_numeric(out.type, [&](auto zero) {
    using T = decltype(zero);
    Product<T> product{Matrix<T>(out), Matrix<T>(a), Matrix<T>(b), convert<T>(beta),
                       convert<T>(alpha)};
    if constexpr (is_float<T>) {
      multiply_floats(product);
    } else {
      multiply_integers(product);
    }
  });
}
LT_KERNEL(gemm);

}  // namespace
}  // namespace lt::ops
