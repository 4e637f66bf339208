// A checked convolution on contiguous tensors, as its algorithms receive it.
#pragma once

#include <algorithm>
#include <cstdint>

namespace lt {

// One spatial dimension. A convolution with fewer than three has leading ones of size 1.
struct Axis {
  int64_t in = 1, out = 1, kernel = 1, stride = 1, padding = 0, dilation = 1;

  // The input that a tap of an output sees. It may lie in the padding.
  int64_t source(int64_t output, int64_t tap) const {
    return output * stride + tap * dilation - padding;
  }
};

struct ConvolutionJob {
  enum Pass { kForward, kInputGradient, kWeightGradient };

  Pass pass;
  int type;
  int64_t batch, groups;
  int64_t channels, filters;  // per group
  Axis depth, height, width;
  // Each is the value or its gradient, as the pass says; the pass's own result is written.
  void *input, *output, *weight;
  const void* bias;  // forward only; may be null
  double scale;      // of the weight gradient, which is added to what is there

  int64_t input_plane() const { return height.in * width.in; }
  int64_t output_plane() const { return height.out * width.out; }
};

// Each part of a weight gradient has sums of its own. This many to a thread stay in its cache.
inline int64_t sums_per_thread(int64_t bytes) {
  return std::clamp<int64_t>((320 << 10) / bytes, 1, 8);
}

}  // namespace lt
