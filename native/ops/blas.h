// Matrix products for use inside the library.
#pragma once

#include "core/tensor.h"

namespace lt {

// out = beta * out + alpha * a * b, for matrices of any strides, on the thread pool. `out` has its
// sizes already, and is not read when beta is 0.
void gemm(const Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b);

}  // namespace lt
