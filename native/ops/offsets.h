// Finds the elements of a strided tensor by their row-major position, without copying it.
#pragma once

#include "core/tensor.h"

namespace lt::ops {

// The storage offsets of all combinations of indices in some of a tensor's dimensions.
class Offsets {
 public:
  // Dimensions [first, last), without `skipped`.
  Offsets(const Tensor& tensor, int64_t first, int64_t last, int64_t skipped = -1) {
    step_[0] = 1;
    for (int64_t d = last - 1; d >= first; --d) {
      if (d == skipped || tensor.size[d] == 1) continue;
      count_ *= tensor.size[d];
      if (dims_ > 0 && tensor.stride[d] == step_[dims_ - 1] * size_[dims_ - 1]) {
        size_[dims_ - 1] *= tensor.size[d];
      } else {
        size_[dims_] = tensor.size[d];
        step_[dims_++] = tensor.stride[d];
      }
    }
  }

  // Where each vector along dimension `d` starts.
  static Offsets of_lanes(const Tensor& tensor, int64_t d) { return {tensor, 0, tensor.dim(), d}; }

  int64_t count() const { return count_; }
  bool is_dense() const { return dims_ <= 1 && step_[0] == 1; }

  int64_t operator[](int64_t position) const {
    int64_t offset = 0;
    int d = 0;
    for (; d + 1 < dims_; ++d) {
      offset += position % size_[d] * step_[d];
      position /= size_[d];
    }
    return offset + position * step_[d];
  }

 private:
  int dims_ = 0;
  int64_t count_ = 1, size_[kMaxDims], step_[kMaxDims];
};

}  // namespace lt::ops
