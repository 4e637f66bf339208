// Matrix products for use inside the library.
#pragma once

#include "core/tensor.h"

namespace lt {

// out = beta * out + alpha * a * b, for matrices of any strides, on the thread pool. `out` has its
// sizes already, and is not read when beta is 0.
void gemm(const Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b);

// The same, plus a bias for each row or each column of the result, or neither.
struct BiasedProduct {
  const Tensor &out, &a, &b;
  double beta = 0, alpha = 1;
  const void *row_bias = nullptr, *column_bias = nullptr;  // contiguous, of the result's type
};

// For host tensors only.
void multiply(const BiasedProduct& product);

}  // namespace lt
