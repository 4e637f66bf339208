// A matrix product on our own register tiles, on one thread. Include it from *.simd.cpp files only.
#pragma once

#include "core/tile.h"

namespace lt::ops {
namespace {

using namespace simd;

template <class T>
struct Matrix {
  T* data;
  int64_t rows, columns, row_step, column_step;

  Matrix(T* data, int64_t rows, int64_t columns, int64_t row_step, int64_t column_step)
      : data(data), rows(rows), columns(columns), row_step(row_step), column_step(column_step) {}
  explicit Matrix(const Tensor& tensor)
      : data(tensor.data<T>()),
        rows(tensor.size[0]),
        columns(tensor.size[1]),
        row_step(rows == 1 ? columns : tensor.stride[0]),
        column_step(columns == 1 ? 1 : tensor.stride[1]) {}

  T* at(int64_t row, int64_t column) const { return data + row * row_step + column * column_step; }

  Matrix part(int64_t top, int64_t height, int64_t left, int64_t width) const {
    return {at(top, left), height, width, row_step, column_step};
  }

  void list_in(Ahead& ahead) const {
    column_step == 1 ? ahead.add(data, columns, rows, row_step)
                     : ahead.add(data, rows, columns, column_step);
  }
};

// c = beta * c + alpha * a * b + the biases
template <class T>
struct Product {
  Matrix<T> c, a, b;  // c's rows are contiguous, and so are the rows or the columns of a and b
  T beta, alpha;
  const T *row_bias, *column_bias;

  Product part(int64_t top, int64_t rows, int64_t left, int64_t columns) const {
    return {c.part(top, rows, left, columns),
            a.part(top, rows, 0, a.columns),
            b.part(0, b.rows, left, columns),
            beta,
            alpha,
            row_bias ? row_bias + top : nullptr,
            column_bias ? column_bias + left : nullptr};
  }

  // The terms [first, first + depth) of each sum. Later ones are added to what the first gave.
  Product terms(int64_t first, int64_t depth) const {
    Product some = *this;
    some.a = a.part(0, a.rows, first, depth), some.b = b.part(first, depth, 0, b.columns);
    if (first > 0) some.beta = 1, some.row_bias = some.column_bias = nullptr;
    return some;
  }

  void set(int64_t row, int64_t column, T sum) const {
    T& to = *c.at(row, column);
    const T value =
        alpha * sum + (row_bias ? row_bias[row] : 0) + (column_bias ? column_bias[column] : 0);
    to = beta == 0 ? value : beta * to + value;
  }
};

// The sums of `x` times each of `Count` rows, which are then read side by side.
template <int Count, class T>
LT_INLINE void dot_rows(T* sums, const T* x, const T* rows, int64_t pitch, int64_t length) {
  Vec<T> totals[Count] = {};
  int64_t k = 0;
  for (; k + kLanes<T> <= length; k += kLanes<T>) {
    const Vec<T> factor = load(x + k);
    unrolled<Count>(
        [&](int r) LT_LAMBDA { totals[r] = fma(factor, load(rows + r * pitch + k), totals[r]); });
  }
  unrolled<Count>([&](int r) LT_LAMBDA {
    if (k < length) {
      totals[r] =
          fma(load_part(x + k, length - k), load_part(rows + r * pitch + k, length - k), totals[r]);
    }
    sums[r] = sum(totals[r]);
  });
}

// Calls put(r, sum) for each of `count` rows.
template <class T, class Put>
void dot_each_row(const T* x, const T* rows, int64_t count, int64_t pitch, int64_t length,
                  Put put) {
  T sums[8];
  for (int64_t r = 0; r < count;) {
    const int taken = count - r >= 8 ? 8 : count - r >= 2 ? 2 : 1;
    taken == 8   ? dot_rows<8>(sums, x, rows + r * pitch, pitch, length)
    : taken == 2 ? dot_rows<2>(sums, x, rows + r * pitch, pitch, length)
                 : dot_rows<1>(sums, x, rows + r * pitch, pitch, length);
    for (int i = 0; i < taken; ++i) put(r++, sums[i]);
  }
}

// Some columns of b, as `depth` rows of whole vectors.
template <class T>
struct Panel {
  const T* data;
  int64_t pitch, left, vectors;
};

// `p.a` is read as it lies, and `p.b` from the panel.
template <class T, int Rows, int Vectors>
[[gnu::noinline]] void multiply_tile(const Product<T>& p, int64_t top, const Panel<T>& panel,
                                     Ahead& ahead) {
  constexpr int lanes = kLanes<T>;
  Tile<T, Rows, Vectors> tile;
  tile.accumulate(p.a.columns, p.a.at(top, 0), p.a.row_step, p.a.column_step, panel.data,
                  panel.pitch, ahead);
  const int64_t last = std::min<int64_t>(lanes, p.c.columns - panel.left - (Vectors - 1) * lanes);
  const auto whole = [&](int v)
                         LT_LAMBDA { return v < Vectors - 1 || (!kMaskedMoves && last == lanes); };
  const auto get = [&](const T* row, int v) LT_LAMBDA {
    return whole(v) ? load(row + v * lanes) : load_part(row + v * lanes, last);
  };
  const Vec<T> alpha = broadcast(p.alpha), beta = broadcast(p.beta);
  T* const c = p.c.data + top * p.c.row_step + panel.left;
  const int64_t pitch = p.c.row_step;
  if (p.alpha != 1) tile.each([&](int, int, Vec<T>& sum) LT_LAMBDA { sum *= alpha; });
  if (const T* bias = p.row_bias)
    tile.each([&](int r, int, Vec<T>& sum) LT_LAMBDA { sum += bias[top + r]; });
  if (const T* bias = p.column_bias) {
    tile.each([&](int, int v, Vec<T>& sum) LT_LAMBDA { sum += get(bias + panel.left, v); });
  }
  if (p.beta != 0) {
    tile.each([&](int r, int v, Vec<T>& sum)
                  LT_LAMBDA { sum = fma(beta, get(c + r * pitch, v), sum); });
  }
  tile.each([&](int r, int v, Vec<T> sum) LT_LAMBDA {
    T* to = c + r * pitch + v * lanes;
    whole(v) ? store(to, sum) : store_part(to, sum, last);
  });
}

// Copies `b` into rows of `pitch` elements, whose last vector is padded with zeros.
template <class T>
void pack(T* to, int64_t pitch, const Matrix<T>& b) {
  constexpr int lanes = kLanes<T>;
  if (b.column_step != 1) {
    for (int64_t j = 0; j < b.columns; j += lanes) {
      for (int64_t k = 0; k < b.rows; k += lanes) {
        transpose_block<true>(to + k * pitch + j, pitch, b.at(k, j), b.column_step, b.columns - j,
                              b.rows - k);
      }
    }
    return;
  }
  const int64_t columns = b.columns, rows = b.rows, step = b.row_step;
  const T* from = b.data;
  for (int64_t k = 0; k < rows; ++k, to += pitch, from += step) {
    int64_t j = 0;
    for (; j + lanes <= columns; j += lanes) {
      store(to + j, load(from + j));
      asm("");  // keeps the compiler from calling memcpy
    }
    if (j < columns) store(to + j, load_part(from + j, columns - j));
  }
}

// A block of b is packed into panels that stay in the second-level cache. The rows of a then pass
// it in bands, while the next band, and a share of the next block, are fetched.
template <class T>
class TiledProduct {
 public:
  explicit TiledProduct(const Product<T>& whole)
      : whole_(whole),
        few_rows_(whole.c.rows <= 2 * kBandRows),
        in_place_(few_rows_ && whole.b.column_step == 1 && whole.b.row_step > 0),
        slabs_(parts_of(whole.a.columns, deepest())),
        panels_of_b_(parts_of(whole.c.columns, kLanes<T>)),
        strips_(parts_of(panels_of_b_.count, widest())),
        bands_(std::max<int64_t>(1, parts_of(whole.c.rows - kTallestTile, kBandRows))),
        depth_(round_up(parts_of(whole.a.columns, slabs_), kLanes<T>)),
        room_(depth_ * (kPackedPitch + std::min(panels_of_b_.count, widest()) * kTileWidth<T>)) {}

  void run() {
    Product<T> next = block(0);
    for (int64_t i = 0, count = strips_ * slabs_; i < count; ++i) {
      const Product<T> current = next;
      if (i + 1 < count) next = block(i + 1);
      pack_panels(current);
      for (int64_t number = 0; number < bands_; ++number) {
        ahead_.restart();
        if (number + 1 < bands_) {
          list_band(band(current, number + 1), i);
        } else if (i + 1 < count) {
          list_band(band(next, 0), i + 1);
        }
        if (i + 1 < count) list_share(next.b, number);
        multiply_band(band(current, number));
      }
    }
  }

 private:
  static constexpr int64_t kBandRows = 48, kPackedPitch = 64, kMostPanels = 6;
  // No more columns than this, beyond the last whole vector, are cheaper as dot products.
  static constexpr int64_t kStrayColumns = kLanes<T> / 8;

  // Rows of b that are whole pages apart share a few sets of the cache.
  int64_t deepest() const {
    return !few_rows_ ? 256 : in_place_ && whole_.b.row_step * sizeof(T) % 4096 == 0 ? 32 : 128;
  }
  // In panels. What few rows read is packed for the first-level cache, if at all.
  int64_t widest() const { return !few_rows_ ? kMostPanels : in_place_ ? 4 : 1; }

  Product<T> block(int64_t i) const {
    const int64_t strip = i / slabs_, slab = i % slabs_, terms = whole_.a.columns;
    const int64_t left =
        panels_of_b_.start(part_start(panels_of_b_.count, strips_, strip)) * kLanes<T>;
    const int64_t right = std::min(
        whole_.c.columns,
        panels_of_b_.start(part_start(panels_of_b_.count, strips_, strip + 1)) * kLanes<T>);
    // Slabs start on whole vectors, which spares the transposition any but the last partial square.
    const auto start = [&](int64_t n) {
      return std::min(terms, part_start(parts_of(terms, kLanes<T>), slabs_, n) * kLanes<T>);
    };
    return whole_.part(0, whole_.c.rows, left, right - left)
        .terms(start(slab), start(slab + 1) - start(slab));
  }

  // The last band takes what is left, up to a tile more than the others.
  Product<T> band(const Product<T>& p, int64_t number) const {
    const int64_t top = number * kBandRows;
    return p.part(top, number + 1 < bands_ ? kBandRows : p.c.rows - top, 0, p.c.columns);
  }

  void list_band(const Product<T>& p, int64_t block) {
    if (!few_rows_ || block < slabs_) p.a.list_in(ahead_);
    if (!few_rows_ || block % slabs_ == 0) p.c.list_in(ahead_);
  }

  void list_share(const Matrix<T>& b, int64_t number) {
    const int64_t runs = b.column_step == 1 ? b.rows : b.columns;
    const int64_t first = part_start(runs, bands_, number),
                  count = part_start(runs, bands_, number + 1) - first;
    (b.column_step == 1 ? b.part(first, count, 0, b.columns) : b.part(0, b.rows, first, count))
        .list_in(ahead_);
  }

  void pack_panels(const Product<T>& p) {
    const Matrix<T>& b = p.b;
    strays_ = b.columns % kLanes<T>;
    if (strays_ > kStrayColumns || p.a.column_step != 1 || b.rows < 4 * kLanes<T>) strays_ = 0;
    const int64_t columns = b.columns - strays_;
    const Panels layout(parts_of(columns, kLanes<T>));
    panel_count_ = layout.count;
    T* to = room_.data() + depth_ * kPackedPitch;
    for (int64_t i = 0; i < layout.count; ++i) {
      const int64_t left = layout.start(i) * kLanes<T>, width = layout.vectors(i) * kLanes<T>;
      if (in_place_ && left + width <= columns) {
        panels_[i] = {b.at(0, left), b.row_step, left, layout.vectors(i)};
        continue;
      }
      panels_[i] = {to, width, left, layout.vectors(i)};
      pack(to, width, b.part(0, b.rows, left, std::min(width, columns - left)));
      to += width * b.rows;
    }
    stray_values_ = to;
    for (int64_t j = columns; j < b.columns; ++j) {
      for (int64_t k = 0; k < b.rows; ++k) *to++ = *b.at(k, j);
    }
  }

  void multiply_band(Product<T> p) {
    if (p.a.column_step != 1) {
      // A tile would use a sliver of each line of a's columns, and those lines may share a cache
      // set.
      const int64_t pitch = round_up(p.a.rows, kLanes<T>);
      pack(room_.data(), pitch, Matrix<T>(p.a.data, p.a.columns, p.a.rows, p.a.column_step, 1));
      p.a = {room_.data(), p.a.rows, p.a.columns, 1, pitch};
    }
    if (panel_count_)
      ahead_.spread_over(panel_count_ *
                         parts_of(p.c.rows, tile_rows(panels_[panel_count_ - 1].vectors)) *
                         p.a.columns);
    for (const Panel<T>* panel = panels_; panel < panels_ + panel_count_; ++panel) {
      for_tile_rows(p.c.rows, panel->vectors, [&](int64_t top, auto height, auto width) LT_LAMBDA {
        multiply_tile<T, decltype(height)::value, decltype(width)::value>(p, top, *panel, ahead_);
      });
    }
    for (int64_t j = 0; j < strays_; ++j) {
      dot_each_row(stray_values_ + j * p.a.columns, p.a.data, p.c.rows, p.a.row_step, p.a.columns,
                   [&](int64_t r, T sum) { p.set(r, p.c.columns - strays_ + j, sum); });
    }
  }

  const Product<T> whole_;
  const bool few_rows_, in_place_;
  const int64_t slabs_;
  const Panels panels_of_b_;
  const int64_t strips_, bands_, depth_;
  const Scratch<T> room_;  // for a band of a, the panels, and the stray columns
  Panel<T> panels_[kMostPanels];
  int64_t panel_count_, strays_;
  const T* stray_values_;
  Ahead ahead_;
};

}  // namespace
}  // namespace lt::ops
