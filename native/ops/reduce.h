// The traversal that reductions along one dimension share.
#pragma once

#include "core/loop.h"

namespace lt::ops {

constexpr int64_t kWidestColumns = 2048;

inline void require_elements(const Tensor& x) {
  require(x.numel() > 0, "expected at least one element, got an empty Tensor");
}

// `width` neighbouring columns, each of `length` elements that lie `pitch` apart.
// If the pitch is 1, there is one column and it is contiguous.
template <class T>
struct Columns {
  const T* data;
  int64_t length, pitch, width;
};

// Calls `body(at, columns)` in parallel, where `at` is the position of the first column's result.
template <class T, class Body>
void for_columns(const Tensor& dense, int64_t d, const Body& body) {
  const Around shape(dense, d);
  if (shape.outer * shape.inner == 0) return;
  const T* data = dense.data<T>();
  int64_t blocks = (shape.inner - 1) / kWidestColumns + 1;
  if (shape.outer * blocks < thread_count()) {
    blocks =
        std::max(blocks, part_count(shape.inner, std::max<int64_t>(16, grain_for(shape.length))));
  }
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t outer = blocks == 1 ? task : task / blocks, block = task - outer * blocks;
      const int64_t first = blocks == 1 ? 0 : part_start(shape.inner, blocks, block);
      const int64_t last = blocks == 1 ? shape.inner : part_start(shape.inner, blocks, block + 1);
      body(outer * shape.inner + first,
           Columns<T>{data + outer * shape.length * shape.inner + first, shape.length, shape.inner,
                      last - first});
    }
  };
  parallel_for(shape.outer * blocks, grain_for(shape.length * shape.inner / blocks), run);
}

// Gives `out` the shape of `x` with size 1 along `d`, and calls `body(results, columns)`.
template <class T, class Body>
void reduce_along(Tensor& out, const Tensor& x, int64_t d, const Body& body) {
  x.require_dim(d);
  out.require_type(x.type);
  const Tensor dense = x.contiguous();
  out.resize(dense.shape().with(d, 1));
  const DenseResult result(out, {&dense});
  T* results = result.data<T>();
  for_columns<T>(dense, d, [&](int64_t at, const Columns<T>& in) { body(results + at, in); });
  result.finish();
}

}  // namespace lt::ops
