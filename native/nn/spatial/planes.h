// What the layers on sequences, images and volumes share. They see a tensor as a stack of planes,
// each with three axes: a plane of lower rank has leading axes of size 1.
#pragma once

#include <array>

#include "core/kernel.h"
#include "core/parallel.h"
#include "nn/arguments.h"

namespace lt::spatial {

using nn::require_layer_type;

using Int = int64_t;  // for the long parameter lists of THNN

constexpr int kAxes = 3;

// No size or step along an axis is larger, so products of two of them fit in 64 bits.
constexpr int64_t kLongestAxis = (int64_t{1} << 31) - 1;

struct Planes {
  // The last `plane_rank` of `all_sizes` are a plane's.
  Planes(const Shape& all_sizes, int plane_rank) : sizes(all_sizes), rank(plane_rank) {
    require(rank >= 1 && rank <= kAxes, "expected 1 to 3 spatial dimensions, got ", rank);
    require(sizes.dim() >= rank, "expected at least ", rank, " dimensions, got ", sizes);
    const int leading = sizes.dim() - rank;
    for (int d = 0; d < leading; ++d) count = checked_product(count, sizes[d]);
    for (int d = 0; d < rank; ++d) {
      const int64_t size = sizes[leading + d];
      require(size >= 1 && size <= kLongestAxis, "the last ", rank, " sizes must be from 1 to ",
              kLongestAxis, ", got ", sizes);
      axis[kAxes - rank + d] = size;
      area = checked_product(area, size);
    }
  }

  // Tables with an entry for each position along an axis are filled before the result is made. An
  // allocation that is never touched refuses an impossible result before they use up the memory.
  void require_room() const {
    if (*std::max_element(axis.begin(), axis.end()) < kGrain) return;
    const Scratch<float> trial(checked_product(std::max<int64_t>(count, 1), area));
  }

  Shape sizes;
  int rank;
  std::array<int64_t, kAxes> axis = {1, 1, 1};
  int64_t count = 1, area = 1;
};

// The last `rank` sizes.
inline Shape last_sizes(const Shape& sizes, int rank) {
  require(rank >= 0 && sizes.dim() >= rank, "expected at least ", rank, " dimensions, got ", sizes);
  return {sizes.end() - rank, rank};
}

// `sizes` with the last ones replaced.
inline Shape ending_in(Shape sizes, const Shape& last) {
  require(sizes.dim() >= last.dim(), "expected at least ", last.dim(), " dimensions, got ", sizes);
  for (int d = 0; d < last.dim(); ++d) sizes[sizes.dim() - last.dim() + d] = last[d];
  return sizes;
}

// The sizes of what Torch7's layers take: features by `rank` axes, with or without a batch.
inline Shape sample_or_batch(const Tensor& input, int rank) {
  require(input.dim() == rank + 1 || input.dim() == rank + 2, rank + 1, "D or ", rank + 2,
          "D input tensor expected but got: ", input);
  return input.shape();
}

inline void require_steps(const Shape& values, int rank, int64_t least, const char* name) {
  require(values.dim() == rank, "expected ", rank, " numbers for the ", name, ", got ", values);
  for (const int64_t value : values) {
    require(value >= least && value <= kLongestAxis, "the ", name, " must be from ", least, " to ",
            kLongestAxis, ", got ", values);
  }
}

inline void require_sizes(const Tensor& tensor, const Shape& sizes, const char* name) {
  require(tensor.shape() == sizes, "expected ", name, " of size ", sizes, ", got ", tensor);
}

template <class T>
void add_row(T* __restrict to, const T* __restrict from, int64_t count, T scale = 1) {
  for (int64_t i = 0; i < count; ++i) to[i] += scale * from[i];
}

// Resizes `result`, and calls `body(dense result, dense source)`.
template <class Body>
void produce(Tensor& result, const Shape& sizes, const Tensor& source, const Body& body) {
  require_layer_type(result, source);
  const Tensor from = source.contiguous();
  result.resize(sizes);
  const DenseResult to(result, {&from});
  body(to, from);
  to.finish();
}

// Calls `body(T* result plane, const T* source plane, plane number)` for each plane of a floating
// result, from any thread. `make_body(T{})` makes one body for each thread's share.
template <class MakeBody>
void map_planes(Tensor& result, const Planes& to, const Tensor& source, const Planes& from,
                const MakeBody& make_body) {
  produce(result, to.sizes, source, [&](const Tensor& dense_result, const Tensor& dense_source) {
    with_float(source.type, [&](auto zero) {
      auto* const out = dense_result.data<decltype(zero)>();
      const auto* const in = dense_source.data<decltype(zero)>();
      parallel_for(to.count, grain_for(to.area + from.area), [&](int64_t begin, int64_t end) {
        auto body = make_body(zero);
        for (int64_t p = begin; p < end; ++p) body(out + p * to.area, in + p * from.area, p);
      });
    });
  });
}

}  // namespace lt::spatial

// Declares `Entries::forward` and `Entries::backward` as a layer's two THNN kernels.
#define LT_THNN_LAYER(layer, ...)                                        \
  LT_KERNEL_NAMED("THNN." #layer "_updateOutput", __VA_ARGS__::forward); \
  LT_KERNEL_NAMED("THNN." #layer "_updateGradInput", __VA_ARGS__::backward)
