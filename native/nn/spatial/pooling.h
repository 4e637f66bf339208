// Pooling in 1, 2 or 3 dimensions. Sliding, adaptive and fractional pooling differ only in their
// Regions.
#pragma once

#include <vector>

#include "nn/spatial/planes.h"

namespace lt::spatial {

//                                          Torch7                     PyTorch
// indices count from                       1                          0
// NaN in a window                          is passed over             is the maximum
// a last window that starts past the end   stays, if nothing's padded  is dropped
enum class Rules { kTorch7, kPyTorch };

constexpr int64_t index_base(Rules rules) { return rules == Rules::kTorch7; }

// One window along one axis.
struct Span {
  int64_t origin;        // where it starts, perhaps in the padding
  int64_t first, count;  // its taps that lie inside the input
  int64_t padded_count;  // how many lie inside the padded input
};

// A sliding window, with one entry per axis, outermost first.
struct Sliding {
  Shape kernel, stride, padding, dilation;
  bool ceil_mode;
};

// The window of each element of an output plane.
struct Regions {
  struct Axis {
    std::vector<Span> spans = {{0, 0, 1, 1}};
    int64_t dilation = 1;
    int64_t kernel = 0, stride = 0;  // 0 unless the window slides evenly
  };

  static Regions sliding(const Shape& input_sizes, const Sliding& window, Rules rules);
  // The same, with the number of windows along each axis given.
  static Regions sliding(const Shape& input_sizes, const Sliding& window, const Shape& counts);
  // Near-equal windows that cover the input.
  static Regions adaptive(const Shape& input_sizes, const Shape& counts);

  // Calls `visit(offset)` with the start, in its plane, of each input row that two spans cover.
  template <class Visit>
  [[gnu::always_inline]] void for_each_row(const Span& z, const Span& y, const Visit& visit) const {
    for (int64_t i = 0; i < z.count; ++i) {
      const int64_t slice = (z.first + i * axes[0].dilation) * input.axis[1];
      for (int64_t j = 0; j < y.count; ++j) {
        visit((slice + y.first + j * axes[1].dilation) * input.axis[2]);
      }
    }
  }

  Planes input, output;
  std::array<Axis, kAxes> axes = {};
};

// An index is the place of a maximum in its input plane. A window with no maximum has the index
// just below the base.
void max_pool(Tensor& output, Tensor& indices, const Tensor& input, const Regions& regions,
              Rules rules);

// `samples` has one number in [0, 1) per plane and axis, innermost axis first.
void fractional_max_pool(Tensor& output, Tensor& indices, const Tensor& input, const Shape& kernel,
                         const Shape& counts, const Tensor& samples, Rules rules);

// Zeroes planes of `sizes`, then puts each value where its index says. The gradient of max pooling
// adds values that meet; unpooling keeps the last.
enum class Meeting { kAdd, kReplace };
void scatter_in_planes(Tensor& result, const Shape& sizes, const Tensor& values,
                       const Tensor& indices, int rank, int64_t base, Meeting meeting);
void gather_in_planes(Tensor& result, const Tensor& source, const Tensor& indices, int rank,
                      int64_t base);

void average_pool(Tensor& output, const Tensor& input, const Regions& regions, bool count_padding);
void average_pool_gradient(Tensor& grad_input, const Tensor& grad_output, const Regions& regions,
                           bool count_padding);

// The tuned part of max pooling (maxima.simd.cpp): dense tensors of the right sizes, and a Regions.
using FindMaxima = void(const Tensor& output, const Tensor& indices, const Tensor& input,
                        void* regions, bool pytorch_rules);

}  // namespace lt::spatial
